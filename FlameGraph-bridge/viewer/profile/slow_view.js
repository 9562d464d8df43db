// The table of slow calls. Choosing one narrows every event to its time and its thread.
import { byId, element, methodName, threadName } from '../shell/dom.js';
import { clockTime, counted } from '../shell/format.js';
import { Table } from '../shell/table.js';
import { callTime, listedSlowCalls } from './call_sums.js';

/** @import { SlowCall } from './calls.js' */
/** @import { App } from './main.js' */
/** @import { Profile } from './profile.js' */
/** @import { Column } from '../shell/table.js' */

/** @param {SlowCall} call */
export function callOffset({ start }) {
    return `${(start / 1e6).toFixed(3)} s`;
}

/** By the clock, if the recording has a date. @param {Profile} profile @param {SlowCall} call */
export function callStart({ info }, call) {
    return info.date > 0 ? clockTime(info.date, call.start, 3) : callOffset(call);
}

/** @param {Profile} profile @param {SlowCall} call */
export function calledName({ texts, stacks }, call) {
    return texts[stacks.name[call.stack]];
}

export class SlowView {
    /** @param {App} app */
    constructor(app) {
        this.app = app;
        /** @type {Table<SlowCall>} */
        this.table = new Table(
            byId('slow-table'),
            (call, how) => app.chooseCall(call, how === 'move' ? 'moving' : ''),
            ({ id }) => app.update({ slowOrder: id }),
        );
    }

    /** `listedSlowCalls` does the sorting. @returns {Column<SlowCall>[]} */
    columns() {
        const { profile } = this.app;
        const { threads } = profile;
        const key = () => 0;
        const faint = (/** @type {string} */ text) => element('span', 'faint', text);
        /** @type {Column<SlowCall>} */
        const offset = {
            id: 'at',
            title: 'At',
            width: 90,
            spare: 3,
            cell: (call) => faint(callOffset(call)),
        };
        return [
            {
                id: 'length',
                title: 'Length',
                width: 84,
                narrowWidth: 72,
                cell: (call) => callTime(call.length),
                key,
            },
            {
                id: 'began',
                title: 'Began',
                width: 108,
                spare: 1,
                cell: (call) => callStart(profile, call),
                key,
            },
            ...(profile.info.date > 0 ? [offset] : []),
            { id: 'tid', title: 'Id', width: 80, spare: 3, cell: (call) => faint(threads[call.thread].id) },
            {
                id: 'thread',
                title: 'Thread',
                spare: 2,
                cell: (call) => threadName(threads[call.thread].name),
                key,
            },
            { id: 'method', title: 'Method', cell: (call) => methodName(calledName(profile, call)), key },
        ];
    }

    render() {
        const { selected, state } = this.app;
        const rows = listedSlowCalls(selected).inRange;
        const { call } = selected;
        const sort = { id: state.slowOrder, ascending: state.slowOrder !== 'length' };
        const current = call ? rows.indexOf(call) : -1;
        this.table.show({ columns: this.columns(), rows, listing: [rows], current, marked: call, sort });
        const next = call ? 'Enter shows what its thread did' : 'Choose one to narrow every event to it';
        return `${counted(rows.length, 'slow call')}. ${next}`;
    }

    get cursor() {
        const { call } = this.app.selected;
        return call ? this.app.profile.stacks.name[call.stack] : -1;
    }

    /** @param {string} key */
    press(key) {
        const { selected, profile } = this.app;
        if (key === 'Enter' && selected.call) {
            const others = profile.tracks.filter((track) => !track.calls && selected.totalOf(track) > 0);
            const telling = others.includes(selected.track)
                ? selected.track
                : (others.find((track) => track.measuresSwitches) ?? others[0] ?? selected.call.track);
            this.app.chooseTrack(profile.tracks.indexOf(telling), { view: 'flame' });
            return true;
        }
        return this.table.press(key);
    }
}
