// The table of class loaders, and that of the classes which several of them have loaded.
import { element } from '../shell/dom.js';
import { withCommas } from '../shell/format.js';
import { escapedName } from '../shell/names.js';
import { nameColumn } from './list_view.js';
import { wrappingName } from './packages.js';
import {
    actionButton,
    classLink,
    faintNote,
    loaderLink,
    panelHead,
    panelSection,
    pathSection,
} from './panel.js';
import { countColumn, omittedText, shareColumns, sizeAndShare } from './sizes.js';

/** @import { List } from './list_view.js' */
/** @import { App } from './main.js' */
/** @import { DuplicateClass, LoaderRow } from './report.js' */

/** @param {LoaderRow} row */
function loaderBadges({ leak, reachability }) {
    return [
        leak ? element('span', 'badge leak', 'leaked') : '',
        reachability === 'strong' ? '' : element('span', 'badge faint', reachability),
    ];
}

/** @param {App} app @returns {List<LoaderRow>} */
export function loaderList(app) {
    const { heap } = app;
    const open = (/** @type {LoaderRow} */ row) =>
        app.goTo({ view: 'classes', classes: -1, search: `^${escapedName(row.name)}$` });
    const details = (/** @type {LoaderRow} */ row) => [
        panelHead(
            wrappingName(row.name),
            {
                Retained: sizeAndShare(heap, row.retained_bytes),
                Classes: withCommas(row.classes),
                Instances: withCommas(row.instances),
                Reachability: row.reachability,
            },
            actionButton('Its classes', () => open(row)),
        ),
        row.leak && panelSection('', element('p', 'leak', `It looks leaked: ${row.leak}.`)),
        pathSection(app, row.path),
    ];
    return {
        name: 'loaders',
        noun: 'loader',
        rows: heap.report.loaders,
        omitted: heap.report.omitted_loaders,
        sortedBy: 'retained',
        columns: [
            ...shareColumns(
                heap,
                'retained',
                'Retained',
                (/** @type {LoaderRow} */ row) => row.retained_bytes,
            ),
            countColumn('classes', 'Classes', (row) => row.classes, 1),
            countColumn('instances', 'Instances', (row) => row.instances, 2),
            nameColumn('Loader', loaderBadges),
        ],
        texts: (row) => [row.name, row.leak && 'leaked'],
        details,
        open,
    };
}

/** @param {App} app @returns {List<DuplicateClass>} */
export function duplicateList(app) {
    const details = (/** @type {DuplicateClass} */ { name, copies, loaders }) => [
        panelHead(classLink(app, name), { Copies: withCommas(copies) }),
        panelSection(
            'Loaded by',
            ...loaders.map((loader) => element('p', 'loaded-by', loaderLink(app, loader))),
            faintNote(omittedText({ count: copies - loaders.length, bytes: 0 }, 'loader')),
        ),
    ];
    return {
        name: 'duplicates',
        noun: 'duplicate class',
        rows: app.heap.report.duplicate_classes,
        omitted: app.heap.report.omitted_duplicate_classes,
        sortedBy: 'copies',
        columns: [countColumn('copies', 'Copies', (row) => row.copies), nameColumn('Class')],
        texts: (row) => [row.name, ...row.loaders],
        details,
    };
}
