// The table of methods. A search narrows it.
import { kindBar } from './colors.js';
import { changeBadges, weightColumns } from './columns.js';
import { byId, element, methodName } from './dom.js';
import { counted } from './format.js';
import { Table } from './table.js';

/** @import { App } from './main.js' */
/** @import { Method } from './stacks.js' */
/** @import { Column } from './table.js' */

export class MethodsView {
    /** @param {App} app */
    constructor(app) {
        this.app = app;
        /** @type {Table<Method>} */
        this.table = new Table(
            byId('methods-table'),
            (method) => this.reveal(method.name),
            ({ id }) =>
                app.update({
                    sort: id,
                    ascending: id === app.state.sort ? !app.state.ascending : id === 'method',
                }),
        );
    }

    /** @returns {Column<Method>[]} */
    columns() {
        const { selected, profile } = this.app;
        return [
            ...weightColumns(selected, 'self'),
            ...weightColumns(selected, 'total'),
            {
                id: 'method',
                title: 'Method',
                cell: (method) =>
                    element(
                        'span',
                        'line',
                        methodName(profile.texts[method.name]),
                        ...changeBadges(selected, method),
                    ),
                key: (method) => profile.texts[method.name],
            },
            { id: 'kinds', title: 'Ran as', width: '96px', cell: (method) => kindBar(method.kinds) },
        ];
    }

    /** Ties go by total, then by name. @param {(method: Method) => number | string} keyOf */
    sortedRows(keyOf) {
        const {
            selected,
            state,
            profile: { texts },
        } = this.app;
        const methods = selected.search.names ? selected.matches.methods : [...selected.methods.values()];
        const sign = state.ascending ? 1 : -1;
        return methods
            .filter(
                (method) =>
                    state.only === 'all' || !(state.only === 'new' ? method.totalBefore : method.total),
            )
            .map((method) => ({ method, key: keyOf(method) }))
            .sort((a, b) =>
                a.key !== b.key
                    ? a.key < b.key
                        ? -sign
                        : sign
                    : b.method.total - a.method.total ||
                      (texts[a.method.name] < texts[b.method.name] ? -1 : 1),
            )
            .map(({ method }) => method);
    }

    render() {
        const {
            selected,
            state: { sort, ascending, only, absolute },
        } = this.app;
        const columns = this.columns();
        const { id, key = () => 0 } =
            columns.find((column) => column.id === sort && column.key) ?? columns[0];
        const inputs = [selected.methods, selected.search, id, ascending, only, absolute];
        const rows = selected.cached('methodRows', inputs, () => this.sortedRows(key));
        const { method } = selected;
        this.table.show(
            columns,
            rows,
            rows.findIndex((row) => row.name === method),
            { id, ascending },
        );
        return counted(rows.length, 'method');
    }

    /** @param {number} method */
    reveal(method) {
        this.app.update({ method: this.app.profile.texts[method] }, 'replace');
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
