// Searching, the keyboard, Back, scrolling and small windows.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { goBack, launchBrowser, perfJava, tempFolder } from '../../support/browser.js';
import { childTexts, incidentFolder, pressAll, stateOf, tableRows, viewRows, withViewer } from './page.js';

const folder = tempFolder();
const incident = incidentFolder();
const browser = await launchBrowser();
after(() => browser.close());

function pageOf(name, command, ...texts) {
    const inputs = texts.map((text, index) => join(folder, name + index));
    inputs.forEach((input, index) => writeFileSync(input, texts[index]));
    perfJava([command, ...inputs, '-o', join(folder, `${name}.html`)]);
    return join(folder, `${name}.html`);
}

const longName = `com.shop.${'Abstract'.repeat(30)}Handler.lambda$handle$`;
const filler = Array.from({ length: 300 }, (_, index) => `main;rest;f${index} 1\n`).join('');
const many = pageOf(
    'many',
    'report',
    `main;Shop.lambda$main$0;long[] 300\n` +
        `main;${longName}1 200\nmain;${longName}2 150\nmain;[unknown] 50\n${filler}`,
);
const change = pageOf('change', 'diff', 'main;a 100000\nmain;b 100000\n', 'main;a 99999\nmain;b 100001\n');
const shop = join(incident, 'incident.html');

const focused = (page) => page.evaluate(() => document.activeElement.id || document.activeElement.title);

/** The part of each element's text that is not cut off. */
const textsInSight = (page, selector) =>
    page.locator(selector).evaluateAll((names) =>
        names.map((name) => {
            const box = name.getBoundingClientRect();
            const texts = document.createTreeWalker(name, NodeFilter.SHOW_TEXT);
            const range = document.createRange();
            let seen = '';
            for (let text; (text = texts.nextNode());) {
                for (let at = 0; at < text.length; at++) {
                    range.setStart(text, at);
                    range.setEnd(text, at + 1);
                    const { left, right } = range.getBoundingClientRect();
                    seen +=
                        left >= box.left - 1 && right <= Math.min(box.right + 1, innerWidth)
                            ? text.data[at]
                            : '';
                }
            }
            return seen;
        }),
    );

test('a pasted name is found, and an expression still is one', () =>
    withViewer(browser, many, async (page) => {
        const expected = {
            'Shop.lambda$main$0': '30.0% in 1 method',
            ' at Shop.lambda$main$0(Shop.java:12)': '30.0% in 1 method',
            'long[]': '30.0% in 1 method',
            '[unknown]': '5.0% in 1 method',
            'lambda$handle$': '35.0% in 2 methods',
            '^f1\\d$': '1.0% in 10 methods',
            'f299$': '0.1% in 1 method',
        };
        for (const [typed, result] of Object.entries(expected)) {
            await page.fill('#search', typed);
            assert.equal(await page.textContent('#matched'), result, typed);
        }
    }));

test('a long name keeps its end', () =>
    withViewer(browser, many, async (page) => {
        await page.evaluate(() => {
            window.labels = [];
            CanvasRenderingContext2D.prototype.fillText = (label) => window.labels.push(label);
        });
        await pressAll(page, 'i');
        const labels = (await page.evaluate(() => window.labels)).filter((label) => label.includes('handle'));
        assert.deepEqual(
            labels.map((label) => label.replace(/^Abs\w*…(\w*\.)?/, '')),
            ['lambda$handle$1', 'lambda$handle$2'],
        );
        for (const [key, names] of Object.entries({ 1: '#details', 2: '#tree-table', 3: '#methods-table' })) {
            await pressAll(page, key);
            const seen = await textsInSight(page, `${names} .name[title*=Abs], ${names} [title*=Abs] .name`);
            assert.deepEqual(
                seen.map((text) => text.slice(-8)),
                ['handle$1', 'handle$2'],
                names,
            );
            assert(seen[0].length < 200);
        }
    }));

test('f and x act on what is under the cursor, in every view', () =>
    withViewer(browser, many, async (page) => {
        const press = async (...keys) => {
            await pressAll(page, ...keys);
            const { focus, hide } = await stateOf(page);
            await page.click('#clear-filters');
            return focus ?? hide;
        };
        await pressAll(page, 'ArrowUp', 'Enter');
        assert.equal((await stateOf(page)).method, 'main');
        assert.equal(await press('ArrowUp', 'ArrowUp', 'x'), 'long[]');
        assert.equal(await press('ArrowUp', 'ArrowUp', 'f'), 'Shop.lambda$main$0');
        assert.equal(await press('4', 'ArrowDown', 'x'), 'long[]');
        await pressAll(page, '2', 'Home');
        await page.click('#details .callees [title="rest"]');
        assert.equal(await press('f'), 'main');
        assert.equal(await press('3', 'Home', 'x'), 'long[]');
    }));

test('tabs and headings keep the focus while they are used, and then give Enter to the view', () =>
    withViewer(browser, many, async (page) => {
        await page.focus('#methods-tab');
        await pressAll(page, 'Enter');
        assert.equal(await focused(page), 'methods-tab');
        await pressAll(page, 'ArrowDown', 'Enter');
        assert.deepEqual(await stateOf(page), { view: 'sandwich', method: 'long[]' });

        await pressAll(page, '3');
        await page.focus('[title="Sort by total"]');
        await pressAll(page, 'Enter');
        assert.equal(await focused(page), 'Sort by total');
        await pressAll(page, 'Enter');
        assert.equal((await stateOf(page)).ascending, 'true');
        await pressAll(page, 'Tab');
        assert.equal(await focused(page), 'Sort by method');

        await page.click('[title="Sort by self"]');
        await pressAll(page, 'Enter');
        assert.equal((await stateOf(page)).view, 'sandwich');
        await page.focus('#details .close');
        await pressAll(page, 'Enter');
        assert.equal(await focused(page), 'details');
    }));

test('Back undoes one step at a time, down to the page as it opened', () =>
    withViewer(browser, shop, async (page) => {
        const steps = [
            () => pressAll(page, '/', 's', 'h', 'o', 'p', 'Escape'),
            () => pressAll(page, '3'),
            () => pressAll(page, 'ArrowDown', 'ArrowDown'),
            () => page.locator('#methods-table .rows .row').first().click(),
            () => pressAll(page, 'c'),
            () => pressAll(page, '2'),
            () => pressAll(page, 'ArrowDown', 'ArrowDown'),
            () => page.click('#collapse'),
            () => pressAll(page, ']', ']'),
            () => pressAll(page, 'e'),
        ];
        const states = [];
        for (const step of steps) {
            states.push(await stateOf(page));
            await step();
        }
        for (const state of states.reverse()) {
            await goBack(page);
            assert.deepEqual(await stateOf(page), state);
        }
        assert.equal(await page.inputValue('#search'), '');
        assert(await page.isVisible('#flame-view'));
    }));

test('a table starts at its top when its rows change, and only then', () =>
    withViewer(browser, many, async (page) => {
        const scrollAfter = async (view, action) => {
            await page.locator(`#${view}-table`).evaluate((table) => (table.scrollTop = 1200));
            await action();
            return page.locator(`#${view}-table`).evaluate((table) => table.scrollTop);
        };
        await pressAll(page, '3');
        assert.equal(await scrollAfter('methods', () => pressAll(page, 'c')), 1200);
        assert.equal(await scrollAfter('methods', () => page.click('[title="Sort by method"]')), 0);
        assert.equal(await scrollAfter('methods', () => page.fill('#search', 'f')), 0);
        await pressAll(page, 'Escape', '2', 'r');
        assert.equal(await scrollAfter('tree', () => pressAll(page, 'c')), 1200);
        await page.fill('#search', '^f1$');
        assert.equal(await scrollAfter('tree', () => page.locator('#fold-matches').click()), 0);
    }));

test('lines, Focus, a ticked thread and the total are those of the text views', () =>
    withViewer(
        browser,
        shop,
        async (page) => {
            const cpu = join(incident, 'cpu.pb.gz');
            const methods = async () => (await tableRows(page, 'methods')).map((row) => row.slice(2, 5));
            const hot = (file, ...flags) => viewRows(file, 'hot', ...flags).map((row) => row.slice(2));
            const lines = viewRows(cpu, 'lines', '--method', 'Shop.price').map((row) => [
                row[4],
                row[0],
                row[2],
            ]);
            assert.deepEqual(
                lines.map((row) => row[0]),
                ['Shop.java:30', 'Shop.java:20'],
            );
            assert.deepEqual(await childTexts(page, '#details .lines li'), lines);

            await pressAll(page, 'f');
            await page.click('#details .callees [title="com.shop.Tax.rate"]');
            await pressAll(page, 'f');
            assert.deepEqual(await page.locator('.chip').allTextContents(), [
                'FocusShop.price×',
                'andTax.rate×',
            ]);
            perfJava(['report', cpu, '--include', 'Shop.price', '-o', join(folder, 'price.pb.gz')]);
            assert.deepEqual(await methods(), hot(join(folder, 'price.pb.gz'), '--include', 'Tax.rate'));
            await page.click('#clear-filters');

            await pressAll(page, '5');
            await page.getByRole('checkbox', { name: 'main' }).click();
            await pressAll(page, '3');
            assert.equal(await page.textContent('#kept'), '5 samples, 16.7% of all');
            assert.deepEqual(await methods(), hot(cpu, '--thread', '10'));
            await page.click('#clear-filters');
            await pressAll(page, '5', 'Home', 'x');
            assert.equal(await page.textContent('#kept'), '15 samples, 50.0% of all');

            assert.equal(await page.textContent('#facts .total dd'), '30 samples');
            await page.selectOption('#metric', { label: 'cpu' });
            assert.equal(await page.textContent('#facts .total dd'), '300 ms');
        },
        { suffix: '#view=methods&startUp=true&method=com.shop.Shop.price' },
    ));

test('one sample is singular, and nothing has no sign', async () => {
    const one = async (page) =>
        assert.equal(await page.textContent('#details .weights .self'), '0.1% (1 sample)');
    await withViewer(browser, many, one, { suffix: '#method=f7' });
    await withViewer(browser, change, async (page) => {
        await pressAll(page, '3', 'o');
        assert.deepEqual(
            (await tableRows(page, 'methods')).map((row) => row[0]),
            ['0.0', '0.0', '0'],
        );
    });
});

test('at 390 px every table shows its names, and nothing scrolls sideways', async () => {
    const check = (tables) => async (page) => {
        await page.fill('#search', 'a');
        await pressAll(page, 'Escape');
        for (const [key, view] of Object.entries({ 1: 'flame', 4: 'sandwich', ...tables })) {
            await pressAll(page, key);
            const overflows = await page
                .locator('html, .table:visible, [role=tablist]')
                .evaluateAll((all) => all.map((one) => one.scrollWidth - one.clientWidth));
            assert.deepEqual(overflows.filter(Boolean), [], view);
            if (key in tables) {
                const name = `#${view}-table .rows .row:first-child .name`;
                const [[seen], whole] = [await textsInSight(page, name), await page.textContent(name)];
                assert(whole.endsWith(seen) && seen.length >= Math.min(whole.length, 16), `${view}: ${seen}`);
            }
        }
    };
    const viewport = { width: 390, height: 844 };
    const suffix = '#track=1&range=1_9&hide=futex_wait';
    await withViewer(browser, shop, check({ 2: 'tree', 3: 'methods', 5: 'threads' }), { viewport, suffix });
    const withNoise = { viewport, suffix: '#noise=true' };
    await withViewer(browser, change, check({ 2: 'tree', 3: 'methods' }), withNoise);
});
