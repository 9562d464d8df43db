import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { goBack, launchBrowser, perfJava, tempFolder, withPage } from '../../support/browser.js';

const hostile = '</title><script>window.ran=1</script><img src=x onerror="window.ran=1">]]>';
const folded = `main;parse;com.shop.Lexer.readToken 10
main;parse;parse;scan 10
main;render;scan 30
main;${hostile} 50
`;
const path = join(tempFolder(), 'graph.svg');
writeFileSync(path, perfJava(['flamegraph', '--width=1020', '--title', hostile], folded));
const browser = await launchBrowser();
after(() => browser.close());

/** The first frame with this name. */
const frame = (page, name) => page.locator('#frames > g', { hasText: `${name} (` }).first();
const widthOf = async (page, name) => Number(await frame(page, name).locator('rect').getAttribute('width'));
const labelOf = (page, name) => frame(page, name).locator('text').textContent();

/** Answers the prompt that `open` brings up, and gives what the graph then says. */
async function search(page, expression, open = () => page.keyboard.press('Control+f')) {
    page.once('dialog', (dialog) => dialog.accept(expression));
    await open();
    return page.textContent('#matched');
}

test('a click zooms, and the address keeps the zoom', () =>
    withPage(browser, path, async (page) => {
        assert.equal(await labelOf(page, 'readToken'), 'Le..readToken');
        await frame(page, 'parse').click();
        await page.reload();
        assert.equal(await widthOf(page, 'parse'), 1000);
        assert.equal(await widthOf(page, 'readToken'), 500);
        assert.equal(await labelOf(page, 'readToken'), 'com.shop.Lexer.readToken');
        assert.equal(await frame(page, 'main').getAttribute('class'), 'caller');
        assert(await frame(page, 'render').isHidden());

        await page.click('#unzoom');
        assert.equal(await widthOf(page, 'parse'), 200);
        assert.equal(await labelOf(page, 'readToken'), 'Le..readToken');
        assert(await frame(page, 'render').isVisible());
        assert(await page.isHidden('#unzoom'));
    }));

test('a search gives the share of the samples, and counts nested matches once', () =>
    withPage(browser, path, async (page) => {
        assert.equal(await search(page, '^(parse|scan)$', () => page.click('#search')), 'Matched: 50.0%');
        assert.equal(await page.locator('.match').count(), 4);
        assert.equal(await search(page, 'RENDER'), 'Matched: 0.0%');
        await page.click('#ignorecase');
        await page.reload();
        assert.equal(await page.textContent('#matched'), 'Matched: 30.0%');
        assert.match(await search(page, '(?:'), /unterminated/i);
        await search(page, 'main');
        await page.keyboard.press('Escape');
        assert.equal(await page.locator('.match').count(), 0);
    }));

function drawn(name, text) {
    const file = join(tempFolder(), name);
    writeFileSync(file, perfJava(['flamegraph'], text));
    return file;
}

test('a search says that frames too narrow to draw may match too', () =>
    withPage(browser, drawn('narrow.svg', 'scan 50000\ndraw 50000\nx;scan 1\n'), async (page) => {
        assert.equal(await search(page, 'scan'), 'Matched: at least 50.0%');
    }));

test('a pasted name is found, and Back undoes a search and a zoom', () =>
    withPage(browser, drawn('names.svg', 'main;Shop.lambda$main$0 1\nmain;long[] 3\n'), async (page) => {
        assert.equal(
            await frame(page, 'main$0').locator('title').textContent(),
            'Shop.lambda$main$0 (1 sample, 25.00%)',
        );
        assert.equal(await search(page, 'Shop.lambda$main$0'), 'Matched: 25.0%');
        await frame(page, 'long[]').click();
        assert.equal(await search(page, 'long[]'), 'Matched: 75.0%');
        await goBack(page);
        assert.equal(await page.textContent('#matched'), 'Matched: 25.0%');
        await goBack(page);
        assert.equal(await widthOf(page, 'long[]'), 885);
        await goBack(page);
        assert.equal(await page.textContent('#matched'), '');
    }));

test('a graph that is larger than the window opens at its root, and keeps its controls in sight', () =>
    withPage(browser, drawn('deep.svg', `${'f;'.repeat(200)}leaf 1\n`), async (page) => {
        const allInSight = (selectors) =>
            page.waitForFunction(
                (selectors) =>
                    selectors.every((selector) => {
                        const { left, top, right, bottom } = document
                            .querySelector(selector)
                            .getBoundingClientRect();
                        return (
                            left >= 0 &&
                            top >= 0 &&
                            right <= innerWidth &&
                            bottom <= innerHeight &&
                            right > left
                        );
                    }),
                selectors,
            );
        await allInSight(['#frames > g', '#search']);
        await search(page, 'leaf');
        await page.setViewportSize({ width: 600, height: 500 });
        for (const y of [0, 1500, 9000]) {
            await page.evaluate((y) => scrollTo(y / 10, y), y);
            await allInSight(['#search', '#ignorecase', '#matched']);
        }
    }));

test('wide letters stay inside their frame, before and after a zoom', () => {
    const names = [
        '注文'.repeat(30),
        `shop.Cart${'합계'.repeat(30)}.計算1`,
        `${'A'.repeat(5)}${'かな'.repeat(40)}`,
    ];
    const text = names.map((name, index) => `main;${name} ${index + 1}\n`).join('');
    return withPage(browser, drawn('wide.svg', text), async (page) => {
        const labels = () =>
            page
                .locator('#frames text')
                .evaluateAll((texts) =>
                    texts.map((text) => [
                        text.textContent,
                        text.getBBox().width <= text.previousSibling.getBBox().width,
                    ]),
                );
        const written = await labels();
        assert.deepEqual(
            written.map(([, fits]) => fits),
            [true, true, true, true, true],
        );
        assert(
            written.some(([label]) => /^Cart.*\.\..*\.計算1$/.test(label)),
            String(written),
        );
        await frame(page, 'main').click();
        assert.deepEqual(await labels(), written);
    });
});

test('a name stays text when it is pointed at and zoomed into', () =>
    withPage(browser, path, async (page) => {
        await frame(page, hostile).hover();
        assert.equal(await page.textContent('#details'), `Function: ${hostile} (50 samples, 50.00%)`);
        await frame(page, hostile).click();
        assert.equal(await labelOf(page, hostile), hostile);
        assert.equal(await page.textContent('#title'), hostile);
        assert.equal(await page.evaluate(() => window.ran), undefined);
    }));
