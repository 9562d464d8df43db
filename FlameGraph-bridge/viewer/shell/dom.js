// Makes and finds elements. Strings always become text nodes, so no name is ever read as markup.
import { splitPackage } from './format.js';

/** @typedef {Node | string} Content */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {string} className @param {...Content} children
 */
export function element(tag, className, ...children) {
    const made = document.createElement(tag);
    if (className) {
        made.className = className;
    }
    made.append(...children);
    return made;
}

/** @param {string} className @param {string} title @param {() => void} action @param {...Content} label */
export function button(className, title, action, ...label) {
    const made = element('button', className, ...label);
    made.title = title;
    made.addEventListener('click', (event) => {
        event.stopPropagation();
        action();
    });
    return made;
}

/** @param {string} id */
export function byId(id) {
    return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** An input or a select. @param {string} id */
export function inputById(id) {
    return /** @type {HTMLInputElement} */ (byId(id));
}

/** A name that loses its start if it does not fit, since its end tells it apart. @param {...Content} parts */
export function nameText(...parts) {
    const inner = element('bdi', '', ...parts);
    inner.dir = 'ltr';
    return element('span', 'name', inner);
}

/** It keeps its start too, which tells the C1 compiler's thread from C2's. @param {string} name */
export function threadName(name) {
    const letters = [...name];
    const made = element(
        'span',
        'line thread-name',
        letters.slice(0, 2).join(''),
        nameText(letters.slice(2).join('')),
    );
    // Or it would be read out as two words.
    return Object.assign(made, { title: name, role: 'img', ariaLabel: name });
}

/** A name with a faint package. @param {string} name */
export function methodName(name) {
    const [prefix, rest] = splitPackage(name);
    const made = nameText(element('span', 'faint', prefix), rest);
    made.title = name;
    return made;
}

/** @param {string} color */
export function swatch(color) {
    const made = element('i', 'swatch');
    made.style.background = color;
    return made;
}

/** `text` after a bar that is `share` full. @param {string} text @param {number} share */
export function withBar(text, share) {
    const made = element('span', 'bar', text);
    made.style.setProperty('--share', `${100 * Math.min(share || 0, 1)}%`);
    return made;
}

/**
 * Scrolls as little as brings the rows from `top` to `bottom` into sight.
 * @param {HTMLElement} scroller @param {number} top @param {number} bottom
 */
export function scrollToShow(scroller, top, bottom) {
    scroller.scrollTop = Math.min(Math.max(scroller.scrollTop, bottom - scroller.clientHeight), top);
}

/** The value of a CSS variable in the current theme. @param {string} name */
export function themeValue(name) {
    return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}

/**
 * Clears a canvas at the screen's own resolution, for drawing in CSS pixels.
 * @param {HTMLCanvasElement} canvas @param {number} width @param {number} height
 */
export function blankCanvas(canvas, width, height) {
    canvas.width = Math.round(width * devicePixelRatio);
    canvas.height = Math.round(height * devicePixelRatio);
    canvas.style.width = `${width}px`;
    canvas.style.height = `${height}px`;
    const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
    context.scale(devicePixelRatio, devicePixelRatio);
    context.textBaseline = 'middle';
    return context;
}

/** @param {MouseEvent} event @param {...Content} content */
export function showTooltip(event, ...content) {
    const tooltip = byId('tooltip');
    tooltip.replaceChildren(...content);
    tooltip.hidden = false;
    const below = event.clientY + 18;
    const left = Math.max(4, Math.min(event.clientX + 12, innerWidth - tooltip.offsetWidth - 8));
    const top =
        below + tooltip.offsetHeight < innerHeight ? below : event.clientY - tooltip.offsetHeight - 12;
    tooltip.style.translate = `${left}px ${top}px`;
}

export function hideTooltip() {
    byId('tooltip').hidden = true;
}
