// The keyboard. The help in page.html lists the same keys.
import { openDialog } from './controls.js';
import { byId, inputById } from './dom.js';
import { focusView } from './focus.js';
import { viewNames } from './state.js';

/** @import { App } from './main.js' */

/** Takes back one thing at a time. @param {App} app */
function stepBack(app) {
    if (app.state.search) {
        app.update({ search: '' });
    } else if (app.state.zoom.length > 0 || app.state.method) {
        app.update({ zoom: [], method: '' });
    } else {
        app.clearFilters();
    }
}

/** @param {App} app @param {KeyboardEvent} event */
function pressInSearch(app, event) {
    if (event.key === 'Enter') {
        app.stepToMatch(event.shiftKey ? -1 : 1);
    } else if (event.key === 'Escape') {
        focusView();
    }
    return event.key === 'Enter' || event.key === 'Escape';
}

/** @param {App} app */
export function connectKeys(app) {
    const click = (/** @type {string} */ id) => () => byId(id).hidden || byId(id).click();
    /** @type {Record<string, () => unknown>} */
    const actions = {
        '?': () => openDialog('help'),
        '/': () => {
            byId('search').focus();
            inputById('search').select();
        },
        'n': () => app.stepToMatch(1),
        'N': () => app.stepToMatch(-1),
        'i': click('icicle-switch'),
        'r': click('leaves-switch'),
        't': click('split-switch'),
        'a': click('absolute-switch'),
        'd': click('details-switch'),
        'l': click('timeline-switch'),
        'm': click('magnify'),
        'c': click('theme'),
        '0': click('reset-zoom'),
        'e': () => app.chooseTrack((app.state.track + 1) % app.profile.tracks.length),
        'w': click('idle-toggle'),
        'p': click('proxies-toggle'),
        'f': () => app.narrow('focus', app.cursor),
        'x': () => app.narrow('hide', app.cursor),
        'z': () => app.foldMethod(app.cursor),
        'g': () => app.locate(app.cursor),
        '[': () => app.timeline?.shiftRange(-1),
        ']': () => app.timeline?.shiftRange(1),
        'Escape': () => stepBack(app),
    };
    viewNames.forEach((view, index) => (actions[index + 1] = click(`${view}-tab`)));

    /** @param {KeyboardEvent} event */
    const press = (event) => {
        const { key, target } = event;
        if (target === byId('search')) {
            return pressInSearch(app, event);
        }
        const isForControl =
            (target instanceof HTMLSelectElement && (key.length > 1 || key === ' ')) ||
            (target instanceof HTMLButtonElement &&
                (key === 'Enter' || key === ' ') &&
                target.getAttribute('aria-selected') !== 'true');
        if (isForControl) {
            return false;
        }
        const isForView = byId('empty').hidden && app.view.press(key);
        if (!isForView && !(key in actions)) {
            return false;
        }
        if (!isForView) {
            actions[key]();
        }
        // The reader has gone on, so the next Enter is not for the control that had the focus.
        if (document.activeElement?.matches('#page :is(button, select)')) {
            focusView();
        }
        return true;
    };
    document.addEventListener('keydown', (event) => {
        // Many layouts type brackets with AltGr, which Windows reports as Ctrl and Alt.
        const isChord =
            (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState('AltGraph');
        if (!isChord && !document.querySelector('dialog[open]') && press(event)) {
            event.preventDefault();
        }
    });
}
