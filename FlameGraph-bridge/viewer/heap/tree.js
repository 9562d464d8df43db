// A tree of retained memory, of holders or of single objects. What the report left out is a node too, so
// that the widths and sums of a node's children are whole.
import { withCommas } from '../shell/format.js';

/** @import { Dominator, Holder, Omitted, Step } from './report.js' */

/** @template {Holder | Dominator} Item */
export class HeapNode {
    depth = 0;

    /**
     * @param {HeapNode<Item> | null} parent @param {number} index Among the parent's children.
     * @param {Item | Omitted} source
     */
    constructor(parent, index, source) {
        this.parent = parent;
        this.index = index;
        this.depth = parent ? parent.depth + 1 : 0;
        /** Null in the node for what was left out. */
        this.item = 'count' in source ? null : source;
        this.field = this.item?.field ?? '';
        this.name = 'count' in source ? `[${withCommas(source.count)} more, left out]` : source.name || 'all';
        this.bytes = 'count' in source ? source.bytes : source.retained_bytes;
        /** The largest first. @type {HeapNode<Item>[]} */
        this.children = [];
    }

    /** The nodes from below the root down to this one. */
    get lineage() {
        const nodes = [];
        for (let node = /** @type {HeapNode<Item>} */ (this); node.parent; node = node.parent) {
            nodes.push(node);
        }
        return nodes.reverse();
    }

    /** The index of a child on each level. */
    get place() {
        return this.lineage.map((node) => node.index);
    }

    /** @returns {Step} */
    get step() {
        return { field: this.field, name: this.name, repeats: false };
    }

    /** @param {RegExp} pattern */
    matches(pattern) {
        const { item } = this;
        if (!item || !this.parent) {
            return false;
        }
        const texts = 'id' in item ? [item.id, item.contents] : [];
        return [item.name, item.field, ...texts].some((text) => text && pattern.test(text));
    }
}

/** @template {Holder | Dominator} Item */
export class HeapTree {
    /** @param {Item} root */
    constructor(root) {
        /** @type {HeapNode<Item>} */
        this.root = new HeapNode(null, 0, root);
        /** Each comes after its parent. */
        this.nodes = [this.root];
        for (const node of this.nodes) {
            if (node.item) {
                const { children, omitted } = node.item;
                const sources = [.../** @type {Item[]} */ (children), ...(omitted.count ? [omitted] : [])];
                node.children = sources.map((source, index) => new HeapNode(node, index, source));
                node.children.forEach((child) => this.nodes.push(child));
            }
        }
        /** @type {{pattern: RegExp | null, nodes: HeapNode<Item>[], bytes: number}} */
        this.found = { pattern: null, nodes: [], bytes: 0 };
    }

    /** Follows a place for as far as it exists. @param {number[]} place */
    at(place) {
        let node = this.root;
        for (const index of place) {
            if (!node.children[index]) {
                break;
            }
            node = node.children[index];
        }
        return node;
    }

    /** The matching nodes, the largest first, and what they retain together. @param {RegExp} pattern */
    search(pattern) {
        if (pattern !== this.found.pattern) {
            /** @type {Set<HeapNode<Item> | null>} */
            const counted = new Set();
            const nodes = [];
            let bytes = 0;
            for (const node of this.nodes) {
                const isMatch = node.matches(pattern);
                if (isMatch) {
                    nodes.push(node);
                    bytes += counted.has(node.parent) ? 0 : node.bytes;
                }
                if (isMatch || counted.has(node.parent)) {
                    counted.add(node);
                }
            }
            this.found = { pattern, nodes: nodes.sort((a, b) => b.bytes - a.bytes), bytes };
        }
        return this.found;
    }
}
