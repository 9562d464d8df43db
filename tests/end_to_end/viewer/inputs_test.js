// The viewer on comparisons, and on input that is hostile, odd or deep.
import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { checkout, launchBrowser, perfJava, tempFolder, withPage } from '../../support/browser.js';
import { childTexts, pointAt, pressAll, stateOf, tableRows, textRows, viewRows, withViewer } from './page.js';

const folder = tempFolder();
const browser = await launchBrowser();
after(() => browser.close());

function saved(name, text) {
    writeFileSync(join(folder, name), text);
    return join(folder, name);
}

function pageOf(...args) {
    perfJava([...args, '-o', join(folder, 'page.html')]);
    return join(folder, 'page.html');
}

test('a comparison has the numbers of the text, and shows what vanished', () => {
    const before = saved('before', 'main;parse 50\nmain;old;parse 10\nmain;draw 40\n');
    const later = saved('after', 'main;parse 40\nmain;draw 130\nmain;draw;fresh 30\n');
    const textTable = (heading, ...flags) =>
        textRows(perfJava(['diff', '--all', before, later, ...flags]).split(`\n\n${heading}\n`)[1])
            .map((row) => [row[0], row[2], row[3], row.at(-1)])
            .filter((row) => row[0] !== '0.0');
    return withViewer(browser, pageOf('diff', '--all', before, later), async (page) => {
        assert.deepEqual((await childTexts(page, '#facts div')).slice(0, 2), [
            ['Before', '100 samples'],
            ['After', '200 samples'],
        ]);
        assert.match(await page.textContent('#legend'), /vanished.*new/);
        assert.deepEqual(await pointAt(page, 2, 0.62), {
            name: 'oldvanished',
            total: '10.0% → 0.0% (-10.0)',
        });
        await page.selectOption('#widths', 'after');
        assert.deepEqual(await pointAt(page, 2, 0.79), { name: 'draw', total: '40.0% → 80.0% (+40.0)' });
        await page.selectOption('#widths', 'before');
        assert.equal((await pointAt(page, 2, 0.45)).name, 'oldvanished');

        const table = async (first) =>
            (await tableRows(page, 'methods'))
                .map((row) => [...row.slice(first, first + 3), row[6].replace(/(new|vanished)$/, '')])
                .filter((row) => row[0] !== '0');
        await page.click('#methods-tab');
        assert.deepEqual(await table(0), textTable('By self'));
        await page.click('#methods-table .head .total button');
        assert.deepEqual(await table(3), textTable('By total'));
        await page.selectOption('#only', 'vanished');
        assert.deepEqual(await table(3), textTable('Vanished'));
        await page.selectOption('#only', 'new');
        assert.deepEqual(await table(3), textTable('New'));
        await page.selectOption('#only', 'all');
        await page.click('#absolute-switch');
        assert.deepEqual(await table(3), textTable('By total', '--no-normalize'));

        await pressAll(page, 'a', 'End', 'ArrowUp', 'Enter');
        assert.equal(await page.textContent('#status'), 'old: 10.0% → 0.0% (-10.0)');
        assert.deepEqual(await childTexts(page, '#details .callees li'), [['parse', '-10.0']]);
        await pressAll(page, '2');
        assert.equal((await tableRows(page, 'tree'))[0].join(' '), '0 100.0% 100.0% 0 main');
    });
});

test('a comparison shows a method whose amount has changed, though its share has not', () => {
    const before = saved('before', 'main;a 1000\nmain;b 1000\n');
    const later = saved('after', 'main;a 2000\nmain;b 2000\n');
    return withViewer(browser, pageOf('diff', before, later), async (page) => {
        await pointAt(page, 2, 0.2);
        assert.equal(await page.locator('#tooltip .noise').count(), 0);
        assert.equal(await page.textContent('#tooltip .amount'), '1,000 → 2,000');
        await pressAll(page, '3');
        assert.deepEqual((await tableRows(page, 'methods')).map((row) => row[6]).sort(), ['a', 'b', 'main']);
    });
});

test('a comparison lists and colours what is within the noise only when asked', () => {
    const before = saved('before', 'main;hot 1000\nmain;rare 20\nmain;same 8980\n');
    const later = saved('after', 'main;hot 2000\nmain;rare 30\nmain;same 8970\nmain;stray 2\n');
    return withViewer(browser, pageOf('diff', '--no-normalize', before, later), async (page) => {
        assert.match(await page.textContent('#findings'), /^Total: within the noise, from 10,000 to 11,002/);
        // The rows from the bottom are all, main and the leaves.
        const isGrey = (row, share) =>
            page.locator('#flame-graph canvas').evaluate((canvas, [row, share]) => {
                const y = canvas.height - (row * 18 + 4) * devicePixelRatio;
                const { data } = canvas.getContext('2d').getImageData(canvas.width * share, y, 1, 1);
                return data[0] === data[2];
            }, [row, share]);
        const greys = [await isGrey(2, 0.1), await isGrey(2, 0.6), await isGrey(0, 0.5)];
        assert.deepEqual(greys, [false, true, true]);
        await pointAt(page, 2, 0.6);
        assert.equal(await page.textContent('#tooltip .noise'), 'within the noise');

        const names = async () => (await tableRows(page, 'methods')).map((row) => row[6]);
        await pressAll(page, '3');
        assert.deepEqual(await names(), ['hot']);
        await pressAll(page, 'a');
        assert.deepEqual((await names()).sort(), ['hot', 'same']);
        await pressAll(page, 'o');
        assert.deepEqual((await names()).sort(), ['hot', 'main', 'rare', 'same', 'straynew']);
    });
});

test('markup in a frame, a thread or the title stays text', () => {
    const markup = '</script><img/src=x/onerror=alert`1`><!--{data}&amp"';
    const script = `${markup} 7/8 1.000001: 1 cpu-clock:\n\t1 ${markup} (/a)\n\t2 \x1b[2J${markup} (/a)\n\n`;
    const path = pageOf('report', saved('script', script), '--title', markup, '--threads');
    assert(!readFileSync(path, 'utf8').includes('onerror'));
    return withViewer(browser, path, async (page) => {
        assert.equal(await page.textContent('#title'), markup);
        assert.equal(await page.title(), `${markup} - perf-java`);
        assert.equal((await pointAt(page, 1, 0.5)).name, markup);
        assert.equal((await pointAt(page, 2, 0.5)).name, `\\x1b[2J${markup}`);
        await pressAll(page, '5', 'ArrowDown', 'Space');
        assert.deepEqual((await tableRows(page, 'threads'))[0].slice(4, 6), [markup, markup]);
        await pressAll(page, '3', 'ArrowDown', 'f');
        await page.reload();
        assert.equal(await page.locator('#details h2').textContent(), markup);
        for (const key of '1245') {
            await pressAll(page, key);
            assert.equal(await page.locator('img, script').count(), 1);
        }
    });
});

test('the stored sample shows its warnings, kinds and lines', () => {
    const sample = fileURLToPath(new URL('tests/exports/samples/format-1.pb.gz', checkout));
    const body = async (page) => {
        assert.equal(await page.getAttribute('html', 'data-theme'), 'dark');
        await page.click('#show-warnings');
        const warnings = await page.locator('#warning-list li').allInnerTexts();
        assert(warnings.length > 0);
        warnings.forEach((warning) => assert(perfJava(['report', sample]).includes(`- ${warning}\n`)));
        await page.mouse.click(5, 5);
        assert(!(await page.isVisible('#warnings')));
        assert.deepEqual(await page.locator('#details .keys > span').allTextContents(), ['inlined 100.0%']);
        const [line] = viewRows(sample, 'lines', '--method', 'Price.größe');
        assert.deepEqual(await childTexts(page, '#details .lines li'), [['Price.java:7', line[0], line[2]]]);
    };
    return withViewer(browser, pageOf('report', sample), body, {
        suffix: '#method=Price.größe',
        colorScheme: 'dark',
    });
});

test("a renamed thread's row takes all its samples, and a lane those under its name", () => {
    const samples = [
        ['starter', 7, 'prepare'],
        ['worker', 7, 'work'],
        ['worker', 7, 'work'],
        ['worker', 7, 'work'],
        ['other', 8, 'rest'],
    ].map(([name, tid, method], at) => `${name} 7/${tid} 1.${at}00000: 1 cycles:\n\t1 ${method} (/app)\n\n`);
    return withViewer(browser, pageOf('report', saved('renamed', samples.join(''))), async (page) => {
        const methods = async () => (await tableRows(page, 'methods')).map((row) => [row[4], row[1]]);
        await page.click('#threads-tab');
        await page.locator('#threads-table input').first().click();
        await page.click('#methods-tab');
        assert.deepEqual(await methods(), [
            ['work', '3'],
            ['prepare', '1'],
        ]);
        await page.click('.chip');
        await page.getByRole('button', { name: 'worker', exact: true }).click();
        assert.deepEqual(await methods(), [['work', '3']]);
    });
});

test('folded text has no timeline or threads, whatever the address says', () => {
    const path = pageOf('report', saved('mixed', 'a;b_[j] 1.25\na;b_[i] 2.5\na;b_[0] 1.25\n'));
    const nonsense =
        '#view=threads&metric=7&range=1_2&magnify=x&threads=9_-1_length&zoom=%_99&split=true&sort=?&only=new';
    const body = async (page) => {
        assert.equal(
            await page
                .locator('#timeline:visible, #threads-tab:visible, #split-switch:visible, .chip')
                .count(),
            0,
        );
        await pressAll(page, ']', '5', 't', 'm', 'n', 'f', 'g', '3', 'ArrowDown');
        assert.deepEqual((await tableRows(page, 'methods'))[0].slice(0, 5), [
            '100.0%',
            '5',
            '100.0%',
            '5',
            'b',
        ]);
        assert.equal(
            await page.getAttribute('#details .kind-bar', 'title'),
            'inlined 50.0%, compiled 25.0%, interpreted 25.0%',
        );
        assert.equal((await stateOf(page)).range, undefined);
    };
    return withViewer(browser, path, body, { suffix: nonsense });
});

test('a stack of 20,000 frames can be reached to its end, in a small window too', () => {
    const frames = Array.from({ length: 20_000 }, (_, index) => `f${index % 7}`);
    const path = pageOf('report', saved('deep', `${frames.join(';')};${'leaf'.repeat(5000)} 3\n`));
    return withViewer(browser, path, async (page) => {
        await page.locator('#flame-graph').evaluate((graph) => (graph.scrollTop = 0));
        assert.equal((await pointAt(page, 0, 0.5, { downward: true })).name, 'leaf'.repeat(5000));
        await page.setViewportSize({ width: 420, height: 500 });
        await pressAll(page, 'd', '2', 'End');
        assert.deepEqual((await tableRows(page, 'tree')).at(-1), [
            '100.0%',
            '100.0%',
            `↳${'leaf'.repeat(5000)}`,
        ]);
        await pressAll(page, '4');
        assert.match(await page.textContent('#status'), /leaf: 100.0%/);
        assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 420);
    });
});

test('a damaged page says so', () => {
    const whole = readFileSync(pageOf('report', saved('small', 'a;b 1\n')), 'utf8');
    const damaged = saved('damaged.html', whole.replace(/(octet-stream">.{40}).{8}/, '$1'));
    return withPage(browser, damaged, (page) => page.getByText('This profile cannot be shown').waitFor());
});

test('the details of inlined code list its candidates', () => {
    const source = fileURLToPath(new URL('tests/workloads/Split.java', checkout));
    const java = ['java', '-XX:+UseSerialGC', '-Xbatch', '-XX:-TieredCompilation', source, '3'];
    const path = join(folder, 'split.html');
    perfJava(['record', '--no-agent', '--include', 'Split.runUntil', '-o', path, '--', ...java]);
    return withViewer(browser, path, async (page) => {
        await pressAll(page, '3');
        await page.getByText('[inlined code] in Split.').first().click();
        const rows = await childTexts(page, '#details .candidates li');
        assert.ok(
            ['heavy', 'medium', 'light'].every((name) => rows.some((row) => row[0] === `Split.${name}`)),
            String(rows),
        );
    });
});
