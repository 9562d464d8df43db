// Numbers and names as people read them. Numbers come out as in the text views.

/** @typedef {{name: string, unit: string, decimals: number}} Metric */

/** Like toFixed, but a tie goes to the even digit, as in C++. @param {number} value @param {number} digits */
export function fixed(value, digits) {
    const isTie = Math.abs(value * 2 ** (digits + 1)) % 2 === 1;
    const scale = 10 ** digits;
    return (isTie ? (2 * Math.round((value * scale) / 2)) / scale : value).toFixed(digits);
}

/** @param {number} part @param {number} whole */
export function percent(part, whole) {
    return `${fixed(whole ? (100 * part) / whole : 0, 1)}%`;
}

const groupedDigits = new Intl.NumberFormat('en-US', { maximumFractionDigits: 18 });

/** @param {number} count */
export function withCommas(count) {
    return groupedDigits.format(count);
}

/** @param {number} count @param {string} noun */
export function counted(count, noun) {
    return `${withCommas(count)} ${noun}${count === 1 ? '' : 's'}`;
}

/** @param {number} value @param {number} step @param {string[]} units */
function scaledAmount(value, step, units) {
    let unit = 0;
    for (; value >= step && unit + 1 < units.length; unit++) {
        value /= step;
    }
    return `${fixed(value, unit === 0 || value >= 100 ? 0 : value >= 10 ? 1 : 2)} ${units[unit]}`;
}

/** @param {number} microseconds */
export function duration(microseconds) {
    return scaledAmount(microseconds * 1000, 1000, ['ns', 'us', 'ms', 's']);
}

/**
 * "14:05:09.250", in the reader's time zone.
 * @param {number} date The recording's start. @param {number} microseconds From then. @param {number} digits
 */
export function clockTime(date, microseconds, digits) {
    const moment = new Date(date + microseconds / 1000);
    const fraction =
        digits > 0 ? `.${String(moment.getMilliseconds()).padStart(3, '0').slice(0, digits)}` : '';
    return moment.toTimeString().slice(0, 8) + fraction;
}

/** Empty without a date. @param {number} date @param {number[]} range In seconds. */
export function clockRange(date, range) {
    return date > 0 ? `(${range.map((seconds) => clockTime(date, seconds * 1e6, 3)).join(' to ')})` : '';
}

/** @param {number[]} range In seconds. */
export function rangeText([from, to]) {
    return [from, to].map((seconds) => `${Number(seconds.toFixed(to - from < 0.1 ? 6 : 3))} s`).join(' to ');
}

/** @param {Metric} metric */
function hasScaledUnit(metric) {
    return metric.decimals === 0 && (metric.unit === 'nanoseconds' || metric.unit === 'bytes');
}

/** "1.50 s", "12.3 MiB" or "1,234". @param {number} value @param {Metric} metric */
export function shortAmount(value, metric) {
    if (!hasScaledUnit(metric)) {
        return withCommas(value / 10 ** metric.decimals);
    }
    return metric.unit === 'bytes'
        ? scaledAmount(value, 1024, ['B', 'KiB', 'MiB', 'GiB'])
        : duration(value / 1000);
}

/** "1.50 s" or "1,234 samples". @param {number} value @param {Metric} metric */
export function amountWithUnit(value, metric) {
    const amount = shortAmount(value, metric);
    const unit = amount === '1' ? metric.unit.replace(/s$/, '') : metric.unit;
    return hasScaledUnit(metric) ? amount : `${amount} ${unit}`;
}

/** @param {Metric} metric */
export function amountHeading(metric) {
    return metric.unit === 'nanoseconds' ? 'Time' : metric.unit.replace(/^./, (c) => c.toUpperCase());
}

/** `com.shop.Cart.total` as "com.shop." and "Cart.total". @param {string} name */
export function splitPackage(name) {
    const prefix = /^L?(?:[a-z][a-z0-9_]*[./])+(?=[A-Z$])/.exec(name)?.[0] ?? '';
    return [prefix, name.slice(prefix.length)];
}

/** For sorting. @param {string[]} texts @param {{name: number}} a @param {{name: number}} b */
export function byName(texts, a, b) {
    return texts[a.name] < texts[b.name] ? -1 : 1;
}

/** The least of 1, 2, 5, 10, 20... that is at least `least`. @param {number} least */
export function roundStep(least) {
    const power = 10 ** Math.floor(Math.log10(Math.max(least, 1)));
    return power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
}
