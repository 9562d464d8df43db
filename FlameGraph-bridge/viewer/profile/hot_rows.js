// Chooses the rows that a flame graph opens on. In a server, the first screen from the root is all framework.
import { heaviestKind } from './colors.js';
import { isJavaKind } from './stacks.js';

/** @import { TreeNode } from './tree.js' */
/** @typedef {import('../shell/flame.js').Box<TreeNode>} Box */

/** A narrower frame has no label, so showing it tells little. */
const labelledWidth = 28;
/** The JIT and the collector are of less interest than the program. */
const nativeWorth = 0.1;
/** What happens in a narrower frame counts for less than its width. */
const hotWidth = 150;

/**
 * The boxes that have a label, less the native code that Java calls: a wait is told by where it leaves Java,
 * and not by where it ends in the kernel.
 * @param {Box[][]} rows
 */
function tellingBoxes(rows) {
    /** @type {Set<TreeNode | null>} */
    const underJava = new Set();
    const tells = (/** @type {Box} */ { node }) => {
        const isJava = isJavaKind(heaviestKind(node.kinds));
        if (isJava || underJava.has(node.parent)) {
            underJava.add(node);
        }
        return isJava || !underJava.has(node);
    };
    return rows.map((row) => row.filter((box) => box.width > labelledWidth && tells(box)));
}

/**
 * For each row, the width that ends in it or forks there. What a frame passes on to its widest callee is no
 * news, and neither are the slivers that a framework sheds on the way.
 * @param {Box[][]} rows
 */
function widthsThatPart(rows) {
    return rows.map((row, depth) => {
        /** @type {Map<TreeNode | null, number[]>} */
        const callees = new Map();
        for (const { node, width } of rows[depth + 1] ?? []) {
            callees.set(node.parent, [...(callees.get(node.parent) ?? []), width]);
        }
        const parting = row.map(({ node, width }) => {
            const widths = callees.get(node) ?? [];
            const rest = width - Math.max(0, ...widths);
            const isFork = widths.length !== 1 || rest > width / 3;
            const worth =
                Math.min(width / hotWidth, 1) * (isJavaKind(heaviestKind(node.kinds)) ? 1 : nativeWorth);
            return isFork ? rest * worth : 0;
        });
        return parting.reduce((a, b) => a + b, 0);
    });
}

/** The depth of the first row to show, if `count` fit. @param {Box[][]} rows @param {number} count */
export function firstHotRow(rows, count) {
    const labelled = rows.findLastIndex((row) => row.some((box) => box.width > labelledWidth)) + 1;
    if (labelled <= count || count < 4) {
        return 0;
    }
    const upTo = [0];
    widthsThatPart(tellingBoxes(rows.slice(0, labelled))).forEach((width, depth) =>
        upTo.push(upTo[depth] + width),
    );
    // Hot code near the top counts half, since what it calls is out of sight.
    const clear = Math.floor(0.7 * count);
    const scores = upTo.slice(count - 1).map((sum, first) => (sum + upTo[first + clear]) / 2 - upTo[first]);
    const best = scores.reduce((a, b) => Math.max(a, b));
    if (upTo[count >> 1] >= 0.6 * best) {
        return 0;
    }
    // Of the screens that are about as good as the best, the middle one has the hot code at neither edge.
    const isGood = (/** @type {number} */ score) => score >= 0.85 * best;
    const first = scores.findIndex(isGood);
    const end = scores.findIndex((score, index) => index > first && !isGood(score));
    const middle = (first + (end < 0 ? scores.length : end)) >> 1;
    // The root is worth more than a few rows at the top.
    return middle > 3 ? middle : 0;
}
