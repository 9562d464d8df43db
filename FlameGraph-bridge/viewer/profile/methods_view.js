// The table of methods. A search narrows it.
import { byId, element, methodName } from '../shell/dom.js';
import { byName, counted } from '../shell/format.js';
import { Table } from '../shell/table.js';
import { kindBar } from './colors.js';
import { changeBadges, weightColumns } from './columns.js';
import { isHiddenAsNoise } from './noise.js';

/** @import { App } from './main.js' */
/** @import { Method } from './stacks.js' */
/** @import { Column } from '../shell/table.js' */

export class MethodsView {
    /** @param {App} app */
    constructor(app) {
        this.app = app;
        /** @type {Table<Method>} */
        this.table = new Table(
            byId('methods-table'),
            (method, how) =>
                app.update({ method: app.profile.texts[method.name] }, how === 'move' ? 'moving' : ''),
            ({ id }) => app.sortBy(id),
        );
    }

    /** @returns {Column<Method>[]} */
    columns() {
        const { selected, profile } = this.app;
        const nameOf = (/** @type {Method} */ method) => profile.texts[method.name];
        const nameCell = (/** @type {Method} */ method) =>
            element('span', 'line', methodName(nameOf(method)), ...changeBadges(selected, method));
        return [
            ...weightColumns(selected, 'self'),
            ...weightColumns(selected, 'total'),
            { id: 'method', title: 'Method', cell: nameCell, key: nameOf },
            { id: 'kinds', title: 'Ran as', width: 96, spare: 3, cell: (method) => kindBar(method.kinds) },
        ];
    }

    /** Ties go by total, then by name. @param {(method: Method) => number | string} keyOf */
    sortedRows(keyOf) {
        const { selected, state, profile } = this.app;
        const methods = selected.search.names ? selected.matches.methods : [...selected.methods.values()];
        const absentFrom = state.only === 'new' ? 'totalBefore' : 'total';
        const sign = state.ascending ? 1 : -1;
        const byTotal = (/** @type {Method} */ a, /** @type {Method} */ b) =>
            b.total - a.total || byName(profile.texts, a, b);
        const isNoise = (/** @type {Method} */ method) =>
            isHiddenAsNoise(selected, method, 'self') && isHiddenAsNoise(selected, method, 'total');
        return methods
            .filter((method) => selected.search.names || !isNoise(method))
            .filter((method) => state.only === 'all' || !method[absentFrom])
            .map((method) => ({ method, key: keyOf(method) }))
            .sort((a, b) => (a.key === b.key ? byTotal(a.method, b.method) : a.key < b.key ? -sign : sign))
            .map(({ method }) => method);
    }

    render() {
        const { selected, state } = this.app;
        const { sort, ascending, only, absolute, noise } = state;
        const columns = this.columns();
        const { id, key = () => 0 } =
            columns.find((column) => column.id === sort && column.key) ?? columns[0];
        const inputs = [selected.methods, selected.search, id, ascending, only, absolute, noise];
        const rows = selected.cached('methodRows', inputs, () => this.sortedRows(key));
        const { method } = selected;
        const current = rows.findIndex((row) => row.name === method);
        this.table.show({ columns, rows, listing: [rows], current, marked: method, sort: { id, ascending } });
        const hidesNoise = selected.profile.noises && !noise && !selected.search.names;
        return counted(rows.length, 'method') + (hidesNoise ? ' beyond the noise' : '');
    }

    get cursor() {
        return this.table.rows[this.table.current]?.name ?? -1;
    }

    /** @param {string} key */
    press(key) {
        if (key === 'Enter') {
            this.app.update({ view: 'sandwich' });
            return true;
        }
        return this.table.press(key);
    }
}
