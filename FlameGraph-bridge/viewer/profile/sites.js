// The details panel's answer to "where does it wait, or allocate?": call sites, and the longest waits.
import { button, element, nameText, swatch, withBar } from '../shell/dom.js';
import { amountWithUnit, clockTime, duration, percent, shortAmount, splitPackage } from '../shell/format.js';
import { doingColors } from './cells.js';
import { Doing, doingNames } from './track.js';

/** @import { App } from './main.js' */
/** @import { Site } from './profile.js' */
/** @import { Selected } from './selection.js' */

/**
 * `calls` has the weight by site, and `doings` by `doingNames`.
 * @typedef {{blamed: number, total: number, calls: Map<Site, number>, doings: number[]}} SiteRow
 */

const mostWaitsListed = 100;

/**
 * The sites, heaviest first, and the weight by what threads did. A chosen site does not narrow them, so that
 * the next can be chosen. Where waits are measured, the sites are those of the waits.
 * @param {Selected} selected
 */
function siteTotals(selected) {
    const { profile, track, namedStacks, keptThreads, parts } = selected;
    return selected.cached('sites', [parts, namedStacks, keptThreads], () => {
        const { first, last, values } = parts;
        const { stacks, threads } = track;
        const kinds = doingNames.length;
        const sums = new Float64Array(profile.sites.length * kinds);
        for (let sample = first; sample < last; sample++) {
            const isKept = namedStacks[stacks[sample]] & keptThreads[threads[sample]];
            sums[profile.stackSites[stacks[sample]] * kinds + track.doings[sample]] +=
                values[sample] * isKept;
        }
        /** @type {Map<number, SiteRow>} */
        const rows = new Map();
        const doings = doingNames.map(() => 0);
        for (let index = 0; index < sums.length; index++) {
            const weight = sums[index];
            const doing = index % kinds;
            doings[doing] += weight;
            if (weight > 0 && (doing !== Doing.running || !track.measuresWaits)) {
                const call = profile.sites[Math.floor(index / kinds)];
                const { blamed } = call;
                const row = rows.get(blamed) ?? {
                    blamed,
                    total: 0,
                    calls: new Map(),
                    doings: doingNames.map(() => 0),
                };
                row.total += weight;
                row.doings[doing] += weight;
                row.calls.set(call, (row.calls.get(call) ?? 0) + weight);
                rows.set(blamed, row);
            }
        }
        const whole = doings.reduce((a, b) => a + b);
        return { rows: [...rows.values()].sort((a, b) => b.total - a.total), doings, whole };
    });
}

/** The waits that pass the filters and reach into the range, longest first. @param {Selected} selected */
function longestWaits(selected) {
    const { track, keptStacks, keptThreads, parts } = selected;
    return selected.cached('waits', [parts, keptStacks, keptThreads], () => {
        const { waits: lengths, stacks, threads } = track;
        const from = (selected.state.range[0] ?? 0) * 1e6;
        const byLength = (/** @type {number} */ a, /** @type {number} */ b) => lengths[b] - lengths[a];
        /** @type {number[]} */
        let longest = [];
        for (let sample = 0, least = 0; sample < Math.min(parts.last, lengths.length); sample++) {
            const counts = keptStacks[stacks[sample]] & keptThreads[threads[sample]];
            if (
                counts &&
                track.endOf(sample) > from + 0.5 &&
                lengths[sample] > least &&
                longest.push(sample) > 1000
            ) {
                longest = longest.sort(byLength).slice(0, mostWaitsListed);
                least = lengths[longest[mostWaitsListed - 1]];
            }
        }
        return longest.sort(byLength).slice(0, mostWaitsListed);
    });
}

/** @param {App} app @param {number} name */
function shortName({ profile }, name) {
    return splitPackage(profile.texts[name])[1];
}

/**
 * A button of two lines, each with a name and an amount.
 * @param {string} title @param {() => void} action @param {string} color Empty for none.
 * @param {(Node | string)[]} cells
 */
export function listEntry(title, action, color, [name, amount, note, noteAmount]) {
    return button(
        'entry',
        title,
        action,
        element('span', 'line', color ? swatch(color) : '', name),
        element('span', 'amount', amount),
        element('span', 'line faint note', note),
        element('span', 'amount faint', noteAmount),
    );
}

/** The shares of running, blocked, waiting and idle. @param {App} app */
export function doingsSection({ selected }) {
    const { doings, whole } = siteTotals(selected);
    const [bar, keys] = [element('span', 'kind-bar'), element('div', 'keys')];
    doingColors().forEach((color, doing) => {
        if (doings[doing] > 0) {
            const key = element(
                'span',
                '',
                swatch(color),
                `${doingNames[doing]} ${percent(doings[doing], whole)}`,
            );
            keys.appendChild(key).title = amountWithUnit(doings[doing], selected.metric);
            bar.appendChild(swatch(color)).style.flexGrow = String((1000 * doings[doing]) / whole);
        }
    });
    const section = element('section', 'doings', bar, keys);
    section.hidden = !selected.track.measuresSwitches || whole === 0;
    return section;
}

/** The rows, and the way to show one. @param {App} app */
export function siteList(app) {
    const { selected, state, profile } = app;
    const { rows } = siteTotals(selected);
    const whole = rows.reduce((sum, row) => sum + row.total, 0);
    const colors = doingColors();
    const show = (/** @type {SiteRow} */ { blamed, total, calls, doings }) => {
        const [{ site, what, from }] = [...calls].reduce((a, b) => (b[1] > a[1] ? b : a));
        const more = (/** @type {(call: Site) => boolean} */ differs) =>
            [...calls.keys()].some(differs) ? ', …' : '';
        const way =
            site && site !== blamed
                ? `in ${shortName(app, site)}${more((call) => call.site !== site)}`
                : from &&
                  `from ${shortName(app, from)}${more((call) => call.site === site && call.from !== from)}`;
        const called = shortName(app, what) || 'its own code';
        const made = listEntry(
            `Show the stacks of ${profile.texts[blamed] || 'what is outside Java'}`,
            () => app.update({ site: blamed === state.site ? -1 : blamed, zoom: [] }),
            selected.track.measuresWaits ? colors[doings.indexOf(Math.max(...doings))] : '',
            [
                nameText(shortName(app, blamed) || 'Outside Java'),
                withBar(percent(total, whole), total / rows[0].total),
                nameText(
                    site
                        ? called + more((call) => call.what !== what)
                        : blamed
                          ? 'in the JDK or the JVM'
                          : '',
                ),
                shortAmount(total, selected.metric),
            ],
        );
        made.append(way ? element('span', 'short faint note caller', way) : '');
        made.setAttribute('aria-pressed', String(blamed === state.site));
        return element('li', 'tall', made);
    };
    return { rows, show };
}

/** The rows, and the way to show one. @param {App} app */
export function waitList(app) {
    const { selected, profile } = app;
    const { track } = selected;
    const colors = doingColors();
    const show = (/** @type {number} */ sample) => {
        const { site, what, from } = profile.siteOf(track.stacks[sample]);
        const [start, thread] = [track.times[sample], profile.threads[track.threads[sample]].name];
        const offset = `${(start / 1e6).toFixed(3)} s`;
        const names = (site ? [from, site] : [what]).filter(Boolean).map((name) => shortName(app, name));
        const made = listEntry(
            `Open this wait of ${thread}, at ${offset}`,
            () => app.openStretch(track, sample, start, track.endOf(sample)),
            colors[track.doings[sample]],
            [
                nameText(names.join(' › ') || 'Outside Java'),
                duration(track.waits[sample]),
                nameText(thread),
                profile.info.date > 0 ? clockTime(profile.info.date, start, 3) : offset,
            ],
        );
        return element('li', 'tall', made);
    };
    return { rows: longestWaits(selected), show };
}
