// Starts a profile's page. Every action changes the state, which goes into the URL, and all is drawn from it.
import { byId, hideTooltip } from '../shell/dom.js';
import { keepingFocus } from '../shell/focus.js';
import { stateToFragment } from '../shell/fragment.js';
import { Steps } from '../shell/history.js';
import { escapedName } from '../shell/names.js';
import { startPage } from '../shell/start.js';
import { applyTheme, otherTheme } from '../shell/theme.js';
import { listedSlowCalls } from './call_sums.js';
import { CallsView } from './calls_view.js';
import { connectControls, showControls } from './controls.js';
import { Details } from './details.js';
import { FlameView, SandwichView } from './flame_views.js';
import { showHeader } from './header.js';
import { connectKeys } from './keys.js';
import { MethodsView } from './methods_view.js';
import { unpackProfile } from './profile.js';
import { Selected } from './selection.js';
import { SlowView } from './slow_view.js';
import { firstState, stateFromFragment } from './state.js';
import { ThreadLanes } from './thread_lane.js';
import { ThreadsView } from './threads_view.js';
import { Timeline } from './timeline.js';
import { Doing } from './track.js';
import { TreeView } from './tree_view.js';

/** @import { SlowCall } from './calls.js' */
/** @import { Profile } from './profile.js' */
/** @import { State, Switch } from './state.js' */
/** @import { Track } from './track.js' */
/** @import { TreeNode } from './tree.js' */

/**
 * `render` gives the status line, and `press` tells whether the view took the key. `cursor` is the
 * name under the keyboard's cursor, or -1.
 * @typedef {{render(): string, press(key: string): boolean, cursor: number}} View
 */

export class App {
    /** @param {Profile} profile */
    constructor(profile) {
        this.profile = profile;
        this.selected = new Selected(profile, stateFromFragment(location.hash, profile));
        this.threadLanes = new ThreadLanes(this);
        this.treeView = new TreeView(this);
        this.threadsView = new ThreadsView(this);
        /** @type {Record<string, View>} */
        this.views = {
            flame: new FlameView(this),
            tree: this.treeView,
            methods: new MethodsView(this),
            sandwich: new SandwichView(this),
            threads: this.threadsView,
            slow: new SlowView(this),
            calls: new CallsView(this),
        };
        this.details = new Details(this);
        this.timeline = profile.hasTimes ? new Timeline(this) : null;
        connectControls(this);
        connectKeys(this);
        this.steps = new Steps(() => {
            this.selected.chosen = stateFromFragment(location.hash, profile);
            this.render();
        });
    }

    get state() {
        return this.selected.state;
    }

    get view() {
        const { view } = this.state;
        return this.views[view === 'methods' && this.selected.track.calls ? 'calls' : view];
    }

    get showsFlames() {
        return this.state.view === 'flame' || this.state.view === 'sandwich';
    }

    /** The method that keys act on, or -1. */
    get cursor() {
        return byId('empty').hidden && this.view.cursor >= 0 ? this.view.cursor : this.selected.method;
    }

    /** @param {Partial<State>} changes @param {string} gesture A row of the same is one step for Back. */
    update(changes, gesture = '') {
        const { selected } = this;
        // A new range or other threads leave the slow call, and keep what is not changed of it.
        const leavesCall = 'range' in changes || 'threads' in changes;
        const { range, threads } = this.state;
        selected.chosen = {
            ...selected.chosen,
            ...(leavesCall ? { range, threads, slow: -1 } : {}),
            ...changes,
        };
        this.steps.add(stateToFragment(selected.chosen, firstState(this.profile)), gesture);
        this.render();
    }

    render() {
        const { selected, state } = this;
        applyTheme(state.theme);
        hideTooltip();
        keepingFocus(() => {
            selected.cached('header', [state.track, state.metric], () => showHeader(selected));
            showControls(this);
            if (!byId('timeline').hidden) {
                this.timeline?.render();
            }
            if (state.details) {
                this.details.render();
            }
            byId('status').textContent = byId('empty').hidden ? this.view.render() : '';
        });
    }

    /** Whether the view took the key. @param {string} key */
    pressInView(key) {
        return byId('empty').hidden === true && this.view.press(key);
    }

    /** @param {number} name */
    select(name) {
        this.update({ method: this.profile.methodNamed(name) });
    }

    /** @param {TreeNode} node */
    zoomTo(node, gesture = '') {
        this.update({ zoom: node.path, method: this.profile.methodNamed(node.name) }, gesture);
    }

    /** @param {Switch} name */
    flip(name) {
        const changesTree = ['leaves', 'split', 'startUp', 'proxies'].includes(name);
        this.update({ [name]: !this.state[name], zoom: changesTree ? [] : this.state.zoom });
    }

    switchTheme() {
        this.update({ theme: otherTheme() });
    }

    /** @param {number} track @param {Partial<State>} [changes] */
    chooseTrack(track, changes) {
        if (track !== this.state.track) {
            this.update({ track, metric: 0, site: -1, zoom: [], method: '', ...changes });
        } else if (changes) {
            this.update(changes);
        }
    }

    /** A second time turns the order round. @param {string} sort */
    sortBy(sort) {
        this.update({
            sort,
            ascending: sort === this.state.sort ? !this.state.ascending : sort === 'method',
        });
    }

    /** @param {SlowCall} call */
    chooseCall(call, gesture = '') {
        const slow = this.profile.slowCalls.indexOf(call);
        this.update({ slow, details: true, site: -1, zoom: [], method: '' }, gesture);
    }

    /** @param {number} step 1 or -1. */
    stepToCall(step) {
        const calls = listedSlowCalls(this.selected).inRange;
        const place = calls.findIndex((call) => call === this.selected.call);
        const next = calls.at((place < 0 ? Math.min(step, 0) : place + step) % calls.length);
        if (next) {
            this.chooseCall(next, 'moving');
        }
    }

    /**
     * Shows the stacks of a sample's thread between two times.
     * @param {Track} track @param {number} sample @param {number} from @param {number} to
     */
    openStretch(track, sample, from, to) {
        const { profile, state } = this;
        this.update({
            view: state.view === 'threads' ? 'flame' : state.view,
            track: profile.tracks.indexOf(track),
            threads: profile.sameThreads(track.threads[sample]),
            range: [from / 1e6, Math.max(to, from + 2) / 1e6],
            idle: state.idle || track.doings[sample] === Doing.idle,
            metric: 0,
            site: -1,
            zoom: [],
            method: '',
        });
    }

    /** Focuses on a method, or hides it. @param {'focus' | 'hide'} filter @param {number} name */
    narrow(filter, name) {
        if (this.selected.methods.has(name)) {
            const method = this.profile.texts[name];
            const names = [...new Set([...this.state[filter], method])];
            this.update({ [filter]: names, zoom: [], method: filter === 'hide' ? '' : method });
        }
    }

    /** @param {string} expression As `--fold` takes it. @param {Partial<State>} changes */
    fold(expression, changes = {}) {
        this.update({
            fold: [...new Set([...this.state.fold, expression])],
            zoom: [],
            method: '',
            ...changes,
        });
    }

    /** @param {number} name */
    foldMethod(name) {
        if (this.selected.methods.has(name)) {
            this.fold(`^${escapedName(this.profile.texts[name])}$`);
        }
    }

    clearFilters() {
        this.update({ range: [], threads: [], focus: [], hide: [], fold: [], site: -1 });
    }

    /** Shows a method's heaviest call: in the tree if that is open, else in flames. @param {number} name */
    locate(name) {
        const { methods, tree } = this.selected;
        if (methods.has(name)) {
            const view = this.state.view === 'tree' ? 'tree' : 'flame';
            this.update({ view, zoom: tree.findHeaviest(name).path, method: this.profile.texts[name] });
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

await startPage('profile', async (base64) => new App(await unpackProfile(base64)));
