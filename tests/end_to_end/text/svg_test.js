import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { launchBrowser, perfJava, tempFolder, withPage } from '../../support/browser.js';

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
        assert.equal(await labelOf(page, 'readToken'), 'Lexer.readT..');
        await frame(page, 'parse').click();
        await page.reload();
        assert.equal(await widthOf(page, 'parse'), 1000);
        assert.equal(await widthOf(page, 'readToken'), 500);
        assert.equal(await labelOf(page, 'readToken'), 'com.shop.Lexer.readToken');
        assert.equal(await frame(page, 'main').getAttribute('class'), 'caller');
        assert(await frame(page, 'render').isHidden());

        await page.click('#unzoom');
        assert.equal(await widthOf(page, 'parse'), 200);
        assert.equal(await labelOf(page, 'readToken'), 'Lexer.readT..');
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
        assert.match(await search(page, '('), /Invalid regular expression/);
        await search(page, 'main');
        await page.keyboard.press('Escape');
        assert.equal(await page.locator('.match').count(), 0);
    }));

test('a graph that is taller than the window opens at its root', () => {
    const deep = join(tempFolder(), 'deep.svg');
    writeFileSync(deep, perfJava(['flamegraph'], `${'f;'.repeat(200)}leaf 1\n`));
    return withPage(browser, deep, async (page) => {
        const { y } = await frame(page, 'all').boundingBox();
        assert(y > 0 && y < page.viewportSize().height, `The root is at ${y}`);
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
