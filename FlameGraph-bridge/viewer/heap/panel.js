// The parts that the details and the summary are made of.
import { button, element, withBar } from '../shell/dom.js';
import { wrappingName } from './packages.js';
import { byteSize } from './sizes.js';

/** @import { Content } from '../shell/dom.js' */
/** @import { App } from './main.js' */
/** @import { Step } from './report.js' */
/** @import { ListName } from './state.js' */

/**
 * A name that leads to its row in a list, if it has one.
 * @param {App} app @param {ListName} list @param {number | undefined} index @param {string} name
 */
function rowLink(app, list, index, name) {
    const open = () => app.goTo({ view: list, [list]: index });
    const text = wrappingName(name);
    return index === undefined ? text : button('quiet', `Show ${name} among the ${list}`, open, text);
}

/** @param {App} app @param {string} name */
export function classLink(app, name) {
    return rowLink(app, 'classes', app.heap.classIndexes.get(name.replace(/^class /, '')), name);
}

/** @param {App} app @param {string} name */
export function loaderLink(app, name) {
    return rowLink(app, 'loaders', app.heap.loaderIndexes.get(name), name);
}

/** @param {string} heading @param {...Content} content */
export function panelSection(heading, ...content) {
    return element('section', '', heading ? element('h3', '', heading) : '', ...content);
}

/** The empty ones are not shown. @param {Record<string, Content>} facts */
export function factList(facts) {
    const rows = Object.entries(facts)
        .filter(([, value]) => value)
        .flatMap(([name, value]) => [
            element('dt', '', name),
            element('dd', name.toLowerCase().replaceAll(' ', '-'), value),
        ]);
    return element('dl', 'weights', ...rows);
}

/**
 * What the details are about.
 * @param {Content} name @param {Record<string, Content>} facts @param {...Content} actions
 */
export function panelHead(name, facts, ...actions) {
    const row = actions.some(Boolean) ? element('div', 'actions', ...actions) : '';
    return panelSection('', element('h2', '', name), factList(facts), row);
}

/** @param {string} label @param {() => void} action */
export function actionButton(label, action) {
    return button('control', label, action, label);
}

/** Nothing if the text is empty. @param {string} text */
export function faintNote(text) {
    return text ? element('p', 'faint note', text) : '';
}

/**
 * A row that leads somewhere, with a size and its share of `whole`.
 * @param {{label: Content, title: string, bytes: number, whole: number, open: () => void}} entry
 */
export function sizedEntry(entry) {
    const amount = withBar(byteSize(entry.bytes), entry.bytes / entry.whole);
    return button('entry', entry.title, entry.open, entry.label, amount);
}

/** A path from a GC root, one reference to a line. @param {App} app @param {Step[]} steps */
export function stepList(app, steps) {
    const lines = steps.map(({ field, name, repeats }, index) => {
        const how = element('span', index === 0 ? 'badge root' : 'field', wrappingName(field));
        if (field === '...') {
            how.title = 'Through other objects';
        }
        const line = element('li', '', field ? how : '', field ? ' ' : '', classLink(app, name));
        if (repeats) {
            const title = 'A chain or a tree of such objects';
            line.append(Object.assign(element('span', 'badge faint', 'repeats'), { title }));
        }
        return line;
    });
    return element('ol', 'path', ...lines);
}

/** Nothing without steps. @param {App} app @param {Step[]} steps */
export function pathSection(app, steps) {
    return steps.length > 0 ? panelSection('Path from a GC root', stepList(app, steps)) : '';
}
