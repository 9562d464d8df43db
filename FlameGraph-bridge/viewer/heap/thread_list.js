// The table of threads, and the stack of each with what its frames hold.
import { button, element } from '../shell/dom.js';
import { nameColumn } from './list_view.js';
import { wrappingName } from './packages.js';
import { actionButton, faintNote, panelHead, panelSection } from './panel.js';
import { byteSize, omittedText, sizeAndShare, sizeColumn } from './sizes.js';

/** @import { List } from './list_view.js' */
/** @import { App } from './main.js' */
/** @import { FrameRow, Local, ThreadRow } from './report.js' */

/** It leads to the object, if the dominator tree has it. @param {App} app @param {Local} local */
function localLine(app, { id, name, retained_bytes: bytes }) {
    const node = app.heap.objectsById.get(id);
    const open = () => app.goTo({ view: 'dominators', object: node?.place });
    const label = node
        ? button('link', `Show ${id} in the dominator tree`, open, wrappingName(name))
        : wrappingName(name);
    const size = element('span', 'size', byteSize(bytes));
    return element('div', 'local', size, element('span', '', label, element('span', 'faint', ` ${id}`)));
}

/** @param {App} app @param {FrameRow} frame */
function frameBlock(app, { name, locals }) {
    const line = element('div', 'frame-name', wrappingName(name));
    line.classList.toggle('match', app.search.pattern?.test(name) ?? false);
    return element('div', 'frame', line, ...locals.map((local) => localLine(app, local)));
}

/** @param {App} app @param {ThreadRow} row */
function threadDetails(app, row) {
    const node = app.heap.objectsById.get(row.id);
    const facts = {
        'Retained': sizeAndShare(app.heap, row.retained_bytes),
        'Thread locals': byteSize(row.thread_local_bytes),
        'Address': row.id,
    };
    const open = () => app.goTo({ view: 'dominators', object: node?.place });
    return [
        panelHead(row.name, facts, node && row.id ? actionButton('Dominator tree', open) : ''),
        panelSection(
            'Stack, with what each frame holds',
            ...row.frames.map((frame) => frameBlock(app, frame)),
            faintNote(row.frames.length + row.omitted_frames === 0 ? 'It has no Java frames.' : ''),
            faintNote(omittedText({ count: row.omitted_frames, bytes: 0 }, 'frame')),
        ),
    ];
}

/** @param {App} app @returns {List<ThreadRow>} */
export function threadList(app) {
    const badges = (/** @type {ThreadRow} */ row) => [
        row.is_virtual ? element('span', 'badge faint', 'virtual') : '',
    ];
    return {
        name: 'threads',
        noun: 'thread',
        rows: app.heap.report.threads,
        omitted: app.heap.report.omitted_threads,
        sortedBy: 'retained',
        columns: [
            sizeColumn('retained', 'Retained', (row) => row.retained_bytes),
            sizeColumn('thread-locals', 'Thread locals', (row) => row.thread_local_bytes, 1),
            nameColumn('Thread', badges),
        ],
        texts: (row) => [row.name, ...row.frames.map((frame) => frame.name)],
        details: (row) => threadDetails(app, row),
    };
}
