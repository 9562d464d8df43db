// The tabs, switches, search box and legend: what they do, and how they show the state.
import { connectClicks, onInput, showOnly, showSearchBox, showTabs } from '../shell/controls.js';
import { byId, element, inputById, swatch } from '../shell/dom.js';
import { counted, percent } from '../shell/format.js';
import { doingColors } from './cells.js';
import { showChips } from './chips.js';
import { changeColor, kindColor } from './colors.js';
import { weightText } from './columns.js';
import { foldExpression } from './folding.js';
import { kindNames } from './stacks.js';
import { hasView, viewNames } from './state.js';
import { doingNames } from './track.js';

/** @import { App } from './main.js' */

const switchNames = /** @type {const} */ ([
    'icicle',
    'leaves',
    'split',
    'absolute',
    'noise',
    'details',
    'timeline',
]);

/** @param {App} app */
export function connectControls(app) {
    /** @type {Record<string, () => void>} */
    const clicks = {
        'theme': () => app.switchTheme(),
        'previous-match': () => app.stepToMatch(-1),
        'next-match': () => app.stepToMatch(1),
        'reset-zoom': () => app.update({ zoom: [] }),
        'hot-path': () => app.treeView.expandHotPath(),
        'collapse': () => app.treeView.collapseAll(),
        'choose-listed': () => app.threadsView.chooseListed(),
        'magnify': () => app.magnify(),
        'clear-filters': () => app.clearFilters(),
        'idle-toggle': () => app.flip('idle'),
        'startUp-toggle': () => app.flip('startUp'),
        'proxies-toggle': () => app.flip('proxies'),
        'fold-matches': () =>
            app.fold(foldExpression(/** @type {RegExp} */ (app.selected.search.pattern)), { search: '' }),
    };
    viewNames.forEach((view) => (clicks[`${view}-tab`] = () => app.update({ view })));
    switchNames.forEach((name) => (clicks[`${name}-switch`] = () => app.flip(name)));
    connectClicks(clicks);
    onInput('search', (search) => app.update({ search }, 'typing'));
    onInput('metric', (metric) => app.update({ metric: Number(metric) }));
    onInput('widths', (widths) => app.update({ widths }));
    onInput('only', (only) => app.update({ only }));
}

/** @param {App} app */
function showSearch({ state, selected, profile }) {
    const { error, names } = selected.search;
    const { methods, sums } = names ? selected.matches : { methods: [], sums: null };
    const place = methods.findIndex((method) => method.name === selected.method) + 1;
    let text = '';
    if (sums) {
        const share = profile.isDiff
            ? weightText(selected, sums, 'total')
            : percent(sums.total, selected.total);
        text =
            methods.length > 0
                ? `${share} in ${counted(methods.length, 'method')}${place ? ` (no. ${place})` : ''}`
                : 'No method matches';
    }
    showSearchBox({ typed: state.search, error, result: text, canStep: methods.length > 0 });
    byId('fold-matches').hidden = methods.length === 0;
}

/** @param {App} app */
function showLegend({ profile, selected, showsFlames, threadLanes, state }) {
    const kinds = selected.cached('kinds', [], () => [...new Set(profile.frames.kind)].sort());
    const same = profile.noises && !state.noise ? 'within the noise' : 'same';
    const changes = { vanished: -1, shrank: -0.35, [same]: 0, grew: 0.35, new: 1 };
    const byChange = Object.entries(changes).map(([name, change]) => [changeColor(change), name]);
    const byKind = kinds.filter((kind) => kind !== 0).map((kind) => [kindColor(kind), kindNames[kind]]);
    const keys = profile.isDiff && showsFlames ? byChange : byKind;
    const key = (/** @type {string[]} */ [color, name]) => element('span', '', swatch(color), name);
    byId('legend').replaceChildren(...keys.map(key));
    byId('states').replaceChildren(...doingColors().map((color, doing) => key([color, doingNames[doing]])));
    byId('states').hidden = !threadLanes.hasStates || !(state.timeline || state.view === 'threads');
}

/** @param {App} app */
export function showControls(app) {
    const { state, profile } = app;
    const { view } = state;
    const { hasTimes } = profile;
    const isEmpty = !app.selected.weighed.isUsed(0) && view !== 'threads' && view !== 'slow';
    const hasTree = view === 'flame' || view === 'tree';
    const shown = {
        'threads-tab': hasView(profile, 'threads'),
        'slow-tab': hasView(profile, 'slow'),
        'methods-table': !app.selected.track.calls,
        'calls-table': app.selected.track.calls !== null,
        'icicle-switch': view === 'flame',
        'leaves-switch': hasTree,
        'split-switch': hasTree && profile.hasThreads,
        'absolute-switch': profile.isDiff,
        'noise-switch': profile.noises !== null,
        'timeline-switch': hasTimes,
        'reset-zoom': view === 'flame' && app.selected.zoomed.parent !== null,
        'to-root': false,
        'choose-listed': false,
        'hot-path': view === 'tree',
        'collapse': view === 'tree',
        'metric': !profile.isDiff && app.selected.track.weighings.length > 1 && view !== 'slow',
        'widths': profile.isDiff && app.showsFlames,
        'only': profile.isDiff && view === 'methods',
        'magnify': state.range.length + state.magnify.length > 0,
        'timeline': hasTimes && state.timeline,
        'details': state.details,
        'empty': isEmpty,
    };
    showOnly(shown);
    showTabs(viewNames, view);
    viewNames.forEach((name) => (byId(`${name}-view`).hidden = name !== view || isEmpty));
    switchNames.forEach((name) => byId(`${name}-switch`).setAttribute('aria-pressed', String(state[name])));
    for (const name of /** @type {const} */ (['metric', 'widths', 'only'])) {
        inputById(name).value = String(state[name]);
    }
    byId('magnify').textContent = app.canMagnify ? 'Magnify range' : 'Show all time';
    showSearch(app);
    showChips(app);
    showLegend(app);
}
