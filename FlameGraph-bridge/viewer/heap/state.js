// All that the reader has chosen, and its form in the URL's fragment.
import { fragmentReader } from '../shell/fragment.js';

/** @import { Heap } from './report.js' */

/**
 * `zoom` is a place among the holders, and `object` one among the dominators. A list's name holds the index
 * of its chosen row in the report, or -1 for whichever comes first.
 * @typedef {ReturnType<typeof firstState>} State
 * @typedef {'classes' | 'largest' | 'paths' | 'loaders' | 'duplicates' | 'threads'} ListName
 */

/** The views under each tab. The first has the tab's name. */
export const viewsByTab = [
    ['summary'],
    ['flame'],
    ['classes'],
    ['dominators', 'largest'],
    ['paths'],
    ['loaders', 'duplicates'],
    ['threads'],
    ['inspections'],
];
export const tabNames = viewsByTab.map(([name]) => name);

export function firstState() {
    return {
        view: 'summary',
        search: '',
        zoom: /** @type {number[]} */ ([]),
        object: /** @type {number[]} */ ([]),
        classes: -1,
        largest: -1,
        paths: -1,
        loaders: -1,
        duplicates: -1,
        threads: -1,
        sort: '',
        ascending: false,
        icicle: true,
        details: true,
        theme: '',
    };
}

/** @param {string} fragment @param {Heap} heap @returns {State} */
export function stateFromFragment(fragment, heap) {
    const { text, oneOf, numbers, flag } = fragmentReader(fragment, firstState());
    const row = (/** @type {ListName} */ list) => numbers(list).find(Number.isInteger) ?? -1;
    return {
        view: oneOf('view', heap.hasGraph ? viewsByTab.flat() : ['summary', 'classes']),
        search: text('search'),
        zoom: numbers('zoom'),
        object: numbers('object'),
        classes: row('classes'),
        largest: row('largest'),
        paths: row('paths'),
        loaders: row('loaders'),
        duplicates: row('duplicates'),
        threads: row('threads'),
        sort: text('sort'),
        ascending: flag('ascending'),
        icicle: flag('icicle'),
        details: flag('details'),
        theme: oneOf('theme', ['', 'light', 'dark']),
    };
}
