// What the flame graph and the dominator tree show and do alike.
import { element, nameText } from '../shell/dom.js';
import { kindSwatch } from './kinds.js';
import { withoutPackages } from './packages.js';
import { faintNote, panelSection, sizedEntry } from './panel.js';
import { quantity, sizeAndShare } from './sizes.js';

/** @import { App } from './main.js' */
/** @import { Dominator, Holder } from './report.js' */
/** @import { HeapNode, HeapTree } from './tree.js' */

const listedChildren = 12;

/**
 * The swatch, field and name of a row.
 * @param {{field: string, name: string}} node @param {(name: string) => HTMLElement} spell
 */
export function heldName({ field, name }, spell) {
    return [
        kindSwatch(name),
        field ? element('bdi', 'field short', withoutPackages(field)) : '',
        spell(name),
    ];
}

/**
 * @template {Holder | Dominator} Item
 * @param {HeapNode<Item>} node @param {(child: HeapNode<Item>) => void} choose
 */
export function childrenSection(node, choose, heading = 'Retains') {
    const entries = node.children.slice(0, listedChildren).map((child) =>
        sizedEntry({
            label: element('span', 'line', ...heldName(child, (name) => nameText(withoutPackages(name)))),
            title: `${child.field} ${child.name}`.trim(),
            bytes: child.bytes,
            whole: node.bytes,
            open: () => choose(child),
        }),
    );
    const more = node.children.length - entries.length;
    const note = faintNote(more > 0 ? `And ${quantity(more, 'more row')}` : '');
    return entries.length > 0 ? panelSection(heading, ...entries, note) : '';
}

/** @param {HeapNode<Holder> | HeapNode<Dominator>} node */
export function omittedSection(node) {
    return node.item ? '' : panelSection('', faintNote('The page had no room for these smaller rows.'));
}

/**
 * @template {Holder | Dominator} Item
 * @param {App} app @param {HeapTree<Item>} tree @param {HeapNode<Item>} current
 */
export function foundInTree(app, tree, current) {
    if (!app.search.pattern) {
        return {};
    }
    const { nodes, bytes } = tree.search(app.search.pattern);
    const place = nodes.indexOf(current) + 1;
    const found = `${sizeAndShare(app.heap, bytes)} in ${quantity(nodes.length, 'place')}`;
    return {
        found: nodes.length === 0 ? 'Nothing matches' : found + (place ? ` (no. ${place})` : ''),
        matches: nodes.length,
    };
}

/**
 * The match that is `step` from `current`, in the order of size.
 * @template {Holder | Dominator} Item
 * @param {App} app @param {HeapTree<Item>} tree @param {HeapNode<Item>} current @param {number} step
 */
export function nextMatch(app, tree, current, step) {
    const nodes = app.search.pattern ? tree.search(app.search.pattern).nodes : [];
    const place = nodes.indexOf(current);
    return nodes.at((place < 0 ? Math.min(step, 0) : place + step) % nodes.length);
}
