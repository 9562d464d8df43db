// The colours that tell the application's objects from the JDK's, and from classes and threads.
import { element, swatch } from '../shell/dom.js';
import { keyColor, shadeOf, toneColor } from '../shell/theme.js';

/** The first whose pattern matches a name is its kind. */
const objectKinds = [
    { label: '', pattern: /^\[|^all$/, tone: [220, 12] },
    { label: 'static fields', pattern: /^class /, tone: [255, 58] },
    { label: 'thread', pattern: /^thread /, tone: [8, 66] },
    { label: 'array', pattern: /\[\]$/, tone: [50, 80] },
    { label: 'JDK', pattern: /^(?:java|javax|jdk|sun|com\.sun)\./, tone: [205, 62] },
    { label: 'application or library', pattern: /^/, tone: [135, 48] },
];

/** @param {string} name */
function toneOf(name) {
    return (objectKinds.find(({ pattern }) => pattern.test(name)) ?? objectKinds[0]).tone;
}

/** @param {string} name */
export function boxColor(name) {
    return toneColor(toneOf(name), shadeOf(name));
}

/** @param {string} name */
export function kindSwatch(name) {
    return swatch(keyColor(toneOf(name)));
}

export function kindKeys() {
    return objectKinds
        .filter(({ label }) => label)
        .map(({ label, tone }) => element('span', '', swatch(keyColor(tone)), label));
}
