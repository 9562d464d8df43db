// A flame graph, on a canvas that holds only what is in sight, however deep the stacks are.
import { changeColor, frameColor, heaviestKind, kindList } from './colors.js';
import { changeBadges, weightList, weightText } from './columns.js';
import { blankCanvas, byId, element, hideTooltip, scrollToShow, showTooltip, themeValue } from './dom.js';
import { byName, percent } from './format.js';
import { firstHotRow } from './hot_rows.js';
import { cutName } from './names.js';

/** @import { App } from './main.js' */
/** @import { TreeNode } from './tree.js' */
/** @typedef {{node: TreeNode, x: number, width: number}} Box */

const flameRowHeight = 18;
const narrowestBox = 0.5;

/**
 * The boxes that are wide enough to draw, row by row from the root, with siblings by name.
 * @param {TreeNode} zoomed @param {number} width @param {(node: TreeNode) => number} sizeOf
 * @param {string[]} texts
 */
function layOutFlames(zoomed, width, sizeOf, texts) {
    /** @type {Box[][]} */
    const rows = [];
    for (let node = zoomed.parent; node; node = node.parent) {
        rows.push([{ node, x: 0, width }]);
    }
    rows.reverse();
    const scale = width / (sizeOf(zoomed) || 1);
    for (let row = [{ node: zoomed, x: 0, width }]; row.length > 0;) {
        rows.push(row);
        const next = [];
        for (const { node: parent, x: left } of row) {
            let x = left;
            for (const node of parent.children.sort((a, b) => byName(texts, a, b))) {
                const width = sizeOf(node) * scale;
                if (width >= narrowestBox) {
                    next.push({ node, x, width });
                }
                x += width;
            }
        }
        row = next;
    }
    return rows;
}

/** Every flame graph has the same font. @type {Map<string, number>} */
const letterWidths = new Map();

/** @param {CanvasRenderingContext2D} context @param {string} name @param {number} room */
function fittedLabel(context, name, room) {
    const widthOf = (/** @type {string} */ letter) => {
        const width = letterWidths.get(letter) ?? context.measureText(letter).width;
        letterWidths.set(letter, width);
        return width;
    };
    const label = cutName(
        name.length > 1000 ? name.slice(0, 500) + name.slice(-500) : name,
        room,
        widthOf,
        '…',
    );
    const method = name.slice(name.lastIndexOf('.') + 1);
    if (!label.endsWith(method) && method.length < 100 && context.measureText(method).width <= room) {
        return method;
    }
    return label.length > (label.startsWith('…') ? 2 : 4) || label === name ? label : '';
}

export class FlameGraph {
    /** @param {App} app @param {HTMLElement} scroller @param {(node: TreeNode) => void} onChoose */
    constructor(app, scroller, onChoose) {
        this.app = app;
        this.scroller = scroller;
        this.onChoose = onChoose;
        this.canvas = element('canvas', '');
        this.sheet = scroller.appendChild(element('div', 'sheet', this.canvas));
        this.hasKinds = app.profile.frames.kind.some((kind) => kind !== 0);
        /** @type {Box[][]} */
        this.rows = [];
        /** @type {TreeNode | null} */
        this.zoomed = null;
        /** The frame that the arrow keys move from. @type {TreeNode | null} */
        this.cursor = null;
        /** The method that was selected when the cursor last moved. */
        this.cursorSince = '';
        this.downward = false;
        this.height = 0;
        /** @type {unknown[]} */
        this.laidOutFor = [];
        this.drawnAt = 0;
        this.onDraw = () => {};

        scroller.addEventListener('scroll', () => scroller.scrollTop !== this.drawnAt && this.draw());
        this.canvas.addEventListener('mousemove', (event) => this.hover(event));
        this.canvas.addEventListener('mouseleave', hideTooltip);
        this.canvas.addEventListener('click', (event) => {
            const node = this.nodeAt(event);
            if (node) {
                onChoose(node);
            }
        });
    }

    /** @param {TreeNode} zoomed @param {boolean} downward */
    show(zoomed, downward) {
        const { clientWidth, clientHeight } = this.scroller;
        const { sizeOf } = this.app.selected;
        this.cursor = this.cursorSince === this.app.state.method ? this.cursor : null;
        const inputs = [zoomed, downward, clientHeight, clientWidth, sizeOf];
        if (inputs.some((input, index) => input !== this.laidOutFor[index])) {
            this.laidOutFor = inputs;
            this.cursor = zoomed === this.zoomed ? this.cursor : null;
            this.zoomed = zoomed;
            this.downward = downward;
            this.rows = layOutFlames(zoomed, clientWidth, sizeOf, this.app.profile.texts);
            this.height = Math.max(this.rows.length * flameRowHeight, clientHeight);
            this.sheet.style.height = `${this.height}px`;
            const isWhole = zoomed.name < 0 && !zoomed.source.upward;
            const hot = isWhole ? firstHotRow(this.rows, Math.floor(clientHeight / flameRowHeight)) : 0;
            this.scrollToRow(Math.max(hot, zoomed.depth - 3));
        }
        this.draw();
    }

    /** Makes it the row in sight that is nearest to the root. @param {number} depth */
    scrollToRow(depth) {
        const fromRoot = depth * flameRowHeight;
        this.scroller.scrollTop = this.downward
            ? fromRoot
            : this.height - this.scroller.clientHeight - fromRoot;
    }

    /** The depth of that row. */
    get firstRow() {
        const { scrollTop, clientHeight } = this.scroller;
        return Math.round(
            (this.downward ? scrollTop : this.height - clientHeight - scrollTop) / flameRowHeight,
        );
    }

    /** From the top of the whole graph. @param {number} depth */
    topOf(depth) {
        return this.downward ? depth * flameRowHeight : this.height - (depth + 1) * flameRowHeight;
    }

    /** @param {TreeNode} node */
    nameOf(node) {
        return node.name < 0 ? 'all' : this.app.profile.texts[node.name];
    }

    /** @param {TreeNode} node @param {number} scale */
    colorOf(node, scale) {
        if (this.app.profile.isDiff) {
            const before = node.totalBefore * scale;
            return changeColor((node.total - before) / (Math.max(node.total, before) || 1));
        }
        return frameColor(heaviestKind(node.kinds), this.nameOf(node), this.hasKinds || node.name < 0);
    }

    draw() {
        const { clientWidth, clientHeight, scrollTop } = this.scroller;
        const { search, method, scale } = this.app.selected;
        const context = blankCanvas(this.canvas, clientWidth, clientHeight);
        const [ink, match, outline] = ['flame-ink', 'match', 'text'].map(themeValue);
        const height = flameRowHeight - 1;
        const snap = (/** @type {number} */ x) => Math.round(x * devicePixelRatio) / devicePixelRatio;
        this.drawnAt = scrollTop;
        this.onDraw();
        context.font = `12px ${themeValue('font')}`;
        context.strokeStyle = outline;
        for (const [depth, row] of this.rows.entries()) {
            const y = snap(this.topOf(depth) - scrollTop);
            if (y < -flameRowHeight || y > clientHeight) {
                continue;
            }
            for (const { node, x, width } of row) {
                const isMatch = search.names?.[node.name];
                const isFaint = !isMatch && (search.names || depth < (this.zoomed?.depth ?? 0));
                const left = snap(x);
                const shown = Math.max(snap(x + width) - left - (width > 3 ? 1 : 0), 1 / devicePixelRatio);
                context.globalAlpha = isFaint ? 0.35 : 1;
                context.fillStyle = isMatch ? match : this.colorOf(node, scale);
                context.fillRect(left, y, shown, height);
                context.globalAlpha = isFaint ? 0.75 : 1;
                if (width > 28) {
                    context.fillStyle = isFaint ? outline : ink;
                    const label = fittedLabel(context, this.nameOf(node), width - 8);
                    context.fillText(label, left + 4, y + flameRowHeight / 2);
                }
                if (node === this.cursor || (node.name === method && method >= 0 && width > 8)) {
                    const line = (context.lineWidth = node === this.cursor ? 2 : 1);
                    context.strokeRect(left + line / 2, y + line / 2, shown - line, height - line);
                }
            }
        }
    }

    /** @param {MouseEvent} event */
    nodeAt(event) {
        const y = event.offsetY + this.scroller.scrollTop;
        const row = this.rows[Math.floor((this.downward ? y : this.height - y - 1) / flameRowHeight)];
        return row?.find((box) => box.x <= event.offsetX + 0.5 && event.offsetX < box.x + box.width)?.node;
    }

    /** @param {MouseEvent} event */
    hover(event) {
        const node = this.nodeAt(event);
        this.canvas.style.cursor = node ? 'pointer' : '';
        if (!node) {
            hideTooltip();
            return;
        }
        const { selected } = this.app;
        const weights = weightList(selected, node, node.source.upward ? ['total'] : ['total', 'self']);
        if (this.zoomed?.parent && node.depth > this.zoomed.depth && !selected.profile.isDiff) {
            const share = percent(node.total, this.zoomed.total);
            weights.append(element('dt', '', 'Of zoom'), element('dd', '', share));
        }
        const heading = element('div', 'heading', this.nameOf(node), ...changeBadges(selected, node));
        showTooltip(event, heading, weights, this.hasKinds ? kindList(node.kinds) : '');
    }

    /** @param {number} depth */
    widestIn(depth) {
        return this.rows[depth]?.reduce((a, b) => (b.width > a.width ? b : a)).node;
    }

    /** The frame that an arrow key leads to. @param {TreeNode} from @param {string} key */
    neighbour(from, key) {
        if (key === 'ArrowLeft' || key === 'ArrowRight') {
            const row = this.rows[from.depth] ?? [];
            return row[row.findIndex((box) => box.node === from) + (key === 'ArrowLeft' ? -1 : 1)]?.node;
        }
        if ((key === 'ArrowDown') !== this.downward) {
            return from.parent;
        }
        const children = this.rows[from.depth + 1]?.filter((box) => box.node.parent === from) ?? [];
        return children.sort((a, b) => b.width - a.width)[0]?.node;
    }

    /** Whether the key is one of the graph's. @param {string} key */
    press(key) {
        const start = this.zoomed?.parent ? this.zoomed : this.widestIn(this.firstRow);
        const from = this.cursor ?? start;
        if (!from || !(key === 'Enter' || key.startsWith('Arrow'))) {
            return false;
        }
        if (key === 'Enter') {
            this.onChoose(from);
            return true;
        }
        this.cursor = this.neighbour(from, key) ?? from;
        this.cursorSince = this.app.state.method;
        const top = this.topOf(this.cursor.depth);
        scrollToShow(this.scroller, top - 2 * flameRowHeight, top + 3 * flameRowHeight);
        this.draw();
        byId('status').textContent =
            `${this.nameOf(this.cursor)}: ${weightText(this.app.selected, this.cursor, 'total')}`;
        return true;
    }
}
