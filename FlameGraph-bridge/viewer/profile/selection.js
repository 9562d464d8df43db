// What the state selects from the profile. Each part is made when a view asks, and kept until it is stale.
import { namePattern } from '../shell/names.js';
import { splitByThread } from './by_thread.js';
import { foldedStacks } from './folding.js';
import { noSums, WeighedStacks } from './stacks.js';
import { narrowedToCall } from './state.js';
import { sumOf } from './track.js';
import { calleeTree, callerTree } from './tree.js';

/** @import { Profile } from './profile.js' */
/** @import { Sums } from './stacks.js' */
/** @import { State } from './state.js' */
/** @import { Parts, Track } from './track.js' */

export class Selected {
    /** @param {Profile} profile @param {State} state */
    constructor(profile, state) {
        this.profile = profile;
        /** What the reader chose, which the URL holds. */
        this.chosen = state;
        /** @type {Map<string, {inputs: unknown[], value: any}>} */
        this.kept = new Map();
    }

    /**
     * @template Value
     * @param {string} key @param {unknown[]} inputs @param {() => Value} make @returns {Value}
     */
    cached(key, inputs, make) {
        let entry = this.kept.get(key);
        if (!entry || entry.inputs.some((input, index) => input !== inputs[index])) {
            entry = { inputs, value: make() };
            this.kept.set(key, entry);
        }
        return entry.value;
    }

    /** What the views go by. @returns {State} */
    get state() {
        return this.cached('state', [this.chosen], () => narrowedToCall(this.chosen, this.profile));
    }

    /** The chosen slow call. */
    get call() {
        return this.chosen.slow < 0 ? undefined : this.profile.slowCalls[this.chosen.slow];
    }

    /** The track that the views show. */
    get track() {
        return this.profile.tracks[this.chosen.track];
    }

    get metric() {
        return this.track.metrics[this.state.metric];
    }

    /** Only the shown track has a choice. @param {Track} track */
    metricOf(track) {
        return track === this.track ? this.state.metric : 0;
    }

    /** The times at the timeline's two ends. */
    get shownTime() {
        const { magnify } = this.state;
        return magnify.length > 0 ? magnify.map((seconds) => seconds * 1e6) : [0, this.profile.end];
    }

    /** The selected method, or -1. */
    get method() {
        return this.cached('method', [this.state.method], () => this.profile.methodOf(this.state.method));
    }

    /** 1 for each stack that holds every method in focus, and no hidden one. */
    get namedStacks() {
        const { focus, hide } = this.state;
        return this.cached('namedStacks', [JSON.stringify([focus, hide])], () => {
            const kept = new Uint8Array(this.profile.stacks.count).fill(1);
            for (const [index, name] of [...focus, ...hide].entries()) {
                const method = this.profile.methodOf(name);
                const holds = this.profile.stacks.holding((name) => name === method);
                const wanted = index < focus.length ? 1 : 0;
                holds.forEach((held, stack) => held === wanted || (kept[stack] = 0));
            }
            return kept;
        });
    }

    /** The same, at the chosen call site. */
    get keptStacks() {
        const { namedStacks, profile } = this;
        const { site } = this.state;
        return this.cached('keptStacks', [namedStacks, site], () =>
            site < 0
                ? namedStacks
                : namedStacks.map((kept, stack) => kept & Number(profile.siteOf(stack).blamed === site)),
        );
    }

    /** A call site belongs to the track in which it was chosen. @param {Track} track */
    keptStacksOf(track) {
        return track === this.track ? this.keptStacks : this.namedStacks;
    }

    get keptThreads() {
        const { threads } = this.state;
        return this.cached('keptThreads', [String(threads)], () => {
            const kept = new Uint8Array(this.profile.threads.length).fill(threads.length === 0 ? 1 : 0);
            threads.forEach((thread) => (kept[thread] = 1));
            return kept;
        });
    }

    /** A track's samples in the time range, the idle ones too. @param {Track} track */
    inRange(track) {
        const { profile } = this;
        const metric = this.metricOf(track);
        const [from, to] = this.state.range.map((seconds) => Math.round(seconds * 1e6));
        return this.cached(`inRange ${profile.tracks.indexOf(track)}`, [metric, from, to], () =>
            to
                ? track.within(metric, from, to, profile.threads)
                : { first: 0, last: track.count, values: track.values[metric] },
        );
    }

    /** The same, where a sample that is hidden as idle weighs nothing. @param {Track} track */
    partsOf(track) {
        const all = this.inRange(track);
        if (this.state.idle || !track.hasIdle) {
            return all;
        }
        return this.cached(`parts ${this.profile.tracks.indexOf(track)}`, [all], () => ({
            ...all,
            values: track.only('busy', all.values),
        }));
    }

    get parts() {
        return this.partsOf(this.track);
    }

    /** What the filters keep of each of the profile's stacks. @param {Track} track @param {Parts} parts */
    sumByStack(track, { first, last, values }) {
        const { stacks, threads } = track;
        const [keptStacks, keptThreads] = [this.keptStacksOf(track), this.keptThreads];
        const sums = new Float64Array(keptStacks.length);
        for (let sample = first; sample < last; sample++) {
            sums[stacks[sample]] +=
                values[sample] * (keptStacks[stacks[sample]] & keptThreads[threads[sample]]);
        }
        return sums;
    }

    /** @param {Track} track */
    totalOf(track, parts = this.partsOf(track), key = `total ${this.profile.tracks.indexOf(track)}`) {
        return this.cached(key, [parts, this.keptStacksOf(track), this.keptThreads], () =>
            sumOf(this.sumByStack(track, parts)),
        );
    }

    /** The idle weight that the other filters keep. */
    get idleWeight() {
        const { track } = this;
        const all = this.inRange(track);
        const idle = this.cached('idleParts', [all], () => ({
            ...all,
            values: track.only('idle', all.values),
        }));
        return this.totalOf(track, idle, 'idleWeight');
    }

    /** The weight before any filter, less what is hidden as idle. */
    get whole() {
        const { track } = this;
        const { metric, idle } = this.state;
        const values = track.values[metric];
        return this.cached('whole', [values, idle], () =>
            sumOf(idle || !track.hasIdle ? values : track.only('busy', values)),
        );
    }

    /** The stacks that the views show. Filters and call sites go by the profile's own. */
    get folded() {
        const { startUp, proxies, fold } = this.state;
        const keepsLeaves = this.track.calls !== null;
        return this.cached('folded', [startUp, proxies, JSON.stringify(fold), keepsLeaves], () =>
            foldedStacks(this.profile, { startUp, proxies, fold, keepsLeaves }),
        );
    }

    /** Among the folded stacks. @param {number} sample */
    stackOf(sample, { places } = this.folded) {
        const stack = this.track.stacks[sample];
        return places ? places[stack] : stack;
    }

    get weighed() {
        const { profile, track, parts, folded } = this;
        return this.cached('weighed', [parts, this.keptStacks, this.keptThreads, folded], () => {
            const { stacks, places } = folded;
            const sum = (/** @type {Float64Array} */ values) => {
                const sums = this.sumByStack(track, { ...parts, values });
                if (!places) {
                    return sums;
                }
                const self = new Float64Array(stacks.count);
                for (let stack = 0; stack < places.length; stack++) {
                    self[places[stack]] += sums[stack];
                }
                return self;
            };
            return new WeighedStacks(
                stacks,
                sum(parts.values),
                profile.isDiff ? sum(track.values[1]) : undefined,
            );
        });
    }

    get total() {
        return this.weighed.total[0];
    }

    get totalBefore() {
        return this.weighed.totalBefore[0];
    }

    get methods() {
        return this.cached('methods', [this.weighed], () => this.weighed.methods());
    }

    /** For each thread, chosen or not, its samples that the other filters keep. */
    get threadSamples() {
        const { profile, track, keptStacks, parts } = this;
        return this.cached('threadSamples', [keptStacks, parts], () => {
            const lists = profile.threads.map(() => /** @type {number[]} */ ([]));
            for (let sample = parts.first; sample < parts.last; sample++) {
                if (keptStacks[track.stacks[sample]] && parts.values[sample] > 0) {
                    lists[track.threads[sample]].push(sample);
                }
            }
            return lists;
        });
    }

    /** The root of the flame graph and of the call tree. */
    get tree() {
        const { split, leaves } = this.state;
        return this.cached('tree', [this.weighed, split, leaves], () =>
            (leaves ? callerTree : calleeTree)(split ? splitByThread(this) : this.weighed),
        );
    }

    /** The flame graph's zoom. It is the call tree's marked row too, so both stay in the same place. */
    get zoomed() {
        return this.tree.follow(this.state.zoom);
    }

    /** The names that the search matches and the profile's stacks that show one, or what is wrong with it. */
    get search() {
        const { profile, folded } = this;
        const { search } = this.state;
        return this.cached('search', [search, folded], () => {
            const none = { pattern: null, names: null, stacks: null, error: '' };
            if (!search) {
                return none;
            }
            try {
                const known = [...new Set(profile.frames.name)].map((name) => profile.texts[name]);
                const pattern = namePattern(search, known, !/\p{Lu}/u.test(search));
                const names = Uint8Array.from(profile.texts, (text) => Number(pattern.test(text)));
                const holds = folded.stacks.holding((name) => names[name]);
                const stacks = folded.places
                    ? Uint8Array.from(folded.places, (place) => holds[place])
                    : holds;
                return { pattern, names, stacks, error: '' };
            } catch (error) {
                return { ...none, error: /** @type {Error} */ (error).message };
            }
        });
    }

    /** The methods that match, heaviest first, and the weight of the samples that hold any. */
    get matches() {
        const { weighed, search } = this;
        return this.cached('matches', [weighed, search], () => {
            const sums = noSums();
            const { count, name, end } = weighed.stacks;
            for (let stack = 1; stack < count; stack = search.names?.[name[stack]] ? end[stack] : stack + 1) {
                if (search.names?.[name[stack]]) {
                    weighed.addTo(sums, stack, true);
                }
            }
            const methods = [...this.methods.values()].filter((method) => search.names?.[method.name]);
            methods.sort((a, b) => b.total + b.totalBefore - a.total - a.totalBefore);
            return { methods, sums };
        });
    }

    /** In a comparison, what the earlier weights are multiplied by. */
    get scale() {
        return this.state.absolute || !this.total || !this.totalBefore ? 1 : this.total / this.totalBefore;
    }

    /** Gives the weight by which a tree's nodes are drawn and ordered. @returns {(sums: Sums) => number} */
    get sizeOf() {
        const widths = this.profile.isDiff ? this.state.widths : 'after';
        const [after, before] = [widths === 'before' ? 0 : 1, widths === 'after' ? 0 : this.scale];
        const sizeOf = (/** @type {Sums} */ sums) => sums.total * after + sums.totalBefore * before;
        return this.cached('sizeOf', [after, before], () => sizeOf);
    }
}
