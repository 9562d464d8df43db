// The way between times and pixels, and the ruler under the timeline.
import { themeValue } from '../shell/dom.js';
import { clockTime, roundStep } from '../shell/format.js';

export class TimeAxis {
    /** @param {number[]} span In microseconds. @param {number} width @param {number} frequency Or 0. */
    constructor([from, to], width, frequency = 0) {
        this.from = from;
        this.to = to;
        this.width = Math.max(width, 1);
        this.perPixel = (to - from) / this.width;
        // A cell that is shorter than a few sampling periods would show the sampler's beat, not the load.
        const period = frequency > 0 ? 1e6 / frequency : 0;
        const step = roundStep(Math.max(4 * this.perPixel, Math.min(4 * period, 24 * this.perPixel)));
        const firstCell = Math.floor(from / step);
        this.grid = { step, firstCell, cellCount: Math.ceil(to / step) - firstCell };
    }

    /** @param {number} time */
    xOf(time) {
        return (time - this.from) / this.perPixel;
    }

    /** @param {number} x */
    timeAt(x) {
        return this.from + Math.max(0, Math.min(x, this.width)) * this.perPixel;
    }

    /** @param {number} cell */
    leftOf(cell) {
        return Math.round(this.xOf((this.grid.firstCell + cell) * this.grid.step));
    }

    /** In seconds, rounded to about a pixel. Empty for a click. @param {number[]} drag Two places. */
    rangeOf([a, b]) {
        const grain = 10 ** Math.max(0, Math.round(Math.log10(this.perPixel)));
        const from = Math.floor(this.timeAt(Math.min(a, b)) / grain) * grain;
        const to = Math.ceil(this.timeAt(Math.max(a, b)) / grain) * grain;
        return Math.abs(a - b) < 3 || from === to ? [] : [from / 1e6, to / 1e6];
    }

    /** @param {CanvasRenderingContext2D} context @param {number} top @param {number} date 0 if unknown. */
    drawRuler(context, top, date) {
        const tick = roundStep((date > 0 ? 125 : 80) * this.perPixel);
        const firstTick = Math.ceil(this.from / tick);
        context.fillStyle = themeValue('faint');
        context.font = `10px ${themeValue('font')}`;
        for (let count = 0; count < this.width / 40 && (firstTick + count) * tick < this.to; count++) {
            const time = (firstTick + count) * tick;
            const x = Math.round(this.xOf(time));
            const offset = `${time / 1e6} s`;
            const labels =
                date > 0
                    ? [`${offset} · ${clockTime(date, time, tick < 1e6 ? 3 : tick < 1e7 ? 1 : 0)}`, offset]
                    : [offset];
            const label = labels.find((text) => x + 4 + context.measureText(text).width < this.width);
            context.fillRect(x, top, 1, 5);
            context.fillText(label ?? '', x + 4, top + 8);
        }
    }
}
