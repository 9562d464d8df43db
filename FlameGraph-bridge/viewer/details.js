// The panel beside the views: the selected method or, with none, the hottest.
import { kindBar, kindList } from './colors.js';
import { changeBadges, changeCell, changeOf, weightList } from './columns.js';
import { button, byId, element, withBar } from './dom.js';
import { percent, splitPackage, withCommas } from './format.js';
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
        this.shownMethod = -1;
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
        const shown = sized.slice(0, this.lengthened.has(id) ? 500 : usual);
        const amount = (/** @type {Row} */ row, /** @type {number} */ size) =>
            profile.isDiff
                ? changeCell(selected, row, part)
                : withBar(percent(size, selected.total), size / shown[0].size);
        const items = shown.map(({ row, size }) => element('li', '', label(row), amount(row, size)));
        const section = element('section', id, element('h3', '', title), element('ul', '', ...items));
        if (rows.length > shown.length && !this.lengthened.has(id)) {
            const lengthen = () => {
                this.lengthened.add(id);
                this.render();
            };
            section.append(
                button('link more', 'Show more', lengthen, `${withCommas(rows.length - usual)} more`),
            );
        }
        section.hidden = rows.length === 0;
        return section;
    }

    /** @param {number} method */
    link(method) {
        const name = this.app.profile.texts[method];
        return button('link short', name, () => this.app.update({ method: name }), splitPackage(name)[1]);
    }

    overview() {
        const { selected, profile } = this.app;
        const { stacks, self } = selected.weighed;
        const kinds = noKinds();
        self.forEach((weight, stack) => (kinds[stacks.kind[stack]] += weight));
        const byKind = element('section', 'kinds', element('h3', '', 'Self, by kind of code'));
        byKind.append(kindBar(kinds), kindList(kinds));
        byKind.hidden = profile.isDiff || kinds[0] === selected.total;
        const hot = [...selected.methods.values()].filter((method) => method.self + method.selfBefore > 0);
        const title = profile.isDiff ? 'Largest changes, by self' : 'Hottest methods, by self';
        return [byKind, this.list('hottest', title, hot, 'self', (method) => this.link(method.name), 15)];
    }

    /** @param {Method} method */
    describe(method) {
        const { app } = this;
        const { selected, state, profile } = app;
        const { texts, frames, stacks } = profile;
        const { weighed } = selected;
        const [prefix, rest] = splitPackage(state.method);
        const calls = stacks.callsOf(method.name);
        const library = texts[frames.module[stacks.frame[calls[0]]]];
        const lines = weighed.grouped(calls, (stack) => {
            const frame = stacks.frame[stack];
            return frames.line[frame] ? `${texts[frames.file[frame]] || 'line'}:${frames.line[frame]}` : '';
        });
        const hasLines = lines.some(({ key }) => key);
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
        const line = (/** @type {{key: string}} */ { key }) =>
            Object.assign(element('span', 'short', key || 'unknown line'), { title: key });
        const focus = () => app.narrow('focus');
        const actions = [
            button('control', 'Keep only the stacks with this method (f)', focus, 'Focus'),
            button('control', 'Drop the stacks with this method (x)', () => app.narrow('hide'), 'Hide'),
            button('control', 'Go to its heaviest call (g)', () => app.locate(), 'Locate'),
        ];
        return [
            element(
                'section',
                'summary',
                button('icon close', 'Select nothing (Esc)', () => app.update({ method: '' }), '×'),
                element('h2', '', rest, ...changeBadges(selected, method)),
                element('p', 'faint', prefix.slice(0, -1) || library),
                weightList(selected, method, ['total', 'self']),
                ...(method.kinds.slice(1).some(Boolean)
                    ? [kindBar(method.kinds), kindList(method.kinds)]
                    : []),
                element('div', 'actions', ...actions),
            ),
            isInlinedCode
                ? this.list('candidates', 'It may be in', candidates, 'total', line)
                : this.list('signatures', 'Signatures', signatures, 'total', line, 3),
            this.list('lines', 'Hot lines, with their callees', hasLines ? lines : [], 'total', line, 3),
            this.list('callers', 'Callers', weighed.callers(method.name), 'total', link),
            this.list('callees', 'Callees', weighed.callees(method.name), 'total', link),
        ];
    }

    render() {
        const { selected } = this.app;
        if (this.shownMethod !== selected.method) {
            this.shownMethod = selected.method;
            this.lengthened.clear();
            byId('details').scrollTop = 0;
        }
        const method = selected.methods.get(selected.method);
        byId('details').replaceChildren(...(method ? this.describe(method) : this.overview()));
    }
}
