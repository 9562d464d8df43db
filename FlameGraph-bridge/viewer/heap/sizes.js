// How sizes and counts read, in sentences and in the columns of tables.
import { element, withBar } from '../shell/dom.js';
import { percent, shortAmount, withCommas } from '../shell/format.js';

/** @import { Column } from '../shell/table.js' */
/** @import { Heap, Omitted } from './report.js' */

/** "12.3 MiB". @param {number} bytes */
export function byteSize(bytes) {
    return shortAmount(bytes, { name: 'size', unit: 'bytes', decimals: 0 });
}

/** "12.3 MiB (4.5%)". @param {Heap} heap @param {number} bytes */
export function sizeAndShare(heap, bytes) {
    return `${byteSize(bytes)} (${percent(bytes, heap.bytes)})`;
}

/** "1 class", "2 classes". @param {number} count @param {string} noun */
export function quantity(count, noun) {
    return `${withCommas(count)} ${noun}${count === 1 ? '' : noun.endsWith('s') ? 'es' : 's'}`;
}

/** Empty if nothing was. @param {Omitted} omitted @param {string} noun */
export function omittedText({ count, bytes }, noun) {
    const size = bytes > 0 ? `, ${byteSize(bytes)}` : '';
    return count > 0 ? `Left out of this page: ${quantity(count, `more ${noun}`)}${size}` : '';
}

/**
 * @template Row
 * @param {string} id @param {string} title @param {(row: Row) => number} key @param {number} spare
 * @returns {Column<Row>}
 */
export function countColumn(id, title, key, spare = 0) {
    return { id, title, key, spare, width: 92, cell: (row) => withCommas(key(row)) };
}

/**
 * @template Row
 * @param {string} id @param {string} title @param {(row: Row) => number} key @param {number} spare
 * @returns {Column<Row>}
 */
export function sizeColumn(id, title, key, spare = 0) {
    const cell = (/** @type {Row} */ row) =>
        Object.assign(element('span', '', key(row) ? byteSize(key(row)) : ''), {
            title: quantity(key(row), 'byte'),
        });
    return { id, title, key, spare, width: title.length > 9 ? 112 : 88, cell };
}

/**
 * A size, and beside it its share of the heap.
 * @template Row
 * @param {Heap} heap @param {string} id @param {string} title @param {(row: Row) => number} key
 * @returns {Column<Row>[]}
 */
export function shareColumns(heap, id, title, key) {
    const cell = (/** @type {Row} */ row) => withBar(percent(key(row), heap.bytes), key(row) / heap.bytes);
    return [
        { id: 'share', title: 'Of heap', width: 104, narrowWidth: 62, spare: 2, cell },
        sizeColumn(id, title, key),
    ];
}
