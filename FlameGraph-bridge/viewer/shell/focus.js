// Where the keyboard's focus is. A control has it only while the reader works it by keys.

export function focusView() {
    /** @type {HTMLElement | null} */ (document.querySelector('.view:not([hidden])'))?.focus({
        preventScroll: true,
    });
}

/** After the mouse has worked a control, Enter and the arrows are for the view again. */
export function releaseClickedControls() {
    let usesMouse = false;
    document.addEventListener('pointerdown', () => (usesMouse = true), true);
    document.addEventListener('keydown', () => (usesMouse = false), true);
    for (const [type, control] of Object.entries({ click: 'button', change: 'select' })) {
        const release = (/** @type {Event} */ { target }) =>
            usesMouse &&
            /** @type {HTMLElement | null} */ (
                /** @type {Element} */ (target).closest(`#page ${control}`)
            )?.blur();
        document.addEventListener(type, release, true);
    }
}

/**
 * Drawing makes many buttons anew. The focus goes to the one that has taken the focused one's place or, if
 * there is none, to what held it.
 * @param {() => void} draw
 */
export function keepingFocus(draw) {
    const before = document.activeElement;
    const holder = /** @type {HTMLElement | null} */ (before?.parentElement?.closest('#page [id]') ?? null);
    draw();
    if (!(before instanceof HTMLElement) || !holder || before.getClientRects().length > 0) {
        return;
    }
    const isSame = (/** @type {HTMLElement} */ other) =>
        other.className === before.className && other.title === before.title;
    ([...holder.querySelectorAll('button')].find(isSame) ?? holder).focus({ preventScroll: true });
    if (document.activeElement === before || document.activeElement === document.body) {
        focusView();
    }
}
