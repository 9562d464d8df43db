// Zoom and search for the SVG flame graph. The frames are in preorder, each with its start and width as
// weights.
import { cutName, namePattern } from '../../viewer/shell/names.js';

/**
 * @typedef {object} Box
 * @property {Element} element
 * @property {Element} rect
 * @property {string} name
 * @property {number} start
 * @property {number} width
 * @property {number} top
 * @property {number} end The index after its last callee.
 */

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** @param {Element} element @param {string} name */
const numberOf = (element, name) => Number(element.getAttribute(name));

const container = byId('frames');
const fullWeight = numberOf(container, 'data-weight');
const boxes = readBoxes();
const indexes = new Map(boxes.map((box, index) => [box.element, index]));
const state = { zoom: 0, search: '', ignoresCase: false };

function readBoxes() {
    /** @type {Box[]} */
    const all = [...container.children].map((element) => {
        const tooltip = element.children[0].textContent ?? '';
        const name = element.getAttribute('data-name') ?? tooltip.slice(0, tooltip.lastIndexOf(' ('));
        const [start, width] = (element.getAttribute('data-at') ?? '').split(' ').map(Number);
        const rect = element.children[1];
        return { element, rect, name, start, width, top: numberOf(rect, 'y'), end: 0 };
    });
    /** @param {number} index */
    const height = (index) => Math.abs(all[index].top - all[0].top);
    for (let index = all.length - 1; index >= 0; index--) {
        let end = index + 1;
        while (end < all.length && height(end) > height(index)) {
            end = all[end].end;
        }
        all[index].end = end;
    }
    return all;
}

/** In Latin letters. label.cpp has the same ranges. @param {string} letter */
function letterWidth(letter) {
    return letter >= '\u2e80' || (letter >= '\u1100' && letter < '\u1200') ? 2 : 1;
}

/** @param {Box} box @param {number} offset @param {number} width In pixels. */
function place(box, offset, width) {
    const left = numberOf(container, 'data-left') + offset;
    box.rect.setAttribute('x', left.toFixed(2));
    box.rect.setAttribute('width', width.toFixed(2));
    const room = Math.floor((width - 3) / numberOf(container, 'data-letter'));
    box.element.children[2]?.remove();
    if (room >= 3) {
        const text = document.createElementNS('http://www.w3.org/2000/svg', 'text');
        const middle = box.top + numberOf(box.rect, 'height') / 2;
        text.setAttribute('x', (left + 3).toFixed(2));
        text.setAttribute('y', (middle + 0.35 * numberOf(document.documentElement, 'font-size')).toFixed(1));
        text.textContent = cutName(box.name, room, letterWidth, '..');
        box.element.append(text);
    }
}

/** @param {number} chosen */
function zoom(chosen) {
    state.zoom = chosen;
    const focus = boxes[chosen];
    const pixels = numberOf(container, 'data-width');
    const scale = pixels / (chosen === 0 ? fullWeight : focus.width);
    boxes.forEach((box, index) => {
        const isCaller = index < chosen && box.end > chosen;
        const isInside = index >= chosen && index < focus.end;
        box.element.classList.toggle('caller', isCaller);
        box.element.classList.toggle('hide', !isCaller && !isInside);
        if (isCaller) {
            place(box, 0, pixels);
        } else if (isInside) {
            place(box, (box.start - focus.start) * scale, box.width * scale);
        }
    });
    byId('unzoom').classList.toggle('hide', chosen === 0);
}

/** A frame inside another match adds nothing to the share. @param {RegExp | null} pattern */
function markMatches(pattern) {
    let weight = 0;
    let countedUpTo = 0;
    boxes.forEach((box, index) => {
        const matches = index > 0 && pattern !== null && pattern.test(box.name);
        box.element.classList.toggle('match', matches);
        if (matches && index >= countedUpTo) {
            weight += box.width;
            countedUpTo = box.end;
        }
    });
    return (100 * weight) / fullWeight;
}

/** @param {string} expression */
function search(expression) {
    state.search = expression;
    let result;
    try {
        const names = boxes.slice(1).map((box) => box.name);
        const share = markMatches(expression ? namePattern(expression, names, state.ignoresCase) : null);
        // Frames that are too narrow to draw may match too.
        const bound = container.getAttribute('data-omits') === 'true' ? 'at least ' : '';
        result = expression ? `Matched: ${bound}${share.toFixed(1)}%` : '';
    } catch (error) {
        markMatches(null);
        result = /** @type {Error} */ (error).message;
    }
    byId('matched').textContent = result;
    byId('search').textContent = expression ? 'Reset search' : 'Search';
    byId('ignorecase').classList.toggle('on', state.ignoresCase);
}

/** Does the work only for what differs. @param {Partial<typeof state>} changes */
function show(changes) {
    const wanted = { ...state, ...changes };
    if (wanted.zoom !== state.zoom) {
        zoom(wanted.zoom);
    }
    if (wanted.search !== state.search || wanted.ignoresCase !== state.ignoresCase) {
        state.ignoresCase = wanted.ignoresCase;
        search(wanted.search);
        keepBarsInSight();
    }
}

/** Shows a change, as a step that Back undoes. @param {Partial<typeof state>} changes */
function step(changes) {
    show(changes);
    const values = { z: state.zoom || '', s: state.search, i: state.ignoresCase ? 1 : '' };
    const address = new URL(location.href);
    address.search = Object.entries(values)
        .filter(([, value]) => value !== '')
        .map(([key, value]) => `${key}=${encodeURIComponent(value)}`)
        .join('&');
    try {
        if (address.href !== location.href) {
            history.pushState(null, '', address);
        }
    } catch {
        // A sandboxed frame has no address of its own.
    }
}

function showAddress() {
    const address = new URLSearchParams(location.search);
    const chosen = Number(address.get('z'));
    show({
        zoom: chosen in boxes ? chosen : 0,
        search: address.get('s') ?? '',
        ignoresCase: address.has('i'),
    });
}

function askForSearch() {
    step({ search: prompt('Search for a name or a regular expression', state.search) ?? state.search });
}

function toggleCase() {
    step({ ignoresCase: !state.ignoresCase });
}

/** Moves the controls and the search's result into the window, where the graph is larger than that. */
function keepBarsInSight() {
    const { left, top, right, bottom, width } = document.documentElement.getBoundingClientRect();
    const scale = numberOf(document.documentElement, 'width') / width;
    const { width: windowWidth, height: windowHeight } = /** @type {VisualViewport} */ (visualViewport);
    /** @param {string} id @param {number} x @param {number} y */
    const move = (id, x, y) => byId(id).setAttribute('transform', `translate(${x * scale} ${y * scale})`);
    const shifts = { 'top-bar': Math.max(0, -top), 'bottom-bar': Math.min(0, windowHeight - bottom) };
    for (const [id, shift] of Object.entries(shifts)) {
        move(id, 0, shift);
        byId(id).children[0].classList.toggle('hide', Math.abs(shift) < 1);
    }
    ['unzoom', 'details'].forEach((id) => move(id, Math.max(0, -left), 0));
    ['search', 'ignorecase', 'matched'].forEach((id) => move(id, Math.min(0, windowWidth - right), 0));
    // The result takes the legend's place where there is no room for both.
    byId('legend').classList.toggle('hide', state.search !== '' && windowWidth < Math.min(width, 900));
}

/** @param {Event} event */
function boxOf(event) {
    return indexes.get(/** @type {Element} */ (/** @type {Element} */ (event.target).parentElement));
}

container.addEventListener('click', (event) => {
    const index = boxOf(event);
    if (index !== undefined && boxes[index].element.localName !== 'a') {
        step({ zoom: index });
    }
});
container.addEventListener('mouseover', (event) => {
    const tooltip = boxes[boxOf(event) ?? 0].element.children[0].textContent;
    byId('details').textContent = `${container.getAttribute('data-name-type')} ${tooltip}`;
});
container.addEventListener('mouseout', () => (byId('details').textContent = ''));
byId('unzoom').addEventListener('click', () => step({ zoom: 0 }));
byId('search').addEventListener('click', () => (state.search ? step({ search: '' }) : askForSearch()));
byId('ignorecase').addEventListener('click', toggleCase);
window.addEventListener('keydown', (event) => {
    const hasControl = event.ctrlKey || event.metaKey;
    if (event.key === 'F3' || event.key === '/' || (hasControl && event.key === 'f')) {
        event.preventDefault();
        askForSearch();
    } else if (hasControl && event.key === 'i') {
        event.preventDefault();
        toggleCase();
    } else if (event.key === 'Escape') {
        step({ search: '', zoom: 0 });
    }
});
window.addEventListener('popstate', showAddress);
window.addEventListener('scroll', keepBarsInSight);
window.addEventListener('resize', keepBarsInSight);

byId('search').classList.remove('hide');
byId('ignorecase').classList.remove('hide');
if (window === window.top) {
    // The top of a deep graph is nearly empty.
    scrollTo(0, boxes[0].top - innerHeight + 6 * numberOf(document.documentElement, 'font-size'));
}
showAddress();
keepBarsInSight();
