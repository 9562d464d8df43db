// A tree of stacks, the weights on it, and the sums that tables show.

/** @import { Frames } from './profile.js' */

/** As FrameKind in profile/frame.h. */
export const kindNames = [
    'other',
    'compiled',
    'inlined',
    'interpreted',
    'JVM stub',
    'native',
    'kernel',
    'waker',
];

/**
 * What ends in a thing and what runs through it. Outside a comparison, nothing is "before".
 * @typedef {{self: number, total: number, selfBefore: number, totalBefore: number}} Sums
 * @typedef {Sums & {name: number, kinds: number[]}} Method
 */

/** @returns {Sums} */
export const noSums = () => ({ self: 0, total: 0, selfBefore: 0, totalBefore: 0 });
export const isJavaKind = (/** @type {number} */ kind) => kind >= 1 && kind <= 3;
export const noKinds = () => kindNames.map(() => 0);

/** Stacks are numbered in preorder, with 0 as the root, so those under `s` are the ids from s to end[s]. */
export class Stacks {
    /** @param {Uint32Array} parent @param {Uint32Array} frame @param {Frames} frames @param {number} names */
    constructor(parent, frame, frames, names) {
        const count = parent.length;
        this.count = count;
        this.parent = parent;
        this.frame = frame;
        this.name = new Uint32Array(count);
        this.kind = new Uint8Array(count);
        this.end = new Uint32Array(count);
        for (let stack = count - 1; stack > 0; stack--) {
            this.name[stack] = frames.name[frame[stack]];
            this.kind[stack] = frames.kind[frame[stack]];
            this.end[stack] ||= stack + 1;
            this.end[parent[stack]] ||= this.end[stack];
        }
        /** The nearest caller that is the same method, or 0. */
        this.outer = new Uint32Array(count);
        const latest = new Uint32Array(names);
        for (let stack = 1; stack < count; stack++) {
            let outer = latest[this.name[stack]];
            while (outer !== 0 && this.end[outer] <= stack) {
                outer = this.outer[outer];
            }
            this.outer[stack] = outer;
            latest[this.name[stack]] = stack;
        }
    }

    /** 1 for each stack with a frame whose name `test` takes. @param {(name: number) => unknown} test */
    holding(test) {
        const holds = new Uint8Array(this.count);
        for (let stack = 1; stack < this.count; stack++) {
            holds[stack] = holds[this.parent[stack]] || test(this.name[stack]) ? 1 : 0;
        }
        return holds;
    }

    /** The stacks that end in a method. @param {number} name */
    callsOf(name) {
        const calls = [];
        for (let stack = 0; (stack = this.name.indexOf(name, stack + 1)) > 0;) {
            calls.push(stack);
        }
        return calls;
    }

    /** For each stack, the weight of all stacks that start with it. @param {Float64Array} self */
    accumulate(self) {
        const total = self.slice();
        for (let stack = this.count - 1; stack > 0; stack--) {
            total[this.parent[stack]] += total[stack];
        }
        return total;
    }
}

export class WeighedStacks {
    /** @param {Stacks} stacks @param {Float64Array} self @param {Float64Array} selfBefore */
    constructor(stacks, self, selfBefore = new Float64Array(stacks.count)) {
        this.stacks = stacks;
        this.self = self;
        this.total = stacks.accumulate(self);
        this.selfBefore = selfBefore;
        this.totalBefore = stacks.accumulate(selfBefore);
    }

    /** @param {number} stack */
    isUsed(stack) {
        return this.total[stack] > 0 || this.totalBefore[stack] > 0;
    }

    /** @param {Sums} sums @param {number} stack @param {boolean} isOutermost Recursion counts once. */
    addTo(sums, stack, isOutermost) {
        sums.self += this.self[stack];
        sums.selfBefore += this.selfBefore[stack];
        if (isOutermost) {
            sums.total += this.total[stack];
            sums.totalBefore += this.totalBefore[stack];
        }
    }

    /** Every method with any weight. A sample counts for the kind of the method's innermost frame in it. */
    methods() {
        const { count, name, kind, outer } = this.stacks;
        /** @type {Map<number, Method>} */
        const methods = new Map();
        for (let stack = 1; stack < count; stack++) {
            if (!this.isUsed(stack)) {
                continue;
            }
            let method = methods.get(name[stack]);
            if (!method) {
                method = { name: name[stack], kinds: noKinds(), ...noSums() };
                methods.set(name[stack], method);
            }
            this.addTo(method, stack, outer[stack] === 0);
            const weight = this.total[stack] + this.totalBefore[stack];
            method.kinds[kind[stack]] += weight;
            if (outer[stack] !== 0) {
                method.kinds[kind[outer[stack]]] -= weight;
            }
        }
        return methods;
    }

    /**
     * Adds up some stacks by a key. A sample counts once for each key.
     * @template Key @param {number[]} ascending @param {(stack: number) => Key} keyOf
     */
    grouped(ascending, keyOf) {
        /** @type {Map<Key, Sums & {key: Key, end: number}>} */
        const groups = new Map();
        for (const stack of ascending.filter((stack) => this.isUsed(stack))) {
            const key = keyOf(stack);
            const group = groups.get(key) ?? { key, end: 0, ...noSums() };
            this.addTo(group, stack, stack >= group.end);
            group.end = Math.max(group.end, this.stacks.end[stack]);
            groups.set(key, group);
        }
        return [...groups.values()];
    }

    /** @param {number} method */
    callers(method) {
        const { parent, name } = this.stacks;
        const calls = this.stacks.callsOf(method).filter((stack) => parent[stack] !== 0);
        return this.grouped(calls, (stack) => name[parent[stack]]);
    }

    /** @param {number} method */
    callees(method) {
        const { count, parent, name } = this.stacks;
        const calls = [];
        for (let stack = 1; stack < count; stack++) {
            if (parent[stack] !== 0 && name[parent[stack]] === method) {
                calls.push(stack);
            }
        }
        return this.grouped(calls, (stack) => name[stack]);
    }
}
