// Times a page in Chromium, for viewer_bench.cpp. Each time ends when the next frame has been produced.
import { launchBrowser, withPage } from '../tests/support/browser.js';

const times = new Map();

function note(name, milliseconds) {
    times.set(name, [...(times.get(name) ?? []), milliseconds]);
}

/** Runs in the page, before its own script. */
function watchFrames() {
    const afterFrame = (then) => requestAnimationFrame(() => setTimeout(then));
    window.firstPaint = new Promise((resolve) => {
        const check = () =>
            performance.getEntriesByName('drawn').length > 0
                ? setTimeout(() => resolve(performance.now()))
                : requestAnimationFrame(check);
        requestAnimationFrame(check);
    });
    for (const type of ['click', 'keydown']) {
        addEventListener(
            type,
            ({ timeStamp }) => {
                window.response = new Promise((resolve) =>
                    afterFrame(() => resolve(performance.now() - timeStamp)),
                );
            },
            true,
        );
    }
}

async function timePage(page) {
    await page.addInitScript(watchFrames);
    const url = page.url();
    await page.goto('about:blank');
    await page.goto(url);
    note('first paint', await page.evaluate(() => window.firstPaint));
    const time = async (name, action) => {
        await action();
        note(name, await page.evaluate(() => window.response));
    };
    const graph = await page.locator('#flame-graph').boundingBox();
    for (const row of [2, 6, 10]) {
        await time('zoom in', () =>
            page.mouse.click(graph.x + graph.width / 2, graph.y + graph.height - 18 * row - 9),
        );
        if (!page.url().includes('zoom=')) {
            throw new Error('The click missed every frame');
        }
        await time('zoom out', () => page.keyboard.press('0'));
    }
    const keys = { ']': 'choose a time range', 'r': 'merge from the leaves', '3': 'method table' };
    for (const [key, name] of Object.entries(keys)) {
        await time(name, () => page.keyboard.press(key));
    }
}

const browser = await launchBrowser();
try {
    for (let round = 0; round < 5; round++) {
        await withPage(browser, process.argv[2], timePage);
    }
} finally {
    await browser.close();
}
for (const [name, list] of times) {
    list.sort((a, b) => a - b);
    const [median, least, most] = [list[list.length >> 1], list[0], list.at(-1)].map((time) =>
        time.toFixed(0),
    );
    console.log(
        `  ${name.padEnd(44)}${median.padStart(10)} ms   (${least} to ${most} ms, ${list.length} times)`,
    );
}
