// The call tree, with the heaviest calls first.
import { byId, methodName, swatch } from '../shell/dom.js';
import { byName } from '../shell/format.js';
import { Outline } from '../shell/outline.js';
import { Table } from '../shell/table.js';
import { heaviestKind, kindColor } from './colors.js';
import { changeBadges, weightColumns } from './columns.js';

/** @import { App } from './main.js' */
/** @import { TreeNode } from './tree.js' */

export class TreeView {
    /** @param {App} app */
    constructor(app) {
        this.app = app;
        /** @type {Table<TreeNode>} */
        this.table = new Table(byId('tree-table'), (node, how) =>
            app.zoomTo(node, how === 'move' ? 'moving' : ''),
        );
        /** @type {TreeNode | null} */
        this.root = null;
        /** @type {Outline<TreeNode>} */
        this.outline = new Outline({
            sizeOf: (node) => app.selected.sizeOf(node),
            heaviestFirst: (node) => {
                const { sizeOf } = app.selected;
                return node.children.sort((a, b) => sizeOf(b) - sizeOf(a) || byName(app.profile.texts, a, b));
            },
            moveTo: (node) => app.zoomTo(node, 'moving'),
        });
    }

    expandHotPath() {
        this.outline.expand(this.app.selected.zoomed, 0);
        this.app.render();
    }

    collapseAll() {
        this.outline.open.clear();
        this.app.update({ zoom: [] });
    }

    /** @param {TreeNode} node */
    nameCell(node) {
        const { selected, profile } = this.app;
        const name = methodName(profile.texts[node.name]);
        name.classList.toggle('match', Boolean(selected.search.names?.[node.name]));
        const kind = swatch(kindColor(heaviestKind(node.kinds)));
        return this.outline.line(node, kind, name, ...changeBadges(selected, node));
    }

    render() {
        const { selected, state } = this.app;
        const current = selected.zoomed;
        if (this.root !== selected.tree) {
            this.root = selected.tree;
            this.outline.open.clear();
            this.outline.expand(this.root, state.leaves ? 1 : 0.5);
        }
        const rows = this.outline.listRows(this.root, current);
        const columns = [
            ...weightColumns(selected, 'total'),
            ...(state.leaves ? [] : [{ ...weightColumns(selected, 'self')[0], spare: 1 }]),
            { id: 'method', title: 'Method', cell: (/** @type {TreeNode} */ node) => this.nameCell(node) },
        ];
        this.table.show({
            columns,
            rows,
            listing: [this.root],
            current: rows.indexOf(current),
            marked: current,
        });
        return state.leaves ? 'Under each method are its callers' : 'Under each method are its callees';
    }

    get cursor() {
        return this.app.selected.zoomed.name;
    }

    /** @param {string} key */
    press(key) {
        if (key === '*') {
            this.expandHotPath();
            return true;
        }
        return this.outline.press(this.app.selected.zoomed, key) || this.table.press(key);
    }
}
