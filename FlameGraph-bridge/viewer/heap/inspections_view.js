// Memory that could be saved: each inspection with its advice, and the fields where most is to gain.
import { button, byId, element } from '../shell/dom.js';
import { withCommas } from '../shell/format.js';
import { plainTable, scrollByKey } from './document.js';
import { wrappingName } from './packages.js';
import { classLink, faintNote } from './panel.js';
import { byteSize, omittedText, quantity, sizeAndShare } from './sizes.js';

/** @import { App } from './main.js' */
/** @import { Inspection, Waste } from './report.js' */

const rowsAtFirst = 5;

export class InspectionsView {
    /** @param {App} app */
    constructor(app) {
        this.app = app;
        /** Those that show all their rows. @type {Set<Inspection>} */
        this.unfolded = new Set();
    }

    /** @param {Inspection} inspection @param {number} count */
    foldButton(inspection, count) {
        const label = this.unfolded.has(inspection) ? 'Show fewer' : `Show all ${quantity(count, 'row')}`;
        const toggle = () => {
            if (!this.unfolded.delete(inspection)) {
                this.unfolded.add(inspection);
            }
            this.app.render();
        };
        return count > rowsAtFirst
            ? button('link more', `The rows of ${inspection.name}`, toggle, label)
            : '';
    }

    /** @param {Inspection} inspection @param {Waste[]} rows */
    card(inspection, rows) {
        const { app } = this;
        const { name, advice, objects, bytes, omitted } = inspection;
        const cells = (this.unfolded.has(inspection) ? rows : rows.slice(0, rowsAtFirst)).map((row) => [
            byteSize(row.bytes),
            withCommas(row.objects),
            element(
                'span',
                '',
                classLink(app, row.what),
                row.contents && element('bdi', 'contents', row.contents),
            ),
            wrappingName(row.where),
        ]);
        const gain = `${sizeAndShare(app.heap, bytes)} to gain in ${quantity(objects, 'object')}`;
        return element(
            'section',
            'card inspection',
            element(
                'div',
                'card-head',
                element('h2', '', name),
                element('span', 'gain', objects ? gain : 'None found'),
            ),
            objects ? element('p', 'advice', advice) : '',
            rows.length > 0 ? plainTable(2, ['To gain', 'Objects', 'What', 'Held by'], cells) : '',
            this.foldButton(inspection, rows.length),
            faintNote(omittedText(omitted, 'row')),
        );
    }

    render() {
        const { inspections } = this.app.heap.report;
        const { pattern } = this.app.search;
        const isListed = (/** @type {Waste} */ row) =>
            !pattern || [row.what, row.where, row.contents].some((text) => pattern.test(text));
        const listed = inspections
            .map((inspection) => ({ inspection, rows: inspection.rows.filter(isListed) }))
            .filter(({ rows }) => !pattern || rows.length > 0);
        const count = listed.reduce((sum, { rows }) => sum + rows.length, 0);
        const cards = listed.map(({ inspection, rows }) => this.card(inspection, rows));
        byId('inspection-cards').replaceChildren(...cards);
        const found = count > 0 ? quantity(count, 'row') : 'No row matches';
        return { status: quantity(inspections.length, 'inspection'), found };
    }

    /** @param {string} key */
    press(key) {
        return scrollByKey('inspections', key);
    }
}
