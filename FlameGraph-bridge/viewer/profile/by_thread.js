// The selected weights, on a tree that has a copy of the stacks under each thread's name.
import { Stacks, WeighedStacks } from './stacks.js';

/** @import { Selected } from './selection.js' */

/** @param {Selected} selected */
export function splitByThread(selected) {
    const { profile, keptThreads, folded } = selected;
    const { values } = selected.parts;
    const whole = folded.stacks;
    const [parent, frame, self] = [[0], [0], [0]];
    const copies = new Uint32Array(whole.count);
    const seenUnder = new Uint32Array(whole.count);
    for (const [thread, samples] of selected.threadSamples.entries()) {
        if (!keptThreads[thread]) {
            continue;
        }
        const root = parent.length;
        const used = [];
        for (const sample of samples) {
            let stack = selected.stackOf(sample, folded);
            for (; stack !== 0 && seenUnder[stack] !== root; stack = whole.parent[stack]) {
                seenUnder[stack] = root;
                used.push(stack);
            }
        }
        for (const stack of [0, ...Uint32Array.from(used).sort()]) {
            copies[stack] = parent.length;
            parent.push(stack === 0 ? 0 : copies[whole.parent[stack]]);
            frame.push(stack === 0 ? profile.threadFrames[thread] : whole.frame[stack]);
            self.push(0);
        }
        samples.forEach((sample) => (self[copies[selected.stackOf(sample, folded)]] += values[sample]));
    }
    const { frames, texts } = profile;
    const stacks = new Stacks(Uint32Array.from(parent), Uint32Array.from(frame), frames, texts.length);
    return new WeighedStacks(stacks, Float64Array.from(self));
}
