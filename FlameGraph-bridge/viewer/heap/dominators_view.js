// Single objects: the dominator tree, and the list of the largest.
import { byId, element, methodName } from '../shell/dom.js';
import { Outline } from '../shell/outline.js';
import { Table } from '../shell/table.js';
import { nameColumn } from './list_view.js';
import { childrenSection, foundInTree, heldName, nextMatch, omittedSection } from './node_parts.js';
import { actionButton, classLink, panelHead, pathSection } from './panel.js';
import { byteSize, shareColumns, sizeAndShare, sizeColumn } from './sizes.js';

/** @import { List } from './list_view.js' */
/** @import { App } from './main.js' */
/** @import { Dominator, Heap } from './report.js' */
/** @typedef {import('./tree.js').HeapNode<Dominator>} ObjectNode */

/** What follows an object's name in a row. @param {Dominator} object */
function objectMarks({ id, contents }) {
    return [element('span', 'faint address', id), contents ? element('bdi', 'contents short', contents) : ''];
}

/** @param {Heap} heap @param {Dominator} object */
function objectFacts(heap, object) {
    return {
        Retained: sizeAndShare(heap, object.retained_bytes),
        Shallow: object.id && byteSize(object.shallow_bytes),
        Address: object.id,
        Contents: object.contents,
    };
}

/**
 * The path of the nearest node above that has one, and from there the tree's own steps.
 * @param {ObjectNode} node
 */
function pathTo(node) {
    const { lineage } = node;
    const start = lineage.findLastIndex(({ item }) => item?.path.length);
    return [...(lineage[start]?.item?.path ?? []), ...lineage.slice(start + 1).map(({ step }) => step)];
}

export class DominatorsView {
    /** @param {App} app */
    constructor(app) {
        this.app = app;
        this.tree = app.heap.dominators;
        /** @type {Table<ObjectNode>} */
        this.table = new Table(byId('dominators-table'), (node, how) =>
            this.choose(node, how === 'move' ? 'moving' : ''),
        );
        /** @type {Outline<ObjectNode>} */
        this.outline = new Outline({
            sizeOf: (node) => node.bytes,
            heaviestFirst: (node) => node.children,
            moveTo: (node) => this.choose(node, 'moving'),
        });
        const retained = (/** @type {ObjectNode} */ node) => node.bytes;
        const shallow = (/** @type {ObjectNode} */ node) => node.item?.shallow_bytes ?? 0;
        this.columns = [
            ...shareColumns(app.heap, 'retained', 'Retained', retained),
            sizeColumn('shallow', 'Shallow', shallow, 2),
            { id: 'title', title: 'Object', cell: (/** @type {ObjectNode} */ node) => this.nameCell(node) },
        ];
    }

    /** The first row, until another is chosen. */
    get current() {
        const node = this.tree.at(this.app.state.object);
        return node.parent ? node : (node.children[0] ?? node);
    }

    /** @param {ObjectNode | undefined} node */
    choose(node, gesture = '') {
        if (node) {
            this.app.update({ object: node.place }, gesture);
        }
    }

    /** Opens the tree on the largest match. @param {string} search A regular expression. */
    find(search) {
        const [largest] = this.tree.search(new RegExp(search)).nodes;
        this.app.goTo({ view: 'dominators', search, object: largest?.place ?? [] });
    }

    expandLargest() {
        this.outline.expand(this.current, 0);
        this.app.render();
    }

    collapseAll() {
        this.outline.open.clear();
        this.app.update({ object: [] });
    }

    /** @param {ObjectNode} node */
    nameCell(node) {
        const { pattern } = this.app.search;
        const line = this.outline.line(
            node,
            ...heldName(node, methodName),
            ...(node.item ? objectMarks(node.item) : []),
        );
        line.classList.toggle('match', pattern !== null && node.matches(pattern));
        line.classList.toggle('faint', !node.item);
        return line;
    }

    render() {
        const { app, tree, current, columns } = this;
        const rows = this.outline.listRows(tree.root, current);
        const marked = `${app.visit} ${current.place}`;
        this.table.show({ columns, rows, listing: [], current: rows.indexOf(current), marked });
        const status = 'Under each object are those that only it keeps alive';
        return { status, subject: current, ...foundInTree(app, tree, current) };
    }

    details() {
        const { app, current } = this;
        const { item } = current;
        const facts = item
            ? objectFacts(app.heap, item)
            : { Retained: sizeAndShare(app.heap, current.bytes) };
        return [
            panelHead(classLink(app, current.name), facts),
            omittedSection(current),
            item?.id ? pathSection(app, pathTo(current)) : '',
            childrenSection(current, (child) => this.choose(child)),
        ];
    }

    /** @param {number} step */
    stepToMatch(step) {
        this.choose(nextMatch(this.app, this.tree, this.current, step));
    }

    /** @param {string} key */
    press(key) {
        return this.outline.press(this.current, key) || this.table.press(key);
    }
}

/** @param {App} app @returns {List<Dominator>} */
export function largestList(app) {
    const { heap } = app;
    const open = (/** @type {Dominator} */ row) => {
        const node = heap.objectsById.get(row.id);
        if (node) {
            app.goTo({ view: 'dominators', object: node.place });
        }
    };
    const details = (/** @type {Dominator} */ row) => [
        panelHead(
            classLink(app, row.name),
            objectFacts(heap, row),
            heap.objectsById.has(row.id) ? actionButton('Show in the tree', () => open(row)) : '',
        ),
        pathSection(app, row.path),
    ];
    return {
        name: 'largest',
        noun: 'object',
        rows: heap.report.largest_objects,
        note: 'Only the objects that are largest by their own size are here',
        sortedBy: 'shallow',
        columns: [
            ...shareColumns(heap, 'shallow', 'Shallow', (/** @type {Dominator} */ row) => row.shallow_bytes),
            sizeColumn('retained', 'Retained', (row) => row.retained_bytes, 1),
            nameColumn('Object', objectMarks),
        ],
        texts: (row) => [row.name, row.id, row.contents],
        details,
        open,
    };
}
