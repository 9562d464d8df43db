// Starts a heap's page. Every action changes the state, which goes into the URL, and all is drawn from it.
import { byId, hideTooltip } from '../shell/dom.js';
import { keepingFocus } from '../shell/focus.js';
import { stateToFragment } from '../shell/fragment.js';
import { Steps } from '../shell/history.js';
import { namePattern } from '../shell/names.js';
import { startPage } from '../shell/start.js';
import { applyTheme } from '../shell/theme.js';
import { classList, pathList } from './class_lists.js';
import { connectControls, showControls, showSearch } from './controls.js';
import { DominatorsView, largestList } from './dominators_view.js';
import { FlameView } from './flame_view.js';
import { showHeader } from './header.js';
import { InspectionsView } from './inspections_view.js';
import { ListView } from './list_view.js';
import { duplicateList, loaderList } from './loader_lists.js';
import { unpackHeap } from './report.js';
import { firstState, stateFromFragment } from './state.js';
import { SummaryView } from './summary_view.js';
import { threadList } from './thread_list.js';

/** @import { Content } from '../shell/dom.js' */
/** @import { Heap } from './report.js' */
/** @import { State } from './state.js' */

/**
 * `render` gives the status line, what the search found, and the thing that the details are about. `press`
 * tells whether the view took the key.
 * @typedef {{status: string, found?: string, matches?: number, subject?: unknown}} Shown
 * @typedef {{render(): Shown, details?(): Content[], press(key: string): boolean,
 *     stepToMatch?(step: number): void}} View
 */

export class App {
    /** @param {Heap} heap */
    constructor(heap) {
        this.heap = heap;
        this.state = stateFromFragment(location.hash, heap);
        /** @type {{typed: string, pattern: RegExp | null, error: string}} */
        this.search = { typed: '', pattern: null, error: '' };
        /** Counts the changes of view, so that a table goes to its chosen row on each visit. */
        this.visit = 0;
        /** @type {{view: string, subject: unknown}} */
        this.drawn = { view: '', subject: undefined };
        this.dominatorsView = new DominatorsView(this);
        /** @type {Record<string, View>} */
        this.views = {
            summary: new SummaryView(this),
            flame: new FlameView(this),
            classes: new ListView(this, classList(this)),
            dominators: this.dominatorsView,
            largest: new ListView(this, largestList(this)),
            paths: new ListView(this, pathList(this)),
            loaders: new ListView(this, loaderList(this)),
            duplicates: new ListView(this, duplicateList(this)),
            threads: new ListView(this, threadList(this)),
            inspections: new InspectionsView(this),
        };
        showHeader(heap);
        connectControls(this);
        this.steps = new Steps(() => {
            this.state = stateFromFragment(location.hash, heap);
            this.render();
        });
    }

    get view() {
        return this.views[this.state.view];
    }

    /** @param {Partial<State>} changes @param {string} gesture A row of the same is one step for Back. */
    update(changes, gesture = '') {
        const isNewView = changes.view !== undefined && changes.view !== this.state.view;
        this.state = { ...this.state, ...(isNewView && { sort: '', ascending: false }), ...changes };
        this.steps.add(stateToFragment(this.state, firstState()), gesture);
        this.render();
    }

    /** Follows a link. A search would hide what it leads to. @param {Partial<State>} changes */
    goTo(changes) {
        this.update({ search: '', ...changes });
    }

    /** Whether the view took the key. @param {string} key */
    pressInView(key) {
        return this.view.press(key);
    }

    /** @param {number} step 1 or -1. */
    stepToMatch(step) {
        this.view.stepToMatch?.(step);
    }

    readSearch() {
        const typed = this.state.search;
        if (typed === this.search.typed) {
            return;
        }
        try {
            const pattern = typed ? namePattern(typed, this.heap.names(), !/\p{Lu}/u.test(typed)) : null;
            this.search = { typed, pattern, error: '' };
        } catch (error) {
            this.search = { typed, pattern: null, error: String(error) };
        }
    }

    render() {
        const { state, view } = this;
        applyTheme(state.theme);
        hideTooltip();
        this.readSearch();
        if (state.view !== this.drawn.view) {
            this.visit++;
            // In a narrow window the whole page scrolls.
            scrollTo(0, 0);
        }
        keepingFocus(() => {
            showControls(this);
            const shown = view.render();
            byId('status').textContent = shown.status;
            showSearch(this, shown);
            const details = byId('details');
            details.replaceChildren(...(details.hidden ? [] : (view.details?.() ?? [])));
            if (shown.subject !== this.drawn.subject) {
                details.scrollTop = 0;
            }
            this.drawn = { view: state.view, subject: shown.subject };
        });
    }
}

await startPage('heap', async (base64) => new App(await unpackHeap(base64)));
