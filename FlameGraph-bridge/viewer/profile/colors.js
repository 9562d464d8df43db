// The colours of frames: by kind, or in a comparison by change.
import { element, swatch } from '../shell/dom.js';
import { percent } from '../shell/format.js';
import { isDarkTheme, keyColor, shadeOf, toneColor } from '../shell/theme.js';
import { kindNames } from './stacks.js';

/** Hue and saturation, in the order of `kindNames`. */
const kindTones = [
    [220, 12],
    [135, 48],
    [183, 52],
    [50, 80],
    [255, 58],
    [8, 66],
    [30, 88],
    [212, 70],
];

/** @param {number} kind */
export function kindColor(kind) {
    return keyColor(kindTones[kind]);
}

/** @param {number[]} kinds */
export function heaviestKind(kinds) {
    return kinds.indexOf(Math.max(...kinds));
}

/** Input that tells no kinds is warm, not all grey. @param {number} kind @param {string} name */
export function frameColor(kind, name, hasKinds = true) {
    const shade = shadeOf(name);
    return toneColor(hasKinds ? kindTones[kind] : [28 + 12 * shade, 82], shade);
}

/** From blue at -1, for what is gone, to red at 1, for what is new. @param {number} change */
export function changeColor(change) {
    const strength = Math.round(20 * Math.abs(change) ** 0.7) / 20;
    const hue = change > 0 ? 6 : 214;
    return isDarkTheme()
        ? `hsl(${hue} ${85 * strength}% ${58 + 8 * strength}%)`
        : `hsl(${hue} ${88 * Math.min(1, 3 * strength)}% ${89 - 23 * strength}%)`;
}

/** The kinds that have weight, with their shares, heaviest first. @param {number[]} kinds */
function kindShares(kinds) {
    const whole = kinds.reduce((sum, weight) => sum + weight, 0);
    return [...kinds.entries()]
        .filter(([, weight]) => weight > 0)
        .sort((a, b) => b[1] - a[1])
        .map(([kind, weight]) => ({ kind, weight, text: `${kindNames[kind]} ${percent(weight, whole)}` }));
}

/** One bar with a stripe for each kind. @param {number[]} kinds */
export function kindBar(kinds) {
    const shares = kindShares(kinds);
    const bar = element('span', 'kind-bar');
    bar.title = shares.map((share) => share.text).join(', ');
    for (const { kind, weight } of shares) {
        bar.appendChild(swatch(kindColor(kind))).style.flexGrow = String((1000 * weight) / shares[0].weight);
    }
    return bar;
}

/** @param {number[]} kinds */
export function kindList(kinds) {
    const items = kindShares(kinds).map(({ kind, text }) =>
        element('span', '', swatch(kindColor(kind)), text),
    );
    return element('div', 'keys', ...items);
}
