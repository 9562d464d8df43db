// How weights read in tables and tooltips, for one profile and for a comparison.
import { element, withBar } from '../shell/dom.js';
import { amountHeading, amountWithUnit, fixed, percent, shortAmount } from '../shell/format.js';
import { isChangeNoise, isHiddenAsNoise } from './noise.js';

/** @import { Selected } from './selection.js' */
/** @import { Sums } from './stacks.js' */
/** @import { Column } from '../shell/table.js' */
/** @typedef {'self' | 'total'} Part */

/**
 * In points of share, or in the metric's unit.
 * @param {Pick<Selected, 'state' | 'total' | 'totalBefore'>} selected @param {Sums} sums @param {Part} part
 */
export function changeOf({ state, total, totalBefore }, sums, part) {
    const [after, before] = [sums[part], sums[`${part}Before`]];
    return state.absolute
        ? after - before
        : (100 * after) / (total || 1) - (100 * before) / (totalBefore || 1);
}

/** @param {Selected} selected @param {Sums} sums @param {Part} part */
export function changeCell(selected, sums, part) {
    const change = changeOf(selected, sums, part);
    const size = Math.abs(change);
    const text = selected.state.absolute ? shortAmount(size, selected.metric) : fixed(size, 1);
    if (!/[1-9]/.test(text)) {
        return element('span', 'faint', change === 0 ? '0' : text);
    }
    const look = isChangeNoise(selected, sums, part) ? 'faint' : change > 0 ? 'grew' : 'shrank';
    return element('span', look, (change > 0 ? '+' : '-') + text);
}

/** @param {Selected} selected @param {number} weight @param {number} whole */
function sideText(selected, weight, whole) {
    return selected.state.absolute ? shortAmount(weight, selected.metric) : percent(weight, whole);
}

/** @param {Selected} selected @param {Sums} sums @param {Part} part */
export function weightText(selected, sums, part) {
    if (!selected.profile.isDiff) {
        return `${percent(sums[part], selected.total)} (${amountWithUnit(sums[part], selected.metric)})`;
    }
    const before = sideText(selected, sums[`${part}Before`], selected.totalBefore);
    const after = sideText(selected, sums[part], selected.total);
    return `${before} → ${after} (${changeCell(selected, sums, part).textContent})`;
}

/** A subtree's calls must not read as its method's. @param {Selected} selected @param {Part} part */
function partTitle({ metric }, part) {
    const [self, total] = metric.unit === 'calls' ? ['Own', 'With callees'] : ['Self', 'Total'];
    return part === 'self' ? self : total;
}

/** A line for each part. @param {Selected} selected @param {Sums} sums @param {Part[]} parts */
export function weightList(selected, sums, parts) {
    const rows = parts.flatMap((part) => [
        element('dt', '', partTitle(selected, part)),
        element('dd', part, weightText(selected, sums, part)),
    ]);
    return element('dl', 'weights', ...rows);
}

/** "new" or "vanished", in a comparison. @param {Selected} selected @param {Sums} sums */
export function changeBadges(selected, sums) {
    if (!selected.profile.isDiff || (sums.total > 0 && sums.totalBefore > 0)) {
        return [];
    }
    if (isHiddenAsNoise(selected, sums, 'total')) {
        return [];
    }
    return [
        sums.total > 0 ? element('span', 'badge grew', 'new') : element('span', 'badge shrank', 'vanished'),
    ];
}

/** @param {Selected} selected @param {Part} part @returns {Column<Sums>[]} */
export function weightColumns(selected, part) {
    const { total, totalBefore, metric } = selected;
    const title = partTitle(selected, part);
    if (!selected.profile.isDiff) {
        return [
            {
                id: part,
                title,
                width: 108,
                narrowWidth: 62,
                cell: (sums) => (sums[part] ? withBar(percent(sums[part], total), sums[part] / total) : ''),
                key: (sums) => sums[part],
            },
            {
                id: `${part}-amount`,
                title: amountHeading(metric),
                width: 84,
                spare: part === 'self' ? 1 : 2,
                cell: (sums) => element('span', 'faint', sums[part] ? shortAmount(sums[part], metric) : ''),
            },
        ];
    }
    // Worked out once, since sorting asks for every row's key.
    const basis = { state: selected.state, total, totalBefore };
    return [
        {
            id: part,
            title: title.includes(' ') ? title : `${title} change`,
            width: 112,
            spare: part === 'self' ? 0 : 1,
            cell: (sums) => changeCell(selected, sums, part),
            key: (sums) => Math.abs(changeOf(basis, sums, part)),
        },
        {
            id: `${part}-before`,
            title: 'Before',
            width: 76,
            spare: part === 'self' ? 2 : 3,
            cell: (sums) => sideText(selected, sums[`${part}Before`], totalBefore),
            key: (sums) => sums[`${part}Before`],
        },
        {
            id: `${part}-after`,
            title: 'After',
            width: 76,
            spare: part === 'self' ? 2 : 3,
            cell: (sums) => sideText(selected, sums[part], total),
            key: (sums) => sums[part],
        },
    ];
}
