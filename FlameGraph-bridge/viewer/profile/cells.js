// Adds weights up by time, and draws the sums as columns.
import { themeValue } from '../shell/dom.js';
import { doingNames } from './track.js';

/** Some series of sums, each over the same cells of time. */
export class Cells {
    /** @param {number} from @param {number} step @param {number} count @param {number} series */
    constructor(from, step, count, series) {
        this.from = from;
        this.step = step;
        this.count = count;
        this.sums = Array.from({ length: series }, () => new Float64Array(count));
        /** How the weight of whole cells changes at each, so that a long wait is as cheap as any. */
        this.changes = this.sums.map(() => new Float64Array(count));
    }

    /**
     * Spreads a weight evenly over its time.
     * @param {number} series @param {number} time @param {number} length @param {number} weight
     */
    add(series, time, length, weight) {
        const start = (time - this.from) / this.step;
        const end = start + length / this.step;
        if (end < 0 || start >= this.count) {
            return;
        }
        const sums = this.sums[series];
        if (Math.floor(start) === Math.floor(end)) {
            sums[Math.floor(start)] += weight;
            return;
        }
        const perCell = weight / (end - start);
        const first = Math.max(Math.floor(start), 0);
        const last = Math.min(Math.floor(end), this.count - 1);
        sums[first] -= perCell * Math.max(start - first, 0);
        sums[last] -= perCell * Math.max(last + 1 - end, 0);
        this.changes[series][first] += perCell;
        if (last + 1 < this.count) {
            this.changes[series][last + 1] -= perCell;
        }
    }

    /** Call it once, after the last `add`. */
    finish() {
        return this.sums.map((sums, series) => {
            let level = 0;
            // Rounding drops what is left when equal fractions are added and taken away.
            return sums.map((sum, cell) =>
                Math.max(0, Math.round(sum + (level += this.changes[series][cell]))),
            );
        });
    }
}

/** Cell by cell. @param {Float64Array[]} series */
export function sumOfSeries(series) {
    return series[0].map((_, cell) => series.reduce((sum, sums) => sum + sums[cell], 0));
}

export function doingColors() {
    return doingNames.map(themeValue);
}

/**
 * Stacks the series on each other, from the bottom. A column of `full` or more has the whole height.
 * @param {CanvasRenderingContext2D} context @param {Float64Array[]} series @param {string[]} colors
 * @param {{top: number, height: number, full: number, leftOf: (cell: number) => number, gap: number}} place
 */
export function drawColumns(context, series, colors, { top, height, full, leftOf, gap }) {
    const wholes = sumOfSeries(series);
    const below = new Float64Array(wholes.length);
    series.forEach((sums, index) => {
        context.fillStyle = colors[index];
        sums.forEach((sum, cell) => {
            if (sum > 0) {
                const scale = height / Math.max(full, wholes[cell]);
                const from = Math.ceil(below[cell] * scale - 1e-6);
                const to = Math.ceil((below[cell] += sum) * scale - 1e-6);
                context.fillRect(
                    leftOf(cell),
                    top + height - to,
                    leftOf(cell + 1) - leftOf(cell) - gap,
                    to - from,
                );
            }
        });
    });
}
