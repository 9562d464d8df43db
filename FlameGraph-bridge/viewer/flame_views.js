// The two views that are made of flame graphs.
import { weightText } from './columns.js';
import { byId } from './dom.js';
import { FlameGraph } from './flame.js';
import { counted } from './format.js';
import { calleeTree, callerTree } from './tree.js';

/** @import { App } from './main.js' */

export class FlameView {
    /** @param {App} app */
    constructor(app) {
        this.app = app;
        this.graph = new FlameGraph(app, byId('flame-graph'), (node) => app.zoomTo(node));
        this.graph.onDraw = () => {
            const { firstRow, downward } = this.graph;
            byId('to-root').hidden = firstRow < 1;
            byId('to-root').textContent = `${downward ? '↑' : '↓'} ${counted(firstRow, 'row')} to the root`;
        };
        byId('to-root').addEventListener('click', () => this.graph.scrollToRow(0));
    }

    render() {
        const { zoomed } = this.app.selected;
        this.graph.show(zoomed, this.app.state.icicle);
        return zoomed.parent
            ? `Zoomed to ${this.graph.nameOf(zoomed)}: ${weightText(this.app.selected, zoomed, 'total')}`
            : 'Click a frame to zoom';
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
        this.callers = new FlameGraph(app, byId('callers-graph'), (node) => app.select(node.name));
        this.callees = new FlameGraph(app, byId('callees-graph'), (node) => app.select(node.name));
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
