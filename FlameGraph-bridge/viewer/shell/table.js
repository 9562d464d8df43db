// A table that makes elements only for the rows in sight, so that its length costs nothing.
import { button, element, scrollToShow } from './dom.js';

/** @import { Content } from './dom.js' */

/**
 * A column without a width takes the room that is left, and holds text. One with a key can be sorted. Where
 * text would have too little room, `narrowWidth` applies and the columns with the highest `spare` go.
 * @template Row
 * @typedef {{id: string, title: string, width?: number, narrowWidth?: number, spare?: number,
 *     heading?: Content, cell: (row: Row) => Content, key?: (row: Row) => number | string}} Column
 */

const leastTextWidth = 220;
const tableRowHeight = 24;

/** @template Row @param {Column<Row>[]} columns @param {number} room @param {string} sortedBy Stays. */
function fittedColumns(columns, room, sortedBy) {
    const fits = () => columns.reduce((sum, { width }) => sum + (width ?? leastTextWidth), 6) <= room;
    const isNarrow = !fits();
    columns = columns.map((column) => ({
        ...column,
        width: (isNarrow && column.narrowWidth) || column.width,
    }));
    for (let least = 3; least > 0 && !fits(); least--) {
        columns = columns.filter(({ id, spare = 0 }) => spare < least || id === sortedBy);
    }
    return { columns, isNarrow };
}

/** @template Row */
export class Table {
    /**
     * @param {HTMLElement} scroller @param {(row: Row, how: 'click' | 'move') => void} onChoose
     * @param {(column: Column<Row>) => void} [onSort]
     */
    constructor(scroller, onChoose, onSort) {
        this.scroller = scroller;
        this.onChoose = onChoose;
        this.onSort = onSort;
        this.head = element('div', 'row head');
        this.head.setAttribute('role', 'row');
        this.body = element('div', 'rows');
        /** @type {Column<Row>[]} */
        this.columns = [];
        /** @type {Row[]} */
        this.rows = [];
        this.current = -1;
        this.drawnAt = 0;
        /** @type {unknown[]} */
        this.listing = [];
        /** @type {unknown} */
        this.marked = undefined;
        scroller.append(this.head, this.body);
        scroller.addEventListener('scroll', () => scroller.scrollTop !== this.drawnAt && this.draw());
    }

    /**
     * The table starts at its top when an entry of `listing` changes. It goes to the `current` row, which may
     * be -1, when `marked` changes.
     * @param {{columns: Column<Row>[], rows: Row[], listing: unknown[], current: number, marked: unknown,
     *     sort?: {id: string, ascending: boolean}}} content
     */
    show({ columns: all, rows, listing, current, marked, sort = { id: '', ascending: false } }) {
        const { columns, isNarrow } = fittedColumns(all, this.scroller.clientWidth, sort.id);
        const hasMoved = current >= 0 && marked !== this.marked;
        if (listing.some((entry, index) => entry !== this.listing[index])) {
            this.scroller.scrollTop = 0;
        }
        this.columns = columns;
        this.rows = rows;
        this.listing = listing;
        this.current = current;
        this.marked = marked;
        const widths = columns.map(({ width }) => (width ? `${width}px` : 'minmax(0, 1fr)'));
        this.scroller.classList.toggle('narrow', isNarrow);
        this.scroller.style.setProperty('--columns', widths.join(' '));
        this.scroller.setAttribute('aria-rowcount', String(rows.length + 1));
        this.head.replaceChildren(...columns.map((column) => this.heading(column, sort)));
        this.body.style.height = `${rows.length * tableRowHeight}px`;
        if (hasMoved) {
            scrollToShow(this.scroller, current * tableRowHeight, (current + 3) * tableRowHeight);
        }
        this.draw();
    }

    /** @param {Column<Row>} column @param {Content} content @param {string} role */
    cell(column, content, role) {
        const cell = element('div', `cell ${column.id} ${column.width ? 'number' : 'text'}`, content);
        cell.setAttribute('role', role);
        return cell;
    }

    /** @param {Column<Row>} column @param {{id: string, ascending: boolean}} sort */
    heading(column, sort) {
        const { onSort } = this;
        const label =
            onSort && column.key
                ? button('', `Sort by ${column.id.replace('-', ' ')}`, () => onSort(column), column.title)
                : (column.heading ?? column.title);
        const cell = this.cell(column, label, 'columnheader');
        if (column.id === sort.id) {
            cell.setAttribute('aria-sort', sort.ascending ? 'ascending' : 'descending');
        }
        return cell;
    }

    draw() {
        this.drawnAt = this.scroller.scrollTop;
        const first = Math.max(0, Math.floor(this.drawnAt / tableRowHeight) - 4);
        const count = Math.ceil(this.scroller.clientHeight / tableRowHeight) + 8;
        const lines = this.rows.slice(first, first + count).map((row, index) => {
            const cells = this.columns.map((column) => this.cell(column, column.cell(row), 'gridcell'));
            const line = element('div', 'row', ...cells);
            line.setAttribute('role', 'row');
            line.setAttribute('aria-selected', String(first + index === this.current));
            line.addEventListener('click', () => this.onChoose(row, 'click'));
            return line;
        });
        this.body.style.paddingTop = `${first * tableRowHeight}px`;
        this.body.replaceChildren(...lines);
    }

    /** Whether the key is one of the table's. @param {string} key */
    press(key) {
        const page = Math.floor(this.scroller.clientHeight / tableRowHeight) - 2;
        /** @type {Record<string, number>} */
        const steps = { ArrowUp: -1, ArrowDown: 1, PageUp: -page, PageDown: page, Home: -1e9, End: 1e9 };
        if (!(key in steps) || this.rows.length === 0) {
            return false;
        }
        const index = Math.max(0, Math.min(this.current + steps[key], this.rows.length - 1));
        this.onChoose(this.rows[index], 'move');
        return true;
    }
}
