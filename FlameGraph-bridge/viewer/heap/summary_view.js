// What the page opens on: the leak suspects, and beside them the heap at a glance.
import { button, byId, element, methodName, swatch, withBar } from '../shell/dom.js';
import { percent, withCommas } from '../shell/format.js';
import { plainTable, scrollByKey } from './document.js';
import { childrenSection } from './node_parts.js';
import { withoutPackages, wrappingName } from './packages.js';
import { classLink, faintNote, sizedEntry, stepList } from './panel.js';
import { byteSize, quantity } from './sizes.js';

/** @import { Content } from '../shell/dom.js' */
/** @import { App } from './main.js' */
/** @import { ReachabilityRow, Suspect } from './report.js' */

const glanceRows = 6;

/** The theme's variable for each reachability. @type {Record<string, string>} */
const reachabilityColors = {
    'strong': 'share-bar',
    'soft': 'running',
    'weak': 'waiting',
    'pending finalization': 'pause',
};

/** @param {App} app @param {Suspect} suspect */
function suspectCard(app, { holder, sentence, retained_bytes: bytes, path, place }) {
    // Leaked loaders have no one place among the holders.
    const loaders = app.heap.report.loaders.findIndex((row) => row.leak && row.name.startsWith(`${holder} `));
    const isLoader = place.length === 0 && loaders >= 0;
    const open = () => app.goTo(isLoader ? { view: 'loaders', loaders } : { view: 'flame', zoom: place });
    const where = isLoader ? 'among the loaders' : 'in the flame graph';
    const title = `Show ${holder} ${where}`;
    const size = withBar(`${byteSize(bytes)} (${percent(bytes, app.heap.bytes)})`, bytes / app.heap.bytes);
    return element(
        'section',
        'card suspect',
        element(
            'div',
            'card-head',
            element('h2', '', button('quiet', title, open, wrappingName(holder))),
            size,
        ),
        Object.assign(element('p', 'sentence', withoutPackages(sentence)), { title: sentence }),
        stepList(app, path),
        button('link more', title, open, `Show ${where}`),
    );
}

/** @param {App} app */
function suspectCards(app) {
    const { report, hasGraph } = app.heap;
    const none = hasGraph
        ? 'Nothing holds so much of this heap that it stands out. The flame graph shows what holds each part.'
        : 'The graph of references was not built, so this page has only the classes.';
    const cards = report.suspects.map((suspect) => suspectCard(app, suspect));
    return cards.length > 0 ? cards : [element('p', 'card', none)];
}

/** Opens to its largest classes. @param {App} app @param {ReachabilityRow} row @param {string} color */
function reachabilityRow(app, { name, objects, bytes, classes: all }, color) {
    const classes = all.slice(0, glanceRows);
    const head = element(
        'summary',
        '',
        element('span', 'line', swatch(color), name),
        element('span', 'faint', quantity(objects, 'object')),
        element('span', '', byteSize(bytes)),
        element('span', '', percent(bytes, app.heap.bytes)),
    );
    const cells = classes.map((row) => [
        byteSize(row.shallow_bytes),
        withCommas(row.instances),
        classLink(app, row.name),
    ]);
    const omitted = {
        count: classes.reduce((rest, row) => rest - row.instances, objects),
        bytes: classes.reduce((rest, row) => rest - row.shallow_bytes, bytes),
    };
    const table = plainTable(2, ['Shallow', 'Instances', 'Class'], cells);
    const rest = `And ${quantity(omitted.count, 'more object')}, ${byteSize(omitted.bytes)}`;
    return element('details', '', head, table, faintNote(omitted.count > 0 ? rest : ''));
}

/** @param {App} app */
function reachabilityParts(app) {
    const rows = app.heap.report.reachability.filter((row) => row.objects > 0);
    const colors = rows.map(({ name }) => `var(--${reachabilityColors[name] ?? 'faint'})`);
    const bar = element('div', 'kind-bar', ...colors.map(swatch));
    rows.forEach(({ bytes }, index) => {
        /** @type {HTMLElement} */ (bar.children[index]).style.flexGrow = String(
            (1000 * bytes) / app.heap.bytes,
        );
    });
    return rows.length > 0
        ? [bar, ...rows.map((row, index) => reachabilityRow(app, row, colors[index]))]
        : [];
}

/**
 * The largest few of a list.
 * @param {App} app @param {{name: string, bytes: number, open: () => void}[]} rows @param {string} noun
 * @param {number} omitted How many more the report had no room for.
 */
function glanceEntries(app, rows, noun, omitted = 0) {
    const entries = rows
        .sort((a, b) => b.bytes - a.bytes)
        .slice(0, glanceRows)
        .map(({ name, bytes, open }) =>
            sizedEntry({ label: methodName(name), title: name, bytes, whole: app.heap.bytes, open }),
        );
    const more = rows.length + omitted - entries.length;
    return more > 0 ? [...entries, faintNote(`And ${quantity(more, `more ${noun}`)}`)] : entries;
}

/** @param {App} app */
function glanceSections(app) {
    const { classes, omitted_classes: omitted, loaders, inspections } = app.heap.report;
    const largest = classes.map(({ name, shallow_bytes: bytes }, index) => ({
        name,
        bytes,
        open: () => app.goTo({ view: 'classes', classes: index }),
    }));
    const leaked = loaders.flatMap(({ name, retained_bytes: bytes, leak }, index) =>
        leak ? [{ name, bytes, open: () => app.goTo({ view: 'loaders', loaders: index }) }] : [],
    );
    const wasteful = inspections.flatMap(({ name, bytes }, index) => {
        const open = () => {
            app.goTo({ view: 'inspections' });
            byId('inspection-cards').children[index].scrollIntoView({ block: 'nearest' });
        };
        return bytes > 0 ? [{ name, bytes, open }] : [];
    });
    /** @type {[string, string, Content[]][]} */
    const sections = [
        ['reachability', 'Reachability', reachabilityParts(app)],
        ['leaked-loaders', 'Leaked class loaders', glanceEntries(app, leaked, 'loader')],
        ['largest-classes', 'Largest classes', glanceEntries(app, largest, 'class', omitted.count)],
        ['to-gain', 'To gain', glanceEntries(app, wasteful, 'inspection')],
    ];
    return sections
        .filter(([, , parts]) => parts.length > 0)
        .map(([id, heading, parts]) =>
            Object.assign(element('section', '', element('h3', '', heading), ...parts), { id }),
        );
}

export class SummaryView {
    /** @param {App} app */
    constructor(app) {
        this.app = app;
        const { warnings } = app.heap.report.dump;
        byId('summary-warnings').append(...warnings.map((warning) => element('li', '', warning)));
        byId('summary-warnings').hidden = warnings.length === 0;
        byId('suspects').append(...suspectCards(app));
        const open = (/** @type {{place: number[]}} */ node) => app.goTo({ view: 'flame', zoom: node.place });
        byId('top-holders').append(childrenSection(app.heap.holders.root, open, 'Largest holders'));
        byId('glance').append(...glanceSections(app));
    }

    render() {
        return { status: quantity(this.app.heap.report.suspects.length, 'leak suspect') };
    }

    /** @param {string} key */
    press(key) {
        return scrollByKey('summary', key);
    }
}
