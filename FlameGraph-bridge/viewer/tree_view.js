// The call tree, with the heaviest calls first.
import { heaviestKind, kindColor } from './colors.js';
import { changeBadges, weightColumns } from './columns.js';
import { button, byId, element, methodName, swatch } from './dom.js';
import { byName } from './format.js';
import { Table } from './table.js';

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
        /** @type {Set<TreeNode>} */
        this.open = new Set();
        /** How far each row is indented. Only a fork indents, so that a deep stack stays in sight. */
        this.indents = /** @type {Map<TreeNode, number>} */ (new Map());
    }

    /** @param {TreeNode} node */
    heaviestFirst(node) {
        const { selected, profile } = this.app;
        const { sizeOf } = selected;
        return node.children.sort((a, b) => sizeOf(b) - sizeOf(a) || byName(profile.texts, a, b));
    }

    /** Opens a node, and goes on down while one callee has `least` of its caller. @param {TreeNode} node */
    expand(node, least = 1) {
        const { sizeOf } = this.app.selected;
        for (let next = node; next;) {
            node = next;
            this.open.add(node);
            [next] = this.heaviestFirst(node);
            if (next && sizeOf(next) < least * sizeOf(node)) {
                break;
            }
        }
    }

    /** @param {TreeNode} node */
    toggle(node) {
        if (!this.open.delete(node)) {
            this.expand(node);
        }
        this.app.zoomTo(node, 'moving');
    }

    expandHotPath() {
        this.expand(this.app.selected.zoomed, 0);
        this.app.render();
    }

    collapseAll() {
        this.open.clear();
        this.app.update({ zoom: [] });
    }

    /** @param {TreeNode} root */
    listRows(root) {
        const rows = [];
        this.indents = new Map([[root, -1]]);
        for (let pending = [root], node; (node = pending.pop());) {
            rows.push(node);
            const children = node === root || this.open.has(node) ? this.heaviestFirst(node) : [];
            const indent = (this.indents.get(node) ?? 0) + (node === root || children.length > 1 ? 1 : 0);
            for (let index = children.length - 1; index >= 0; index--) {
                this.indents.set(children[index], indent);
                pending.push(children[index]);
            }
        }
        return rows.slice(1);
    }

    /** @param {TreeNode} node */
    nameCell(node) {
        const { selected, profile } = this.app;
        const isOpen = this.open.has(node);
        const twisty = button('twisty', isOpen ? 'Collapse' : 'Expand', () => this.toggle(node));
        twisty.setAttribute('aria-expanded', String(isOpen));
        const isOnlyCallee = node.parent?.parent && node.parent.children.length === 1;
        const hook = isOnlyCallee ? element('span', 'only-callee', '↳') : '';
        twisty.disabled = node.children.length === 0;
        twisty.tabIndex = -1;
        const indent = element('span', 'indent');
        indent.style.width = `${14 * (this.indents.get(node) ?? 0)}px`;
        const name = methodName(profile.texts[node.name]);
        name.classList.toggle('match', Boolean(selected.search.names?.[node.name]));
        const kind = swatch(kindColor(heaviestKind(node.kinds)));
        return element('span', 'line', indent, twisty, hook, kind, name, ...changeBadges(selected, node));
    }

    render() {
        const { selected, state } = this.app;
        const current = selected.zoomed;
        if (this.root !== selected.tree) {
            this.root = selected.tree;
            this.open.clear();
            this.expand(this.root, state.leaves ? 1 : 0.5);
        }
        for (let node = current.parent; node; node = node.parent) {
            this.open.add(node);
        }
        const rows = this.listRows(this.root);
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
        const current = this.app.selected.zoomed;
        const isOpen = this.open.has(current) && current.children.length > 0;
        if (key === '*') {
            this.expandHotPath();
        } else if (!current.parent || !['Enter', 'ArrowLeft', 'ArrowRight'].includes(key)) {
            return this.table.press(key);
        } else if (key === 'Enter' || isOpen === (key === 'ArrowLeft')) {
            this.toggle(current);
        } else if (key === 'ArrowRight') {
            this.app.zoomTo(this.heaviestFirst(current)[0], 'moving');
        } else if (current.parent.parent) {
            this.app.zoomTo(current.parent, 'moving');
        }
        return true;
    }
}
