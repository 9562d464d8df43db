// The table of methods, for a track of counted calls. A search narrows it.
import { byId, element, methodName } from '../shell/dom.js';
import { counted, withCommas } from '../shell/format.js';
import { Table } from '../shell/table.js';
import { calledMethods, callTime } from './call_sums.js';

/** @import { CalledMethod } from './call_sums.js' */
/** @import { App } from './main.js' */
/** @import { Column } from '../shell/table.js' */

export class CallsView {
    /** @param {App} app */
    constructor(app) {
        this.app = app;
        /** Of the overload that was last chosen. The state has only the method's name. */
        this.descriptor = -1;
        /** @type {Table<CalledMethod>} */
        this.table = new Table(
            byId('calls-table'),
            (method, how) => {
                this.descriptor = method.descriptor;
                app.update({ method: app.profile.texts[method.name] }, how === 'move' ? 'moving' : '');
            },
            ({ id }) => app.sortBy(id),
        );
    }

    /** @returns {Column<CalledMethod>[]} */
    columns() {
        const { texts } = this.app.profile;
        /** @param {string} title @param {number} spare @param {(method: CalledMethod) => number} key */
        const time = (title, spare, key) => ({
            id: title.toLowerCase(),
            title,
            width: 80,
            narrowWidth: 68,
            spare,
            cell: (/** @type {CalledMethod} */ method) => callTime(key(method)),
            key,
        });
        return [
            {
                id: 'calls',
                title: 'Calls',
                width: 116,
                narrowWidth: 96,
                cell: ({ calls }) => (calls > 0 ? withCommas(calls) : '-'),
                key: ({ calls }) => calls,
            },
            time('Total', 2, ({ total }) => total),
            time('Self', 1, ({ self }) => self),
            time('Mean', 1, ({ latencies }) => latencies.mean),
            time('p50', 3, ({ latencies }) => latencies.percentile(50)),
            time('p99', 2, ({ latencies }) => latencies.percentile(99)),
            time('Longest', 2, ({ latencies }) => latencies.longest),
            {
                id: 'method',
                title: 'Method',
                cell: ({ name, signature }) => element('span', 'line', methodName(texts[name] + signature)),
                key: ({ name, signature }) => texts[name] + signature,
            },
        ];
    }

    render() {
        const { selected, state } = this.app;
        const { ascending } = state;
        const columns = this.columns();
        const { id, key = () => 0 } = columns.find((column) => column.id === state.sort) ?? columns[0];
        const methods = calledMethods(selected);
        const { search, method } = selected;
        const sign = ascending ? 1 : -1;
        const rows = selected.cached('callRows', [methods, search, id, ascending], () =>
            methods
                .filter(({ name }) => !search.names || search.names[name])
                .map((row) => ({ row, key: key(row) }))
                .sort((a, b) => sign * (Number(a.key > b.key) - Number(a.key < b.key)))
                .map(({ row }) => row),
        );
        const overloads = rows.filter(({ name }) => name === method);
        const marked = overloads.find(({ descriptor }) => descriptor === this.descriptor) ?? overloads[0];
        const current = rows.indexOf(marked);
        this.table.show({ columns, rows, listing: [rows], current, marked, sort: { id, ascending } });
        return `${counted(rows.length, 'method')}. Self is the time outside other counted calls`;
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
