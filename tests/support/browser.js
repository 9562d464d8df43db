// Drives the Chromium on PATH or, with PERF_JAVA_BROWSER=firefox, the Firefox,
// for tests that cmake/browser_test.cmake registers.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { chromium, firefox } from 'playwright-core';

export const checkout = new URL('../..', import.meta.url);

/** A path in the build tree, such as "out/perf-java". */
export function inBuildFolder(path) {
    return join(process.env.PERF_JAVA_BUILD ?? 'build', path);
}

/** Runs the built perf-java and gives its stdout. Throws unless it succeeds. */
export function perfJava(args, input = '') {
    const options = { input, encoding: 'utf8', maxBuffer: 1 << 30, stdio: 'pipe' };
    return execFileSync(inBuildFolder('out/perf-java'), args, options);
}

/** A new folder, removed when the process ends. */
export function tempFolder() {
    const path = mkdtempSync(join(tmpdir(), 'perf-java test '));
    process.on('exit', () => rmSync(path, { recursive: true, force: true }));
    return path;
}

function onPath(...programs) {
    const path = programs
        .flatMap((program) => process.env.PATH.split(delimiter).map((folder) => join(folder, program)))
        .find(existsSync);
    assert(path, `There is no ${programs.join(' or ')} on PATH`);
    return path;
}

export function launchBrowser() {
    if (process.env.PERF_JAVA_BROWSER === 'firefox') {
        // This channel speaks WebDriver BiDi, and so needs no patched build.
        return firefox.launch({ channel: 'moz-firefox', executablePath: onPath('firefox-esr', 'firefox') });
    }
    return chromium.launch({ executablePath: onPath('chromium'), args: ['--disable-gpu', '--disable-quic'] });
}

/** Presses Back, and waits until the page has taken that step. */
export function goBack(page) {
    return page.evaluate(
        () =>
            new Promise((resolve) => {
                addEventListener('popstate', () => resolve(), { once: true });
                history.back();
            }),
    );
}

/**
 * Opens a file at laptop size and runs `body(page)`. Fails if the page logs an error, throws
 * or makes a request. `suffix` follows the file's URL, and the other options go to `browser.newPage`.
 */
export async function withPage(browser, path, body, { suffix = '', ...options } = {}) {
    const page = await browser.newPage({ viewport: { width: 1366, height: 768 }, ...options });
    const url = pathToFileURL(path).href;
    const problems = [];
    page.setDefaultTimeout(90_000);
    page.on('console', (message) => message.type() === 'error' && problems.push(message.text()));
    page.on('pageerror', (error) => problems.push(error.stack));
    page.on('request', (request) => request.url().startsWith(url) || problems.push(request.url()));
    try {
        await page.goto(url + suffix);
        await body(page);
    } finally {
        await page.close();
        assert.deepEqual(problems, []);
    }
}
