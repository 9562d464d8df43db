// Numbers as people read them.

/** @param {number} part @param {number} whole */
export function percent(part, whole) {
    return `${(whole ? 100 * part / whole : 0).toFixed(1)}%`;
}
