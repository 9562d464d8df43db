// The details panel's parts for counted calls: a method's latencies and callers, and the chosen slow call.
import { button, element, nameText, withBar } from '../shell/dom.js';
import { amountWithUnit, counted, splitPackage, withCommas } from '../shell/format.js';
import { calledMethods, callTime, listedSlowCalls } from './call_sums.js';
import { listEntry } from './sites.js';
import { calledName, callStart } from './slow_view.js';

/** @import { CalledMethod, Latencies } from './call_sums.js' */
/** @import { SlowCall } from './calls.js' */
/** @import { Details } from './details.js' */

const latencyColumns = 30;

/** Columns of calls, over a logarithmic scale of their length. @param {Latencies} latencies */
function latencyChart({ steps, longest }) {
    const shortest = Math.max(steps[0].mean, 1);
    // No column is narrower than a class, or gaps would show that are not there.
    const growth = Math.max((longest / shortest) ** (1 / latencyColumns), 1.0625);
    const place = (/** @type {number} */ length) =>
        Math.log(Math.max(length / shortest, 1)) / Math.log(growth);
    const counts = Array(Math.min(Math.floor(place(longest)) + 1, latencyColumns)).fill(0);
    steps.forEach(
        ({ mean, count }) => (counts[Math.min(Math.floor(place(mean)), counts.length - 1)] += count),
    );
    const most = Math.max(...counts);
    const columns = counts.map((count, index) => {
        const [from, to] = [index, index + 1].map((edge) =>
            callTime(Math.min(shortest * growth ** edge, longest)),
        );
        const column = element('i', '');
        column.title = `${counted(count, 'call')} of about ${from === to ? from : `${from} to ${to}`}`;
        column.style.setProperty('--share', count > 0 ? `max(2px, ${(100 * count) / most}%)` : '0px');
        return column;
    });
    const ends = [callTime(shortest), callTime(longest)];
    const chart = element('div', 'latency-chart', ...columns);
    Object.assign(chart, { role: 'img', ariaLabel: `Calls by length, from ${ends.join(' to ')}` });
    return [chart, element('div', 'latency-scale faint', ...ends.map((end) => element('span', '', end)))];
}

/** @param {Details} details @param {CalledMethod} method @param {number} index Among its overloads. */
function overloadSections(details, { signature, calls, self, total, latencies, callers }, index) {
    const facts = {
        Calls: withCommas(calls),
        Total: callTime(total),
        Self: callTime(self),
        Mean: callTime(latencies.mean),
        p50: callTime(latencies.percentile(50)),
        p90: callTime(latencies.percentile(90)),
        p99: callTime(latencies.percentile(99)),
        Longest: callTime(latencies.longest),
    };
    const pairs = Object.entries(facts).flatMap(([name, value]) => [
        element('dt', '', name),
        element('dd', '', value),
    ]);
    const untimed = latencies.count > 0 ? calls - latencies.count : 0;
    const rows = [...callers].sort((a, b) => b[1] - a[1]);
    const show = (/** @type {[number, number]} */ [caller, count]) =>
        element(
            'li',
            '',
            caller < 0 ? nameText('[no caller]') : details.link(caller),
            withBar(withCommas(count), count / calls),
        );
    return [
        element(
            'section',
            'latency',
            element('h3', 'short', signature || 'Its own calls'),
            element('dl', 'weights', ...pairs),
            ...(latencies.count > 0 ? latencyChart(latencies) : []),
            element(
                'p',
                'faint',
                untimed > 0 ? `Not timed, and in no mean or percentile: ${counted(untimed, 'call')}` : '',
            ),
        ),
        details.section(`by-calls overload-${index}`, 'Callers, by calls', { rows, show }, 5),
    ];
}

/** @param {Details} details @param {SlowCall[]} rows */
function slowCallsSection(details, rows) {
    const { app } = details;
    const { profile } = app;
    const show = (/** @type {SlowCall} */ call) => {
        const thread = profile.threads[call.thread].name;
        const began = callStart(profile, call);
        const made = listEntry(`Open this call of ${thread}, at ${began}`, () => app.chooseCall(call), '', [
            nameText(splitPackage(calledName(profile, call))[1]),
            callTime(call.length),
            nameText(thread),
            began,
        ]);
        made.setAttribute('aria-pressed', String(call === app.selected.call));
        return element('li', 'tall', made);
    };
    return details.section('slow', 'Slow calls', { rows, show }, 5);
}

/** Empty if its own calls were not counted. @param {Details} details @param {number} name */
export function calledMethodSections(details, name) {
    const { selected, profile } = details.app;
    const overloads = calledMethods(selected).filter((method) => method.name === name);
    const slow = listedSlowCalls(selected).inRange.filter((call) => profile.stacks.name[call.stack] === name);
    const sections = overloads.flatMap((method, index) => overloadSections(details, method, index));
    return sections.length > 0 ? [...sections, slowCallsSection(details, slow)] : [];
}

/** @param {Details} details */
export function callsOverview(details) {
    const { app } = details;
    const { texts } = app.profile;
    const show = (/** @type {CalledMethod} */ { name, signature, calls, self, latencies }) => {
        const note =
            latencies.count > 0
                ? `mean ${callTime(latencies.mean)}, longest ${callTime(latencies.longest)}`
                : '';
        const cells = [
            nameText(splitPackage(texts[name])[1] + signature),
            withCommas(calls),
            note,
            self > 0 ? `self ${callTime(self)}` : '',
        ];
        return element(
            'li',
            'tall',
            listEntry(texts[name] + signature, () => app.select(name), '', cells),
        );
    };
    return [
        details.section('called', 'Most called', { rows: calledMethods(app.selected), show }, 7),
        slowCallsSection(details, listedSlowCalls(app.selected).inRange),
    ];
}

/**
 * What it was, what the other events have of it, and its stack.
 * @param {Details} details @param {SlowCall} call
 */
export function chosenCallSections(details, call) {
    const { app } = details;
    const { profile, selected, state } = app;
    const { stacks, frames, texts } = profile;
    const { name, id } = profile.threads[call.thread];
    const descriptor = texts[frames.descriptor[stacks.frame[call.stack]]];
    const events = profile.tracks.flatMap((track, index) => {
        const open = () => app.chooseTrack(index, { view: state.view === 'slow' ? 'flame' : state.view });
        const amount = amountWithUnit(selected.totalOf(track), track.metrics[selected.metricOf(track)]);
        return track.calls || !profile.hasTimes
            ? []
            : [button('control', `Show ${track.name} in this call`, open, `${track.name}: ${amount}`)];
    });
    const rows = [];
    for (let stack = call.stack; stack !== 0; stack = stacks.parent[stack]) {
        rows.push(stacks.frame[stack]);
    }
    const show = (/** @type {number} */ frame) =>
        element(
            'li',
            '',
            details.link(frames.name[frame]),
            element('span', 'faint', frames.line[frame] ? `line ${frames.line[frame]}` : ''),
        );
    return [
        element(
            'section',
            'summary chosen-call',
            button('icon close', 'Leave this call (Esc)', () => app.update({ slow: -1 }), '×'),
            element('h2', '', `${splitPackage(calledName(profile, call))[1]} took ${callTime(call.length)}`),
            element('p', 'faint', `In ${name}${id && ` (${id})`}, from ${callStart(profile, call)}`),
            element('p', 'faint', descriptor && calledName(profile, call) + descriptor),
            events.length > 0 ? element('div', 'actions', ...events) : '',
        ),
        details.section('call-stack', 'Its stack', { rows, show }, 8),
    ];
}
