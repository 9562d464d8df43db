// Tones down the packages in a text. A field or a sentence may name several classes.
import { element } from '../shell/dom.js';

const packagePattern = /(?<![\w$.])((?:[a-z][a-z0-9_]*\.)+)(?=[A-Z$])/g;

/** "static com.shop.Shop.CACHE" as "static Shop.CACHE". @param {string} text */
export function withoutPackages(text) {
    return text.replace(packagePattern, '');
}

/** With faint packages, and a place to wrap after each dot. @param {string} text */
export function wrappingName(text) {
    const broken = (/** @type {string} */ part) =>
        part
            .split(/(?<=\w\.)(?=\D)/)
            .flatMap((piece, index) => (index ? [element('wbr', ''), piece] : piece));
    const parts = text
        .split(packagePattern)
        .flatMap((part, index) =>
            index % 2 ? [element('span', 'faint', ...broken(part), element('wbr', ''))] : broken(part),
        );
    return element('bdi', '', ...parts);
}
