// The tabs, switches, search box and keys: what they do, and how they show the state.
import { connectClicks, onInput, showOnly, showSearchBox, showTabs } from '../shell/controls.js';
import { byId } from '../shell/dom.js';
import { clickOn, listenToKeys } from '../shell/keys.js';
import { otherTheme } from '../shell/theme.js';
import { kindKeys } from './kinds.js';
import { tabNames, viewsByTab } from './state.js';

/** @import { App, Shown } from './main.js' */

/** In these views the table only chooses, and the details are what is read. */
const readInDetails = ['paths', 'threads'];

/** @param {string} view */
function viewsBeside(view) {
    return viewsByTab.find((views) => views.includes(view)) ?? [];
}

/** The same, if it has its tab to itself. @param {string} view */
function otherView(view) {
    return viewsBeside(view).find((other) => other !== view) ?? view;
}

/** @param {App} app */
export function connectControls(app) {
    /** @type {Record<string, () => void>} */
    const clicks = {
        'theme': () => app.update({ theme: otherTheme() }),
        'previous-match': () => app.stepToMatch(-1),
        'next-match': () => app.stepToMatch(1),
        'details-switch': () => app.update({ details: !app.state.details }),
        'icicle-switch': () => app.update({ icicle: !app.state.icicle }),
        'reset-zoom': () => app.update({ zoom: [] }),
        'largest-path': () => app.dominatorsView.expandLargest(),
        'collapse': () => app.dominatorsView.collapseAll(),
    };
    for (const views of viewsByTab) {
        clicks[`${views[0]}-tab`] = () => app.update({ view: views[0] });
        if (views.length > 1) {
            views.forEach((view) => (clicks[`${view}-choice`] = () => app.update({ view })));
        }
    }
    connectClicks(clicks);
    // The summary has nothing to search, and a class is what is most often looked for.
    onInput('search', (search) =>
        app.update({ search, view: app.state.view === 'summary' ? 'classes' : app.state.view }, 'typing'),
    );
    listenToKeys(app, tabNames, {
        '*': clickOn('largest-path'),
        'v': () => app.update({ view: otherView(app.state.view) }),
        'Escape': () => app.update(app.state.search ? { search: '' } : { zoom: [] }),
    });
}

/** @param {App} app @param {Shown} shown */
export function showSearch({ search }, { found = '', matches = 0 }) {
    const result = search.pattern ? found : '';
    showSearchBox({ ...search, result, canStep: search.pattern !== null && matches > 0 });
}

/** @param {App} app */
export function showControls(app) {
    const { state, heap } = app;
    const { view } = state;
    const beside = viewsBeside(view);
    const hasDetails = app.view.details !== undefined;
    const needsDetails = readInDetails.includes(view);
    showTabs(tabNames, beside[0]);
    showOnly({
        'toolbar': view === 'flame' || beside.length > 1,
        'icicle-switch': view === 'flame',
        'reset-zoom': view === 'flame' && state.zoom.length > 0,
        'largest-path': view === 'dominators',
        'collapse': view === 'dominators',
        'details-switch': hasDetails && !needsDetails,
        'details': needsDetails || (hasDetails && state.details),
        'legend': view === 'flame' || view === 'dominators',
        'to-root': false,
    });
    for (const views of viewsByTab) {
        byId(`${views[0]}-tab`).hidden = !heap.hasGraph && !['summary', 'classes'].includes(views[0]);
        views.forEach((name) => (byId(`${name}-view`).hidden = name !== view));
        for (const name of views.length > 1 ? views : []) {
            byId(`${name}-choice`).hidden = views !== beside;
            byId(`${name}-choice`).setAttribute('aria-pressed', String(name === view));
        }
    }
    byId('page').classList.toggle('wide-details', needsDetails);
    byId('page').classList.toggle('no-details', byId('details').hidden === true);
    byId('icicle-switch').setAttribute('aria-pressed', String(state.icicle));
    byId('details-switch').setAttribute('aria-pressed', String(state.details));
    byId('legend').replaceChildren(...kindKeys());
}
