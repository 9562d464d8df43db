// How the nodes of a call tree look in a flame graph.
import { element } from '../shell/dom.js';
import { byName, percent, shortAmount } from '../shell/format.js';
import { changeColor, frameColor, heaviestKind, kindList } from './colors.js';
import { changeBadges, weightList, weightText } from './columns.js';
import { firstHotRow } from './hot_rows.js';
import { isChangeNoise, isHiddenAsNoise } from './noise.js';

/** @import { Box, Painter } from '../shell/flame.js' */
/** @import { App } from './main.js' */
/** @import { TreeNode } from './tree.js' */

/** @implements {Painter<TreeNode>} */
export class FramePainter {
    /** @param {App} app */
    constructor(app) {
        this.app = app;
        this.hasKinds = app.profile.frames.kind.some((kind) => kind !== 0);
    }

    get sizeOf() {
        return this.app.selected.sizeOf;
    }

    get selection() {
        return this.app.state.method;
    }

    get isMatch() {
        const { names } = this.app.selected.search;
        return names ? (/** @type {TreeNode} */ node) => Boolean(names[node.name]) : null;
    }

    /** @param {TreeNode} node */
    isSelected(node) {
        return node.name >= 0 && node.name === this.app.selected.method;
    }

    /** @param {TreeNode} node */
    ordered(node) {
        return node.children.sort((a, b) => byName(this.app.profile.texts, a, b));
    }

    /** @param {TreeNode} node */
    nameOf(node) {
        return node.name < 0 ? 'all' : this.app.profile.texts[node.name];
    }

    /** @param {TreeNode} node */
    labels(node) {
        return [this.nameOf(node)];
    }

    /** @param {TreeNode} node */
    colorOf(node) {
        if (this.app.profile.isDiff) {
            if (isHiddenAsNoise(this.app.selected, node, 'total')) {
                return changeColor(0);
            }
            const isByAmount = isChangeNoise(this.app.selected, node, 'total');
            const before = node.totalBefore * (isByAmount ? 1 : this.app.selected.scale);
            return changeColor((node.total - before) / (Math.max(node.total, before) || 1));
        }
        return frameColor(heaviestKind(node.kinds), this.nameOf(node), this.hasKinds || node.name < 0);
    }

    /** @param {TreeNode} zoomed @param {Box<TreeNode>[][]} rows @param {number} count */
    firstRow(zoomed, rows, count) {
        return zoomed.name < 0 && !zoomed.source.upward ? firstHotRow(rows, count) : 0;
    }

    /** @param {TreeNode} node @param {TreeNode} zoomed */
    tooltip(node, zoomed) {
        const { selected } = this.app;
        const weights = weightList(selected, node, node.source.upward ? ['total'] : ['total', 'self']);
        if (zoomed.parent && node.depth > zoomed.depth && !selected.profile.isDiff) {
            const share = percent(node.total, zoomed.total);
            weights.append(element('dt', '', 'Of zoom'), element('dd', '', share));
        }
        if (isHiddenAsNoise(selected, node, 'total')) {
            weights.append(element('dt', '', 'Change'), element('dd', 'noise', 'within the noise'));
        } else if (isChangeNoise(selected, node, 'total')) {
            const [before, after] = [node.totalBefore, node.total].map((weight) =>
                shortAmount(weight, selected.metric),
            );
            weights.append(element('dt', '', 'Amount'), element('dd', 'amount', `${before} → ${after}`));
        }
        const heading = element('div', 'heading', this.nameOf(node), ...changeBadges(selected, node));
        return [heading, weights, this.hasKinds ? kindList(node.kinds) : ''];
    }

    /** @param {TreeNode} node */
    summary(node) {
        return `${this.nameOf(node)}: ${weightText(this.app.selected, node, 'total')}`;
    }
}
