// Uses every control of a heap's page on a dump of Stockpile, and checks what it shows against the report.
import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { goBack, launchBrowser, perfJava } from '../../support/browser.js';
import {
    changeAddress,
    changeReport,
    chosenRow,
    deepestPlace,
    dump,
    folder,
    heading,
    html,
    names,
    pathOf,
    press,
    reload,
    report,
    rowCount,
    stepTexts,
    textOf,
    viewOf,
} from './heap_page.js';
import { clickHere, pixelsOf, pointAt, pressAll, stateOf, tableRows, withViewer } from './page.js';

const browser = await launchBrowser();
after(() => browser.close());

const markup = '</script><img src=x onerror=alert(1)>';
const markupClass = markup.replace('/', '.');
const tabs = ['summary', 'flame', 'classes', 'dominators', 'paths', 'loaders', 'threads', 'inspections'];
const views = [...tabs, 'largest', 'duplicates'];

/** The checks share one tab, since Firefox takes seconds to open one. */
const checks = [];
const check = (name, body) => checks.push({ name, body });

check('the summary names the leak, and leads to each thing that it lists', async (page) => {
    const [suspect] = report.suspects;
    assert.equal(await textOf(page, '#title'), report.dump.name);
    assert.equal(await textOf(page, '#facts .objects dd'), report.dump.objects.toLocaleString('en-US'));
    assert.equal(await page.isVisible('#cut'), false);
    assert.equal(await textOf(page, '.suspect h2'), 'Stockpile.ORDERS');
    assert.equal(await textOf(page, '.suspect .sentence'), suspect.sentence);
    assert.deepEqual(await pathOf(page, '.suspect'), stepTexts(suspect.path));

    const soft = page.locator('#reachability details:has(summary:has-text("soft"))');
    await soft.locator('summary').click();
    assert.match(await soft.locator('tbody tr').first().innerText(), /^781 KiB\s+\d+\s+long\[\]/);

    for (const [link, view, subject] of [
        ['.suspect h2 button', 'flame', 'java.util.ArrayList'],
        ['.suspect .more', 'flame', 'java.util.ArrayList'],
        ['.suspect .path button:has-text("ArrayList")', 'classes', 'java.util.ArrayList'],
        ['.suspect:has-text("PluginLoader") .more', 'loaders', 'Stockpile$PluginLoader'],
        ['#top-holders .entry', 'flame', 'class'],
        ['#largest-classes .entry', 'classes', 'byte[]'],
        ['#leaked-loaders .entry', 'loaders', 'Stockpile$PluginLoader'],
    ]) {
        await page.locator(link).first().click();
        assert.deepEqual([await viewOf(page), (await heading(page)).split(' ')[0]], [view, subject]);
        await goBack(page);
    }
    await page.locator('#to-gain .entry').first().click();
    assert.equal(await viewOf(page), 'inspections');
});

check('the flame graph zooms, searches and explains', async (page) => {
    await changeAddress(page, 'view=flame');
    const [top] = report.holders.children;
    assert.equal((await pointAt(page, 1, 0.1, { downward: true })).name, top.name);
    await clickHere(page);
    assert.equal(await heading(page), top.name);
    await page.locator('#details .entry').first().click();
    assert.equal(await heading(page), top.children[0].name);
    await pressAll(page, 'ArrowDown', 'Enter');
    assert.equal((await stateOf(page)).zoom, '0_0_0');
    assert.equal((await pathOf(page, '#details')).length, 3);
    await pressAll(page, 'Backspace');
    assert.equal((await stateOf(page)).zoom, '0_0');
    await page.click('#reset-zoom');
    assert.equal(await heading(page), 'all');

    await page.click('#icicle-switch');
    assert.equal((await pointAt(page, 1, 0.1)).name, top.name);
    await page.click('#details-switch');
    assert.equal(await page.isVisible('#details'), false);
    await pressAll(page, 'i', 'd');
    assert.deepEqual(await stateOf(page), { view: 'flame' });

    assert.equal(await pixelsOf(page, '#flame-graph canvas', '--match'), 0);
    await page.fill('#search', 'int[]');
    assert((await pixelsOf(page, '#flame-graph canvas', '--match')) > 500);
    await page.click('#next-match');
    assert.match(await textOf(page, '#status'), /^Zoomed to local of Stockpile.render → int\[\]: 1.91 MiB/);
    await page.click('#next-match');
    assert.match(await textOf(page, '#matched'), /MiB \([\d.]+%\) in \d+ places \(no. 2\)$/);
    await page.click('#previous-match');
    assert.match(await textOf(page, '#matched'), /\(no. 1\)$/);
    await page.fill('#search', 'a(b[');
    assert.match(await textOf(page, '#matched'), /^Bad expression/);
    await pressAll(page, 'Escape', 'Escape', 'Escape');
    assert.deepEqual(await stateOf(page), { view: 'flame' });

    await changeAddress(page, `view=flame&zoom=${deepestPlace(report.holders).join('_')}`);
    await page.locator('#flame-graph').evaluate((graph) => (graph.style.flex = '0 0 72px'));
    await pressAll(page, 'Backspace');
    await page.click('#to-root');
    await page.locator('#to-root').waitFor({ state: 'hidden' });
    assert.equal((await pointAt(page, 0, 0.5, { downward: true })).name, 'all');
});

check('the classes sort and filter, and lead to their paths, holders and objects', async (page) => {
    await pressAll(page, '/');
    await page.keyboard.insertText('Stockpile$Order');
    const [[, shallow, retained, instances, name], ...others] = await tableRows(page, 'classes');
    assert.deepEqual([shallow, instances, name, others], ['70.3 KiB', '3,000', 'Stockpile$Order', []]);
    assert.match(retained, /^11\.\d MiB$/);

    await press(page, 'Flame graph');
    assert.match(await textOf(page, '#matched'), /^11\.\d MiB .* in 1 place$/);
    await goBack(page);
    await press(page, 'Objects');
    assert.match(await chosenRow(page), /Stockpile\$Order0x/);
    await goBack(page);
    await page.click('#details .entry');
    assert.deepEqual([await viewOf(page), await heading(page)], ['flame', 'Stockpile$Order']);
    await goBack(page);
    await press(page, /among the loaders|AppClassLoader/);
    assert.match(await chosenRow(page), /AppClassLoader/);
    await goBack(page);
    await press(page, 'Paths to GC roots');
    const { paths } = report.paths.find((row) => row.name === 'Stockpile$Order');
    assert.equal(await textOf(page, '#details h3'), '3,000 objects, 70.3 KiB (100.0%)');
    assert.deepEqual(await pathOf(page, '#details'), stepTexts(paths[0].steps));

    await pressAll(page, '3');
    assert.equal(await rowCount(page, 'classes'), report.classes.length);
    for (const key of ['instances', 'retained_bytes', 'shallow_bytes']) {
        await page.click(`#classes-table .head .${key.split('_')[0]} button`);
        const most = report.classes.reduce((a, b) => (b[key] > a[key] ? b : a));
        assert.equal((await names(page, 'classes'))[0], most.name);
    }
    await page.click('#classes-table .head .title button');
    const alphabet = report.classes.map((row) => row.name).sort();
    assert.equal((await names(page, 'classes'))[0], alphabet[0]);
    await page.click('#classes-table .head .title button');
    assert.equal((await names(page, 'classes'))[0], alphabet.at(-1));

    await page.click('#classes-table .head .shallow button');
    await pressAll(page, 'n', 'n', 'N');
    assert.equal(await chosenRow(page), report.classes[1].name);
    await pressAll(page, 'End');
    assert.equal(await heading(page), report.classes.at(-1).name);
    await pressAll(page, 'Home', 'ArrowDown', 'Enter');
    assert.deepEqual([await viewOf(page), await heading(page)], ['paths', 'int[]']);
});

check('the dominator tree opens by mouse and by keys, and the largest objects lead into it', async (page) => {
    await changeAddress(page, 'view=dominators');
    await page.click('#collapse');
    const childCount = (node) => node.children.length + Math.sign(node.omitted.count);
    const closed = childCount(report.dominators);
    const [top] = report.dominators.children;
    assert.equal(await rowCount(page, 'dominators'), closed);
    await page.locator('.twisty').first().click();
    assert.equal(await rowCount(page, 'dominators'), closed + childCount(top));
    await pressAll(page, 'ArrowRight');
    assert.equal(await textOf(page, '#details dd.address'), top.children[0].id);
    await pressAll(page, 'ArrowLeft', 'ArrowLeft');
    assert.equal(await rowCount(page, 'dominators'), closed);

    await page.click('#largest-path');
    await page.locator('#dominators-table .row', { hasText: 'Stockpile$Order' }).first().click();
    assert.match(
        (await pathOf(page, '#details')).join('\n'),
        /Stockpile.ORDERS[^]*\[\d+\] Stockpile\$Order$/,
    );
    await page.locator('#details .entry').first().click();
    assert.match(await chosenRow(page), /receiptbyte\[\]/);
    await page.click('#collapse');
    assert.equal(await rowCount(page, 'dominators'), closed);
    await pressAll(page, '*');
    assert((await rowCount(page, 'dominators')) > closed + childCount(top));

    await page.fill('#search', 'long[]');
    await pressAll(page, 'Enter');
    assert.match(await textOf(page, '#details dd.retained'), /^781 KiB/);
    await pressAll(page, 'Escape', 'Escape');

    await page.click('#largest-choice');
    const [largest] = report.largest_objects;
    assert.equal(await chosenRow(page), `int[]${largest.id}`);
    assert.deepEqual(await pathOf(page, '#details'), stepTexts(largest.path));
    await press(page, 'Show in the tree');
    assert.equal(await viewOf(page), 'dominators');
    assert((await chosenRow(page)).endsWith(largest.id));
    await pressAll(page, 'v');
    await page.click('#dominators-choice');
    assert.equal(await viewOf(page), 'dominators');
});

check('loaders, threads and inspections show their findings, and names stay text', async (page) => {
    await changeAddress(page, 'view=loaders');
    await page.locator('#loaders-table .row:has(.leak)').first().click();
    assert.match(await textOf(page, '#details .leak'), /^It looks leaked: .*closed/);
    assert.match((await pathOf(page, '#details')).join(), /Stockpile.PLUGINS/);
    await press(page, 'Its classes');
    assert((await names(page, 'classes')).includes(`${markupClass}[]`));

    await pressAll(page, 'Escape', '6');
    await page.click('#duplicates-choice');
    await page.locator('#duplicates-table .row', { hasText: markupClass }).first().click();
    assert.equal(await page.locator('.loaded-by').count(), 2);
    await page.locator('.loaded-by button').last().click();
    assert.match(await chosenRow(page), /^Stockpile\$PluginLoader 0x\w+leaked$/);
    await pressAll(page, 'v');
    await page.click('#loaders-choice');
    assert.equal(await viewOf(page), 'loaders');

    await page.click('#threads-tab');
    await page.fill('#search', 'Stockpile.render');
    assert.deepEqual([await names(page, 'threads'), await heading(page)], [[markup], markup]);
    const local = page.locator('.frame:has(.match) .local', { hasText: 'int[]' });
    assert.match(await local.textContent(), /^1.91 MiB/);
    await local.locator('button').click();
    assert.match(await chosenRow(page), /int\[\]/);
    await goBack(page);
    await press(page, 'Dominator tree');
    assert((await chosenRow(page)).includes(markup));
    assert.equal(await page.locator('img').count(), 0);

    await page.click('#inspections-tab');
    const strings = page.locator('.inspection', { hasText: 'Duplicate strings' });
    assert.match(await strings.locator('tbody tr').first().textContent(), /Stockpile\$Order.currency/);
    assert.equal(await strings.locator('tbody tr').count(), 5);
    await strings.locator('.more').click();
    const { rows } = report.inspections.find((one) => one.name === 'Duplicate strings');
    assert.equal(await strings.locator('tbody tr').count(), rows.length);
    await page.fill('#search', 'Order.tags');
    assert.equal(await page.locator('.inspection tbody tr').count(), 1);
    assert.doesNotMatch(JSON.stringify(report), /secret euros/);
});

check('tabs, help and themes work, and no view is wider than a phone', async (page) => {
    await page.setViewportSize({ width: 400, height: 800 });
    const isTooWide = () => page.evaluate(() => document.documentElement.scrollWidth > innerWidth);
    for (const tab of tabs) {
        await page.click(`#${tab}-tab`);
        assert.deepEqual([await page.isVisible(`#${tab}-view`), await isTooWide()], [true, false], tab);
    }
    const theme = () => page.getAttribute('html', 'data-theme');
    await page.click('#theme');
    assert.equal(await theme(), 'dark');
    await pressAll(page, 'c');
    assert.equal(await theme(), 'light');
    await page.click('#show-help');
    assert.equal(await page.isVisible('#help'), true);
    await page.click('#help .close');
    assert.equal(await page.isVisible('#help'), false);
    await page.setViewportSize({ width: 1366, height: 768 });
});

check('a cut dump says so above every view', async (page) => {
    const cut = join(folder, 'cut.hprof');
    writeFileSync(cut, readFileSync(dump).subarray(0, -5_000_000));
    perfJava(['heap', cut, '-o', html]);
    await reload(page);
    assert.match(await textOf(page, '#summary-warnings'), /cut/);
    for (const view of views) {
        await changeAddress(page, `view=${view}`);
        assert.equal(await page.locator(`#cut:visible, #${view}-view:visible`).count(), 2, view);
    }
    await page.click('#show-warnings');
    assert.match(await page.innerText('#warning-list'), /cut/);
});

check('every list says what it left out', async (page) => {
    const omitted = { count: 1234, bytes: 2048 };
    await changeReport(page, (report) => {
        for (const list of ['classes', 'loaders', 'duplicate_classes', 'threads']) {
            report[`omitted_${list}`] = omitted;
        }
        Object.assign(report.holders, { children: [], omitted });
        Object.assign(report.dominators, { children: [], omitted });
        report.paths.forEach((row) => (row.omitted = omitted));
        report.inspections[0].omitted = omitted;
        report.paths = report.paths.filter((row) => row.name !== 'byte[]');
        report.threads.forEach((row) => (row.omitted_frames = 77));
    });
    for (const view of views.filter((name) => name !== 'summary' && name !== 'largest')) {
        await changeAddress(page, `view=${view}`);
        assert.match(await page.innerText('.middle'), /1,234 more[^]*2.00 KiB/, view);
    }
    await changeAddress(page, 'view=threads');
    assert.match(await page.innerText('#details'), /77 more frames/);
    await pressAll(page, '3');
    assert.equal(await textOf(page, '#details code'), "perf-java heap FILE --view paths --class 'byte[]'");
});

check('without the graph, the page has the classes alone', async (page) => {
    await changeAddress(page, 'view=flame&classes=1e9&zoom=x');
    await changeReport(page, (report) => {
        report.classes.forEach((row) => (row.retained_bytes = null));
        report.suspects = [];
    });
    assert.match(await page.innerText('#suspects'), /only the classes/);
    assert.deepEqual(await page.locator('[role="tab"]:visible').allTextContents(), ['Summary', 'Classes']);
    await pressAll(page, '2', '3');
    assert.equal(await chosenRow(page), 'byte[]');
    assert.doesNotMatch(await page.innerText('.middle'), /Retained/);
});

test("a heap's page", (context) =>
    withViewer(browser, html, async (page) => {
        for (const { name, body } of checks) {
            await changeAddress(page, 'view=summary');
            await context.test(name, () => body(page));
        }
    }));
