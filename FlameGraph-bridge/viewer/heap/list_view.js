// A table of one of the report's lists, which a heading sorts and a search narrows.
import { byId, element, methodName } from '../shell/dom.js';
import { withCommas } from '../shell/format.js';
import { Table } from '../shell/table.js';
import { faintNote, panelSection } from './panel.js';
import { omittedText, quantity } from './sizes.js';

/** @import { Content } from '../shell/dom.js' */
/** @import { Column } from '../shell/table.js' */
/** @import { App } from './main.js' */
/** @import { Omitted } from './report.js' */
/** @import { ListName } from './state.js' */

/**
 * It opens sorted by the column `sortedBy`. A search looks in a row's `texts`, and Enter calls `open`. `note`
 * is for a list whose rows are a choice, and not all that had room.
 * @template Row
 * @typedef {{name: ListName, noun: string, rows: Row[], omitted?: Omitted, note?: string,
 *     columns: Column<Row>[], sortedBy: string, texts(row: Row): string[], details(row: Row): Content[],
 *     open?(row: Row): void}} List
 */

/**
 * @template {{name: string}} Row
 * @param {string} title @param {(row: Row) => Content[]} [after] What follows the name.
 * @returns {Column<Row>}
 */
export function nameColumn(title, after = () => []) {
    const cell = (/** @type {Row} */ row) => element('span', 'line', methodName(row.name), ...after(row));
    return { id: 'title', title, cell, key: (row) => row.name };
}

/** @template Row */
export class ListView {
    /** @param {App} app @param {List<Row>} list */
    constructor(app, list) {
        this.app = app;
        this.list = list;
        const scroller = element('div', 'table');
        scroller.id = `${list.name}-table`;
        scroller.setAttribute('role', 'grid');
        const note = list.omitted ? omittedText(list.omitted, list.noun) : list.note;
        byId(`${list.name}-view`).append(scroller, note ? element('p', 'omitted', note) : '');
        /** @type {Table<Row>} */
        this.table = new Table(
            scroller,
            (row, how) => this.choose(row, how === 'move' ? 'moving' : ''),
            ({ id, width }) =>
                app.update({ sort: id, ascending: id === this.sort.id ? !this.sort.ascending : !width }),
        );
        this.listed = { key: '', rows: list.rows };
    }

    get sort() {
        const { sort, ascending } = this.app.state;
        const column = this.list.columns.find(({ id, key }) => key && id === sort);
        return column ? { id: sort, ascending } : { id: this.list.sortedBy, ascending: false };
    }

    /** The rows that match, in their order. */
    get rows() {
        const { list, sort } = this;
        const { pattern } = this.app.search;
        const key = JSON.stringify([sort, String(pattern)]);
        if (key !== this.listed.key) {
            const keyOf = list.columns.find(({ id }) => id === sort.id)?.key ?? (() => 0);
            const sign = sort.ascending ? 1 : -1;
            const rows = list.rows
                .filter((row) => !pattern || list.texts(row).some((text) => pattern.test(text)))
                .sort((a, b) => (keyOf(a) === keyOf(b) ? 0 : keyOf(a) < keyOf(b) ? -sign : sign));
            this.listed = { key, rows };
        }
        return this.listed.rows;
    }

    /** @returns {Row | undefined} */
    get chosen() {
        const row = this.list.rows[this.app.state[this.list.name]];
        return this.rows.includes(row) ? row : this.rows[0];
    }

    /** @param {Row} row @param {string} gesture */
    choose(row, gesture) {
        this.app.update({ [this.list.name]: this.list.rows.indexOf(row) }, gesture);
    }

    render() {
        const { list, rows, sort, chosen } = this;
        const current = chosen ? rows.indexOf(chosen) : -1;
        const marked = `${this.app.visit} ${chosen && list.rows.indexOf(chosen)}`;
        this.table.show({ columns: list.columns, rows, listing: [rows], current, marked, sort });
        const all = quantity(list.rows.length, list.noun);
        const found = rows.length > 0 ? `${withCommas(rows.length)} of ${all}` : `No ${list.noun} matches`;
        return { status: all, found, matches: rows.length, subject: chosen };
    }

    details() {
        const { chosen, list } = this;
        const none = list.rows.length > 0 ? `No ${list.noun} matches.` : `There is no ${list.noun}.`;
        return chosen ? list.details(chosen) : [panelSection('', faintNote(none))];
    }

    /** @param {number} step */
    stepToMatch(step) {
        const next = this.rows.at((this.table.current + step) % this.rows.length);
        if (next) {
            this.choose(next, 'moving');
        }
    }

    /** @param {string} key */
    press(key) {
        if (key === 'Enter' && this.chosen && this.list.open) {
            this.list.open(this.chosen);
            return true;
        }
        return this.table.press(key);
    }
}
