// The timeline: a strip for each track, a lane for each busy pool or chosen thread, GC pauses and slow calls.
import {
    blankCanvas,
    button,
    byId,
    element,
    hideTooltip,
    showTooltip,
    themeValue,
    threadName,
} from '../shell/dom.js';
import { amountWithUnit, clockRange, counted, duration, rangeText, roundStep } from '../shell/format.js';
import { doingColors, drawColumns, sumOfSeries } from './cells.js';
import { SlowLane } from './slow_lane.js';
import { TimeAxis } from './time_axis.js';
import { busiestLanes, laneSums, stripSums } from './timeline_sums.js';
import { doingNames } from './track.js';

/** @import { App } from './main.js' */
/** @import { Lane } from './timeline_sums.js' */
/** @import { Track } from './track.js' */

const mostLanes = 4;
const usualLaneHeight = 13;
const axisHeight = 17;

export class Timeline {
    /** @param {App} app */
    constructor(app) {
        const { tracks, threads, info } = app.profile;
        this.app = app;
        this.canvas = /** @type {HTMLCanvasElement} */ (byId('heat-map'));
        // The height never changes, or a click that chooses a thread would move what is under the pointer.
        this.stripHeight = tracks.length === 1 ? 32 : 22;
        this.laneCount = Math.min(new Set(threads.map(({ pool }) => pool)).size, mostLanes);
        this.lanesTop = tracks.length * this.stripHeight + (tracks.length === 1 ? 0 : 4);
        this.markersTop = this.lanesTop + this.laneCount * usualLaneHeight;
        this.slowLane = new SlowLane(app, this.markersTop + (info.markers.length > 0 ? usualLaneHeight : 0));
        this.axisTop = this.slowLane.top + this.slowLane.height;
        /** Where a drag began and where it is, in pixels. @type {number[] | null} */
        this.drag = null;

        this.canvas.addEventListener('pointerdown', (event) => {
            this.canvas.setPointerCapture(event.pointerId);
            this.drag = [event.offsetX, event.offsetX];
        });
        this.canvas.addEventListener('pointermove', (event) => this.move(event));
        this.canvas.addEventListener('pointerup', (event) => this.drop(event));
        this.canvas.addEventListener('pointercancel', () => (this.drag = null));
        this.canvas.addEventListener('pointerleave', hideTooltip);
    }

    get axis() {
        const { selected, profile } = this.app;
        const rates = profile.tracks.map(({ info }) => info.frequency).filter((rate) => rate > 0);
        const slowest = rates.length > 0 ? Math.min(...rates) : 0;
        return new TimeAxis(selected.shownTime, byId('heat-map-room').clientWidth, slowest);
    }

    /** Where it is known what threads did, a few chosen ones have a lane each. @returns {Lane[]} */
    get lanes() {
        const { selected, profile, state, threadLanes } = this.app;
        return selected.cached(
            'lanes',
            [selected.track, threadLanes.hasStates && selected.keptThreads],
            () => {
                const chosen =
                    state.threads.length <= 2 * mostLanes ? profile.distinctThreads(state.threads) : [];
                return threadLanes.hasStates && chosen.length > 0 && chosen.length <= this.laneCount
                    ? chosen.map((one) => ({
                          label: profile.threads[one].name,
                          threads: profile.sameThreads(one),
                      }))
                    : busiestLanes(profile, selected.track, mostLanes);
            },
        );
    }

    get laneHeight() {
        return Math.floor(Math.min(this.laneCount / this.lanes.length, 2) * usualLaneHeight);
    }

    /** The thread whose states a lane shows, or -1. @param {Lane | undefined} lane */
    threadOf(lane) {
        const { profile, threadLanes, selected, state } = this.app;
        const showsStates =
            threadLanes.hasStates && (selected.track.measuresWaits || state.threads.length > 0);
        const isOne = lane?.threads.every((thread) => profile.sameThreads(lane.threads[0]).includes(thread));
        return lane && isOne && showsStates ? lane.threads[0] : -1;
    }

    /** @param {PointerEvent} event */
    laneAt(event) {
        return Math.floor((event.offsetY - this.lanesTop) / this.laneHeight);
    }

    /** @param {PointerEvent} event */
    drop(event) {
        if (!this.drag) {
            return;
        }
        const { app, axis } = this;
        const range = axis.rangeOf(this.drag);
        const track = Math.floor(event.offsetY / this.stripHeight);
        const thread = this.threadOf(this.lanes[this.laneAt(event)]);
        const call = this.slowLane.callAt(event, axis);
        this.drag = null;
        if (range.length > 0) {
            app.update({ range });
        } else if (call) {
            app.chooseCall(call);
        } else if (track in app.profile.tracks && track !== app.state.track) {
            app.chooseTrack(track);
        } else if (
            thread < 0 ||
            !app.threadLanes.open(thread, axis.timeAt(event.offsetX), 2 * axis.perPixel)
        ) {
            app.update({ range });
        }
    }

    /** Moves the range by its own length. With none, takes the first or last tenth. @param {number} sign */
    shiftRange(sign) {
        const { end } = this.app.profile;
        const [from, to] = this.app.state.range.map((seconds) => Math.round(seconds * 1e6));
        const length = to - from || roundStep(end / 10);
        const start = from === undefined ? (sign > 0 ? 0 : end - length) : from + sign * length;
        const kept = Math.max(0, Math.round(start < end ? start : from));
        this.app.update({ range: [kept / 1e6, (kept + length) / 1e6] }, 'moving the range');
    }

    /** @param {PointerEvent} event */
    move(event) {
        const { app, axis } = this;
        const thread = this.threadOf(this.lanes[this.laneAt(event)]);
        const call = this.slowLane.callAt(event, axis);
        if (this.drag) {
            this.drag[1] = event.offsetX;
            this.draw();
            const range = axis.rangeOf(this.drag);
            showTooltip(event, ...(range.length > 0 ? this.rangeLines(range) : ['Drag to choose a range']));
        } else if (call) {
            showTooltip(event, ...this.slowLane.describe(call));
        } else if (thread >= 0) {
            showTooltip(
                event,
                ...app.threadLanes.describe(thread, axis.timeAt(event.offsetX), 2 * axis.perPixel),
            );
        } else {
            showTooltip(event, ...this.describeCell(event));
        }
    }

    /** @param {number[]} range In seconds. */
    rangeLines(range) {
        const clock = clockRange(this.app.profile.info.date, range);
        return [element('div', 'heading', rangeText(range)), element('div', 'faint', clock)];
    }

    /** @param {PointerEvent} event */
    describeCell(event) {
        const { selected, profile } = this.app;
        const { axis, lanes } = this;
        const { step, firstCell } = axis.grid;
        const time = axis.timeAt(event.offsetX);
        const cell = Math.floor(time / step);
        const lane = this.laneAt(event);
        const track = profile.tracks[Math.floor(event.offsetY / this.stripHeight)] ?? selected.track;
        const series =
            laneSums(selected, lanes, axis.grid)[lane] ?? stripSums(selected, track, axis.grid).chosen;
        const weights = series.map((sums) => sums[cell - firstCell] ?? 0);
        const amount = (/** @type {number} */ weight) =>
            amountWithUnit(weight, track.metrics[selected.metricOf(track)]);
        const byDoing = weights.flatMap((weight, doing) =>
            weight ? [`${doingNames[doing]} ${amount(weight)}`] : [],
        );
        const pauses = profile.info.markers.filter(
            ({ start, length }) =>
                start - 3 * axis.perPixel <= time && time <= start + length + 3 * axis.perPixel,
        );
        const pauseLines = pauses
            .slice(0, 5)
            .map(({ label, start, length }) =>
                element('div', 'pause', `${label} of ${duration(length)} at ${(start / 1e6).toFixed(3)} s`),
            );
        return [
            ...this.rangeLines([(cell * step) / 1e6, ((cell + 1) * step) / 1e6]),
            `${lanes[lane]?.label ?? track.name}: ${amount(weights.reduce((a, b) => a + b))}`,
            element('div', 'faint', track.measuresWaits ? byDoing.join(', ') : ''),
            ...pauseLines,
        ];
    }

    /** @param {Track} track @param {number} index */
    trackLabel(track, index) {
        const { selected, profile, state } = this.app;
        if (profile.tracks.length === 1) {
            return element(
                'span',
                'together short',
                state.threads.length > 0 ? 'Chosen threads' : 'All threads',
            );
        }
        const total = amountWithUnit(selected.totalOf(track), track.metrics[selected.metricOf(track)]);
        const label = [element('b', 'short', track.name), element('span', 'faint short', total)];
        const made = button(
            'track',
            `Show ${track.name} below (e)`,
            () => this.app.chooseTrack(index),
            ...label,
        );
        made.setAttribute('aria-pressed', String(index === state.track));
        return made;
    }

    /** Choosing the same threads again goes back to all. @param {Lane} lane */
    laneLabel({ label, threads }) {
        const { app } = this;
        const choose = () =>
            app.update({ threads: String(threads) === String(app.state.threads) ? [] : threads });
        const made = button('lane', `Show only ${label}`, choose, threadName(label));
        const isChosen = app.state.threads.length > 0 && threads.some((one) => app.selected.keptThreads[one]);
        made.setAttribute('aria-pressed', String(isChosen));
        made.style.height = `${this.laneHeight}px`;
        return made;
    }

    /** @param {CanvasRenderingContext2D} context @param {TimeAxis} axis */
    drawStrips(context, axis) {
        const { selected, profile } = this.app;
        profile.tracks.forEach((track, index) => {
            const { chosen, matched } = stripSums(selected, track, axis.grid);
            const top = index * this.stripHeight;
            if (profile.tracks.length > 1 && track === selected.track) {
                context.fillStyle = themeValue('chosen');
                context.fillRect(0, top, axis.width, this.stripHeight);
            }
            const full = Math.max(...sumOfSeries(chosen));
            const place = {
                top: top + 2,
                height: this.stripHeight - 4,
                full,
                leftOf: axis.leftOf.bind(axis),
                gap: 1,
            };
            drawColumns(context, chosen, track.measuresWaits ? doingColors() : [themeValue('bars')], place);
            if (matched) {
                drawColumns(context, [sumOfSeries(matched)], [themeValue('match-mark')], place);
            }
        });
    }

    /** @param {CanvasRenderingContext2D} context @param {TimeAxis} axis */
    drawLanes(context, axis) {
        const { selected, threadLanes } = this.app;
        const sums = laneSums(selected, this.lanes, axis.grid);
        const hottest = Math.max(...sums.map((series) => Math.max(...sumOfSeries(series))));
        const height = this.laneHeight - 1;
        this.lanes.forEach((lane, index) => {
            const top = this.lanesTop + index * this.laneHeight;
            const isChosen = lane.threads.some((thread) => selected.keptThreads[thread]);
            const strength = (context.globalAlpha = isChosen ? 1 : 0.5);
            if (this.threadOf(lane) >= 0) {
                threadLanes.draw(context, this.threadOf(lane), { width: axis.width, top, height });
            } else if (selected.track.measuresWaits) {
                const place = { top, height, full: hottest, leftOf: axis.leftOf.bind(axis), gap: 1 };
                drawColumns(context, sums[index], doingColors(), place);
            } else {
                // Beside the colours of states, a warm one would read as a wait.
                context.fillStyle = themeValue(
                    !isChosen ? 'faint' : threadLanes.hasStates ? 'accent' : 'heat',
                );
                sumOfSeries(sums[index]).forEach((weight, cell) => {
                    context.globalAlpha = (weight > 0 ? 0.16 + (0.84 * weight) / hottest : 0.05) * strength;
                    context.fillRect(
                        axis.leftOf(cell),
                        top,
                        axis.leftOf(cell + 1) - axis.leftOf(cell) - 1,
                        height,
                    );
                });
            }
        });
        context.globalAlpha = 1;
    }

    draw() {
        const { state, profile } = this.app;
        const { axis } = this;
        const context = blankCanvas(this.canvas, axis.width, this.axisTop + axisHeight);
        this.drawStrips(context, axis);
        this.drawLanes(context, axis);
        context.fillStyle = themeValue('pause');
        for (const { start, length } of profile.info.markers) {
            const shown = Math.max(length / axis.perPixel, 1);
            context.fillRect(Math.round(axis.xOf(start)), this.markersTop + 1, shown, usualLaneHeight - 3);
        }
        this.slowLane.draw(context, axis);
        axis.drawRuler(context, this.axisTop, profile.info.date);

        const range = this.drag ? axis.rangeOf(this.drag) : state.range;
        if (range.length > 0) {
            const [left, right] = range.map((seconds) => Math.round(axis.xOf(seconds * 1e6)));
            context.fillStyle = themeValue('veil');
            // The next slow call is chosen among those outside this one.
            const veiled = this.app.selected.call ? this.slowLane.top : this.axisTop;
            context.fillRect(0, 0, Math.max(left, 0), veiled);
            context.fillRect(right, 0, Math.max(axis.width - right, 0), veiled);
            context.strokeStyle = themeValue('accent');
            context.lineWidth = 2;
            context.strokeRect(left, 1, right - left, this.axisTop - 1);
        }
    }

    render() {
        const { tracks, info } = this.app.profile;
        const strips = element(
            'div',
            'labels',
            ...tracks.map((track, index) => this.trackLabel(track, index)),
        );
        const lanes = element('div', 'labels', ...this.lanes.map((lane) => this.laneLabel(lane)));
        strips.style.height = `${this.lanesTop}px`;
        lanes.style.height = `${this.markersTop - this.lanesTop}px`;
        const pauses = element('span', 'lane pauses short', counted(info.markers.length, 'GC pause'));
        byId('lanes').replaceChildren(
            strips,
            lanes,
            info.markers.length > 0 ? pauses : '',
            this.slowLane.label(),
        );
        this.draw();
    }
}
