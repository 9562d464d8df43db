// The panel beside the views: the selected method or, with none, the hottest methods or call sites.
import { button, byId, element, nameText, withBar } from '../shell/dom.js';
import { percent, splitPackage, withCommas } from '../shell/format.js';
import { calledMethodSections, callsOverview, chosenCallSections } from './call_details.js';
import { kindBar, kindList } from './colors.js';
import { changeBadges, changeCell, changeOf, weightList } from './columns.js';
import { isHiddenAsNoise } from './noise.js';
import { doingsSection, siteList, waitList } from './sites.js';
import { noKinds } from './stacks.js';

/** @import { Part } from './columns.js' */
/** @import { App } from './main.js' */
/** @import { Method, Sums } from './stacks.js' */

export class Details {
    /** @param {App} app */
    constructor(app) {
        this.app = app;
        /** The lists that the reader has lengthened. @type {Set<string>} */
        this.lengthened = new Set();
        /** The track and the method that the panel is about. */
        this.subject = '';
    }

    /**
     * A section with the first rows, and a button for more.
     * @template Row
     * @param {string} id @param {string} title @param {{rows: Row[], show: (row: Row) => HTMLElement}} list
     * @param {number} usual
     */
    section(id, title, { rows, show }, usual) {
        const shown = rows.slice(0, this.lengthened.has(id) ? 500 : usual);
        const section = element(
            'section',
            id,
            element('h3', '', title),
            element('ul', '', ...shown.map(show)),
        );
        if (rows.length > shown.length && !this.lengthened.has(id)) {
            const lengthen = () => {
                this.lengthened.add(id);
                this.app.render();
            };
            section.append(
                button('link more', 'Show more', lengthen, `${withCommas(rows.length - usual)} more`),
            );
        }
        section.hidden = rows.length === 0;
        return section;
    }

    /**
     * A section with the heaviest rows.
     * @template {Sums} Row
     * @param {string} id @param {string} title @param {Row[]} rows @param {Part} part
     * @param {(row: Row) => HTMLElement} label
     */
    list(id, title, rows, part, label, usual = 5) {
        const { selected, profile } = this.app;
        const sizeOf = (/** @type {Row} */ row) =>
            profile.isDiff ? Math.abs(changeOf(selected, row, part)) : row[part];
        const sized = rows.map((row) => ({ row, size: sizeOf(row) })).sort((a, b) => b.size - a.size);
        const amount = (/** @type {Row} */ row, /** @type {number} */ size) =>
            profile.isDiff
                ? changeCell(selected, row, part)
                : withBar(percent(size, selected.total), size / sized[0].size);
        const show = (/** @type {typeof sized[0]} */ { row, size }) =>
            element('li', '', label(row), amount(row, size));
        return this.section(id, title, { rows: sized, show }, usual);
    }

    /** A method's lines, with the columns and in the order of `--view lines`. @param {number[]} calls */
    lines(calls) {
        const { selected, profile } = this.app;
        const { texts, frames } = profile;
        const { weighed } = selected;
        const frameOf = (/** @type {number} */ stack) => weighed.stacks.frame[stack];
        const keyOf = (/** @type {number} */ frame) =>
            `${frames.descriptor[frame]} ${frames.file[frame]} ${frames.line[frame]}`;
        const frameByKey = new Map(calls.map(frameOf).map((frame) => [keyOf(frame), frame]));
        const rows = weighed
            .grouped(calls, (stack) => Number(frameByKey.get(keyOf(frameOf(stack)))))
            .sort((a, b) => b.self - a.self || b.total - a.total || frames.line[a.key] - frames.line[b.key]);
        const show = (/** @type {typeof rows[0]} */ row) => {
            const line = frames.line[row.key];
            const name = nameText(line ? `${texts[frames.file[row.key]] || 'line'}:${line}` : 'unknown line');
            name.title = texts[frames.descriptor[row.key]];
            const share = (/** @type {Part} */ part) =>
                profile.isDiff
                    ? changeCell(selected, row, part)
                    : element('span', '', percent(row[part], selected.total));
            return element('li', '', name, share('self'), share('total'));
        };
        const hasLines = rows.some(({ key }) => frames.line[key]);
        const section = this.section('lines', '', { rows: hasLines ? rows : [], show }, 5);
        section.children[0].append(...['Lines', 'Self', 'Total'].map((text) => element('span', '', text)));
        return section;
    }

    /** @param {number} method */
    link(method) {
        const name = this.app.profile.texts[method];
        return button(
            'link line',
            name,
            () => this.app.update({ method: name }),
            nameText(
                name
                    .split(' in ')
                    .map((part) => splitPackage(part)[1])
                    .join(' in '),
            ),
        );
    }

    /** For a track whose leaves say little: a wait ends in the kernel, and an allocation in a class. */
    sitesOverview() {
        const { app } = this;
        const { measuresWaits, measuresSwitches } = app.selected.track;
        const hot = [...app.selected.methods.values()].filter((method) => method.self > 0);
        return [
            doingsSection(app),
            this.section(
                'sites',
                measuresWaits ? 'Where it waits' : 'Call sites',
                siteList(app),
                measuresWaits ? 5 : 7,
            ),
            this.section('waits', 'Longest waits', waitList(app), 5),
            this.list('hottest', 'Leaves', measuresSwitches ? [] : hot, 'self', (method) =>
                this.link(method.name),
            ),
        ];
    }

    overview() {
        const { selected, profile } = this.app;
        if (selected.track.calls) {
            return callsOverview(this);
        }
        if (selected.track.hasSites) {
            return this.sitesOverview();
        }
        const { stacks, self } = selected.weighed;
        const kinds = noKinds();
        self.forEach((weight, stack) => (kinds[stacks.kind[stack]] += weight));
        const byKind = element('section', 'kinds', element('h3', '', 'Self, by kind of code'));
        byKind.append(kindBar(kinds), kindList(kinds));
        byKind.hidden = profile.isDiff || kinds[0] === selected.total;
        const hot = [...selected.methods.values()].filter(
            (method) => method.self + method.selfBefore > 0 && !isHiddenAsNoise(selected, method, 'self'),
        );
        const title = profile.isDiff ? 'Largest changes, by self' : 'Hottest methods, by self';
        return [byKind, this.list('hottest', title, hot, 'self', (method) => this.link(method.name), 15)];
    }

    /** @param {Method} method */
    describe(method) {
        const { app } = this;
        const { selected, state, profile } = app;
        const { texts, frames } = profile;
        const { weighed } = selected;
        const { stacks } = weighed;
        const [prefix, rest] = splitPackage(state.method);
        const calls = stacks.callsOf(method.name);
        const library = texts[frames.module[stacks.frame[calls[0]]]];
        const descriptorOf = (/** @type {number} */ stack) => texts[frames.descriptor[stacks.frame[stack]]];
        const signatures = weighed.grouped(calls, descriptorOf).filter(({ key }) => key);
        // That frame's descriptor is a list of methods, each of which may have had all its weight.
        const isInlinedCode = state.method.startsWith('[inlined code]');
        const candidates = isInlinedCode
            ? signatures.flatMap((row) =>
                  row.key
                      .slice(1, -1)
                      .split(', ')
                      .map((key) => ({ ...row, key })),
              )
            : [];
        const link = (/** @type {{key: number}} */ { key }) => this.link(key);
        const line = (/** @type {{key: string}} */ { key }) => Object.assign(nameText(key), { title: key });
        const focus = () => app.narrow('focus', method.name);
        const actions = [
            button('control', 'Keep only the stacks with this method (f)', focus, 'Focus'),
            button(
                'control',
                'Drop the stacks with this method (x)',
                () => app.narrow('hide', method.name),
                'Hide',
            ),
            button(
                'control',
                'Take it out of the stacks, and keep them (z)',
                () => app.foldMethod(method.name),
                'Fold',
            ),
            button('control', 'Go to its heaviest call (g)', () => app.locate(method.name), 'Locate'),
        ];
        const ownCalls = selected.track.calls ? calledMethodSections(this, method.name) : [];
        const hasKinds = !selected.track.calls && method.kinds.slice(1).some(Boolean);
        const summary = element(
            'section',
            'summary',
            button('icon close', 'Select nothing (Esc)', () => app.update({ method: '' }), '×'),
            element('h2', '', rest, ...changeBadges(selected, method)),
            element('p', 'faint', prefix.slice(0, -1) || library),
            ownCalls.length > 0 ? '' : weightList(selected, method, ['total', 'self']),
            selected.track.calls && ownCalls.length === 0
                ? element('p', 'faint', 'None of its own calls was counted here.')
                : '',
            ...(hasKinds ? [kindBar(method.kinds), kindList(method.kinds)] : []),
            element('div', 'actions', ...actions),
        );
        const called = weighed.callees(method.name).map((row) => ({ ...row, name: row.key }));
        const callees = this.list('callees', 'Callees', called, 'total', link);
        if (selected.track.calls) {
            return [summary, ...ownCalls, callees];
        }
        return [
            summary,
            isInlinedCode
                ? this.list('candidates', 'It may be in', candidates, 'total', line)
                : this.list('signatures', 'Signatures', signatures, 'total', line, 3),
            this.lines(calls),
            this.list('callers', 'Callers', weighed.callers(method.name), 'total', link),
            callees,
        ];
    }

    render() {
        const { selected } = this.app;
        const subject = `${selected.state.track} ${selected.method} ${selected.state.slow}`;
        if (this.subject !== subject) {
            this.subject = subject;
            this.lengthened.clear();
            byId('details').scrollTop = 0;
        }
        const method = selected.methods.get(selected.method);
        const call = selected.call ? chosenCallSections(this, selected.call) : [];
        byId('details').replaceChildren(...call, ...(method ? this.describe(method) : this.overview()));
    }
}
