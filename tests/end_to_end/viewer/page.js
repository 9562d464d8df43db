// Reads the viewer's page, and the text views that it must agree with.
import { execFileSync } from 'node:child_process';
import { inBuildFolder, perfJava, tempFolder, withPage } from '../../support/browser.js';

/** A folder with the files of fixture/incident.cpp. */
export function incidentFolder() {
    const folder = tempFolder();
    execFileSync(inBuildFolder('tests/write_incident'), [folder]);
    return folder;
}

/** Like withPage, once the profile is drawn. */
export function withViewer(browser, path, body, options) {
    const run = async (page) => {
        await page.locator('#loading').waitFor({ state: 'detached' });
        await body(page);
    };
    return withPage(browser, path, run, options);
}

/** The rows of the first table in `text`, each as an array of cells. */
export function textRows(text) {
    const lines = text.split('\n\n')[0].trimEnd().split('\n').slice(1);
    return lines.filter((line) => !line.startsWith('(')).map((line) => line.trim().split(/ {2,}/));
}

/** All rows of a text view. */
export function viewRows(file, view, ...flags) {
    return textRows(perfJava(['report', file, '--view', view, '--limit', '0', ...flags]));
}

/** The texts inside each element that `selector` finds, by its children. */
export function childTexts(page, selector) {
    return page
        .locator(selector)
        .evaluateAll((rows) => rows.map((row) => [...row.children].map((cell) => cell.textContent)));
}

/** The rows in sight in the table of a view. */
export function tableRows(page, view) {
    return childTexts(page, `#${view}-table .rows .row`);
}

export function stateOf(page) {
    return page.evaluate(() => Object.fromEntries(new URLSearchParams(location.hash.slice(1))));
}

export function number(text) {
    return Number(text.replaceAll(',', '').match(/[\d.]+/)[0]);
}

export async function pressAll(page, ...keys) {
    for (const key of keys) {
        await page.keyboard.press(key);
    }
}

/** Moves the mouse to a flame graph's frame, `row` rows from the root and `share` of the way across. */
export async function pointAt(page, row, share, { graph = 'flame', downward = false } = {}) {
    const box = await page.locator(`#${graph}-graph canvas`).boundingBox();
    const y = downward ? 18 * row + 9 : box.height - 18 * row - 9;
    await page.mouse.move(box.x + box.width * share, box.y + y);
    const [name, total] = await page.locator('#tooltip :is(.heading, .total)').allTextContents();
    return { name, total };
}

export async function clickHere(page) {
    await page.mouse.down();
    await page.mouse.up();
}

/** How many of a canvas's pixels have the colour of a CSS variable. */
export function pixelsOf(page, selector, variable) {
    return page.locator(selector).evaluate((canvas, variable) => {
        const color = getComputedStyle(canvas).getPropertyValue(variable).trim();
        const wanted = [1, 3, 5].map((at) => parseInt(color.slice(at, at + 2), 16));
        const { data } = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
        let count = 0;
        for (let at = 0; at < data.length; at += 4) {
            count += data[at] === wanted[0] && data[at + 1] === wanted[1] && data[at + 2] === wanted[2];
        }
        return count;
    }, variable);
}
