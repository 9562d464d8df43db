// A tree as the rows of a table: which nodes are open, how they indent, and the keys that open them.
import { button, element } from './dom.js';

/** @import { Content } from './dom.js' */

/** @template {{parent: Node | null, children: Node[]}} Node */
export class Outline {
    /**
     * @param {{sizeOf(node: Node): number, heaviestFirst(node: Node): Node[], moveTo(node: Node): void}} tree
     * `moveTo` marks a row, and draws the table again.
     */
    constructor(tree) {
        this.tree = tree;
        /** @type {Set<Node>} */
        this.open = new Set();
        /** How far each row is indented. Only a fork indents, so that a deep chain stays in sight. */
        this.indents = /** @type {Map<Node, number>} */ (new Map());
    }

    /** Opens a node, and goes on down while one child has `least` of its parent. @param {Node} node */
    expand(node, least = 1) {
        const { tree } = this;
        for (let next = node; next;) {
            node = next;
            this.open.add(node);
            [next] = tree.heaviestFirst(node);
            if (next && tree.sizeOf(next) < least * tree.sizeOf(node)) {
                break;
            }
        }
    }

    /** @param {Node} node */
    toggle(node) {
        if (!this.open.delete(node)) {
            this.expand(node);
        }
        this.tree.moveTo(node);
    }

    /** The rows under the root, with all above `current` open. @param {Node} root @param {Node} current */
    listRows(root, current) {
        for (let node = current.parent; node; node = node.parent) {
            this.open.add(node);
        }
        const rows = [];
        this.indents = new Map([[root, -1]]);
        for (let pending = [root], node; (node = pending.pop());) {
            rows.push(node);
            const children = node === root || this.open.has(node) ? this.tree.heaviestFirst(node) : [];
            const indent = (this.indents.get(node) ?? 0) + (node === root || children.length > 1 ? 1 : 0);
            for (let index = children.length - 1; index >= 0; index--) {
                this.indents.set(children[index], indent);
                pending.push(children[index]);
            }
        }
        return rows.slice(1);
    }

    /** `content` after an indent and a twisty. @param {Node} node @param {...Content} content */
    line(node, ...content) {
        const isOpen = this.open.has(node);
        const twisty = button('twisty', isOpen ? 'Collapse' : 'Expand', () => this.toggle(node));
        twisty.setAttribute('aria-expanded', String(isOpen));
        twisty.disabled = node.children.length === 0;
        twisty.tabIndex = -1;
        const isOnlyChild = node.parent?.parent && node.parent.children.length === 1;
        const hook = isOnlyChild ? element('span', 'only-child', '↳') : '';
        const indent = element('span', 'indent');
        indent.style.width = `${14 * (this.indents.get(node) ?? 0)}px`;
        return element('span', 'line', indent, twisty, hook, ...content);
    }

    /** Whether the key is one of the outline's. @param {Node} current @param {string} key */
    press(current, key) {
        if (!current.parent || !['Enter', 'ArrowLeft', 'ArrowRight'].includes(key)) {
            return false;
        }
        const isOpen = this.open.has(current) && current.children.length > 0;
        if (key === 'Enter' || isOpen === (key === 'ArrowLeft')) {
            this.toggle(current);
        } else if (key === 'ArrowRight') {
            this.tree.moveTo(this.tree.heaviestFirst(current)[0]);
        } else if (current.parent.parent) {
            this.tree.moveTo(current.parent);
        }
        return true;
    }
}
