// A page's state as the fragment of its URL.

/** @typedef {Record<string, string | number | boolean | number[] | string[]>} Choices */

/** Only what differs from `first`. @param {Choices} state @param {Choices} first */
export function stateToFragment(state, first) {
    const parameters = new URLSearchParams();
    for (const [key, value] of Object.entries(state)) {
        if (String(value) === String(first[key])) {
            continue;
        }
        if (Array.isArray(value) && typeof value[0] === 'string') {
            value.forEach((name) => parameters.append(key, String(name)));
        } else {
            parameters.set(key, Array.isArray(value) ? value.join('_') : String(value));
        }
    }
    return `#${parameters}`;
}

/** An absent flag is as in `first`. @param {string} fragment @param {Choices} first */
export function fragmentReader(fragment, first) {
    const parameters = new URLSearchParams(fragment.slice(1));
    const text = (/** @type {string} */ key) => parameters.get(key) ?? '';
    return {
        text,
        texts: (/** @type {string} */ key) => parameters.getAll(key),
        oneOf: (/** @type {string} */ key, /** @type {string[]} */ choices) =>
            choices.includes(text(key)) ? text(key) : choices[0],
        numbers: (/** @type {string} */ key) => (text(key) ? text(key).split('_').map(Number) : []),
        flag: (/** @type {string} */ key) =>
            parameters.has(key) ? text(key) === 'true' : first[key] === true,
    };
}
