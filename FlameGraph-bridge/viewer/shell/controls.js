// The buttons, tabs, dialogs and search box that every page has.
import { byId, inputById } from './dom.js';

/** @param {string} id */
export function openDialog(id) {
    /** @type {HTMLDialogElement} */ (byId(id)).showModal();
}

/** Also connects the dialogs. @param {Record<string, () => void>} clicks By the button's id. */
export function connectClicks(clicks) {
    for (const [id, action] of Object.entries(clicks)) {
        byId(id).addEventListener('click', action);
    }
    for (const dialog of document.querySelectorAll('dialog')) {
        byId(`show-${dialog.id}`).addEventListener('click', () => openDialog(dialog.id));
        dialog.addEventListener('click', (event) => event.target === dialog && dialog.close());
    }
}

/** @param {string} id @param {(value: string) => void} action */
export function onInput(id, action) {
    byId(id).addEventListener('input', () => action(inputById(id).value));
}

/** @param {Record<string, boolean>} shown By id. */
export function showOnly(shown) {
    Object.entries(shown).forEach(([id, isShown]) => (byId(id).hidden = !isShown));
}

/** @param {string[]} names @param {string} chosen */
export function showTabs(names, chosen) {
    names.forEach((name) => byId(`${name}-tab`).setAttribute('aria-selected', String(name === chosen)));
}

/** @param {{typed: string, error: string, result: string, canStep: boolean}} search */
export function showSearchBox({ typed, error, result, canStep }) {
    if (inputById('search').value !== typed) {
        inputById('search').value = typed;
    }
    byId('search').setAttribute('aria-invalid', String(error !== ''));
    byId('matched').textContent = byId('matched').title = error
        ? `Bad expression: ${error.split(': ').at(-1)}`
        : result;
    byId('previous-match').hidden = byId('next-match').hidden = !canStep;
}
