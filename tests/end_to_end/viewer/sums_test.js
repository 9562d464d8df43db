// Checks the viewer's sums, without a browser, against plain counting over random recursive stacks.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { fixed, shortAmount } from '../../../FlameGraph-bridge/viewer/shell/format.js';
import { foldedStacks } from '../../../FlameGraph-bridge/viewer/profile/folding.js';
import { unpackProfile } from '../../../FlameGraph-bridge/viewer/profile/profile.js';
import { Selected } from '../../../FlameGraph-bridge/viewer/profile/selection.js';
import { calleeTree, callerTree } from '../../../FlameGraph-bridge/viewer/profile/tree.js';
import { checkout, perfJava } from '../../support/browser.js';

let seed = 1;
const random = (limit) => (seed = (seed * 48271) % 2147483647) % limit;

/** Not in the order of their times. */
function randomSamples() {
    return Array.from({ length: 1 + random(120) }, () => ({
        thread: random(3),
        millisecond: random(1000),
        frames: Array.from({ length: 1 + random(8) }, () => 'abcde'[random(5)]),
    }));
}

function profileOf(samples) {
    const script = samples.map(
        ({ thread, millisecond, frames }) =>
            `thread${thread} 1/${thread + 1} ${(5 + millisecond / 1000).toFixed(6)}: 1 cpu-clock:\n` +
            [...frames]
                .reverse()
                .map((name) => `\t1 ${name} (/lib${random(2)}.so)\n`)
                .join(''),
    );
    return reported(['-'], `${script.join('\n')}\n`);
}

function reported(args, input = '') {
    const page = perfJava(['report', ...args, '--format', 'html', '-o', '-'], input);
    return unpackProfile(page.match(/octet-stream">([^<]*)/)[1]);
}

/** How many of the lists have each key. */
function tally(keyLists) {
    const counts = {};
    keyLists.forEach((keys) => new Set(keys).forEach((key) => (counts[key] = (counts[key] ?? 0) + 1)));
    return counts;
}

const prefixes = (paths) =>
    tally(paths.map((path) => path.map((_, end) => path.slice(0, end + 1).join(';'))));

test('every tree and table agrees with counting, under every filter', async () => {
    for (let round = 0; round < 25; round++) {
        const samples = randomSamples();
        const profile = await profileOf(samples);
        const { texts, threads } = profile;
        const totals = (node, path, found = {}) => {
            if (node.name >= 0 && node.total > 0) {
                path = [...path, texts[node.name]];
                found[path.join(';')] = node.total;
            }
            node.children.forEach((child) => totals(child, path, found));
            return found;
        };
        const byName = (rows, key, part) =>
            Object.fromEntries(rows.filter((row) => row[part]).map((row) => [texts[row[key]], row[part]]));
        const start = Math.min(...samples.map((sample) => sample.millisecond));
        const selected = new Selected(profile, {});

        for (let choice = 0; choice < 12; choice++) {
            const from = random(500);
            const state = (selected.chosen = {
                track: 0,
                metric: 0,
                site: -1,
                proxies: true,
                fold: random(2) ? ['^[ad]$'] : [],
                range: random(2) ? [from / 1000, (from + 400) / 1000] : [],
                threads: random(2) ? [random(threads.length)] : [],
                focus: random(2) ? ['a'] : [],
                hide: random(2) ? ['e'] : [],
                split: random(2) === 1,
                leaves: random(2) === 1,
                search: 'b|c',
            });
            const kept = samples.filter(
                ({ thread, millisecond, frames }) =>
                    (state.range.length === 0 ||
                        (millisecond - start >= from && millisecond - start < from + 400)) &&
                    state.threads.every((id) => threads[id].name === `thread${thread}`) &&
                    state.focus.every((name) => frames.includes(name)) &&
                    !state.hide.some((name) => frames.includes(name)),
            );
            const fold = (frames) => {
                const left = frames.filter((name) => state.fold.length === 0 || !'ad'.includes(name));
                return left.length > 0 ? left : frames.slice(-1);
            };
            const stacks = kept.map(({ frames }) => fold(frames));
            const paths = kept.map(({ thread, frames }) => [
                ...(state.split ? [`thread${thread}`] : []),
                ...fold(frames),
            ]);
            assert.deepEqual(
                totals(selected.tree, []),
                prefixes(paths.map((path) => (state.leaves ? path.reverse() : path))),
            );

            const methods = [...selected.methods.values()];
            assert.deepEqual(byName(methods, 'name', 'total'), tally(stacks));
            assert.deepEqual(
                byName(methods, 'name', 'self'),
                tally(stacks.map((frames) => frames.slice(-1))),
            );
            methods.forEach(({ kinds, total }) =>
                assert.equal(
                    kinds.reduce((a, b) => a + b),
                    total,
                ),
            );
            assert.equal(
                selected.matches.sums.total,
                stacks.filter((frames) => /b|c/.test(frames.join())).length,
            );

            const { weighed } = selected;
            const method = profile.methodOf('b');
            const holding = stacks.filter((frames) => frames.includes('b'));
            if (holding.length === 0) {
                continue;
            }
            const next = (step) =>
                tally(holding.map((frames) => frames.filter((_, at) => frames[at - step] === 'b')));
            assert.deepEqual(byName(weighed.callers(method), 'key', 'total'), next(-1));
            assert.deepEqual(byName(weighed.callees(method), 'key', 'total'), next(1));
            assert.deepEqual(
                totals(calleeTree(weighed, method), []),
                prefixes(holding.map((frames) => frames.slice(frames.indexOf('b')))),
            );
            assert.deepEqual(
                totals(callerTree(weighed, method), []),
                prefixes(holding.map((frames) => frames.slice(0, frames.lastIndexOf('b') + 1).reverse())),
            );
            assert.equal(selected.tree.findHeaviest(method).name, method);
        }
    }
});

test('numbers round as in the text views', () => {
    assert.deepEqual(
        [6.25, 18.75, 0.15, 0.35, 99.95].map((value) => fixed(value, 1)),
        ['6.2', '18.8', '0.1', '0.3', '100.0'],
    );
    const amount = (value, unit, decimals = 0) => shortAmount(value, { name: '', unit, decimals });
    assert.equal(amount(1_500_000_000, 'nanoseconds'), '1.50 s');
    assert.equal(amount(999, 'nanoseconds'), '999 ns');
    assert.equal(amount(12_900_000, 'bytes'), '12.3 MiB');
    assert.equal(amount(123_450, 'samples', 2), '1,234.5');
});

test('a call that began before the recording does not move its time 0', async () => {
    const calls = fileURLToPath(new URL('tests/calls/samples/calls.pb.gz', checkout));
    const whole = await reported([calls]);
    const rest = await reported([calls, '--from=3.2']);
    const starts = ({ slowCalls }) => slowCalls.map(({ start }) => start / 1e6);
    assert.deepEqual(starts(whole), [3, 3.1, 6]);
    assert.deepEqual(starts(rest), [-0.2, -0.1, 2.8]);
    assert.equal(rest.slowCalls[0].track.times[0], -200_000);
    assert.equal(rest.info.date, whole.info.date + 3200);
});

test('inlined code is folded with the method that holds it', async () => {
    const profile = await reported(['-'], 'check;java.atom;[inlined code] 5\n');
    const choices = { startUp: true, proxies: true, fold: ['^java'], keepsLeaves: false };
    const { stacks } = foldedStacks(profile, choices);
    const names = [...stacks.name].map((name) => profile.texts[name]);
    assert(names.includes('check'));
    assert(!names.some((name) => name.startsWith('[inlined code]')), String(names));
});
