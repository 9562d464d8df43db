// What only a track of counted calls has. Each sample is some calls of its stack's leaf, all about as long.

/** @import { Cells } from './cells.js' */
/** @import { VarintReader } from './profile.js' */
/** @import { Parts, Track } from './track.js' */

/**
 * One call that `--slower-than` has kept. `start` and `end` are in microseconds, and `length` in nanoseconds.
 * @typedef {{track: Track, start: number, end: number, length: number, thread: number,
 *     stack: number}} SlowCall
 */

/** These hold a call's time again in each instrumented caller, so they cannot weigh a tree. */
export const overlappingMetrics = ['total_time', 'latency'];

export class CallSamples {
    /** @param {Track} track All but its calls has been read. @param {VarintReader} reader */
    constructor(track, reader) {
        const valuesOf = (/** @type {string} */ name) =>
            track.values[track.metrics.findIndex((metric) => metric.name === name)];
        this.track = track;
        this.counts = valuesOf('calls');
        /** Each of these three may be missing. @type {Float64Array | undefined} */
        this.selfTimes = valuesOf('self_time');
        /** @type {Float64Array | undefined} */
        this.totalTimes = valuesOf('total_time');
        /** @type {Float64Array | undefined} */
        this.lengthSums = valuesOf('latency');
        /** In nanoseconds, or 0 if the calls were not timed. */
        this.longest = reader.fill(new Float64Array(track.count));
        /** One more than a slow call's packed start, or 0. */
        this.slowStarts = reader.fill(new Float64Array(track.count));
    }

    /** @returns {SlowCall[]} */
    listSlowCalls() {
        const { track } = this;
        const calls = [];
        for (let sample = 0; sample < track.count; sample++) {
            if (this.slowStarts[sample] > 0) {
                const [start, length] = [this.slowStarts[sample] - 1 - track.lead, this.longest[sample]];
                const end = start + (track.lengthOf(sample) || Math.ceil(length / 1000));
                calls.push({
                    track,
                    start,
                    end,
                    length,
                    thread: track.threads[sample],
                    stack: track.stacks[sample],
                });
            }
        }
        return calls;
    }

    /** How far the first call is ahead of its turn, as in profile/time_range.cpp. @param {number} sample */
    phaseOf(sample) {
        return (this.longest[sample] % 997) / 997;
    }

    /**
     * The part of a sample's calls that end in [from, to), by the rules of `within` in profile/time_range.h.
     * @param {number} sample @param {number} from @param {number} to
     */
    shareIn(sample, from, to) {
        const [time, length] = [this.track.times[sample], this.track.lengthOf(sample)];
        if (this.slowStarts[sample] > 0 || length === 0) {
            const last = time + Math.max(length - 1, 0);
            return Number(from <= last && last < to);
        }
        const whole = this.counts[sample] || length;
        const ended = (/** @type {number} */ moment) =>
            Math.floor(
                (whole * Math.min(Math.max(moment - time, 0), length)) / length + this.phaseOf(sample),
            );
        return (ended(to) - ended(from)) / whole;
    }

    /** @param {Float64Array} whole @param {number} from @param {number} to @returns {Parts} */
    within(whole, from, to) {
        const shares = new Float64Array(this.track.sampleAt(to)).map((_, sample) =>
            this.shareIn(sample, from, to),
        );
        const values = shares.map((share, sample) => Math.round(share * whole[sample]));
        return { first: 0, last: shares.length, values, shares };
    }

    /**
     * Puts a sample's calls where they end. Cells round, so a few calls that were spread would vanish.
     * @param {Cells} cells @param {number} series @param {number} sample
     */
    addCounts(cells, series, sample) {
        const [time, length, count] = [
            this.track.times[sample],
            this.track.lengthOf(sample),
            this.counts[sample],
        ];
        if (this.slowStarts[sample] > 0) {
            cells.add(series, time + Math.max(length - 1, 0), 0, count);
        } else if (count > Math.min((2 * length) / cells.step, 1000)) {
            cells.add(series, time, length, count);
        } else {
            for (let call = 1; call <= count; call++) {
                cells.add(series, time + (length * (call - this.phaseOf(sample))) / count - 0.5, 0, 1);
            }
        }
    }
}
