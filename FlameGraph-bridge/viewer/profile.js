// Unpacks the profile that formats/html/write.cpp put in the page.
import { Stacks } from './stacks.js';

/** @import { Metric } from './format.js' */

/**
 * Times are in microseconds from the recording's start, and `date` is in milliseconds since 1970.
 * @typedef {{start: number, length: number, label: string}} Marker
 * @typedef {{event: string, jvm: string, command: string, host: string, frequency: number, date: number,
 *     duration: number, lost: number, cut: number, unnamed: number, warnings: string[],
 *     markers: Marker[]}} Info
 * @typedef {{title: string, split: boolean, absolute: boolean,
 *     sides: {before: string, after: string} | null}} Settings
 * @typedef {{name: string, pool: string, id: string}} Thread
 * @typedef {{name: Uint32Array, file: Uint32Array, module: Uint32Array, descriptor: Uint32Array,
 *     kind: Uint32Array, line: Uint32Array}} Frames
 */

class VarintReader {
    /** @param {Uint8Array} bytes */
    constructor(bytes) {
        this.bytes = bytes;
        this.offset = 0;
    }

    /** @template {Uint32Array | Float64Array} Column @param {Column} column */
    fill(column, from = 0, to = column.length) {
        const bytes = this.bytes;
        let offset = this.offset;
        for (let index = from; index < to; index++) {
            let byte = bytes[offset++];
            let value = byte & 127;
            for (let scale = 128; byte > 127; scale *= 128) {
                byte = bytes[offset++];
                value += (byte & 127) * scale;
            }
            column[index] = value;
        }
        this.offset = offset;
        return column;
    }

    json() {
        const [length] = this.fill(new Uint32Array(1));
        this.offset += length;
        return JSON.parse(new TextDecoder().decode(this.bytes.subarray(this.offset - length, this.offset)));
    }
}

/** A method is the id of its name in `texts`, so its kinds and lines are added up. */
export class Profile {
    /** @param {Uint8Array} bytes */
    constructor(bytes) {
        const reader = new VarintReader(bytes);
        const head = reader.json();
        /** @type {Settings} */
        this.settings = head.settings;
        /** @type {Info} */
        this.info = head.info;
        /** In a comparison, "after" and "before". @type {Metric[]} */
        this.metrics = head.metrics;
        /** @type {Thread[]} */
        this.threads = head.threads;
        /** @type {string[]} */
        this.texts = head.texts;
        this.isDiff = this.settings.sides !== null;
        this.hasThreads = this.threads.length > 1 || Boolean(this.threads[0]?.id);

        // The root comes before the stacks that were written, and one for samples without frames after them.
        const noStack = head.stackCount + 1;
        const parent = reader.fill(new Uint32Array(noStack + 1), 1, noStack);
        for (let stack = 1; stack < noStack; stack++) {
            parent[stack] = stack - parent[stack];
        }
        const frame = reader.fill(new Uint32Array(noStack + 1), 1, noStack);
        const column = () =>
            reader.fill(new Uint32Array(head.frameCount + 1 + this.threads.length), 0, head.frameCount);
        /** @type {Frames} */
        this.frames = {
            name: column(),
            file: column(),
            module: column(),
            descriptor: column(),
            kind: column(),
            line: column(),
        };
        frame[noStack] = head.frameCount;
        this.frames.name[head.frameCount] = this.texts.push('[no stack]') - 1;
        this.firstThreadName = this.texts.length;
        this.threadFrames = this.addThreadFrames(head.frameCount + 1);
        this.stacks = new Stacks(parent, frame, this.frames, this.texts.length);

        /** Ascending, or empty if the input had none. */
        this.times = reader.fill(new Float64Array(head.hasTimes ? head.sampleCount : 0));
        for (let sample = 1; sample < this.times.length; sample++) {
            this.times[sample] += this.times[sample - 1];
        }
        this.sampleStacks = reader.fill(new Uint32Array(head.sampleCount));
        for (let at = 0; (at = this.sampleStacks.indexOf(0, at)) >= 0;) {
            this.sampleStacks[at] = noStack;
        }
        this.sampleThreads = reader.fill(new Uint32Array(head.sampleCount));
        this.values = this.metrics.map(() => reader.fill(new Float64Array(head.sampleCount)));
        this.end = Math.max(this.info.duration, (this.times.at(-1) ?? 0) + 1);
    }

    /** For each thread, the frame that stands for all threads of its name. @param {number} firstFree */
    addThreadFrames(firstFree) {
        /** @type {Map<string, number>} */
        const byName = new Map();
        return this.threads.map(({ name }, thread) => {
            if (!byName.has(name)) {
                byName.set(name, firstFree + thread);
                this.frames.name[firstFree + thread] = this.texts.push(name) - 1;
            }
            return /** @type {number} */ (byName.get(name));
        });
    }

    /** What to select for a tree's node: nothing for its root or a thread. @param {number} name */
    methodNamed(name) {
        return name >= 0 && name < this.firstThreadName ? this.texts[name] : '';
    }

    /** -1 if no text is `name`. @param {string} name */
    methodOf(name) {
        return name === '' ? -1 : this.texts.indexOf(name);
    }

    /** The first sample at or after `time`. @param {number} time */
    sampleAt(time) {
        let low = 0;
        for (let high = this.times.length; low < high;) {
            const middle = (low + high) >>> 1;
            [low, high] = this.times[middle] < time ? [middle + 1, high] : [low, middle];
        }
        return low;
    }
}

/** @param {string} base64 */
export async function unpackProfile(base64) {
    const text = atob(base64);
    const packed = new Uint8Array(text.length);
    for (let index = 0; index < text.length; index++) {
        packed[index] = text.charCodeAt(index);
    }
    const unpacked = new Response(packed).body?.pipeThrough(new DecompressionStream('gzip'));
    return new Profile(new Uint8Array(await new Response(unpacked).arrayBuffer()));
}
