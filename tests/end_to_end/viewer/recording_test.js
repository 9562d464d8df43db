// Uses every control of the viewer on a recording of javac, and checks its numbers against the text views.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { fileURLToPath } from 'node:url';
import Ajv from 'ajv';
import { checkout, launchBrowser, perfJava, tempFolder } from '../../support/browser.js';
import {
    childTexts,
    clickHere,
    number,
    pixelsOf,
    pointAt,
    pressAll,
    stateOf,
    tableRows,
    textRows,
    viewRows,
    withViewer,
} from './page.js';

const folder = tempFolder();
const [html, pprof, speedscope] = ['a.html', 'a.pb.gz', 'a.speedscope.json'].map((name) =>
    join(folder, name),
);
const source = fileURLToPath(new URL('tests/workloads/Split.java', checkout));
const javac = ['javac', '-J-Xmn4m', '-J-XX:+UseSerialGC', '-d', folder, source];
perfJava(['record', '-F', '999', '-o', html, '-o', pprof, '-o', speedscope, '--', ...javac]);

const compile = 'com.sun.tools.javac.main.JavaCompiler.compile';
const exactly = (name) => `^${name.replace(/[^\w]/g, '\\$&')}$`;
const hot = viewRows(pprof, 'hot');
const hotRow = (name) => hot.find((row) => row[4] === name);
const totalText = (row) => `${row[2]} (${row[3]} samples)`;
const folded = (...flags) =>
    perfJava(['report', pprof, '--format', 'folded', ...flags])
        .trimEnd()
        .split('\n')
        .map((line) => ({
            frames: line.replace(/ \d+$/, '').split(';'),
            count: Number(line.split(' ').at(-1)),
        }));
const stacks = folded();
const countOf = (test, among = stacks) =>
    among.reduce((sum, { frames, count }) => sum + (test(frames) ? count : 0), 0);
const samplesIn = (text) => number(text.match(/\(([\d,]+) samples?\)$/)[1]);
const total = countOf(() => true);

const browser = await launchBrowser();
after(() => browser.close());
// The text views have the start-up frames.
const view = (name, suffix, body) =>
    test(name, () => withViewer(browser, html, body, { suffix: `${suffix || '#'}&startUp=true` }));

/** The flame graph opens on its hot code. */
async function toRoot(page) {
    if (await page.isVisible('#to-root')) {
        await page.click('#to-root');
        await page.locator('#to-root').waitFor({ state: 'hidden' });
    }
}

/** The method table must be `--view hot` with these flags. */
async function expectMethods(page, ...flags) {
    const expected = viewRows(pprof, 'hot', ...flags);
    const rows = (await tableRows(page, 'methods')).map((row) => [
        row[0] || '0.0%',
        row[1] || '0',
        ...row.slice(2, 5),
    ]);
    assert(rows.length >= Math.min(expected.length, 15));
    assert.deepEqual(rows, expected.slice(0, rows.length));
    assert.equal(number(await page.textContent('#status')), expected.length);
}

view('the header, the legend, the help and the themes', '', async (page) => {
    const summary = perfJava(['report', pprof]);
    const facts = Object.fromEntries(await childTexts(page, '#facts div'));
    for (const name of ['JVM', 'Event', 'Duration']) {
        assert.equal(facts[name], summary.match(new RegExp(`^${name} +(.*?)( from .*)?$`, 'm'))[1]);
    }
    assert.equal(await page.textContent('#title'), summary.match(/^Command +(.*)$/m)[1]);
    assert.equal(number(facts.Total), total);
    assert.equal(facts.Lost, summary.match(/lost samples: ([\d,]+)/)?.[1] ?? '0');
    assert.equal(facts.Cut, summary.match(/cut stacks: ([\d,]+)/)?.[1] ?? '0');
    assert.match(await page.textContent('#legend'), /compiled.*interpreted.*native/);

    await page.click('#show-help');
    assert(await page.isVisible('#help'));
    await page.click('#help .close');
    await pressAll(page, '?', '2');
    assert(await page.isVisible('#help'));
    await pressAll(page, 'Escape');
    assert(!(await page.isVisible('#help')));
    assert(await page.isVisible('#flame-view'));

    const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    const light = await background();
    await page.click('#theme');
    assert.notEqual(await background(), light);
    await pressAll(page, 'c');
    assert.equal(await background(), light);

    await page.click('#details-switch');
    await page.click('#timeline-switch');
    assert.equal(await page.locator('#details:visible, #timeline:visible').count(), 0);
    await pressAll(page, 'd', 'l');
    assert.equal(await page.locator('#details:visible, #timeline:visible').count(), 2);
});

view('the flame graph zooms, turns over and splits', '', async (page) => {
    const startsWith =
        (...path) =>
        (frames) =>
            path.every((name, index) => frames[index] === name);
    await toRoot(page);
    assert.deepEqual(await pointAt(page, 0, 0.5), {
        name: 'all',
        total: `100.0% (${total.toLocaleString('en')} samples)`,
    });

    await pressAll(page, 'ArrowUp', 'Enter');
    const root = await pointAt(page, 1, 0.5);
    assert.equal(samplesIn(root.total), countOf(startsWith(root.name)));
    await pressAll(page, 'Backspace');
    assert.equal((await stateOf(page)).zoom, undefined);

    await page.click('#icicle-switch');
    await toRoot(page);
    assert.equal((await pointAt(page, 0, 0.5, { downward: true })).name, 'all');
    await pressAll(page, 'i');

    await page.click('#leaves-switch');
    await pressAll(page, 'ArrowUp');
    assert.equal(samplesIn(await page.textContent('#status')), number(hot[0][1]));
    await pressAll(page, 'r');

    await page.click('#split-switch');
    await toRoot(page);
    const byThread = folded('--threads');
    await pressAll(page, 'ArrowUp');
    const busiest = (await page.textContent('#status')).split(': ')[0];
    await pressAll(page, 'ArrowLeft', 'ArrowRight', 'ArrowDown');
    assert.match(await page.textContent('#status'), /^all: /);
    let thread = {};
    for (let share = 0.02; thread.name !== busiest && share < 1; share += 0.05) {
        thread = await pointAt(page, 1, share);
    }
    assert.equal(samplesIn(thread.total), countOf(startsWith(busiest), byThread));
    await clickHere(page);
    assert.equal(await page.textContent('#status'), `Zoomed to ${busiest}: ${thread.total}`);
    assert.equal((await pointAt(page, 1, 0.001)).name, busiest);
    assert.equal((await pointAt(page, 1, 0.999)).name, busiest);

    await page.reload();
    await page.getByText(`Zoomed to ${busiest}`).waitFor();
    await page.click('#reset-zoom');
    assert(!(await page.isVisible('#reset-zoom')));
    await page.goBack();
    await page.getByText(`Zoomed to ${busiest}`).waitFor();
    await pressAll(page, '0', 't');
    assert.deepEqual(await stateOf(page), { startUp: 'true' });
});

view('a search gives its share, and steps through the matches', '', async (page) => {
    const pattern = /JavaCompiler\.(compile|parse)/;
    const matches = hot.filter((row) => pattern.test(row[4]));
    const share = async () => number(await page.textContent('#matched'));
    assert.equal(await pixelsOf(page, '#heat-map', '--match-mark'), 0);
    await pressAll(page, '/');
    await page.keyboard.insertText(pattern.source);
    assert(
        Math.abs(
            (await share()) - (100 * countOf((frames) => frames.some((name) => pattern.test(name)))) / total,
        ) < 0.051,
    );
    assert.match(await page.textContent('#matched'), new RegExp(`% in ${matches.length} methods$`));
    assert((await pixelsOf(page, '#heat-map', '--match-mark')) > 0);

    await pressAll(page, 'Enter');
    assert.match(await page.textContent('#status'), new RegExp(`^Zoomed to ${compile}: `));
    assert((await pixelsOf(page, '#flame-graph canvas', '--match')) > 5000);
    const place = async () => (await page.textContent('#matched')).match(/no\. (\d+)/)[1];
    await page.click('#next-match');
    assert.equal(await place(), '2');
    await page.click('#previous-match');
    await pressAll(page, 'Shift+N');
    assert.equal(await place(), String(matches.length));
    await pressAll(page, 'n', '3');
    assert.equal(await place(), '1');
    assert.deepEqual(
        (await tableRows(page, 'methods')).map((row) => row[4]),
        matches.map((row) => row[4]),
    );

    await page.fill('#search', 'javacompiler.COMPILE');
    assert.equal(await page.textContent('#matched'), 'No method matches');
    await page.fill('#search', 'javacompiler.compile$');
    assert.equal(await share(), number(hotRow(compile)[2]));
    await page.fill('#search', 'a(b');
    assert.equal(await page.textContent('#matched'), 'Bad expression: Unterminated group');
    await pressAll(page, 'Escape', 'Escape');
    assert.equal(await page.inputValue('#search'), '');
});

view('the method table is the hot view, in any order and metric', '', async (page) => {
    await page.click('#methods-tab');
    await expectMethods(page);
    await pressAll(page, 'End');
    assert.deepEqual((await tableRows(page, 'methods')).at(-1).slice(2, 5), hot.at(-1).slice(2));
    await pressAll(page, 'Home', 'ArrowDown');
    assert.equal((await stateOf(page)).method, hot[1][4]);
    await pressAll(page, 'Escape');

    const names = hot.map((row) => row[4]).sort();
    await page.click('#methods-table .head .total button');
    assert.equal(
        number((await tableRows(page, 'methods'))[0][3]),
        Math.max(...hot.map((row) => number(row[3]))),
    );
    await page.click('#methods-table .head .method button');
    assert.equal((await tableRows(page, 'methods'))[0][4], names[0]);
    await page.click('#methods-table .head .method button');
    assert.equal((await tableRows(page, 'methods'))[0][4], names.at(-1));
    await page.click('#methods-table .head .self button');
    await page.selectOption('#metric', { label: 'cpu' });
    await expectMethods(page, '--metric', 'cpu');
});

view('the call tree is the tree view', '', async (page) => {
    const rows = async () =>
        (await tableRows(page, 'tree')).map((row) => [row[0], row[1], row[3].replace('↳', '')]);
    const expected = (...flags) =>
        viewRows(pprof, 'tree', '--min-percent', '0', ...flags).map((row) => [
            row[0],
            row[1],
            row.at(-1).replace(/^\+- /, ''),
        ]);
    await page.click('#tree-tab');
    await page.click('#hot-path');
    assert.deepEqual((await rows()).slice(0, 8), expected().slice(0, 8));

    await page.click('#collapse');
    const roots = new Set(stacks.map(({ frames }) => frames[0]));
    assert.equal(await page.getAttribute('#tree-table', 'aria-rowcount'), String(roots.size + 1));
    await page.locator('.twisty').first().click();
    assert.deepEqual((await rows()).slice(0, 2), expected().slice(0, 2));
    await pressAll(page, 'ArrowRight');
    assert.equal((await stateOf(page)).method, expected()[1][2]);
    await pressAll(page, 'ArrowUp', 'ArrowLeft');
    assert.equal(await page.getAttribute('#tree-table', 'aria-rowcount'), String(roots.size + 1));

    await pressAll(page, 't', '*');
    assert.deepEqual((await rows()).slice(0, 8), expected('--threads').slice(0, 8));
    await pressAll(page, 't', 'r');
    assert.deepEqual((await tableRows(page, 'tree'))[0].slice(0, 2), hot[0].slice(0, 2));
});

view("a method's details and sandwich", `#method=${compile}`, async (page) => {
    const shares = async (section) =>
        (await childTexts(page, `#details .${section} li`)).map((row) => row[1]);
    assert.equal(await page.textContent('#details .weights .total'), totalText(hotRow(compile)));
    const kinds = await page.locator('#details .keys > span').allTextContents();
    assert.deepEqual(kinds, ['interpreted 100.0%']);

    const lines = viewRows(pprof, 'lines', '--method', compile).map((row) => [
        row[4].replace(/^-$/, 'unknown line'),
        row[0],
        row[2],
    ]);
    assert.match(await page.textContent('#details .signatures li'), /^\(Ljava\/util\/Collection;.*\)V/);
    for (const more of await page.locator('#details .lines .more').all()) {
        await more.click();
    }
    assert.deepEqual(await childTexts(page, '#details .lines li'), lines);

    const callers = textRows(
        perfJava(['report', pprof, '--view', 'callers', '--method', compile]).replace(/.*\n/, ''),
    );
    assert.equal((await shares('callers'))[0], callers[1][0]);
    const callee = await page.locator('#details .callees .link').first().getAttribute('title');
    const calleeCount = countOf((frames) =>
        frames.some((name, index) => name === callee && frames[index - 1] === compile),
    );
    assert(Math.abs(number((await shares('callees'))[0]) - (100 * calleeCount) / total) < 0.051);

    await page.getByRole('button', { name: 'Locate' }).click();
    assert.match(await page.textContent('#status'), new RegExp(`^Zoomed to ${compile}`));

    await page.click('#sandwich-tab');
    assert.deepEqual(await pointAt(page, 0, 0.5, { graph: 'callees', downward: true }), {
        name: compile,
        total: totalText(hotRow(compile)),
    });
    await pressAll(page, 'ArrowDown');
    assert.equal(samplesIn(await page.textContent('#status')), calleeCount);
    const caller = await pointAt(page, 1, 0.5, { graph: 'callers' });
    assert.deepEqual([caller.name, samplesIn(caller.total)], [callers[1].at(-1), number(callers[1][1])]);
    await clickHere(page);
    assert.equal((await stateOf(page)).method, caller.name);
    await page.click(`#details .callees [title="${compile}"]`);
    assert.equal((await stateOf(page)).method, compile);
    await page.click('#details .close');
    assert.deepEqual(
        await shares('hottest'),
        hot.slice(0, 15).map((row) => row[0]),
    );
});

view(
    'focusing on a method and hiding it are --include and --exclude',
    `#view=methods&method=${compile}`,
    async (page) => {
        await page.getByRole('button', { name: 'Focus' }).click();
        await pressAll(page, 'Home');
        await expectMethods(page, '--include', exactly(compile));
        const hidden = (await stateOf(page)).method;
        await pressAll(page, 'x');
        await expectMethods(page, '--include', exactly(compile), '--exclude', exactly(hidden));
        await page.locator('.chip', { hasText: 'Focus' }).click();
        await expectMethods(page, '--exclude', exactly(hidden));
        await page.click('#clear-filters');

        await page.locator('#methods-table .rows .row').first().click();
        await pressAll(page, 'f');
        await page.getByRole('button', { name: 'Hide', exact: true }).click();
        assert.equal(await page.locator('#empty').innerText(), 'No sample passes these filters.');
        await pressAll(page, 'ArrowDown', 'Escape');
        await expectMethods(page);
    },
);

view('choosing threads is --thread', '', async (page) => {
    const threads = viewRows(pprof, 'threads');
    await page.click('#threads-tab');
    const rows = await tableRows(page, 'threads');
    const byIdAndName = (a, b) => a[2] - b[2] || a[3].localeCompare(b[3]);
    assert.deepEqual(
        rows.map((row) => row.slice(1, 5)).sort(byIdAndName),
        threads.map((row) => row.slice(0, 4)).sort(byIdAndName),
    );

    await page.locator('#threads-table input').first().click();
    await pressAll(page, 'ArrowDown', 'Space', '3');
    await expectMethods(page, '--thread', rows[0][3], '--thread', rows[1][3]);
    await page.click('.chip');

    // A lane holds a name and a row a thread, which has its parent's name at first.
    await page.getByRole('button', { name: 'main', exact: true }).click();
    await expectMethods(page, '--thread', '^main$');
    await page.click('#threads-tab');
    await page.fill('#search', 'CompilerThre');
    await page.click('#choose-listed');
    await pressAll(page, 'Escape', '3');
    const compilers = rows.filter((row) => row[4].includes('CompilerThre'));
    await expectMethods(page, ...compilers.flatMap((row) => ['--thread', row[3]]));
});

view(
    'dragging on the timeline is --from and --to, and GC pauses are marked',
    '#view=methods',
    async (page) => {
        const box = await page.locator('#heat-map').boundingBox();
        const expectRange = async () => {
            const [from, to] = (await stateOf(page)).range.split('_');
            await expectMethods(page, '--from', from, '--to', to);
            return [Number(from), Number(to)];
        };
        await page.mouse.move(box.x + box.width * 0.8, box.y + 10);
        await page.mouse.down();
        await page.mouse.move(box.x + box.width * 0.2, box.y + 40, { steps: 2 });
        await page.mouse.up();
        const [from, to] = await expectRange();
        assert(Math.abs(to / from - 4) < 0.2, `${from} to ${to}`);

        await page.click('#magnify');
        await page.mouse.move(box.x + 1, box.y + 10);
        assert(Math.abs(number(await page.textContent('#tooltip .heading')) - from) < (to - from) / 20);
        await pressAll(page, 'm', '[');
        assert.equal((await expectRange())[0], 0);
        await pressAll(page, ']');
        assert(Math.abs(Number((await stateOf(page)).range.split('_')[0]) - (to - from)) < 1e-5);
        await page.mouse.click(box.x + 100, box.y + 10);
        assert.deepEqual(await stateOf(page), { view: 'methods', startUp: 'true' });

        assert(number(await page.textContent('.lane.pauses')) >= 1);
        assert((await pixelsOf(page, '#heat-map', '--pause')) > 0);
        const lane = await page.locator('.lane.pauses').boundingBox();
        const x = await page
            .locator('#heat-map')
            .evaluate(
                (canvas, y) =>
                    canvas.getContext('2d').getImageData(0, y, canvas.width, 1).data.findIndex(Boolean) >> 2,
                lane.y + 6 - box.y,
            );
        await page.mouse.move(box.x + x, lane.y + 6);
        assert.match(await page.textContent('#tooltip'), /GC pause of [\d.]+ (us|ms|s) at [\d.]+ s/);
    },
);

test("the speedscope file passes speedscope's schema, and has every sample", () => {
    const schema = new URL('node_modules/speedscope/dist/release/file-format-schema.json', checkout);
    const isValid = new Ajv({ strict: false }).compile(JSON.parse(readFileSync(schema, 'utf8')));
    const file = JSON.parse(readFileSync(speedscope, 'utf8'));
    assert(isValid(file), JSON.stringify(isValid.errors));
    assert(!isValid({ ...file, profiles: [{ type: 'sampled' }] }));

    const [all, ...threads] = file.profiles;
    const inCompile = all.weights.filter((_, index) =>
        all.samples[index].some((frame) => file.shared.frames[frame].name === compile),
    );
    const sum = (weights) => weights.reduce((a, b) => a + b, 0);
    assert.equal(sum(all.weights), total);
    assert.equal(sum(threads.flatMap((thread) => thread.weights)), total);
    assert.equal(sum(inCompile), number(hotRow(compile)[3]));
});
