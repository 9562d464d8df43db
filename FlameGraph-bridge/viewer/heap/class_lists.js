// The table of classes, and that of their paths to GC roots.
import { element } from '../shell/dom.js';
import { percent, withCommas } from '../shell/format.js';
import { escapedName } from '../shell/names.js';
import { nameColumn } from './list_view.js';
import { withoutPackages, wrappingName } from './packages.js';
import {
    actionButton,
    classLink,
    faintNote,
    loaderLink,
    panelHead,
    panelSection,
    sizedEntry,
    stepList,
} from './panel.js';
import {
    byteSize,
    countColumn,
    omittedText,
    quantity,
    shareColumns,
    sizeAndShare,
    sizeColumn,
} from './sizes.js';

/** @import { Column } from '../shell/table.js' */
/** @import { List } from './list_view.js' */
/** @import { App } from './main.js' */
/** @import { ClassPaths, ClassRow, Path } from './report.js' */

const listedHolders = 8;

/** @param {App} app @param {ClassRow} row */
function openPaths(app, row) {
    const paths = app.heap.pathIndexes.get(row.name);
    if (paths !== undefined) {
        app.goTo({ view: 'paths', paths });
    }
}

/**
 * The places in the flame graph where a class's instances retain the most.
 * @param {App} app @param {string} name
 */
function holdersSection(app, name) {
    const nodes = app.heap.holders.nodes
        .filter((node) => node.name === name)
        .sort((a, b) => b.bytes - a.bytes);
    const entries = nodes.slice(0, listedHolders).map((node) => {
        const [top, ...below] = node.lineage;
        const title = [top.name, ...below.map(({ field, name }) => field || name)].join(' › ');
        const open = () => app.goTo({ view: 'flame', zoom: node.place });
        const label = element('span', 'trail', withoutPackages(title));
        return sizedEntry({ label, title, bytes: node.bytes, whole: nodes[0].bytes, open });
    });
    const more = nodes.length - entries.length;
    const note = faintNote(more > 0 ? `And ${quantity(more, 'more place')}` : '');
    return nodes.length > 0 ? panelSection('Where they are held', ...entries, note) : '';
}

/** @param {App} app @param {ClassRow} row */
function classDetails(app, row) {
    const { heap } = app;
    const hasPaths = heap.pathIndexes.has(row.name);
    const search = `^${escapedName(row.name)}$`;
    const head = panelHead(
        wrappingName(row.name),
        {
            Instances: withCommas(row.instances),
            Shallow: sizeAndShare(heap, row.shallow_bytes),
            Retained: row.retained_bytes === null ? '' : sizeAndShare(heap, row.retained_bytes),
            Loader: row.loader && loaderLink(app, row.loader),
        },
        hasPaths ? actionButton('Paths to GC roots', () => openPaths(app, row)) : '',
        heap.hasGraph ? actionButton('Flame graph', () => app.goTo({ view: 'flame', zoom: [], search })) : '',
        heap.hasGraph ? actionButton('Objects', () => app.dominatorsView.find(search)) : '',
    );
    const command = `perf-java heap FILE --view paths --class '${row.name}'`;
    const noPaths = panelSection(
        'Paths to GC roots',
        faintNote('This page has them for the largest classes. For this one, run'),
        element('code', '', command),
    );
    return [head, holdersSection(app, row.name), hasPaths || !heap.hasGraph || !row.instances ? '' : noPaths];
}

/** @param {App} app @returns {List<ClassRow>} */
export function classList(app) {
    const { heap } = app;
    const shallow = (/** @type {ClassRow} */ row) => row.shallow_bytes;
    const retained = (/** @type {ClassRow} */ row) => row.retained_bytes ?? 0;
    /** @type {Column<ClassRow>} */
    const loaderColumn = {
        id: 'loader',
        title: 'Loader',
        width: 190,
        spare: 3,
        key: (row) => row.loader,
        cell: (row) =>
            Object.assign(element('span', 'short faint', withoutPackages(row.loader).replace(/^\w+\$/, '')), {
                title: row.loader,
            }),
    };
    return {
        name: 'classes',
        noun: 'class',
        rows: heap.report.classes,
        omitted: heap.report.omitted_classes,
        sortedBy: 'shallow',
        columns: [
            ...shareColumns(heap, 'shallow', 'Shallow', shallow),
            ...(heap.hasGraph ? [sizeColumn('retained', 'Retained', retained)] : []),
            countColumn('instances', 'Instances', (row) => row.instances, 1),
            nameColumn('Class'),
            loaderColumn,
        ],
        texts: (row) => [row.name, row.loader],
        details: (row) => classDetails(app, row),
        open: (row) => openPaths(app, row),
    };
}

/** @param {ClassPaths} row */
function bytesOnPaths({ paths, omitted }) {
    return paths.reduce((sum, path) => sum + path.shallow_bytes, omitted.bytes);
}

/** @param {ClassPaths} row */
function objectsOnPaths({ paths, omitted }) {
    return paths.reduce((sum, path) => sum + path.objects, omitted.count);
}

/** @param {App} app @param {ClassPaths} row */
function pathDetails(app, row) {
    const whole = bytesOnPaths(row);
    const section = (/** @type {Path} */ { steps, objects, shallow_bytes: bytes }) =>
        panelSection(
            `${quantity(objects, 'object')}, ${byteSize(bytes)} (${percent(bytes, whole)})`,
            stepList(app, steps),
        );
    const omitted = omittedText(row.omitted, 'object');
    return [
        panelHead(classLink(app, row.name), {
            Objects: withCommas(objectsOnPaths(row)),
            Shallow: sizeAndShare(app.heap, whole),
        }),
        ...row.paths.map(section),
        omitted && panelSection('', faintNote(omitted)),
    ];
}

/** @param {App} app @returns {List<ClassPaths>} */
export function pathList(app) {
    return {
        name: 'paths',
        noun: 'class',
        rows: app.heap.report.paths,
        note: 'Only the largest classes, or those of --class, have their paths here',
        sortedBy: 'shallow',
        columns: [
            sizeColumn('shallow', 'Shallow', bytesOnPaths),
            countColumn('objects', 'Objects', objectsOnPaths, 1),
            nameColumn('Class'),
        ],
        texts: (row) => [row.name],
        details: (row) => pathDetails(app, row),
    };
}
