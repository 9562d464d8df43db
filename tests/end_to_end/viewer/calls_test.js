// Counted calls and slow calls. tests/calls/shop_calls.h has what the stored recording holds.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { launchBrowser, perfJava, tempFolder } from '../../support/browser.js';
import { childTexts, pixelsOf, pointAt, pressAll, stateOf, tableRows, viewRows, withViewer } from './page.js';

const stored = fileURLToPath(new URL('../../calls/samples/calls.pb.gz', import.meta.url));
const folder = tempFolder();
perfJava(['report', stored, '-o', join(folder, 'calls.html')]);
process.env.TZ = 'UTC';
const browser = await launchBrowser();
after(() => browser.close());
const view = (name, suffix, body) =>
    test(name, () => withViewer(browser, join(folder, 'calls.html'), body, { suffix }));

const totals = async (page) => Object.fromEntries(await childTexts(page, '.track'));
const calledNames = async (page) => (await tableRows(page, 'calls')).map((row) => row.at(-1));

/** The table of methods must be that of `--view calls` with these flags. */
async function expectCalls(page, ...flags) {
    assert.deepEqual(await tableRows(page, 'calls'), viewRows(stored, 'calls', ...flags).slice(1));
}

/** Moves the mouse to the lane of slow calls, `height` pixels above its foot. */
async function pointAtCall(page, seconds, height) {
    const [box, lane] = [
        await page.locator('#heat-map').boundingBox(),
        await page.locator('.lane.slow').boundingBox(),
    ];
    await page.mouse.move(box.x + (box.width * seconds) / 10, lane.y + lane.height - height);
}

view(
    'the table of methods is that of the text, for any time and threads',
    '#track=1&view=methods&sort=calls',
    async (page) => {
        await expectCalls(page);
        for (const [fragment, ...flags] of [
            ['range=0.25_1.5', '--from=0.25', '--to=1.5'],
            ['range=3.4_4.5', '--from=3.4', '--to=4.5'],
            ['threads=0', '--thread=worker-2'],
            ['fold=Cart', '--fold=Cart'],
        ]) {
            await page.evaluate(
                (hash) =>
                    new Promise((resolve) => {
                        addEventListener('hashchange', () => setTimeout(resolve), { once: true });
                        location.hash = hash;
                    }),
                `#track=1&view=methods&sort=calls&${fragment}`,
            );
            await expectCalls(page, ...flags);
        }
    },
);

view('the table sorts, and the keys pass each overload', '#track=1&view=methods', async (page) => {
    await page.click('#calls-table .head .p99 button');
    assert.deepEqual(await calledNames(page), [
        'Tax.rate',
        'Shop.get',
        'Cart.add(J)V',
        'Cart.add(I)V',
        'Item.id',
    ]);
    await pressAll(page, 'Home', 'ArrowDown', 'ArrowDown', 'ArrowDown');
    assert.equal(await page.textContent('#calls-table [aria-selected=true] .method'), 'Cart.add(I)V');
    assert.deepEqual(await page.locator('#details .latency h3').allTextContents(), ['(I)V', '(J)V']);
    assert.deepEqual(await childTexts(page, '#details .overload-0 li'), [
        ['Shop.get', '600'],
        ['Shop.batch', '400'],
    ]);
});

view("the details have a method's distribution", '#track=1&method=Shop.get', async (page) => {
    const titles = await page.locator('.latency-chart i').evaluateAll((all) => all.map((one) => one.title));
    assert.deepEqual(titles.map((title) => parseInt(title)).filter(Boolean), [90, 9, 1]);
    assert.deepEqual(await childTexts(page, '.latency-scale'), [['1.00 ms', '500 ms']]);
});

view('the flame graph weighs by calls or by self time', '#track=1', async (page) => {
    assert.deepEqual(await page.locator('#metric option').allTextContents(), ['calls', 'self_time']);
    assert.equal((await pointAt(page, 1, 0.5)).total, '91.3% (7,400 calls)');
    assert.match(await page.textContent('#tooltip'), /With callees/);
    await page.selectOption('#metric', { label: 'self_time' });
    assert.deepEqual(await pointAt(page, 1, 0.4), { name: 'Shop.main', total: '75.6% (680 ms)' });
});

view('a click on the timeline narrows the other events to a slow call', '', async (page) => {
    assert.ok((await pixelsOf(page, '#heat-map', '--heat')) > 100);
    await pointAtCall(page, 3.3, 20);
    assert.match(await page.textContent('#tooltip'), /^Shop.get500 ms in worker-1, from 22:13:23.000/);
    await pointAtCall(page, 3.3, 12);
    await page.mouse.down();
    await page.mouse.up();
    assert.deepEqual(await stateOf(page), { slow: '1' });
    assert.deepEqual(await totals(page), { wall: '400 ms', calls: '2 calls' });
    assert.deepEqual(await page.locator('.call-stack .name').allTextContents(), [
        'Tax.rate',
        'Shop.get',
        'Shop.main',
    ]);
    await page.click('.chip');
    assert.deepEqual(await totals(page), { wall: '15.4 s', calls: '8,107 calls' });
});

view("the keys choose a virtual thread's call among a crowd", '#track=1', async (page) => {
    await pressAll(page, '6', 'ArrowDown', 'End');
    assert.deepEqual((await tableRows(page, 'slow')).at(-1), [
        '200 ms',
        '22:13:26.000',
        '6.000 s',
        '#57',
        'request-57',
        'Tax.rate',
    ]);
    assert.deepEqual(await page.locator('.call-stack .name').allTextContents(), [
        'Tax.rate',
        'Web.<img src=x>',
    ]);
    assert.equal(await page.locator('img').count(), 0);
    await pressAll(page, 'Enter');
    assert.deepEqual(await stateOf(page), { slow: '2' });
    assert.deepEqual(await pointAt(page, 3, 0.5), { name: 'Db.scan', total: '100.0% (200 ms)' });
    await pressAll(page, 's');
    assert.equal(await page.textContent('.chosen-call h2'), 'Shop.get took 500 ms');
});

view(
    'a link opens a call, and leaving it brings the range back',
    '#view=slow&range=3_4&slow=0',
    async (page) => {
        assert.equal((await tableRows(page, 'slow')).length, 2);
        assert.equal((await totals(page)).wall, '400 ms');
        await pressAll(page, 'Escape');
        assert.deepEqual(await stateOf(page), { view: 'slow', range: '3_4' });
        assert.equal((await totals(page)).wall, '1.40 s');
    },
);

test('thousands of slow calls make only the rows in sight', async () => {
    const path = join(folder, 'many.html');
    perfJava(['report', ...Array(1000).fill(stored), '-o', path]);
    const check = async (page) => {
        assert.match(await page.textContent('#status'), /^3,000 slow calls/);
        await pressAll(page, 'End');
        assert.equal((await stateOf(page)).slow, '2999');
        assert.ok((await tableRows(page, 'slow')).length < 60);
        await page.fill('#search', 'request-57');
        assert.match(await page.textContent('#status'), /^1,000 slow calls/);
    };
    await withViewer(browser, path, check, { suffix: '#view=slow' });
});
