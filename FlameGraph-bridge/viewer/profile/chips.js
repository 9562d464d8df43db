// The chips that say what is hidden, folded or filtered out. A click takes one back.
import { button, byId, element, nameText } from '../shell/dom.js';
import { amountWithUnit, clockRange, counted, percent, rangeText, splitPackage } from '../shell/format.js';
import { callTime } from './call_sums.js';
import { hasProxies, startUpStacks } from './folding.js';
import { calledName } from './slow_view.js';

/** @import { App } from './main.js' */
/** @import { State } from './state.js' */

/** @param {App} app */
function filterChips(app) {
    const { state, profile } = app;
    /** @param {string} kind @param {string} text @param {Partial<State>} undo */
    const chip = (kind, text, undo, label = splitPackage(text)[1]) => {
        const parts = [element('span', 'faint', kind), nameText(label), '×'];
        return button('chip', `Remove the filter on ${text}`, () => app.update(undo), ...parts);
    };
    const without = (/** @type {string[]} */ names, /** @type {string} */ name) =>
        names.filter((other) => other !== name);
    const { range, threads, focus, hide, fold, site } = state;
    const chips = [];
    const { call } = app.selected;
    if (call) {
        chips.push(chip('Call', `${calledName(profile, call)}, ${callTime(call.length)}`, { slow: -1 }));
    }
    if (range.length > 0 && !call) {
        const text = rangeText(range);
        chips.push(
            chip('Time', `${text} ${clockRange(profile.info.date, range)}`.trim(), { range: [] }, text),
        );
    }
    if (threads.length > 0 && !call) {
        const count = profile.distinctThreads(threads).length;
        const text = count === 1 ? profile.threads[threads[0]].name : counted(count, 'thread');
        chips.push(chip('Only', text, { threads: [] }, text));
    }
    if (site >= 0) {
        chips.push(chip('Site', profile.texts[site] || 'Outside Java', { site: -1, zoom: [] }));
    }
    const readable = (/** @type {string} */ expression) =>
        splitPackage(expression.replace(/^\(\?i\)|^\^(.*)\$$/, '$1').replace(/\\([.$])/g, '$1'))[1];
    return [
        ...chips,
        ...focus.map((name, index) =>
            chip(index > 0 ? 'and' : 'Focus', name, { focus: without(focus, name) }),
        ),
        ...hide.map((name) => chip('Hide', name, { hide: without(hide, name) })),
        ...fold.map((one) => chip('Fold', one, { fold: without(fold, one), zoom: [] }, readable(one))),
    ];
}

/** The chips that are always there. One is pressed while it keeps something out of sight. @param {App} app */
function showToggles({ state, selected, profile }) {
    const has = selected.cached('foldable', [], () => ({
        startUp: startUpStacks(profile).includes(1),
        proxies: hasProxies(profile),
    }));
    const idle =
        selected.track.hasIdle && selected.idleWeight > 0
            ? amountWithUnit(selected.idleWeight, selected.metric)
            : '';
    /** @type {['idle' | 'startUp' | 'proxies', boolean, string][]} */
    const toggles = [
        [
            'idle',
            selected.track.hasIdle && !selected.call,
            state.idle ? `Hide ${idle} idle` : idle ? `${idle} idle hidden` : 'Idle hidden',
        ],
        ['startUp', has.startUp, state.startUp ? 'Fold start-up' : 'Start-up folded'],
        ['proxies', has.proxies, state.proxies ? 'Fold proxies' : 'Proxies folded'],
    ];
    for (const [name, applies, text] of toggles) {
        const toggle = byId(`${name}-toggle`);
        toggle.hidden = !applies;
        toggle.textContent = text;
        toggle.setAttribute('aria-pressed', String(!state[name]));
    }
}

/** @param {App} app */
export function showChips(app) {
    const { state, selected, profile } = app;
    const chips = filterChips(app);
    const isNarrowed = chips.length > state.fold.length;
    showToggles(app);
    byId('chips').replaceChildren(...chips);
    byId('clear-filters').hidden = chips.length === 0;
    const amount = amountWithUnit(selected.total, selected.metric);
    byId('kept').textContent =
        isNarrowed && !profile.isDiff ? `${amount}, ${percent(selected.total, selected.whole)} of all` : '';
    const isAllIdle = selected.track.hasIdle && !state.idle && selected.idleWeight > 0;
    byId('empty').textContent = isAllIdle
        ? 'All of this time is idle. The chip above shows it.'
        : isNarrowed
          ? 'No sample passes these filters.'
          : 'There are no samples.';
}
