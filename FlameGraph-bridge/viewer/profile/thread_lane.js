// What one thread did over time: running, blocked, waiting or idle. The timeline and the table of threads
// both show it, and a click opens the stretch under the pointer.
import { element, themeValue } from '../shell/dom.js';
import { clockTime, duration, splitPackage } from '../shell/format.js';
import { Cells, doingColors, drawColumns } from './cells.js';
import { Doing, doingNames } from './track.js';

/** @import { App } from './main.js' */
/** @import { Profile } from './profile.js' */
/** @import { Track } from './track.js' */

/** The tracks that tell most about what threads did, the one of waits first. @param {Profile} profile */
function tracksOfStates({ tracks }) {
    const waits = tracks.filter((track) => track.measuresWaits && track.times.length > 0);
    const whole = waits.find((track) => track.doings.includes(Doing.running));
    if (whole || waits.length === 0) {
        return whole ? [whole] : [];
    }
    const cpu = tracks.filter(
        (track) =>
            !track.hasSites && !track.calls && track.metrics.some(({ unit }) => unit === 'nanoseconds'),
    );
    return [waits.find((track) => track.measuresSwitches) ?? waits[0], ...cpu.slice(0, 1)];
}

export class ThreadLanes {
    /** @param {App} app */
    constructor(app) {
        this.app = app;
        this.tracks = tracksOfStates(app.profile);
        this.coversAllTime = this.tracks.length > 0 && this.tracks[0].doings.includes(Doing.running);
    }

    /** Without a track of waits, a lane shows only when its thread was sampled. */
    get hasStates() {
        return this.tracks.length > 0;
    }

    /** Under all of the thread's names. @param {Track} track @param {number} thread */
    samplesOf(track, thread) {
        return this.app.profile.sameThreads(thread).flatMap((same) => track.samplesOf(same));
    }

    /**
     * @param {CanvasRenderingContext2D} context @param {number} thread
     * @param {{width: number, top: number, height: number}} place
     */
    draw(context, thread, { width, top, height }) {
        const { selected, state } = this.app;
        const [from, to] = selected.shownTime;
        const pixels = this.hasStates ? 1 : 3;
        const step = ((to - from) * pixels) / width;
        const cells = new Cells(from, step, Math.ceil(width / pixels), doingNames.length);
        for (const track of this.hasStates ? this.tracks : [selected.track]) {
            const timed = track.metrics.findIndex(({ unit }) => unit === 'nanoseconds');
            const values = track.values[this.hasStates ? Math.max(timed, 0) : state.metric];
            for (const sample of this.samplesOf(track, thread)) {
                const length = track.lengthOf(sample) || (this.hasStates ? values[sample] / 1000 : 0);
                cells.add(track.doings[sample], track.times[sample], length, values[sample]);
            }
        }
        const series = cells.finish();
        const full = this.coversAllTime ? 0 : this.hasStates ? 1000 * step : Math.max(...series[0]);
        const colors = this.hasStates ? doingColors() : [themeValue('bars')];
        drawColumns(context, series, colors, { top, height, full, leftOf: (cell) => cell * pixels, gap: 0 });

        // One wait after another would read as one.
        const [track] = this.tracks;
        for (const sample of track ? this.samplesOf(track, thread) : []) {
            if (track.waits[sample] >= 5 * step) {
                context.clearRect(Math.floor((track.times[sample] - from) / step), top, 1, height);
            }
        }
    }

    /**
     * The sample at a time, or near it. Work goes before idling, and a timed wait before an estimate.
     * @param {number[]} samples @param {number} time @param {number} slack
     */
    sampleNear(samples, time, slack) {
        const [track] = this.tracks;
        const rank = (/** @type {number} */ sample) =>
            4 * Number(track.doings[sample] !== Doing.idle) +
            2 * Number(track.times[sample] <= time && time < track.endOf(sample)) +
            Number(track.waits[sample] > 0);
        return samples
            .filter((sample) => track.times[sample] <= time + slack && track.endOf(sample) >= time - slack)
            .sort((a, b) => rank(b) - rank(a))
            .at(0);
    }

    /**
     * The work between two idle times, which in a pool is one request. Failing that, the one sample.
     * @param {number} thread @param {number} time @param {number} slack
     */
    stretchAt(thread, time, slack) {
        const [track] = this.tracks;
        const samples = track ? this.samplesOf(track, thread) : [];
        const sample = this.sampleNear(samples, time, slack);
        if (sample === undefined) {
            return null;
        }
        const [start, end] = [track.times[sample], track.endOf(sample)];
        let [from, to] = [-Infinity, Infinity];
        for (const idle of samples.filter((other) => track.doings[other] === Doing.idle)) {
            from = track.endOf(idle) <= start + 1 ? Math.max(from, track.endOf(idle)) : from;
            to = track.times[idle] >= end - 1 ? Math.min(to, track.times[idle]) : to;
        }
        const isBetween = Number.isFinite(to - from) && track.doings[sample] !== Doing.idle;
        return isBetween ? { sample, from, to } : { sample, from: start, to: end };
    }

    /** For a tooltip. @param {number} thread @param {number} time @param {number} slack */
    describe(thread, time, slack) {
        const { profile } = this.app;
        const stretch = this.stretchAt(thread, time, slack);
        const heading = element('div', 'heading', profile.threads[thread].name);
        if (!stretch) {
            return [heading];
        }
        const [track] = this.tracks;
        const { sample, from, to } = stretch;
        const start = track.times[sample];
        const clock = profile.info.date > 0 ? `, ${clockTime(profile.info.date, start, 3)}` : '';
        const length = track.waits[sample] ? ` for ${duration(track.waits[sample])}` : '';
        const { site, what, from: caller } = profile.siteOf(track.stacks[sample]);
        const names = [caller, site, what]
            .filter(Boolean)
            .map((name) => splitPackage(profile.texts[name])[1]);
        return [
            heading,
            element(
                'div',
                '',
                `${doingNames[track.doings[sample]]}${length} at ${(start / 1e6).toFixed(3)} s${clock}`,
            ),
            element('div', '', names.join(' › ')),
            element('div', 'faint', `Click to open this stretch of ${duration(to - from)}`),
        ];
    }

    /** False if there is no stretch. @param {number} thread @param {number} time @param {number} slack */
    open(thread, time, slack) {
        const stretch = this.stretchAt(thread, time, slack);
        if (stretch) {
            this.app.openStretch(this.tracks[0], stretch.sample, stretch.from, stretch.to);
        }
        return stretch !== null;
    }
}
