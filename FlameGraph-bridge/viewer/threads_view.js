// The table of threads, in which they are chosen. It lists the others too, so that they can be added.
import { byId, element, methodName, withBar } from './dom.js';
import { amountHeading, counted, percent, shortAmount } from './format.js';
import { Table } from './table.js';

/** @import { App } from './main.js' */
/** @import { Column } from './table.js' */
/** @typedef {{thread: number, total: number, hottest: number}} ThreadRow */

export class ThreadsView {
    /** @param {App} app */
    constructor(app) {
        this.app = app;
        this.current = -1;
        /** @type {Table<ThreadRow>} */
        this.table = new Table(byId('threads-table'), ({ thread }, how) => {
            this.current = thread;
            if (how === 'click') {
                this.toggle(thread);
            } else {
                app.render();
            }
        });
    }

    /** @param {number} thread */
    toggle(thread) {
        const others = this.app.state.threads.filter((other) => other !== thread);
        this.app.update({ threads: this.app.state.threads.includes(thread) ? others : [...others, thread] });
    }

    listRows() {
        const { profile, selected, state } = this.app;
        const values = profile.values[state.metric];
        const rows = selected.threadSamples.map((samples, thread) => {
            const row = { thread, total: 0, hottest: 0 };
            /** @type {Map<number, number>} */
            const leaves = new Map();
            let most = 0;
            for (const sample of samples) {
                const leaf = profile.stacks.name[profile.sampleStacks[sample]];
                const weight = (leaves.get(leaf) ?? 0) + values[sample];
                leaves.set(leaf, weight);
                row.total += values[sample];
                if (weight > most) {
                    most = weight;
                    row.hottest = leaf;
                }
            }
            return row;
        });
        return rows.sort((a, b) => b.total - a.total);
    }

    /** @param {number} whole @returns {Column<ThreadRow>[]} */
    columns(whole) {
        const { profile, selected, state } = this.app;
        const { threads, texts } = profile;
        const checkbox = (/** @type {ThreadRow} */ { thread }) =>
            Object.assign(element('input', ''), {
                type: 'checkbox',
                checked: state.threads.includes(thread),
                tabIndex: -1,
                ariaLabel: threads[thread].name,
            });
        return [
            { id: 'chosen', title: '', width: '36px', cell: checkbox },
            {
                id: 'total',
                title: 'Share',
                width: '108px',
                cell: ({ total }) => withBar(percent(total, whole), total / whole),
            },
            {
                id: 'total-amount',
                title: amountHeading(selected.metric),
                width: '84px',
                cell: ({ total }) => element('span', 'faint', shortAmount(total, selected.metric)),
            },
            {
                id: 'tid',
                title: 'Id',
                width: '80px',
                cell: ({ thread }) => element('span', 'faint', threads[thread].id),
            },
            {
                id: 'thread',
                title: 'Thread',
                cell: ({ thread }) => element('span', 'short', threads[thread].name),
            },
            { id: 'method', title: 'Hottest method', cell: ({ hottest }) => methodName(texts[hottest]) },
        ];
    }

    chooseListed() {
        this.app.update({ threads: this.table.rows.map((row) => row.thread) });
    }

    render() {
        const { selected, state, profile } = this.app;
        const all = selected
            .cached('threadRows', [selected.threadSamples, state.metric], () => this.listRows())
            .filter((row) => row.total > 0 || state.threads.includes(row.thread));
        // A search that finds no thread is one for methods.
        const found = all.filter(
            (row) => selected.search.names?.[profile.frames.name[profile.threadFrames[row.thread]]],
        );
        const rows = found.length > 0 ? found : all;
        byId('choose-listed').hidden = found.length === 0;
        const whole = all.reduce((sum, row) => sum + row.total, 0);
        const current = rows.findIndex((row) => row.thread === this.current);
        this.table.show(this.columns(whole), rows, current);
        return `${counted(rows.length, 'thread')}. Tick some to narrow every view to them`;
    }

    /** @param {string} key */
    press(key) {
        if ((key === ' ' || key === 'Enter') && this.current >= 0) {
            this.toggle(this.current);
            return true;
        }
        return this.table.press(key);
    }
}
