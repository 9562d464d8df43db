// The timeline: bars for the chosen threads, a heat map with a lane for each busy pool, and GC pauses.
import { blankCanvas, button, byId, element, hideTooltip, showTooltip, themeValue } from './dom.js';
import { amountWithUnit, counted, duration, roundStep } from './format.js';

/** @import { App } from './main.js' */
/** @import { Profile } from './profile.js' */
/** @typedef {{label: string, threads: number[]}} Lane */

const mostLanes = 4;
const barsHeight = 30;
const laneHeight = 13;
const axisHeight = 17;

/** The busiest pools, with the rest in the last lane. @param {Profile} profile @returns {Lane[]} */
function busiestLanes(profile) {
    /** @type {Map<string, Lane & {weight: number}>} */
    const pools = new Map();
    const poolOf = profile.threads.map(({ name, pool: key }, thread) => {
        const pool = pools.get(key) ?? { label: name, threads: [], weight: 0 };
        pool.label = pool.threads.push(thread) > 1 ? `${key} (${pool.threads.length})` : name;
        pools.set(key, pool);
        return pool;
    });
    const { sampleThreads } = profile;
    const [weights] = profile.values;
    for (let sample = 0; sample < weights.length; sample++) {
        poolOf[sampleThreads[sample]].weight += weights[sample];
    }
    const lanes = [...pools.values()].sort((a, b) => b.weight - a.weight);
    if (lanes.length <= mostLanes) {
        return lanes;
    }
    const rest = lanes.splice(mostLanes - 1).flatMap((lane) => lane.threads);
    return [...lanes, { label: `Others (${rest.length})`, threads: rest }];
}

export class Timeline {
    /** @param {App} app */
    constructor(app) {
        this.app = app;
        this.canvas = /** @type {HTMLCanvasElement} */ (byId('heat-map'));
        this.lanes = busiestLanes(app.profile);
        this.laneOf = new Uint8Array(app.profile.threads.length);
        this.lanes.forEach(({ threads }, lane) => threads.forEach((thread) => (this.laneOf[thread] = lane)));
        this.markersTop = barsHeight + 2 + this.lanes.length * laneHeight;
        this.axisTop = this.markersTop + (app.profile.info.markers.length > 0 ? laneHeight : 0);
        /** Where a drag began and where it is, in pixels. @type {number[] | null} */
        this.drag = null;
        this.labels = this.lanes.map(({ label, threads }) =>
            button('lane short', `Show only ${label}`, () => this.chooseThreads(threads), label),
        );
        byId('lanes').append(...this.labels);
        if (this.axisTop > this.markersTop) {
            byId('lanes').append(
                element('span', 'lane pauses', counted(app.profile.info.markers.length, 'GC pause')),
            );
        }

        this.canvas.addEventListener('pointerdown', (event) => {
            this.canvas.setPointerCapture(event.pointerId);
            this.drag = [event.offsetX, event.offsetX];
        });
        this.canvas.addEventListener('pointermove', (event) => this.move(event));
        this.canvas.addEventListener('pointerup', () => this.drop());
        this.canvas.addEventListener('pointercancel', () => (this.drag = null));
        this.canvas.addEventListener('pointerleave', hideTooltip);
    }

    /** Choosing the same again goes back to all. @param {number[]} threads */
    chooseThreads(threads) {
        this.app.update({ threads: String(threads) === String(this.app.state.threads) ? [] : threads });
    }

    /** The times at the two ends, the length of a cell, and the way between times and pixels. */
    get axis() {
        const { state, profile } = this.app;
        const [from, to] =
            state.magnify.length > 0 ? state.magnify.map((time) => time * 1e6) : [0, profile.end];
        const width = Math.max(byId('heat-map-room').clientWidth, 1);
        const perPixel = (to - from) / width;
        // A cell that is shorter than a few sampling periods would show the sampler's beat, not the load.
        const period = profile.info.frequency > 0 ? 1e6 / profile.info.frequency : 0;
        const step = roundStep(Math.max(4 * perPixel, Math.min(4 * period, 24 * perPixel)));
        const xOf = (/** @type {number} */ time) => (time - from) / perPixel;
        const timeAt = (/** @type {number} */ x) => from + Math.max(0, Math.min(x, width)) * perPixel;
        return { from, to, width, perPixel, step, firstCell: Math.floor(from / step), xOf, timeAt };
    }

    /** The weight in each cell: of the chosen threads, of their matches, and of each lane. */
    get cells() {
        const { profile, selected, state } = this.app;
        const { keptStacks, keptThreads, search } = selected;
        const { to, step, firstCell } = this.axis;
        const inputs = [keptStacks, keptThreads, search, state.metric, to, step, firstCell];
        return selected.cached('cells', inputs, () => {
            const count = Math.ceil(to / step) - firstCell;
            const [chosen, matched, ...lanes] = [0, 0, ...this.lanes].map(() => new Float64Array(count));
            const { sampleStacks, sampleThreads } = profile;
            const values = profile.values[state.metric];
            let sample = profile.sampleAt(firstCell * step);
            for (let cell = 0; cell < count; cell++) {
                for (const end = profile.sampleAt((firstCell + cell + 1) * step); sample < end; sample++) {
                    const weight = values[sample] * keptStacks[sampleStacks[sample]];
                    const chosenWeight = weight * keptThreads[sampleThreads[sample]];
                    lanes[this.laneOf[sampleThreads[sample]]][cell] += weight;
                    chosen[cell] += chosenWeight;
                    matched[cell] += search.stacks ? chosenWeight * search.stacks[sampleStacks[sample]] : 0;
                }
            }
            return { chosen, matched, lanes };
        });
    }

    /** In seconds, rounded to about a pixel. */
    get draggedRange() {
        const { timeAt, perPixel } = this.axis;
        const grain = 10 ** Math.max(0, Math.round(Math.log10(perPixel)));
        const [a, b] = this.drag ?? [0, 0];
        const from = Math.floor(timeAt(Math.min(a, b)) / grain) * grain;
        const to = Math.ceil(timeAt(Math.max(a, b)) / grain) * grain;
        return Math.abs(a - b) < 3 || from === to ? [] : [from / 1e6, to / 1e6];
    }

    drop() {
        if (this.drag) {
            const range = this.draggedRange;
            this.drag = null;
            this.app.update({ range });
        }
    }

    /** Moves the range by its own length. With none, takes the first or last tenth. @param {number} sign */
    shiftRange(sign) {
        const { end } = this.app.profile;
        const [from, to] = this.app.state.range.map((seconds) => Math.round(seconds * 1e6));
        const length = to - from || roundStep(end / 10);
        const start = from === undefined ? (sign > 0 ? 0 : end - length) : from + sign * length;
        const kept = Math.max(0, Math.round(start < end ? start : from));
        this.app.update({ range: [kept / 1e6, (kept + length) / 1e6] }, 'replace');
    }

    /** @param {PointerEvent} event */
    move(event) {
        if (this.drag) {
            this.drag[1] = event.offsetX;
            this.render();
            const [from, to] = this.draggedRange;
            showTooltip(event, to ? `${from} s to ${to} s` : 'Drag to choose a range');
            return;
        }
        const { timeAt, step, firstCell, perPixel } = this.axis;
        const time = timeAt(event.offsetX);
        const cell = Math.floor(time / step);
        const lane = Math.floor((event.offsetY - barsHeight - 2) / laneHeight);
        const weight = (this.cells.lanes[lane] ?? this.cells.chosen)[cell - firstCell] ?? 0;
        const pauses = this.app.profile.info.markers.filter(
            ({ start, length }) => start - 3 * perPixel <= time && time <= start + length + 3 * perPixel,
        );
        const pauseLines = pauses.slice(0, 5).map(({ label, start, length }) =>
            element('div', 'pause', `${label} of ${duration(length)} at ${(start / 1e6).toFixed(3)} s`),
        );
        showTooltip(
            event,
            element('div', 'heading', `${(cell * step) / 1e6} s to ${((cell + 1) * step) / 1e6} s`),
            `${this.lanes[lane]?.label ?? 'Together'}: ${amountWithUnit(weight, this.app.selected.metric)}`,
            ...pauseLines,
        );
    }

    /** @param {CanvasRenderingContext2D} context */
    drawCells(context) {
        const { step, firstCell, xOf } = this.axis;
        const { chosen, matched, lanes } = this.cells;
        const { keptThreads } = this.app.selected;
        const fill = (/** @type {number} */ cell, /** @type {number} */ y, /** @type {number} */ height) => {
            const left = Math.round(xOf((firstCell + cell) * step));
            context.fillRect(left, y, Math.round(xOf((firstCell + cell + 1) * step)) - left - 1, height);
        };
        const tallest = Math.max(...chosen);
        for (const [color, weights] of Object.entries({ 'bars': chosen, 'match-mark': matched })) {
            context.fillStyle = themeValue(color);
            weights.forEach((weight, cell) => {
                const height = weight > 0 ? Math.ceil((weight / tallest) * (barsHeight - 2)) : 0;
                fill(cell, barsHeight - height, height);
            });
        }
        const hottest = Math.max(...lanes.map((weights) => Math.max(...weights)));
        lanes.forEach((weights, lane) => {
            const isChosen = this.lanes[lane].threads.some((thread) => keptThreads[thread]);
            this.labels[lane].setAttribute(
                'aria-pressed',
                String(isChosen && this.app.state.threads.length > 0),
            );
            context.fillStyle = themeValue(isChosen ? 'heat' : 'faint');
            weights.forEach((weight, cell) => {
                context.globalAlpha =
                    (weight > 0 ? 0.16 + (0.84 * weight) / hottest : 0.05) * (isChosen ? 1 : 0.5);
                fill(cell, barsHeight + 2 + lane * laneHeight, laneHeight - 1);
            });
        });
        context.globalAlpha = 1;
    }

    render() {
        const { state, profile } = this.app;
        const { from, to, width, perPixel, xOf } = this.axis;
        const context = blankCanvas(this.canvas, width, this.axisTop + axisHeight);
        this.drawCells(context);
        byId('together').textContent = state.threads.length > 0 ? 'Chosen threads' : 'All threads';

        context.fillStyle = themeValue('pause');
        for (const { start, length } of profile.info.markers) {
            const shown = Math.max(length / perPixel, 1);
            context.fillRect(Math.round(xOf(start)), this.markersTop + 1, shown, laneHeight - 3);
        }

        const tick = roundStep(80 * perPixel);
        const firstTick = Math.ceil(from / tick);
        context.fillStyle = themeValue('faint');
        context.font = `10px ${themeValue('font')}`;
        for (let count = 0; count < width / 40 && (firstTick + count) * tick < to; count++) {
            const time = (firstTick + count) * tick;
            const x = Math.round(xOf(time));
            context.fillRect(x, this.axisTop, 1, 5);
            context.fillText(x < width - 36 ? `${time / 1e6} s` : '', x + 4, this.axisTop + 8);
        }

        const range = this.drag ? this.draggedRange : state.range;
        if (range.length > 0) {
            const [left, right] = range.map((seconds) => Math.round(xOf(seconds * 1e6)));
            context.fillStyle = themeValue('veil');
            context.fillRect(0, 0, Math.max(left, 0), this.axisTop);
            context.fillRect(right, 0, Math.max(width - right, 0), this.axisTop);
            context.strokeStyle = themeValue('accent');
            context.lineWidth = 2;
            context.strokeRect(left, 1, right - left, this.axisTop - 1);
        }
    }
}
