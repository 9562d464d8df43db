// What the views have in common that are read from top to bottom.
import { byId, element } from '../shell/dom.js';

/** @import { Content } from '../shell/dom.js' */

/**
 * Leaves a key that scrolls to the browser, with the focus in the view.
 * @param {string} view @param {string} key
 */
export function scrollByKey(view, key) {
    if (/^(?:Arrow(?:Up|Down)|Page(?:Up|Down)|Home|End)$/.test(key)) {
        byId(`${view}-view`).focus({ preventScroll: true });
    }
    return false;
}

/**
 * A table whose first `numbers` columns hold numbers.
 * @param {number} numbers @param {string[]} headings @param {Content[][]} rows
 */
export function plainTable(numbers, headings, rows) {
    const line = (/** @type {'th' | 'td'} */ tag, /** @type {Content[]} */ cells) =>
        element('tr', '', ...cells.map((cell, index) => element(tag, index < numbers ? 'number' : '', cell)));
    const body = element('tbody', '', ...rows.map((cells) => line('td', cells)));
    return element('table', '', element('thead', '', line('th', headings)), body);
}
