// The flame graph of retained memory. A box is as wide as what would be freed with its objects.
import { byId, element } from '../shell/dom.js';
import { FlameGraph } from '../shell/flame.js';
import { percent, withCommas } from '../shell/format.js';
import { boxColor } from './kinds.js';
import { childrenSection, foundInTree, nextMatch, omittedSection } from './node_parts.js';
import { withoutPackages } from './packages.js';
import { classLink, factList, panelHead, panelSection, stepList } from './panel.js';
import { byteSize, sizeAndShare } from './sizes.js';

/** @import { Painter } from '../shell/flame.js' */
/** @import { App } from './main.js' */
/** @import { Heap, Holder } from './report.js' */
/** @typedef {import('./tree.js').HeapNode<Holder>} HolderNode */

/** @param {Heap} heap @param {HolderNode} node */
function holderFacts(heap, { field, item, bytes }) {
    return {
        'Retained': sizeAndShare(heap, bytes),
        'Shallow': item?.shallow_bytes ? byteSize(item.shallow_bytes) : '',
        'Objects': item?.objects ? withCommas(item.objects) : '',
        'Held by': field === '...' ? 'several paths' : field,
    };
}

/** @param {App} app @returns {Painter<HolderNode>} */
function holderPainter(app) {
    return {
        sizeOf: (node) => node.bytes,
        ordered: (node) => node.children,
        labels: ({ field, name, bytes, item }) => {
            const short = withoutPackages(name);
            const from = field && `${withoutPackages(field)} → `;
            const count = item && item.objects > 1 && name[0] !== '[' ? `${withCommas(item.objects)} × ` : '';
            const size = ` (${byteSize(bytes)})`;
            return [from + count + short + size, from + short + size, from + short, short];
        },
        colorOf: (node) => boxColor(node.name),
        get isMatch() {
            const { pattern } = app.search;
            return pattern && ((/** @type {HolderNode} */ node) => node.matches(pattern));
        },
        isSelected: (node) => node.parent !== null && node === app.heap.holders.at(app.state.zoom),
        selection: null,
        firstRow: () => 0,
        tooltip: (node, zoomed) => {
            const share = zoomed.parent && node.depth > zoomed.depth ? percent(node.bytes, zoomed.bytes) : '';
            const facts = factList({ ...holderFacts(app.heap, node), 'Of zoom': share });
            return [element('div', 'heading', node.name), facts];
        },
        summary: (node) =>
            `${node.field && `${node.field} → `}${node.name}: ${sizeAndShare(app.heap, node.bytes)}`,
    };
}

/**
 * A holder that several paths lead to hangs from the root, so the graph does not show who holds it.
 * @param {App} app @param {HolderNode} node
 */
function rootPathSection(app, node) {
    const top = node.lineage[0]?.item;
    if (!top?.path.length) {
        return '';
    }
    return panelSection(`One path to ${withoutPackages(top.name)}`, stepList(app, top.path));
}

export class FlameView {
    /** @param {App} app */
    constructor(app) {
        this.app = app;
        /** @type {FlameGraph<HolderNode>} */
        this.graph = new FlameGraph(holderPainter(app), byId('flame-graph'), (node) => this.zoomTo(node));
        this.graph.linkToRoot(byId('to-root'));
    }

    get zoomed() {
        return this.app.heap.holders.at(this.app.state.zoom);
    }

    /** @param {HolderNode | null | undefined} node */
    zoomTo(node) {
        if (node) {
            this.app.update({ zoom: node.place });
        }
    }

    render() {
        const { app, zoomed, graph } = this;
        graph.show(zoomed, app.state.icicle);
        const status = zoomed.parent
            ? `Zoomed to ${graph.painter.summary(zoomed)}`
            : 'A box is as wide as what it keeps alive. Click one to zoom.';
        return { status, subject: zoomed, ...foundInTree(app, app.heap.holders, zoomed) };
    }

    details() {
        const { app, zoomed } = this;
        const steps = zoomed.lineage.map((node) => node.step);
        return [
            panelHead(classLink(app, zoomed.name), holderFacts(app.heap, zoomed)),
            omittedSection(zoomed),
            childrenSection(zoomed, (child) => this.zoomTo(child)),
            steps.length > 1 ? panelSection('Retained through', stepList(app, steps)) : '',
            rootPathSection(app, zoomed),
        ];
    }

    /** @param {number} step */
    stepToMatch(step) {
        this.zoomTo(nextMatch(this.app, this.app.heap.holders, this.zoomed, step));
    }

    /** @param {string} key */
    press(key) {
        if (key === 'Backspace') {
            this.zoomTo(this.zoomed.parent);
            return true;
        }
        return this.graph.press(key);
    }
}
