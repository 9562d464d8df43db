// What the timeline shows: its lanes, and the weight in each cell of its strips and lanes.
import { Cells } from './cells.js';
import { Doing, doingNames } from './track.js';

/** @import { Profile } from './profile.js' */
/** @import { Selected } from './selection.js' */
/** @import { Track } from './track.js' */
/** @typedef {{label: string, threads: number[]}} Lane */
/** @typedef {{step: number, firstCell: number, cellCount: number}} Grid */

/**
 * The pools that are busiest in a track, with the rest in the last lane.
 * @param {Profile} profile @param {Track} track @param {number} most @returns {Lane[]}
 */
export function busiestLanes(profile, track, most) {
    /** @type {Map<string, Lane & {weight: number}>} */
    const pools = new Map();
    const poolOf = profile.threads.map(({ name, pool: key }, thread) => {
        const pool = pools.get(key) ?? { label: name, threads: [], weight: 0 };
        pool.label = pool.threads.push(thread) > 1 ? `${key} (${pool.threads.length})` : name;
        pools.set(key, pool);
        return pool;
    });
    const { threads, doings } = track;
    const [weights] = track.values;
    for (let sample = 0; sample < weights.length; sample++) {
        poolOf[threads[sample]].weight += doings[sample] === Doing.idle ? 0 : weights[sample];
    }
    const lanes = [...pools.values()].sort((a, b) => b.weight - a.weight);
    const busy = lanes.filter((lane) => lane.weight > 0).length;
    if (lanes.length <= Math.min(most, busy + 1)) {
        return lanes;
    }
    const rest = lanes.splice(Math.min(most - 1, busy)).flatMap((lane) => lane.threads);
    return [...lanes, { label: `Others (${rest.length})`, threads: rest }];
}

/**
 * For each group, a series for each of `doingNames`. A thread's group is -1 to leave it out, and
 * `stacks` has 1 for those that count.
 * @param {Selected} selected @param {Track} track @param {Grid} grid
 * @param {{groups: number, groupOf: Int8Array, stacks: Uint8Array}} choice
 */
function sumsByGroup(selected, track, { step, firstCell, cellCount }, { groups, groupOf, stacks }) {
    const kinds = doingNames.length;
    const cells = new Cells(firstCell * step, step, cellCount, groups * kinds);
    const metric = selected.metricOf(track);
    const { times, threads, doings } = track;
    const values = track.values[metric];
    const isSpread = track.lengths.length > 0 && track.metrics[metric].unit === 'nanoseconds';
    const calls = track.calls?.counts === values ? track.calls : null;
    const hidden = selected.state.idle ? -1 : Doing.idle;
    const last = track.sampleAt((firstCell + cellCount) * step);
    for (let sample = isSpread || calls ? 0 : track.sampleAt(firstCell * step); sample < last; sample++) {
        const group = groupOf[threads[sample]];
        const isKept = group >= 0 && stacks[track.stacks[sample]] && doings[sample] !== hidden;
        if (isKept && calls) {
            calls.addCounts(cells, group * kinds, sample);
        } else if (isKept) {
            const length = isSpread ? track.lengths[sample] : 0;
            cells.add(group * kinds + doings[sample], times[sample], length, values[sample]);
        }
    }
    const series = cells.finish();
    return Array.from({ length: groups }, (_, group) => series.slice(group * kinds, (group + 1) * kinds));
}

/**
 * A track's weight in the chosen threads, and the part of it that the search matches.
 * @param {Selected} selected @param {Track} track @param {Grid} grid
 */
export function stripSums(selected, track, grid) {
    const { keptThreads, search, state } = selected;
    const kept = selected.keptStacksOf(track);
    const inputs = [kept, keptThreads, search, selected.metricOf(track), state.idle, JSON.stringify(grid)];
    return selected.cached(`strip ${selected.profile.tracks.indexOf(track)}`, inputs, () => {
        const groupOf = Int8Array.from(keptThreads, (isKept) => isKept - 1);
        const sums = (/** @type {Uint8Array} */ stacks) =>
            sumsByGroup(selected, track, grid, { groups: 1, groupOf, stacks })[0];
        const matches = search.stacks?.map((holds, stack) => holds & kept[stack]);
        return { chosen: sums(kept), matched: matches && sums(matches) };
    });
}

/** The shown track, by lane. @param {Selected} selected @param {Lane[]} lanes @param {Grid} grid */
export function laneSums(selected, lanes, grid) {
    const { track, state, profile } = selected;
    const stacks = selected.keptStacksOf(track);
    return selected.cached(
        'laneSums',
        [lanes, stacks, track, state.metric, state.idle, JSON.stringify(grid)],
        () => {
            const groupOf = new Int8Array(profile.threads.length).fill(-1);
            lanes.forEach(({ threads }, lane) => threads.forEach((thread) => (groupOf[thread] = lane)));
            return sumsByGroup(selected, track, grid, { groups: lanes.length, groupOf, stacks });
        },
    );
}
