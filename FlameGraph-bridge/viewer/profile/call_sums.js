// Adds up counted calls by method, as profile/calls.h does, and lists the slow ones.
import { duration } from '../shell/format.js';

/** @import { SlowCall } from './calls.js' */
/** @import { Selected } from './selection.js' */

/**
 * One overload. Times are in nanoseconds. `signature` is its descriptor if another overload was called too,
 * and `callers` has the calls by the caller's name, with -1 for none.
 * @typedef {{name: number, descriptor: number, signature: string, calls: number, self: number, total: number,
 *     latencies: Latencies, callers: Map<number, number>}} CalledMethod
 */

/** "1.50 ms", or "-" for a time that was not measured. @param {number} nanoseconds */
export function callTime(nanoseconds) {
    return nanoseconds > 0 ? duration(nanoseconds / 1000) : '-';
}

/** As in protocol/latency.h. @param {number} nanoseconds */
function latencyClass(nanoseconds) {
    const high = Math.floor(nanoseconds / 2 ** 32);
    const shift = Math.max((high > 0 ? 64 - Math.clz32(high) : 32 - Math.clz32(nanoseconds)) - 5, 0);
    return shift * 16 + Math.floor(nanoseconds / 2 ** shift);
}

export class Latencies {
    constructor() {
        this.count = 0;
        this.sum = 0;
        this.longest = 0;
        /** @type {Map<number, {count: number, sum: number}>} */
        this.classes = new Map();
    }

    /** The calls are of one class. @param {number} count @param {number} sum @param {number} longest */
    add(count, sum, longest) {
        const number = latencyClass(longest);
        const own = this.classes.get(number) ?? { count: 0, sum: 0 };
        this.classes.set(number, own);
        own.count += count;
        own.sum += sum;
        this.count += count;
        this.sum += sum;
        this.longest = Math.max(this.longest, longest);
    }

    get mean() {
        return Math.floor(this.sum / (this.count || 1));
    }

    /** The classes from the shortest. */
    get steps() {
        return [...this.classes]
            .sort(([a], [b]) => a - b)
            .map(([, { count, sum }]) => ({ count, mean: Math.floor(sum / count) }));
    }

    /** @param {number} percent */
    percentile(percent) {
        let passed = 0;
        return this.steps.find(({ count }) => (passed += count) * 100 >= this.count * percent)?.mean ?? 0;
    }
}

/** The methods of the shown track whose calls pass the filters. @param {Selected} selected */
export function calledMethods(selected) {
    const { profile, track, parts, keptStacks, keptThreads, folded } = selected;
    return selected.cached('calledMethods', [parts, keptStacks, keptThreads, folded], () => {
        const { calls } = track;
        const { name: names, frame, parent } = folded.stacks;
        /** @type {Map<number, CalledMethod>} */
        const methods = new Map();
        /** @type {Map<number, number>} */
        const overloads = new Map();
        for (let sample = parts.first; calls && sample < parts.last; sample++) {
            const share = parts.shares?.[sample] ?? 1;
            if (share === 0 || !(keptStacks[track.stacks[sample]] & keptThreads[track.threads[sample]])) {
                continue;
            }
            const stack = selected.stackOf(sample, folded);
            const [name, descriptor] = [names[stack], profile.frames.descriptor[frame[stack]]];
            const key = name * profile.texts.length + descriptor;
            let method = methods.get(key);
            if (!method) {
                method = {
                    name,
                    descriptor,
                    signature: '',
                    calls: 0,
                    self: 0,
                    total: 0,
                    latencies: new Latencies(),
                    callers: new Map(),
                };
                methods.set(key, method);
                overloads.set(name, (overloads.get(name) ?? 0) + 1);
            }
            const count = Math.round(share * calls.counts[sample]);
            const caller = parent[stack] === 0 ? -1 : names[parent[stack]];
            method.calls += count;
            method.self += share * (calls.selfTimes?.[sample] ?? 0);
            method.total += share * (calls.totalTimes?.[sample] ?? 0);
            if (count > 0) {
                method.callers.set(caller, (method.callers.get(caller) ?? 0) + count);
            }
            if (count > 0 && calls.lengthSums && calls.longest[sample] > 0) {
                method.latencies.add(count, share * calls.lengthSums[sample], calls.longest[sample]);
            }
        }
        for (const method of methods.values()) {
            method.signature = overloads.get(method.name) === 1 ? '' : profile.texts[method.descriptor];
        }
        return [...methods.values()].sort((a, b) => b.calls - a.calls || b.self - a.self);
    });
}

/**
 * The slow calls that pass the filters and the search, in the table's order. The chosen call narrows all else
 * but not these, so that the next can be chosen. `inRange` are those that end in the range.
 * @param {Selected} selected
 */
export function listedSlowCalls(selected) {
    const { profile, namedStacks, search } = selected;
    const { range, threads, slowOrder } = selected.chosen;
    const inputs = [namedStacks, search, String(range), String(threads), slowOrder];
    return selected.cached('slowCalls', inputs, () => {
        const kept = new Set(threads);
        const [from = -1, to = Infinity] = range.map((seconds) => Math.round(seconds * 1e6));
        const threadOf = (/** @type {SlowCall} */ call) => profile.threadFrames[call.thread];
        const isFound = (/** @type {SlowCall} */ call) =>
            !search.stacks ||
            search.stacks[call.stack] ||
            search.names?.[profile.frames.name[threadOf(call)]];
        const all = profile.slowCalls.filter(
            (call) => namedStacks[call.stack] && (kept.size === 0 || kept.has(call.thread)) && isFound(call),
        );
        const inRange = all.filter(({ end }) => from < end && end <= to);
        /** They are longest first already. @type {Record<string, (call: SlowCall) => number | string>} */
        const keys = {
            began: (call) => call.start,
            thread: (call) => profile.threads[call.thread].name,
            method: (call) => profile.texts[profile.stacks.name[call.stack]],
        };
        const keyOf = keys[slowOrder];
        if (keyOf) {
            inRange.sort((a, b) => Number(keyOf(a) > keyOf(b)) - Number(keyOf(a) < keyOf(b)));
        }
        return { all, inRange };
    });
}
