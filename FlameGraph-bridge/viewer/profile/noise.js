// Which changes of a comparison may be chance. profile/changes.cpp has judged the methods.
import { TreeNode } from './tree.js';

/** @import { Part } from './columns.js' */
/** @import { Selected } from './selection.js' */
/** @import { Sums } from './stacks.js' */

/**
 * `methods` has those that changed beyond their noise. Each has the `noise_per_root` of profile/comparison.h
 * for its self and total share, and for its self and total amount. null is within the noise.
 * @typedef {{shown: boolean, totalChanged: boolean, methods: [string, (number | null)[]][]}} Noise
 */

/**
 * The method that the sums are a part of, and whether of its self or its total.
 * @param {Selected} selected @param {Sums & {name?: number}} sums @param {Part} part
 * @returns {[number, Part]}
 */
function ownerOf(selected, sums, part) {
    if (!(sums instanceof TreeNode && sums.source.upward)) {
        return [sums.name ?? selected.method, part];
    }
    let leaf = sums;
    while (leaf.parent && leaf.parent.name >= 0) {
        leaf = leaf.parent;
    }
    return [leaf.name, leaf.parent ? 'self' : 'total'];
}

/**
 * Of the amount if `absolute`, and otherwise of the share. Never while the noise is shown.
 * @param {Selected} selected @param {Sums} sums @param {Part} part
 */
export function isChangeNoise(selected, sums, part, absolute = selected.state.absolute) {
    const { profile, state, track } = selected;
    const [method, owned] = ownerOf(selected, sums, part);
    if (!profile.noises || state.noise) {
        return false;
    }
    if (method < 0) {
        return sums instanceof TreeNode && absolute && !profile.settings.noise?.totalChanged;
    }
    const place = (absolute ? 2 : 0) + (owned === 'total' ? 1 : 0);
    const noise = profile.noises.get(profile.texts[method])?.[place] ?? Infinity;
    // As they were judged: shares are of all that a side has, whatever the page's filters keep.
    const units = selected.cached(absolute ? 'amountUnits' : 'shareUnits', [], () =>
        track.metrics.map(({ decimals }, side) => (absolute ? 10 ** decimals : track.total(side) || 1)),
    );
    const [after, before] = [sums[part] / units[0], sums[`${part}Before`] / units[1]];
    return !(Math.abs(after - before) > noise * Math.sqrt(after + before));
}

/**
 * Whether both what is shown and the amount, which the gate goes by, are within the noise.
 * @param {Selected} selected @param {Sums} sums @param {Part} part
 */
export function isHiddenAsNoise(selected, sums, part) {
    return isChangeNoise(selected, sums, part) && isChangeNoise(selected, sums, part, true);
}
