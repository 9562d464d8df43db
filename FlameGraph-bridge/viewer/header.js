// What the page says about the recording, and about the track and metric that are shown.
import { byId, element } from './dom.js';
import { amountWithUnit, counted, duration, withCommas } from './format.js';

/** @import { Selected } from './selection.js' */

/** @param {Selected} selected */
export function showHeader({ profile, track, state }) {
    const { info } = track;
    const { title, sides } = profile.settings;
    const amount = (/** @type {number} */ metric) =>
        amountWithUnit(track.total(metric), track.metrics[metric]);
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
        Total: sides ? '' : amount(state.metric),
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
    byId('facts').replaceChildren();
    for (const [name, value] of Object.entries(facts).filter(([, value]) => value)) {
        const fact = element('div', name.toLowerCase(), element('dt', '', name), element('dd', '', value));
        fact.title = flaws[name] ?? value;
        fact.classList.toggle('flaw', name in flaws && value !== '0');
        byId('facts').append(fact);
    }

    const warnings = [...new Set(profile.tracks.flatMap((one) => one.info.warnings))];
    byId('show-warnings').hidden = warnings.length === 0;
    byId('show-warnings').textContent = counted(warnings.length, 'warning');
    byId('warning-list').replaceChildren(...warnings.map((warning) => element('li', '', warning)));
    byId('metric').replaceChildren(
        ...track.metrics.map(({ name }, index) => new Option(name, String(index))),
    );
}
