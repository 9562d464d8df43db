// Several events on one page: waits as intervals, call sites, idle time, threads' lanes and folding.
// fixture/incident.cpp makes the recording.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { launchBrowser, perfJava } from '../../support/browser.js';
import {
    childTexts,
    incidentFolder,
    pointAt,
    pressAll,
    stateOf,
    tableRows,
    viewRows,
    withViewer,
} from './page.js';

const folder = incidentFolder();
process.env.TZ = 'UTC';
const browser = await launchBrowser();
after(() => browser.close());
const view = (name, suffix, body) =>
    test(name, () => withViewer(browser, join(folder, 'incident.html'), body, { suffix }));

const totals = async (page) => Object.fromEntries(await childTexts(page, '.track'));
const names = async (page) => (await tableRows(page, 'methods')).map((row) => row[4]);

/** The method table must be `--view hot` with these flags. */
async function expectMethods(page, event, ...flags) {
    const expected = viewRows(join(folder, `${event}.pb.gz`), 'hot', ...flags).map((row) => row.slice(2));
    const rows = (await tableRows(page, 'methods')).map((row) => row.slice(2, 5));
    assert.equal(
        await page.textContent('#status'),
        `${expected.length} method${expected.length > 1 ? 's' : ''}`,
    );
    assert.deepEqual(rows, expected.slice(0, Math.max(rows.length, 1)));
}

/** The name of the state whose colour a canvas has, halfway up, at each of these seconds. */
function statesAt(canvas, seconds) {
    return canvas.evaluate((canvas, seconds) => {
        const style = getComputedStyle(canvas);
        return seconds.map((second) => {
            const pixel = canvas
                .getContext('2d')
                .getImageData((canvas.width * second) / 10, canvas.height / 2, 1, 1);
            const [red, green, blue] = pixel.data;
            const color = `#${((red << 16) | (green << 8) | blue).toString(16)}`;
            return ['running', 'blocked', 'waiting', 'idle'].find(
                (name) => style.getPropertyValue(`--${name}`).trim() === color,
            );
        });
    }, seconds);
}

view('a range or a thread narrows every track, and a click chooses one', '#view=methods', async (page) => {
    assert.deepEqual(await totals(page), {
        cpu: '30 samples',
        wall: '11.0 s',
        alloc: '4.00 MiB',
        lock: '200 ms',
    });
    const box = await page.locator('#heat-map').boundingBox();
    await page.mouse.move(box.x + 0.25 * box.width, box.y + 10);
    await page.mouse.down();
    await page.mouse.move(box.x + 0.5 * box.width, box.y + 10);
    assert.match(await page.textContent('#tooltip'), /\(12:00:02\.\d+ to 12:00:0[45]\.\d+\)/);
    await page.mouse.up();
    await pressAll(page, '5', 'Home', 'Space', '3');
    assert.deepEqual(await totals(page), {
        cpu: '10 samples',
        wall: '1.00 s',
        alloc: '3.00 MiB',
        lock: '200 ms',
    });

    await page.click('.track:has-text("alloc")');
    assert.equal((await names(page))[0], 'long[]');
    assert.equal(await page.textContent('#facts .event dd'), 'alloc');
    assert.deepEqual(await page.locator('#metric option').allTextContents(), [
        'alloc_space',
        'alloc_objects',
    ]);
    await page.mouse.click(box.x + 20, box.y + 3.5 * 22);
    assert.equal((await names(page))[0], 'java.util.concurrent.locks.ReentrantLock');
    await pressAll(page, 'e');
    assert.equal((await names(page))[0], 'com.shop.Tax.rate');
});

view('a range clips waits as --from and --to do, and a long wait is level', '#track=1', async (page) => {
    const show = async (fragment) => {
        await page.evaluate(
            (fragment) =>
                new Promise((resolve) => {
                    addEventListener('hashchange', () => resolve(), { once: true });
                    location.hash = fragment;
                }),
            `track=1&view=methods&idle=true&startUp=true&${fragment}`,
        );
    };
    for (const [from, to] of [
        [3.2, 3.25],
        [3.05, 3.105],
        [2.5, 3.9],
        [9.95, 12],
    ]) {
        await show(`range=${from}_${to}`);
        await expectMethods(page, 'wall', '--from', String(from), '--to', String(to));
    }
    await show('range=3.2_3.25');
    await pressAll(page, '5');
    assert.deepEqual(
        (await tableRows(page, 'threads')).map((row) => row[2]),
        ['50.0 ms', '50.0 ms'],
    );

    await show('hide=java.util.concurrent.ThreadPoolExecutor.getTask&focus=com.shop.Shop.query');
    const heights = await page.locator('#heat-map').evaluate((canvas) => {
        const { data } = canvas.getContext('2d').getImageData(0, 22, canvas.width, 22);
        const columns = new Array(canvas.width).fill(0);
        // The colour of waiting has little blue, and the strip's background much.
        data.forEach((blue, at) => at % 4 === 2 && blue < 128 && columns[(at >> 2) % canvas.width]++);
        return columns.filter(Boolean);
    });
    assert(heights.length > 800);
    assert.deepEqual([...new Set(heights)], [18]);
});

view(
    'idle time is hidden behind a chip, and call sites lead to their stacks',
    '#track=1&view=methods',
    async (page) => {
        const getTask = 'java.util.concurrent.ThreadPoolExecutor.getTask';
        assert.equal(await page.textContent('#idle-toggle'), '9.00 s idle hidden');
        await page.click('#startUp-toggle');
        await expectMethods(page, 'wall', '--no-idle');
        await page.click('#idle-toggle');
        assert((await names(page)).includes(getTask));
        await pressAll(page, 'w');

        assert.deepEqual(await childTexts(page, '.sites .entry'), [
            ['Shop.query', '91.7%', 'SynchronousQueue.poll', '10.0 s', 'in ConcurrentBag.borrow'],
            ['Shop.tax', '6.4%', 'Socket.read', '700 ms', 'from Shop.serve'],
            ['Shop.audit', '1.8%', 'ReentrantLock.lock', '200 ms', 'from Shop.serve'],
        ]);
        await page.click('.sites .entry:has-text("Shop.tax")');
        assert.equal(await page.textContent('#kept'), '700 ms, 6.4% of all');
        assert.equal((await names(page))[0], '__recv');

        await pressAll(page, 'e');
        assert.deepEqual(
            (await childTexts(page, '.sites .entry')).map((row) => row.slice(0, 4)),
            [['Shop.buffer', '100.0%', 'long[], …', '4.00 MiB']],
        );
        await page.selectOption('#metric', '1');
        assert.equal((await childTexts(page, '.sites .entry'))[0][2], 'byte[], …');
    },
);

view("a thread's lane shows what it did, and a click opens the request", '#view=threads', async (page) => {
    assert.equal(await page.textContent('#states'), 'runningblockedwaitingidle');
    const lane = page.locator('#threads-table .row:has-text("exec-1") canvas');
    assert.deepEqual(await statesAt(lane, [1, 3.05, 3.5, 3.9, 7]), [
        'idle',
        'running',
        'waiting',
        'blocked',
        'idle',
    ]);
    const box = await lane.boundingBox();
    await page.mouse.move(box.x + 0.35 * box.width, box.y + 8);
    assert.match(
        await page.textContent('#tooltip'),
        /waiting for 700 ms at 3.100 s, 12:00:03.100.*Shop.tax › Socket.read/,
    );
    await page.mouse.click(box.x + 0.35 * box.width, box.y + 8);
    assert.deepEqual(await page.locator('.chip').allTextContents(), ['Time3 s to 4 s×', 'Onlyexec-1×']);
    assert.equal((await pointAt(page, 0, 0.5)).total, '100.0% (1.00 s)');

    assert.deepEqual((await childTexts(page, '.waits .entry'))[0], [
        'Shop.serve › Shop.tax',
        '700 ms',
        'exec-1',
        '12:00:03.100',
    ]);
    await page.locator('.waits .entry').last().click();
    assert.equal((await stateOf(page)).range, '3.8_4');
    const [map, label] = await Promise.all(
        ['#heat-map', 'button.lane'].map((one) => page.locator(one).boundingBox()),
    );
    await page.mouse.click(map.x + 0.35 * map.width, label.y + 5);
    assert.equal((await stateOf(page)).range, '3_4');
});

view('folding takes frames out and keeps their stacks', '#view=methods', async (page) => {
    const hot = async () =>
        Object.fromEntries((await tableRows(page, 'methods')).map((row) => [row[4], row[3]]));
    // Only a stack's start is start-up, and a stack of nothing else keeps its leaf.
    const opened = await hot();
    assert.deepEqual(
        [opened.clone3, opened.call_stub, opened['JavaCalls::call_helper']],
        [undefined, '1', '1'],
    );
    await page.click('#proxies-toggle');
    const left = await hot();
    assert.deepEqual(
        Object.keys(opened)
            .filter((name) => !(name in left))
            .sort(),
        [
            'java.lang.reflect.Method.invoke',
            'jdk.proxy.$Proxy.serve',
            'org.apache.catalina.core.ApplicationFilterChain.doFilter',
        ],
    );
    await pressAll(page, 'p');
    await page.click('#startUp-toggle');
    await expectMethods(page, 'cpu');

    await pressAll(page, 'Home', 'z');
    await expectMethods(page, 'cpu', '--fold', '^com\\.shop\\.Tax\\.rate$');
    await page.fill('#search', 'java|thread|call|clone');
    await page.click('#fold-matches');
    await page.reload();
    await page.locator('#loading').waitFor({ state: 'detached' });
    await expectMethods(page, 'cpu', '--fold', 'Tax.rate', '--fold', '(?i)java|thread|call|clone');
});

test('the flame graph opens on the hot code, and says how far the root is', () => {
    const framework = Array.from({ length: 80 }, (_, index) => `org.web.Layer${index}.pass_[j]`).join(';');
    const kernel = Array.from({ length: 40 }, (_, index) => `k${index}_[k]`).join(';');
    writeFileSync(
        join(folder, 'deep'),
        ['a', 'b', 'c'].map((name) => `${framework};Shop.${name}_[j];${kernel} 1\n`).join(''),
    );
    perfJava(['report', join(folder, 'deep'), '-o', join(folder, 'deep.html')]);
    return withViewer(browser, join(folder, 'deep.html'), async (page) => {
        const hidden = Number((await page.textContent('#to-root')).match(/(\d+) rows to the root/)[1]);
        assert.equal((await pointAt(page, 81 - hidden, 0.5)).name, 'Shop.b');
        assert(81 - hidden > 5 && 81 - hidden < 25, `${hidden} rows are hidden`);
        await page.click('#to-root');
        await page.locator('#to-root').waitFor({ state: 'hidden' });
        assert.equal((await pointAt(page, 0, 0.5)).name, 'all');
    });
});
