// A flame graph, on a canvas that holds only what is in sight, however deep the tree is.
import { blankCanvas, byId, element, hideTooltip, scrollToShow, showTooltip, themeValue } from './dom.js';
import { counted } from './format.js';
import { cutName } from './names.js';

/** @import { Content } from './dom.js' */
/** @template Node @typedef {{node: Node, x: number, width: number}} Box */

/**
 * How a page's nodes look. `labels` go from the fullest to the least, and the first that fits is drawn.
 * `isMatch` is null without a search. The cursor goes when `selection` changes. `firstRow` is the depth that
 * the graph opens on, if `count` rows fit. `summary` is for the status line.
 * @template Node
 * @typedef {{sizeOf: (node: Node) => number, ordered(node: Node): Node[], labels(node: Node): string[],
 *     colorOf(node: Node): string, isMatch: ((node: Node) => boolean) | null,
 *     isSelected(node: Node): boolean, selection: unknown,
 *     firstRow(zoomed: Node, rows: Box<Node>[][], count: number): number,
 *     tooltip(node: Node, zoomed: Node): Content[], summary(node: Node): string}} Painter
 */

const flameRowHeight = 18;
const narrowestBox = 0.5;

/**
 * The boxes that are wide enough to draw, row by row from the root.
 * @template {{parent: Node | null}} Node
 * @param {Node} zoomed @param {number} width @param {Painter<Node>} painter
 */
function layOutFlames(zoomed, width, painter) {
    const { sizeOf } = painter;
    /** @type {Box<Node>[][]} */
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
            for (const node of painter.ordered(parent)) {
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

/** @param {CanvasRenderingContext2D} context @param {string[]} labels @param {number} room */
function fittedLabel(context, labels, room) {
    const name = labels.find(
        (label, index) => index === labels.length - 1 || context.measureText(label).width <= room,
    );
    if (!name) {
        return '';
    }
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

/** @template {{parent: Node | null, depth: number}} Node */
export class FlameGraph {
    /** @param {Painter<Node>} painter @param {HTMLElement} scroller @param {(node: Node) => void} onChoose */
    constructor(painter, scroller, onChoose) {
        this.painter = painter;
        this.scroller = scroller;
        this.onChoose = onChoose;
        this.canvas = element('canvas', '');
        this.sheet = scroller.appendChild(element('div', 'sheet', this.canvas));
        /** @type {Box<Node>[][]} */
        this.rows = [];
        /** @type {Node | null} */
        this.zoomed = null;
        /** The frame that the arrow keys move from. @type {Node | null} */
        this.cursor = null;
        /** What was selected when the cursor last moved. @type {unknown} */
        this.cursorSince = undefined;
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

    /** @param {Node} zoomed @param {boolean} downward */
    show(zoomed, downward) {
        const { clientWidth, clientHeight } = this.scroller;
        const { sizeOf, selection } = this.painter;
        this.cursor = this.cursorSince === selection ? this.cursor : null;
        const inputs = [zoomed, downward, clientHeight, clientWidth, sizeOf];
        if (inputs.some((input, index) => input !== this.laidOutFor[index])) {
            this.laidOutFor = inputs;
            this.cursor = zoomed === this.zoomed ? this.cursor : null;
            this.zoomed = zoomed;
            this.downward = downward;
            this.rows = layOutFlames(zoomed, clientWidth, this.painter);
            this.height = Math.max(this.rows.length * flameRowHeight, clientHeight);
            this.sheet.style.height = `${this.height}px`;
            const hot = this.painter.firstRow(zoomed, this.rows, Math.floor(clientHeight / flameRowHeight));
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

    /** Keeps a button up to date that says how far the root is, and leads there. @param {HTMLElement} link */
    linkToRoot(link) {
        this.onDraw = () => {
            link.hidden = this.firstRow < 1;
            link.textContent = `${this.downward ? '↑' : '↓'} ${counted(this.firstRow, 'row')} to the root`;
        };
        link.addEventListener('click', () => this.scrollToRow(0));
    }

    draw() {
        const { clientWidth, clientHeight, scrollTop } = this.scroller;
        const { painter } = this;
        const matches = painter.isMatch;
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
                const isMatch = matches?.(node);
                const isFaint = !isMatch && (matches || depth < (this.zoomed?.depth ?? 0));
                const left = snap(x);
                const shown = Math.max(snap(x + width) - left - (width > 3 ? 1 : 0), 1 / devicePixelRatio);
                context.globalAlpha = isFaint ? 0.35 : 1;
                context.fillStyle = isMatch ? match : painter.colorOf(node);
                context.fillRect(left, y, shown, height);
                context.globalAlpha = isFaint ? 0.75 : 1;
                if (width > 28) {
                    context.fillStyle = isFaint ? outline : ink;
                    const label = fittedLabel(context, painter.labels(node), width - 8);
                    context.fillText(label, left + 4, y + flameRowHeight / 2);
                }
                if (node === this.cursor || (width > 8 && painter.isSelected(node))) {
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
        if (node && this.zoomed) {
            showTooltip(event, ...this.painter.tooltip(node, this.zoomed));
        } else {
            hideTooltip();
        }
    }

    /** @param {number} depth */
    widestIn(depth) {
        return this.rows[depth]?.reduce((a, b) => (b.width > a.width ? b : a)).node;
    }

    /** The frame that an arrow key leads to. @param {Node} from @param {string} key */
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
        this.cursorSince = this.painter.selection;
        const top = this.topOf(this.cursor.depth);
        scrollToShow(this.scroller, top - 2 * flameRowHeight, top + 3 * flameRowHeight);
        this.draw();
        byId('status').textContent = this.painter.summary(this.cursor);
        return true;
    }
}
