// Unpacks the profile that formats/html/pack.cpp put in the page.
import { unpackedBytes } from '../shell/unpack.js';
import { Stacks } from './stacks.js';
import { Track } from './track.js';

/** @import { Noise } from './noise.js' */
/** @import { TrackHead } from './track.js' */

/**
 * @typedef {{title: string, split: boolean, absolute: boolean,
 *     sides: {before: string, after: string} | null, findings?: string[], noise?: Noise | null}} Settings
 * @typedef {{name: string, pool: string, id: string, isPlatform: boolean}} Thread
 * @typedef {{name: Uint32Array, file: Uint32Array, module: Uint32Array, descriptor: Uint32Array,
 *     kind: Uint32Array, line: Uint32Array}} Frames
 */

/**
 * CallSite of profile/call_sites.h, as ids of texts with 0 for none. Sites are ranked by `blamed`, which is
 * the application's method if there is one.
 * @typedef {{site: number, what: number, from: number, blamed: number}} Site
 */

export class VarintReader {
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
        /** @type {Thread[]} */
        this.threads = head.threads;
        /** @type {string[]} */
        this.texts = head.texts;
        this.isDiff = this.settings.sides !== null;
        this.noises = this.settings.noise ? new Map(this.settings.noise.methods) : null;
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

        /** Empty if no track has any. @type {Site[]} */
        this.sites = head.sites;
        this.stackSites = reader.fill(
            new Uint32Array(this.sites.length > 0 ? noStack + 1 : 0),
            1,
            this.sites.length > 0 ? noStack : 0,
        );
        /** @type {Track[]} */
        this.tracks = head.tracks.map((/** @type {TrackHead} */ one) => new Track(one, reader, noStack));
        /** For what all tracks have in common: the JVM, the date and the markers. */
        this.info = this.tracks[0].info;
        this.hasTimes = this.tracks.some((track) => track.times.length > 0);
        this.end = Math.max(this.info.duration, ...this.tracks.map((track) => (track.times.at(-1) ?? 0) + 1));
        /** Longest first. */
        this.slowCalls = this.tracks
            .flatMap((track) => track.calls?.listSlowCalls() ?? [])
            .sort((a, b) => b.length - a.length || a.start - b.start);
        /** @type {Map<string, number[]>} */
        this.threadsById = new Map();
        this.threads.forEach(({ id }, thread) =>
            this.threadsById.set(id, [...((id && this.threadsById.get(id)) || []), thread]),
        );
    }

    /** @param {number} stack */
    siteOf(stack) {
        return this.sites[this.stackSites[stack]];
    }

    /** A renamed thread has an entry for each name, and `--thread ID` takes all. @param {number} thread */
    sameThreads(thread) {
        const { id } = this.threads[thread];
        return (id && this.threadsById.get(id)) || [thread];
    }

    /** One entry for each thread. @param {number[]} threads */
    distinctThreads(threads) {
        return [...new Map(threads.map((thread) => [this.sameThreads(thread)[0], thread])).values()];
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
}

/** @param {string} base64 */
export async function unpackProfile(base64) {
    return new Profile(await unpackedBytes(base64));
}
