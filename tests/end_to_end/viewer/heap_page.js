// Writes the page of a dump of Stockpile, and reads what that page shows.
import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { inBuildFolder, perfJava, tempFolder } from '../../support/browser.js';
import { stateOf } from './page.js';

export const folder = tempFolder();
export const [dump, html] = ['stockpile.hprof', 'stockpile.html'].map((name) => join(folder, name));
execFileSync('java', ['-cp', inBuildFolder('tests/classes'), 'Stockpile', dump]);
perfJava(['heap', dump, '-o', html]);

const dataElement = /(?<=<script id="data"[^>]*>)[^<]*/;
const pageText = readFileSync(html, 'utf8');
const dataOfPage = () => JSON.parse(gunzipSync(Buffer.from(dataElement.exec(pageText)[0], 'base64')));
export const { report } = dataOfPage();

export const textOf = (page, selector) => page.locator(selector).first().textContent();
export const viewOf = async (page) => (await stateOf(page)).view ?? 'summary';
export const heading = (page) => textOf(page, '#details h2');
export const chosenRow = (page) => textOf(page, '.view:not([hidden]) .row[aria-selected="true"] .title');
export const names = (page, view) => page.locator(`#${view}-table .rows .title`).allTextContents();
export const rowCount = async (page, view) =>
    Number(await page.getAttribute(`#${view}-table`, 'aria-rowcount')) - 1;
export const press = (page, label) =>
    page.locator('#details').getByRole('button', { name: label }).first().click();
export const pathOf = (page, within) =>
    page.locator(`${within} .path`).first().locator('li').allTextContents();
export const stepTexts = (steps) =>
    steps.map(({ field, name, repeats }) => `${field} ${name}${repeats ? 'repeats' : ''}`.trim());

/** As a pasted link does. */
export function changeAddress(page, fragment) {
    return page.evaluate(
        (hash) =>
            location.hash === hash ||
            new Promise((resolve) => {
                addEventListener('hashchange', () => resolve(), { once: true });
                location.hash = hash;
            }),
        `#${fragment}`,
    );
}

export function deepestPlace({ children }) {
    const places = children.map((child, index) => [index, ...deepestPlace(child)]);
    return places.reduce((a, b) => (b.length > a.length ? b : a), []);
}

export async function reload(page) {
    await page.reload();
    await page.locator('#loading').waitFor({ state: 'detached' });
}

/** Shows a report that no small dump gives. */
export function changeReport(page, change) {
    const data = dataOfPage();
    change(data.report);
    writeFileSync(html, pageText.replace(dataElement, gzipSync(JSON.stringify(data)).toString('base64')));
    return reload(page);
}
