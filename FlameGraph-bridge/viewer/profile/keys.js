// The keys of a profile's page. help.html lists the same keys.
import { clickOn, listenToKeys } from '../shell/keys.js';
import { viewNames } from './state.js';

/** @import { App } from './main.js' */

/** Takes back one thing at a time. @param {App} app */
function stepBack(app) {
    if (app.state.search) {
        app.update({ search: '' });
    } else if (app.state.zoom.length > 0 || app.state.method) {
        app.update({ zoom: [], method: '' });
    } else if (app.selected.call) {
        app.update({ slow: -1 });
    } else {
        app.clearFilters();
    }
}

/** @param {App} app */
export function connectKeys(app) {
    /** @type {Record<string, () => unknown>} */
    const actions = {
        'r': clickOn('leaves-switch'),
        't': clickOn('split-switch'),
        'a': clickOn('absolute-switch'),
        'o': clickOn('noise-switch'),
        'l': clickOn('timeline-switch'),
        'm': clickOn('magnify'),
        'e': () => app.chooseTrack((app.state.track + 1) % app.profile.tracks.length),
        'w': clickOn('idle-toggle'),
        'p': clickOn('proxies-toggle'),
        'f': () => app.narrow('focus', app.cursor),
        'x': () => app.narrow('hide', app.cursor),
        'z': () => app.foldMethod(app.cursor),
        'g': () => app.locate(app.cursor),
        's': () => app.stepToCall(1),
        'S': () => app.stepToCall(-1),
        '[': () => app.timeline?.shiftRange(-1),
        ']': () => app.timeline?.shiftRange(1),
        'Escape': () => stepBack(app),
    };
    listenToKeys(app, viewNames, actions);
}
