// What the page says about the recording, and about the track and metric that are shown.
import { byId, element } from '../shell/dom.js';
import { amountWithUnit, duration, withCommas } from '../shell/format.js';
import { showFacts, showTitle, showWarnings } from '../shell/header.js';

/** @import { Selected } from './selection.js' */

/** @param {Selected} selected */
export function showHeader({ profile, track, state }) {
    const { info } = track;
    const { title, sides, findings = [] } = profile.settings;
    const amount = (/** @type {number} */ metric) =>
        amountWithUnit(track.total(metric), track.metrics[metric]);
    showTitle(title || (sides ? `${sides.before} → ${sides.after}` : info.command) || 'Profile');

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
    showFacts(facts, flaws);
    byId('findings').hidden = findings.length === 0;
    byId('findings').replaceChildren(element('b', '', findings[0] ?? ''), ` ${findings.slice(1).join(' ')}`);
    showWarnings([...new Set(profile.tracks.flatMap((one) => one.info.warnings))]);
    byId('metric').replaceChildren(
        ...track.weighings.map((metric) => new Option(track.metrics[metric].name, String(metric))),
    );
}
