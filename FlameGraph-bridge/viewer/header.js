// What the page says about the recording itself. None of it changes.
import { byId, element } from './dom.js';
import { amountWithUnit, counted, duration, withCommas } from './format.js';

/** @import { Profile } from './profile.js' */

/** @param {Profile} profile @param {number} metric */
export function wholeWeight(profile, metric) {
    return profile.values[metric].reduce((sum, value) => sum + value, 0);
}

/** @param {Profile} profile */
export function showHeader(profile) {
    const { info } = profile;
    const { title, sides } = profile.settings;
    const amount = (/** @type {number} */ metric) =>
        amountWithUnit(wholeWeight(profile, metric), profile.metrics[metric]);
    const heading = title || (sides ? `${sides.before} → ${sides.after}` : info.command) || 'Profile';
    document.title = `${heading.slice(0, 100)} - perf-java`;
    byId('title').textContent = byId('title').title = heading;

    const date = new Date(info.date).toLocaleString('sv-SE', { timeZoneName: 'short' });
    const facts = {
        Command: title && info.command,
        Before: sides ? `${title ? `${sides.before}, ` : ''}${amount(1)}` : '',
        After: sides ? `${title ? `${sides.after}, ` : ''}${amount(0)}` : '',
        JVM: info.jvm,
        Event: [info.event, info.frequency > 0 && `${withCommas(info.frequency)} Hz`]
            .filter(Boolean)
            .join(' at '),
        Duration: info.duration > 0 ? duration(info.duration) : '',
        Total: sides ? '' : amount(0),
        Lost: withCommas(info.lost),
        Cut: withCommas(info.cut),
        Unnamed: info.unnamed > 0 ? withCommas(info.unnamed) : '',
        Host: info.host,
        Started: info.date > 0 ? date : '',
    };
    /** @type {Record<string, string>} */
    const flaws = {
        Lost: 'Samples that were dropped before they could be read',
        Cut: "Samples whose stack does not reach its thread's root",
        Unnamed: 'Frames without a name',
    };
    for (const [name, value] of Object.entries(facts).filter(([, value]) => value)) {
        const fact = element('div', name.toLowerCase(), element('dt', '', name), element('dd', '', value));
        fact.title = flaws[name] ?? value;
        fact.classList.toggle('flaw', name in flaws && value !== '0');
        byId('facts').append(fact);
    }

    byId('show-warnings').hidden = info.warnings.length === 0;
    byId('show-warnings').textContent = counted(info.warnings.length, 'warning');
    byId('warning-list').append(...info.warnings.map((warning) => element('li', '', warning)));
}
