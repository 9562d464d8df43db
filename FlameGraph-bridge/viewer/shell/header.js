// The title, the facts and the warnings at the top of a page.
import { byId, element } from './dom.js';
import { counted } from './format.js';

/** @param {string} heading */
export function showTitle(heading) {
    document.title = `${heading.slice(0, 100)} - perf-java`;
    byId('title').textContent = byId('title').title = heading;
}

/**
 * @param {Record<string, string>} facts The empty ones are not shown.
 * @param {Record<string, string>} flaws Explains the facts that are a flaw in the data unless they are "0".
 */
export function showFacts(facts, flaws = {}) {
    byId('facts').replaceChildren();
    for (const [name, value] of Object.entries(facts).filter(([, value]) => value)) {
        const fact = element('div', name.toLowerCase(), element('dt', '', name), element('dd', '', value));
        fact.title = flaws[name] ?? value;
        fact.classList.toggle('flaw', name in flaws && value !== '0');
        byId('facts').append(fact);
    }
}

/** @param {string[]} warnings */
export function showWarnings(warnings) {
    byId('show-warnings').hidden = warnings.length === 0;
    byId('show-warnings').textContent = counted(warnings.length, 'warning');
    byId('warning-list').replaceChildren(...warnings.map((warning) => element('li', '', warning)));
}
