// What the page says about the dump, above every view.
import { byId } from '../shell/dom.js';
import { withCommas } from '../shell/format.js';
import { showFacts, showTitle, showWarnings } from '../shell/header.js';
import { byteSize, quantity } from './sizes.js';

/** @import { Heap } from './report.js' */

/** @param {Heap} heap */
export function showHeader({ title, report: { dump } }) {
    const date = new Date(dump.time);
    const layout = [
        `${dump.header_bytes}-byte headers`,
        `${dump.reference_bytes}-byte references`,
        `aligned to ${dump.alignment}`,
    ];
    showTitle(title || dump.name || 'Heap');
    showFacts({
        Dump: title && title !== dump.name ? dump.name : '',
        Size: byteSize(dump.bytes),
        Objects: withCommas(dump.objects),
        Loaded: quantity(dump.classes, 'class'),
        Layout: dump.header_bytes > 0 ? layout.join(', ') : '',
        Taken: date.getTime() > 0 ? date.toLocaleString('sv-SE', { timeZoneName: 'short' }) : '',
    });
    showWarnings(dump.warnings);
    byId('cut').hidden = !dump.is_cut;
}
