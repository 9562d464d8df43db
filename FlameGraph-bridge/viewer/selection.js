// What the state selects from the profile. Each part is made when a view asks, and kept until it is stale.
import { noSums, Stacks, WeighedStacks } from './stacks.js';
import { calleeTree, callerTree } from './tree.js';

/** @import { Profile } from './profile.js' */
/** @import { Sums } from './stacks.js' */
/** @import { State } from './state.js' */

export class Selected {
    /** @param {Profile} profile @param {State} state */
    constructor(profile, state) {
        this.profile = profile;
        this.state = state;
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

    get metric() {
        return this.profile.metrics[this.state.metric];
    }

    /** The selected method, or -1. */
    get method() {
        return this.cached('method', [this.state.method], () => this.profile.methodOf(this.state.method));
    }

    /** 1 for each stack that holds every method in focus, and no hidden one. */
    get keptStacks() {
        const { focus, hide } = this.state;
        return this.cached('keptStacks', [JSON.stringify([focus, hide])], () => {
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

    get keptThreads() {
        const { threads } = this.state;
        return this.cached('keptThreads', [String(threads)], () => {
            const kept = new Uint8Array(this.profile.threads.length).fill(threads.length === 0 ? 1 : 0);
            threads.forEach((thread) => (kept[thread] = 1));
            return kept;
        });
    }

    /** The first sample of the time range, and the one after its last. */
    get sampleRange() {
        const { range } = this.state;
        return range.length === 0
            ? [0, this.profile.sampleStacks.length]
            : range.map((seconds) => this.profile.sampleAt(Math.round(seconds * 1e6)));
    }

    get weighed() {
        const { profile, keptStacks, keptThreads } = this;
        const [first, last] = this.sampleRange;
        return this.cached('weighed', [keptStacks, keptThreads, first, last, this.state.metric], () => {
            const { sampleStacks, sampleThreads } = profile;
            const sum = (/** @type {Float64Array} */ values) => {
                const self = new Float64Array(profile.stacks.count);
                for (let sample = first; sample < last; sample++) {
                    const stack = sampleStacks[sample];
                    self[stack] += values[sample] * (keptStacks[stack] & keptThreads[sampleThreads[sample]]);
                }
                return self;
            };
            const before = profile.isDiff ? sum(profile.values[1]) : undefined;
            return new WeighedStacks(profile.stacks, sum(profile.values[this.state.metric]), before);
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
        const { profile, keptStacks } = this;
        const [first, last] = this.sampleRange;
        return this.cached('threadSamples', [keptStacks, first, last], () => {
            const lists = profile.threads.map(() => /** @type {number[]} */ ([]));
            for (let sample = first; sample < last; sample++) {
                if (keptStacks[profile.sampleStacks[sample]]) {
                    lists[profile.sampleThreads[sample]].push(sample);
                }
            }
            return lists;
        });
    }

    /** The same weights on a tree that has a copy of the stacks under each thread's name. */
    splitByThread() {
        const { profile, keptThreads } = this;
        const values = profile.values[this.state.metric];
        const [parent, frame, self] = [[0], [0], [0]];
        const copies = new Uint32Array(profile.stacks.count);
        const seenUnder = new Uint32Array(profile.stacks.count);
        for (const [thread, samples] of this.threadSamples.entries()) {
            if (!keptThreads[thread]) {
                continue;
            }
            const root = parent.length;
            const used = [];
            for (const sample of samples) {
                let stack = profile.sampleStacks[sample];
                for (; stack !== 0 && seenUnder[stack] !== root; stack = profile.stacks.parent[stack]) {
                    seenUnder[stack] = root;
                    used.push(stack);
                }
            }
            for (const stack of [0, ...Uint32Array.from(used).sort()]) {
                copies[stack] = parent.length;
                parent.push(stack === 0 ? 0 : copies[profile.stacks.parent[stack]]);
                frame.push(stack === 0 ? profile.threadFrames[thread] : profile.stacks.frame[stack]);
                self.push(0);
            }
            samples.forEach((sample) => (self[copies[profile.sampleStacks[sample]]] += values[sample]));
        }
        const { frames, texts } = profile;
        const stacks = new Stacks(Uint32Array.from(parent), Uint32Array.from(frame), frames, texts.length);
        return new WeighedStacks(stacks, Float64Array.from(self));
    }

    /** The root of the flame graph and of the call tree. */
    get tree() {
        const { split, leaves } = this.state;
        return this.cached('tree', [this.weighed, split, leaves], () =>
            (leaves ? callerTree : calleeTree)(split ? this.splitByThread() : this.weighed),
        );
    }

    /** The flame graph's zoom. It is the call tree's marked row too, so both stay in the same place. */
    get zoomed() {
        return this.tree.follow(this.state.zoom);
    }

    /** The names that the search matches and the stacks that hold one, or why there is no search. */
    get search() {
        const { search } = this.state;
        return this.cached('search', [search], () => {
            try {
                const pattern = new RegExp(search, /\p{Lu}/u.test(search) ? '' : 'i');
                const test = (/** @type {string} */ text) => (pattern.test(text) ? 1 : 0);
                const names = search ? Uint8Array.from(this.profile.texts, test) : null;
                const stacks = names && this.profile.stacks.holding((name) => names[name]);
                return { names, stacks, error: '' };
            } catch (error) {
                return { names: null, stacks: null, error: /** @type {Error} */ (error).message };
            }
        });
    }

    /** The methods that match, heaviest first, and the weight of the samples that hold any. */
    get matches() {
        const { weighed, search } = this;
        return this.cached('matches', [weighed, search], () => {
            const sums = noSums();
            search.stacks?.forEach((holds, stack) => {
                if (holds && !search.stacks?.[weighed.stacks.parent[stack]]) {
                    weighed.addTo(sums, stack, true);
                }
            });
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
