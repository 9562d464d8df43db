// Sends each key to the search box, the focused control, the view or the page, in that order.
import { openDialog } from './controls.js';
import { byId, inputById } from './dom.js';
import { focusView } from './focus.js';

/** @typedef {{pressInView(key: string): boolean, stepToMatch(step: number): void}} KeyTaker */

/** The action of a key that stands for a button, while that is shown. @param {string} id */
export function clickOn(id) {
    return () => byId(id).hidden || byId(id).click();
}

/** @param {KeyTaker} app @param {KeyboardEvent} event */
function pressInSearch(app, event) {
    if (event.key === 'Enter') {
        app.stepToMatch(event.shiftKey ? -1 : 1);
    } else if (event.key === 'Escape') {
        focusView();
    }
    return event.key === 'Enter' || event.key === 'Escape';
}

/**
 * @param {KeyTaker} app @param {string[]} tabs They get the keys from 1 up.
 * @param {Record<string, () => unknown>} ownActions By key, beside those that every page has.
 */
export function listenToKeys(app, tabs, ownActions) {
    /** @type {Record<string, () => unknown>} */
    const actions = {
        '?': () => openDialog('help'),
        '/': () => {
            byId('search').focus();
            inputById('search').select();
        },
        'n': () => app.stepToMatch(1),
        'N': () => app.stepToMatch(-1),
        'i': clickOn('icicle-switch'),
        'd': clickOn('details-switch'),
        'c': clickOn('theme'),
        '0': clickOn('reset-zoom'),
        ...ownActions,
    };
    tabs.forEach((view, index) => (actions[index + 1] = clickOn(`${view}-tab`)));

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
        const isForView = app.pressInView(key);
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
