// Light and dark, and the colours of a flame graph's boxes in each. A tone is a hue and a saturation.

export const systemIsDark = matchMedia('(prefers-color-scheme: dark)');

/** @param {string} theme "light", "dark", or empty for the system's. */
export function applyTheme(theme) {
    document.documentElement.dataset.theme = theme || (systemIsDark.matches ? 'dark' : 'light');
}

export function isDarkTheme() {
    return document.documentElement.dataset.theme === 'dark';
}

export function otherTheme() {
    return isDarkTheme() ? 'light' : 'dark';
}

/** From -1 to 1, the same for a name in every page. @param {string} name */
export function shadeOf(name) {
    let hash = 0;
    for (let index = Math.max(0, name.length - 24); index < name.length; index++) {
        hash = (hash * 31 + name.charCodeAt(index)) % 1009;
    }
    return ((hash % 9) - 4) / 4;
}

/** For a box. `shade` sets neighbours apart. @param {number[]} tone @param {number} shade */
export function toneColor([hue, saturation], shade) {
    return isDarkTheme()
        ? `hsl(${hue + 4 * shade} ${saturation * 0.75}% ${62 + 3 * shade}%)`
        : `hsl(${hue + 4 * shade} ${saturation}% ${77 + 3 * shade}%)`;
}

/** Stronger, for a swatch or a thin bar. @param {number[]} tone */
export function keyColor([hue, saturation]) {
    return `hsl(${hue} ${saturation}% ${isDarkTheme() ? 58 : 64}%)`;
}
