// The table of threads, with a lane for each, in which they are chosen.
// It lists the others too, so that they can be added.
import {
    blankCanvas,
    byId,
    element,
    hideTooltip,
    methodName,
    showTooltip,
    themeValue,
    threadName,
    withBar,
} from '../shell/dom.js';
import { amountHeading, counted, percent, shortAmount } from '../shell/format.js';
import { Table } from '../shell/table.js';
import { TimeAxis } from './time_axis.js';

/** @import { App } from './main.js' */
/** @import { Column } from '../shell/table.js' */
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
        const { threads } = this.app.state;
        const same = this.app.profile.sameThreads(thread);
        const others = threads.filter((other) => !same.includes(other));
        this.app.update({ threads: threads.includes(thread) ? others : [...others, ...same] });
    }

    /** What f and x do to the marked thread. @param {'focus' | 'hide'} filter */
    narrow(filter) {
        const { profile, selected } = this.app;
        const same = profile.sameThreads(this.current);
        const others = [...profile.threads.keys()].filter(
            (one) => selected.keptThreads[one] && !same.includes(one),
        );
        if (filter === 'focus' || others.length > 0) {
            this.app.update({ threads: filter === 'focus' ? same : others });
        }
    }

    listRows() {
        const { selected } = this.app;
        const { folded } = selected;
        const { values } = selected.parts;
        const rows = selected.threadSamples.map((samples, thread) => {
            const row = { thread, total: 0, hottest: 0 };
            /** @type {Map<number, number>} */
            const leaves = new Map();
            let most = 0;
            for (const sample of samples) {
                const leaf = folded.stacks.name[selected.stackOf(sample, folded)];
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

    /** @param {number} thread @param {number} width */
    lane(thread, width) {
        const { threadLanes, selected, state } = this.app;
        const axis = new TimeAxis(selected.shownTime, width);
        const canvas = element('canvas', '');
        const height = 16;
        const context = blankCanvas(canvas, width, height);
        threadLanes.draw(context, thread, { width, top: 0, height });
        if (state.range.length > 0) {
            const [left, right] = state.range.map((seconds) => Math.round(axis.xOf(seconds * 1e6)));
            context.fillStyle = themeValue('veil');
            context.fillRect(0, 0, Math.max(left, 0), height);
            context.fillRect(right, 0, Math.max(width - right, 0), height);
        }
        const slack = 2 * axis.perPixel;
        canvas.addEventListener('mousemove', (event) =>
            showTooltip(event, ...threadLanes.describe(thread, axis.timeAt(event.offsetX), slack)),
        );
        canvas.addEventListener('mouseleave', hideTooltip);
        canvas.addEventListener('click', (event) => {
            if (threadLanes.open(thread, axis.timeAt(event.offsetX), slack)) {
                event.stopPropagation();
            }
        });
        return canvas;
    }

    /** @param {number} width */
    ruler(width) {
        const canvas = element('canvas', '');
        new TimeAxis(this.app.selected.shownTime, width).drawRuler(
            blankCanvas(canvas, width, 16),
            0,
            this.app.profile.info.date,
        );
        return Object.assign(canvas, { ariaLabel: 'When' });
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
        const { hasStates } = this.app.threadLanes;
        const room = this.table.scroller.clientWidth;
        const laneWidth = Math.round(hasStates ? Math.max(room - 590, 0.36 * room) : 0.25 * room);
        /** @type {Column<ThreadRow>} */
        const hottest = {
            id: 'method',
            title: 'Hottest method',
            spare: 2,
            cell: (row) => methodName(texts[row.hottest]),
        };
        /** @type {Column<ThreadRow>} */
        const lane = {
            id: 'activity',
            title: 'When',
            heading: this.ruler(laneWidth),
            width: laneWidth + 12,
            spare: hasStates ? 0 : 3,
            cell: ({ thread }) => this.lane(thread, laneWidth),
        };
        return [
            { id: 'chosen', title: '', width: 36, narrowWidth: 26, cell: checkbox },
            {
                id: 'total',
                title: 'Share',
                width: 108,
                narrowWidth: 62,
                cell: ({ total }) => withBar(percent(total, whole), total / whole),
            },
            {
                id: 'total-amount',
                title: amountHeading(selected.metric),
                width: 84,
                spare: 1,
                cell: ({ total }) => element('span', 'faint', shortAmount(total, selected.metric)),
            },
            {
                id: 'tid',
                title: 'Id',
                width: 80,
                spare: 3,
                cell: ({ thread }) => element('span', 'faint', threads[thread].id),
            },
            {
                id: 'thread',
                title: 'Thread',
                cell: ({ thread }) => threadName(threads[thread].name),
            },
            // The leaf of a wait is the kernel's, and says nothing.
            ...(hasStates ? [] : [hottest]),
            ...(profile.hasTimes ? [lane] : []),
        ];
    }

    chooseListed() {
        this.app.update({
            threads: [...new Set(this.table.rows.flatMap((row) => this.app.profile.sameThreads(row.thread)))],
        });
    }

    render() {
        const { selected, state, profile } = this.app;
        const sorted = selected.cached('threadRows', [selected.threadSamples, selected.folded], () =>
            this.listRows(),
        );
        const all = sorted.filter((row) => row.total > 0 || state.threads.includes(row.thread));
        // A search that finds no thread is one for methods.
        const found = all.filter(
            (row) => selected.search.names?.[profile.frames.name[profile.threadFrames[row.thread]]],
        );
        const rows = found.length > 0 ? found : all;
        byId('choose-listed').hidden = found.length === 0;
        const whole = all.reduce((sum, row) => sum + row.total, 0);
        const current = rows.findIndex((row) => row.thread === this.current);
        const listing = [sorted, found.length > 0 && state.search];
        this.table.show({ columns: this.columns(whole), rows, listing, current, marked: this.current });
        const opening = this.app.threadLanes.hasStates ? ', or click a stretch to open it' : '';
        return `${counted(rows.length, 'thread')}. Tick some to narrow every view to them${opening}`;
    }

    /** Its rows are no methods. */
    get cursor() {
        return -1;
    }

    /** @param {string} key */
    press(key) {
        if ((key === ' ' || key === 'Enter') && this.table.current >= 0) {
            this.toggle(this.current);
            return true;
        }
        if ((key === 'f' || key === 'x') && this.table.current >= 0) {
            this.narrow(key === 'f' ? 'focus' : 'hide');
            return true;
        }
        return this.table.press(key);
    }
}
