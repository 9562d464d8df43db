// The timeline's lane of slow calls. A longer call is taller too, so that one inside another can be picked.
import { button, element, themeValue } from '../shell/dom.js';
import { counted } from '../shell/format.js';
import { callTime, listedSlowCalls } from './call_sums.js';
import { calledName, callStart } from './slow_view.js';

/** @import { SlowCall } from './calls.js' */
/** @import { App } from './main.js' */
/** @import { TimeAxis } from './time_axis.js' */
/** @typedef {{call: SlowCall, left: number, right: number, height: number}} CallMark */

const lowestCallMark = 5;

export class SlowLane {
    /** @param {App} app @param {number} top */
    constructor(app, top) {
        this.app = app;
        this.top = top;
        this.height = app.profile.slowCalls.length > 0 ? 22 : 0;
    }

    label() {
        const { app } = this;
        const text = counted(listedSlowCalls(app.selected).all.length, 'slow call');
        const made = button(
            'lane slow',
            'List them (6)',
            () => app.update({ view: 'slow' }),
            element('span', 'short', text),
        );
        made.style.height = `${this.height}px`;
        return this.height > 0 ? made : '';
    }

    /** @param {SlowCall} call @param {TimeAxis} axis @returns {CallMark} */
    markOf(call, axis) {
        const { slowCalls } = this.app.profile;
        const [longest, shortest] = [slowCalls[0].length, slowCalls[slowCalls.length - 1].length || 1];
        const share =
            longest > shortest ? Math.log((call.length || 1) / shortest) / Math.log(longest / shortest) : 1;
        const left = Math.round(axis.xOf(call.start));
        const right = Math.max(Math.round(axis.xOf(call.end)), left + 2);
        return {
            call,
            left,
            right,
            height: Math.round(lowestCallMark + share * (this.height - 2 - lowestCallMark)),
        };
    }

    /** Those in sight, longest first. Of many in the same pixels, the longest. @param {TimeAxis} axis */
    marks(axis) {
        const { selected } = this.app;
        const { all } = listedSlowCalls(selected);
        return selected.cached('slowMarks', [all, axis.from, axis.to, axis.width], () => {
            const marks = all
                .filter(({ start, end }) => end >= axis.from && start <= axis.to)
                .map((call) => this.markOf(call, axis));
            const seen = new Set();
            return marks.filter(
                ({ left, right, height }) => seen.size < seen.add(`${left} ${right} ${height}`).size,
            );
        });
    }

    /** @param {CanvasRenderingContext2D} context @param {TimeAxis} axis */
    draw(context, axis) {
        const { call } = this.app.selected;
        const bottom = this.top + this.height - 1;
        const fill = (/** @type {CallMark} */ { left, right, height }) =>
            context.fillRect(left, bottom - height, right - left, height);
        context.fillStyle = themeValue('heat');
        for (const mark of this.marks(axis)) {
            context.globalAlpha = 0.3;
            fill(mark);
            context.globalAlpha = 1;
            context.fillRect(mark.left, bottom - mark.height, Math.max(mark.right - mark.left - 1, 2), 2);
        }
        if (call) {
            context.fillStyle = themeValue('accent');
            fill(this.markOf(call, axis));
        }
    }

    /** The call whose top is nearest. @param {PointerEvent} event @param {TimeAxis} axis */
    callAt({ offsetX, offsetY }, axis) {
        const height = this.top + this.height - offsetY;
        let [nearest, least] = [/** @type {SlowCall | undefined} */ (undefined), Infinity];
        for (const mark of height > 0 && height <= this.height ? this.marks(axis) : []) {
            const aside = Math.max(mark.left - offsetX, offsetX - mark.right, 0);
            const distance = 4 * aside + Math.abs(mark.height - height);
            if (aside <= 3 && distance < least) {
                [nearest, least] = [mark.call, distance];
            }
        }
        return nearest;
    }

    /** @param {SlowCall} call */
    describe(call) {
        const { profile } = this.app;
        const thread = profile.threads[call.thread].name;
        return [
            element('div', 'heading', calledName(profile, call)),
            `${callTime(call.length)} in ${thread}, from ${callStart(profile, call)}`,
            element('div', 'faint', 'Click to narrow every event to this call'),
        ];
    }
}
