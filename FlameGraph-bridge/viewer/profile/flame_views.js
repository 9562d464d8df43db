// The two views that are made of flame graphs.
import { byId } from '../shell/dom.js';
import { FlameGraph } from '../shell/flame.js';
import { weightText } from './columns.js';
import { FramePainter } from './frame_painter.js';
import { calleeTree, callerTree } from './tree.js';

/** @import { App } from './main.js' */
/** @import { TreeNode } from './tree.js' */

export class FlameView {
    /** @param {App} app */
    constructor(app) {
        this.app = app;
        /** @type {FlameGraph<TreeNode>} */
        this.graph = new FlameGraph(new FramePainter(app), byId('flame-graph'), (node) => app.zoomTo(node));
        this.graph.linkToRoot(byId('to-root'));
    }

    render() {
        const { zoomed } = this.app.selected;
        this.graph.show(zoomed, this.app.state.icicle);
        return zoomed.parent ? `Zoomed to ${this.graph.painter.summary(zoomed)}` : 'Click a frame to zoom';
    }

    get cursor() {
        return this.graph.cursor?.name ?? this.app.selected.method;
    }

    /** @param {string} key */
    press(key) {
        if (key === 'Backspace') {
            const { zoomed } = this.app.selected;
            this.app.zoomTo(zoomed.parent ?? zoomed);
            return true;
        }
        return this.graph.press(key);
    }
}

/** One method in the middle, with all its callers above it and all its callees below. */
export class SandwichView {
    /** @param {App} app */
    constructor(app) {
        this.app = app;
        const painter = new FramePainter(app);
        const select = (/** @type {TreeNode} */ node) => app.select(node.name);
        this.callers = new FlameGraph(painter, byId('callers-graph'), select);
        this.callees = new FlameGraph(painter, byId('callees-graph'), select);
        this.active = this.callees;
    }

    /** The selected method or, failing that, the hottest. */
    get method() {
        const { methods, method } = this.app.selected;
        if (methods.has(method)) {
            return method;
        }
        return [...methods.values()].reduce((a, b) => (b.self > a.self ? b : a)).name;
    }

    render() {
        const { selected, profile } = this.app;
        const { method } = this;
        const [callers, callees] = selected.cached('sandwich', [selected.weighed, method], () => [
            callerTree(selected.weighed, method),
            calleeTree(selected.weighed, method),
        ]);
        this.callers.show(callers, false);
        this.callees.show(callees, true);
        return `${profile.texts[method]}: ${weightText(selected, callees, 'total')}`;
    }

    get cursor() {
        return this.active.cursor?.name ?? this.method;
    }

    /** @param {string} key */
    press(key) {
        if (!this.active.cursor?.parent && (key === 'ArrowUp' || key === 'ArrowDown')) {
            this.active.cursor = null;
            this.active.draw();
            this.active = key === 'ArrowUp' ? this.callers : this.callees;
        }
        return this.active.press(key);
    }
}
