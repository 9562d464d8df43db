// All that the reader has chosen, and its form in the URL's fragment.
import { fragmentReader } from '../shell/fragment.js';
import { foldPattern } from './folding.js';

/** @import { Profile } from './profile.js' */

/**
 * `range` and `magnify` are empty or two times in seconds. No `threads` means all. `zoom` is a tree's path.
 * `idle`, `startUp` and `proxies` say that those are shown. `site` is a call site's `blamed`, or -1.
 * `slow` is the place of the chosen one among the profile's slow calls, or -1.
 * @typedef {ReturnType<typeof firstState>} State
 * @typedef {'icicle' | 'leaves' | 'split' | 'absolute' | 'noise' | 'details' | 'timeline' | 'idle' |
 *     'startUp' | 'proxies'} Switch
 */

export const viewNames = ['flame', 'tree', 'methods', 'sandwich', 'threads', 'slow'];

/** @param {Profile} profile @param {string} view */
export function hasView(profile, view) {
    return view === 'threads' ? profile.hasThreads : view !== 'slow' || profile.slowCalls.length > 0;
}

/** @param {Profile} profile */
export function firstState(profile) {
    return {
        view: 'flame',
        track: Math.max(
            0,
            profile.tracks.findIndex((track) => track.count > 0),
        ),
        metric: 0,
        range: /** @type {number[]} */ ([]),
        magnify: /** @type {number[]} */ ([]),
        threads: /** @type {number[]} */ ([]),
        focus: /** @type {string[]} */ ([]),
        hide: /** @type {string[]} */ ([]),
        fold: /** @type {string[]} */ ([]),
        site: -1,
        slow: -1,
        slowOrder: 'length',
        idle: false,
        startUp: false,
        proxies: true,
        method: '',
        search: '',
        zoom: /** @type {number[]} */ ([]),
        icicle: false,
        leaves: false,
        split: profile.settings.split && profile.hasThreads,
        sort: 'self',
        ascending: false,
        details: true,
        timeline: true,
        theme: '',
        absolute: profile.settings.absolute,
        noise: profile.settings.noise?.shown ?? false,
        widths: 'both',
        only: 'all',
    };
}

/**
 * A slow call stands in for the range and the threads, which are back when it is left. No wait in it is idle.
 * @param {State} state @param {Profile} profile @returns {State}
 */
export function narrowedToCall(state, profile) {
    const call = profile.slowCalls[state.slow];
    if (!call) {
        return state;
    }
    const range = profile.hasTimes ? [call.start / 1e6, call.end / 1e6] : [];
    return { ...state, range, threads: profile.sameThreads(call.thread), idle: true };
}

/** What makes no sense for this profile is left out. @param {string} fragment @param {Profile} profile */
export function stateFromFragment(fragment, profile) {
    const first = firstState(profile);
    const { text, texts, oneOf, numbers, flag } = fragmentReader(fragment, first);
    const span = (/** @type {string} */ key) => {
        const [from, to] = numbers(key);
        return profile.hasTimes && from > -1e12 && to - from >= 1e-6 && to < 1e12 ? [from, to] : [];
    };
    const track = Number(oneOf('track', [String(first.track), ...Object.keys(profile.tracks)]));
    const [site] = numbers('site');
    const [slow] = numbers('slow');
    return {
        view: oneOf(
            'view',
            viewNames.filter((view) => hasView(profile, view)),
        ),
        track,
        metric: profile.isDiff ? 0 : Number(oneOf('metric', profile.tracks[track].weighings.map(String))),
        range: span('range'),
        magnify: span('magnify'),
        threads: [...new Set(numbers('threads'))].filter((thread) => thread in profile.threads),
        focus: texts('focus'),
        hide: texts('hide'),
        fold: texts('fold').filter(foldPattern),
        site: profile.tracks[track].hasSites && site in profile.texts ? site : -1,
        slow: slow in profile.slowCalls ? slow : -1,
        slowOrder: oneOf('slowOrder', ['length', 'began', 'thread', 'method']),
        idle: flag('idle'),
        startUp: flag('startUp'),
        proxies: flag('proxies'),
        method: text('method'),
        search: text('search'),
        zoom: numbers('zoom'),
        icicle: flag('icicle'),
        leaves: flag('leaves'),
        split: flag('split') && profile.hasThreads,
        sort: text('sort') || first.sort,
        ascending: flag('ascending'),
        details: flag('details'),
        timeline: flag('timeline'),
        theme: oneOf('theme', ['', 'light', 'dark']),
        absolute: flag('absolute'),
        noise: flag('noise'),
        widths: oneOf('widths', ['both', 'after', 'before']),
        only: oneOf('only', profile.isDiff ? ['all', 'new', 'vanished'] : ['all']),
    };
}
