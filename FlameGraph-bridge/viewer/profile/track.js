// The samples of one event, and how a range of time clips them.
import { CallSamples, overlappingMetrics } from './calls.js';

/** @import { Metric } from '../shell/format.js' */
/** @import { Thread, VarintReader } from './profile.js' */

/**
 * Times are in microseconds from the recording's start, and `date` is in milliseconds since 1970.
 * @typedef {{start: number, length: number, label: string}} Marker
 * @typedef {{event: string, jvm: string, command: string, host: string, frequency: number, date: number,
 *     duration: number, lost: number, cut: number, unnamed: number, warnings: string[],
 *     markers: Marker[]}} Info
 * @typedef {{info: Info, lead: number, metrics: Metric[], sampleCount: number, hasTimes: boolean,
 *     hasLengths: boolean, hasSites: boolean, measuresWaits: boolean, measuresSwitches: boolean,
 *     countsCalls: boolean}} TrackHead
 */

/**
 * The samples from `first` up to `last` count, each with its entry in `values`. Of counted calls in a range,
 * `shares` has the part of each sample that is in it.
 * @typedef {{first: number, last: number, values: Float64Array, shares?: Float64Array}} Parts
 */

/** In the same order as Doing in profile/doing.h. */
export const doingNames = ['running', 'blocked', 'waiting', 'idle'];
export const Doing = { running: 0, blocked: 1, waiting: 2, idle: 3 };

/** Several times as fast as `reduce`. @param {Float64Array} values */
export function sumOf(values) {
    let sum = 0;
    for (let index = 0; index < values.length; index++) {
        sum += values[index];
    }
    return sum;
}

export class Track {
    /** @param {TrackHead} head @param {VarintReader} reader @param {number} noStack Stands for the root. */
    constructor(head, reader, noStack) {
        const count = head.sampleCount;
        this.count = count;
        this.info = head.info;
        /** In a comparison, "after" and "before". */
        this.metrics = head.metrics;
        this.name = head.info.event.replace(/^cpu-clock$/, 'cpu') || head.metrics[0].name;
        this.hasSites = head.hasSites;
        this.measuresWaits = head.measuresWaits;
        this.measuresSwitches = head.measuresSwitches;

        /** How long before the recording's start the packed times count from. */
        this.lead = head.lead;
        /** Ascending, or empty if the input had none. Negative for what began before the recording. */
        this.times = reader.fill(new Float64Array(head.hasTimes ? count : 0));
        for (let sample = 0; sample < this.times.length; sample++) {
            this.times[sample] += sample > 0 ? this.times[sample - 1] : -this.lead;
        }
        /** Empty if every sample is an instant. */
        this.lengths = reader.fill(new Float64Array(head.hasLengths ? count : 0));
        this.stacks = reader.fill(new Uint32Array(count));
        for (let at = 0; (at = this.stacks.indexOf(0, at)) >= 0;) {
            this.stacks[at] = noStack;
        }
        this.threads = reader.fill(new Uint32Array(count));
        this.doings = new Uint8Array(count);
        this.doings.set(reader.fill(new Uint32Array(head.measuresWaits ? count : 0)));
        /** 1 for a wait that was timed from its start to its end, and 0 for an estimate. */
        this.isMeasured = reader.fill(new Uint32Array(head.hasLengths ? count : 0));
        /** The length of the wait that begins with a sample, as `--view waits` has it, or 0. */
        this.waits = reader.fill(new Float64Array(head.hasLengths && head.measuresWaits ? count : 0));
        this.values = this.metrics.map(() => reader.fill(new Float64Array(count)));
        /** @type {CallSamples | null} */
        this.calls = head.countsCalls ? new CallSamples(this, reader) : null;
        /** The metrics that the reader can weigh by. */
        this.weighings = [...this.metrics.keys()].filter(
            (metric) =>
                metric === 0 || !this.calls || !overlappingMetrics.includes(this.metrics[metric].name),
        );
        this.hasIdle = head.measuresWaits && this.doings.includes(Doing.idle);
        /** @type {Map<number, number[]> | null} */
        this.byThread = null;
    }

    /** The first sample that starts at or after `time`. @param {number} time */
    sampleAt(time) {
        let low = 0;
        for (let high = this.times.length; low < high;) {
            const middle = (low + high) >>> 1;
            [low, high] = this.times[middle] < time ? [middle + 1, high] : [low, middle];
        }
        return low;
    }

    /** @param {number} sample */
    lengthOf(sample) {
        return this.lengths.length > 0 ? this.lengths[sample] : 0;
    }

    /** With the samples that go on with the same wait. @param {number} sample */
    endOf(sample) {
        return this.times[sample] + (this.waits[sample] || this.lengthOf(sample));
    }

    /** @param {number} thread */
    samplesOf(thread) {
        if (!this.byThread) {
            const lists = (this.byThread = new Map());
            this.threads.forEach(
                (owner, sample) => lists.get(owner)?.push(sample) ?? lists.set(owner, [sample]),
            );
        }
        return this.byThread.get(thread) ?? [];
    }

    /** @param {number} metric */
    total(metric) {
        return sumOf(this.values[metric]);
    }

    /** A copy with 0 for the other samples. @param {'idle' | 'busy'} kept @param {Float64Array} values */
    only(kept, values) {
        const copy = values.slice();
        const keepsIdle = kept === 'idle';
        for (let sample = 0; sample < copy.length; sample++) {
            if ((this.doings[sample] === Doing.idle) !== keepsIdle) {
                copy[sample] = 0;
            }
        }
        return copy;
    }

    /**
     * What lies in [from, to), by the rules of `within` in profile/time_range.h.
     * @param {number} metric @param {number} from @param {number} to @param {Thread[]} threads
     * @returns {Parts}
     */
    within(metric, from, to, threads) {
        const { times, lengths } = this;
        const [whole, last] = [this.values[metric], this.sampleAt(to)];
        if (this.calls) {
            return this.calls.within(whole, from, to);
        }
        if (lengths.length === 0 || this.metrics[metric].unit !== 'nanoseconds') {
            return { first: this.sampleAt(from), last, values: whole };
        }
        const values = new Float64Array(last);
        for (let sample = 0; sample < last; sample++) {
            const inside = Math.min(times[sample] + lengths[sample], to) - Math.max(times[sample], from);
            const share = lengths[sample] > 0 ? Math.max(inside, 0) / lengths[sample] : Number(inside >= 0);
            values[sample] = Math.round(whole[sample] * share);
        }
        const room = 1000 * (Math.min(to, this.info.duration) - from);
        if (this.measuresSwitches && metric === 0 && room > 0) {
            this.shrinkToFit(values, room, threads);
        }
        return { first: 0, last, values };
    }

    /**
     * A thread cannot have more time than the range. Its estimates give way first.
     * @param {Float64Array} values @param {number} room In nanoseconds. @param {Thread[]} threads
     */
    shrinkToFit(values, room, threads) {
        const [estimated, measured] = [0, 1].map(() => new Float64Array(threads.length));
        const counts = (/** @type {number} */ sample) =>
            this.lengths[sample] > 0 && threads[this.threads[sample]].isPlatform;
        values.forEach((value, sample) => {
            (this.isMeasured[sample] ? measured : estimated)[this.threads[sample]] += counts(sample)
                ? value
                : 0;
        });
        values.forEach((value, sample) => {
            if (value > 0 && counts(sample)) {
                const thread = this.threads[sample];
                const share = this.isMeasured[sample]
                    ? room / measured[thread]
                    : Math.max(room - measured[thread], 0) / estimated[thread];
                values[sample] = Math.round(value * Math.min(share, 1));
            }
        });
    }
}
