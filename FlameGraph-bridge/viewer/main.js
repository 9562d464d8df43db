// Starts the viewer. Every action changes the state, which goes into the URL, and then all is drawn from it.
import { isDarkTheme } from './colors.js';
import { connectControls, showControls } from './controls.js';
import { Details } from './details.js';
import { byId, hideTooltip } from './dom.js';
import { FlameView, SandwichView } from './flame_views.js';
import { showHeader } from './header.js';
import { connectKeys } from './keys.js';
import { MethodsView } from './methods_view.js';
import { unpackProfile } from './profile.js';
import { Selected } from './selection.js';
import { firstState, stateFromFragment, stateToFragment } from './state.js';
import { ThreadsView } from './threads_view.js';
import { Timeline } from './timeline.js';
import { TreeView } from './tree_view.js';

/** @import { Profile } from './profile.js' */
/** @import { State } from './state.js' */
/** @import { TreeNode } from './tree.js' */

/**
 * `render` gives the status line, and `press` tells whether the view took the key.
 * @typedef {{render(): string, press(key: string): boolean}} View
 */

const systemIsDark = matchMedia('(prefers-color-scheme: dark)');

export class App {
    /** @param {Profile} profile */
    constructor(profile) {
        this.profile = profile;
        this.selected = new Selected(profile, stateFromFragment(location.hash, profile));
        this.treeView = new TreeView(this);
        this.threadsView = new ThreadsView(this);
        /** @type {Record<string, View>} */
        this.views = {
            flame: new FlameView(this),
            tree: this.treeView,
            methods: new MethodsView(this),
            sandwich: new SandwichView(this),
            threads: this.threadsView,
        };
        this.details = new Details(this);
        this.timeline = profile.times.length > 0 ? new Timeline(this) : null;
        showHeader(profile);
        connectControls(this);
        connectKeys(this);
        addEventListener('popstate', () => {
            this.selected.state = stateFromFragment(location.hash, profile);
            this.render();
        });
        addEventListener('resize', () => this.render());
        systemIsDark.addEventListener('change', () => this.render());
    }

    get state() {
        return this.selected.state;
    }

    get view() {
        return this.views[this.state.view];
    }

    get showsFlames() {
        return this.state.view === 'flame' || this.state.view === 'sandwich';
    }

    /** @param {Partial<State>} changes @param {'push' | 'replace'} step Whether Back should undo it alone. */
    update(changes, step = 'push') {
        this.selected.state = { ...this.state, ...changes };
        const fragment = stateToFragment(this.state, firstState(this.profile));
        try {
            if (fragment !== (location.hash || '#')) {
                history[`${step}State`](null, '', fragment);
            }
        } catch {
            // Browsers refuse when a held key changes the URL too often. The next change catches up.
        }
        this.render();
    }

    render() {
        document.documentElement.dataset.theme =
            this.state.theme || (systemIsDark.matches ? 'dark' : 'light');
        hideTooltip();
        showControls(this);
        if (!byId('timeline').hidden) {
            this.timeline?.render();
        }
        if (this.state.details) {
            this.details.render();
        }
        byId('status').textContent = byId('empty').hidden ? this.view.render() : '';
    }

    /**
     * In a table every arrow key selects, so there a selection is no step of its own for Back.
     * @param {number} name @param {number[]} zoom
     */
    select(name, zoom = this.state.zoom) {
        this.update({ zoom, method: this.profile.methodNamed(name) }, this.showsFlames ? 'push' : 'replace');
    }

    /** @param {TreeNode} node */
    zoomTo(node) {
        this.select(node.name, node.path);
    }

    /** @param {'icicle' | 'leaves' | 'split' | 'absolute' | 'details' | 'timeline'} name */
    flip(name) {
        const changesTree = name === 'leaves' || name === 'split';
        this.update({ [name]: !this.state[name], zoom: changesTree ? [] : this.state.zoom });
    }

    switchTheme() {
        this.update({ theme: isDarkTheme() ? 'light' : 'dark' }, 'replace');
    }

    /** Focuses on the selected method, or hides it. @param {'focus' | 'hide'} filter */
    narrow(filter) {
        const { method } = this.state;
        if (this.selected.methods.has(this.selected.method)) {
            const names = [...new Set([...this.state[filter], method])];
            this.update({ [filter]: names, zoom: [], method: filter === 'hide' ? '' : method });
        }
    }

    clearFilters() {
        this.update({ range: [], threads: [], focus: [], hide: [] });
    }

    /** Shows the selected method's heaviest call, in the call tree if that is open and else in the flames. */
    locate() {
        const { methods, method, tree } = this.selected;
        if (methods.has(method)) {
            const view = this.state.view === 'tree' ? 'tree' : 'flame';
            this.update({ view, zoom: tree.findHeaviest(method).path });
        }
    }

    /** @param {number} step 1 or -1. */
    stepToMatch(step) {
        const { methods } = this.selected.matches;
        const place = methods.findIndex((method) => method.name === this.selected.method);
        const next = methods.at((place < 0 ? Math.min(step, 0) : place + step) % methods.length);
        if (next && (this.state.view === 'flame' || this.state.view === 'tree')) {
            this.zoomTo(this.selected.tree.findHeaviest(next.name));
        } else if (next) {
            this.select(next.name);
        }
    }

    get canMagnify() {
        return this.state.range.length > 0 && String(this.state.range) !== String(this.state.magnify);
    }

    /** Stretches the range over the whole timeline, or goes back to all of the time. */
    magnify() {
        this.update({ magnify: this.canMagnify ? this.state.range : [] });
    }
}

try {
    const app = new App(await unpackProfile(byId('data').textContent ?? ''));
    byId('data').remove();
    byId('loading').remove();
    byId('page').hidden = false;
    app.render();
    performance.mark('drawn');
} catch (error) {
    byId('loading').textContent =
        `This profile cannot be shown: ${error}. Write the file again, or try a newer browser.`;
}
