// Turns the loading message into a page, or into the reason why there is none.
import { byId } from './dom.js';
import { releaseClickedControls } from './focus.js';
import { systemIsDark } from './theme.js';

/**
 * @param {string} subject What the page shows, such as "profile".
 * @param {(base64: string) => Promise<{render(): void}>} makeApp
 */
export async function startPage(subject, makeApp) {
    try {
        const app = await makeApp(byId('data').textContent ?? '');
        releaseClickedControls();
        addEventListener('resize', () => app.render());
        systemIsDark.addEventListener('change', () => app.render());
        byId('data').remove();
        byId('page').hidden = false;
        byId('loading').hidden = true;
        app.render();
        byId('loading').remove();
        performance.mark('drawn');
    } catch (error) {
        byId('page').hidden = true;
        byId('loading').hidden = false;
        byId('loading').textContent =
            `This ${subject} cannot be shown: ${error}. Write the file again, or try a newer browser.`;
    }
}
