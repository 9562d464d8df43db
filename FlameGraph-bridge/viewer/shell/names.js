// Finds and shortens the names of frames. The SVG flame graph has this file too, so it is all ASCII.

/** As an expression that JavaScript and RE2 read alike. @param {string} name */
export function escapedName(name) {
    return name.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&');
}

/**
 * The expression for what the reader has typed. A pasted name, such as `Shop.lambda$main$0` or `long[]`, is a
 * wrong expression for itself. So text that is part of one of `names` stands for itself, and anything else
 * is a regular expression. A `$` at the end may mean either. Throws a SyntaxError if the text is neither.
 * @param {string} typed @param {string[]} names @param {boolean} ignoresCase
 */
export function namePattern(typed, names, ignoresCase) {
    const flags = ignoresCase ? 'i' : '';
    // A line of a stack trace is `at com.shop.Cart.total(Cart.java:12)`.
    const pasted = typed.trim().replace(/^(?:at )?(\S+)\((?:\w+\.\w+:\d+|Native Method)\)$/, '$1') || typed;
    const literal = new RegExp(escapedName(pasted).replace(/\\\$$/, '(?:\\$|$$)'), flags);
    return names.some((name) => literal.test(name)) ? literal : new RegExp(typed, flags);
}

/**
 * As much of a name as fits, with `mark` for the rest. Its end stays, since that is what tells
 * `lambda$main$0` from `lambda$main$1`. formats/svg/label.cpp does the same.
 * @param {string} name @param {number} room @param {(letter: string) => number} widthOf @param {string} mark
 */
export function cutName(name, room, widthOf, mark) {
    const measured = (/** @type {string} */ text) => [...text].reduce((sum, one) => sum + widthOf(one), 0);
    if (measured(name) <= room) {
        return name;
    }
    name = name.replace(/^[a-z0-9_./]+[./](?=[A-Z])/, '');
    if (measured(name) <= room) {
        return name;
    }
    /** @param {string[]} letters @param {number} width */
    const firstThatFit = (letters, width) =>
        letters.slice(
            0,
            letters.findIndex((letter) => (width -= widthOf(letter)) < 0),
        );
    const left = room - measured(mark);
    const methodAt = Math.max(name.lastIndexOf('.'), name.lastIndexOf(':')) + 1;
    const wanted = Math.max(methodAt > 0 ? measured(name.slice(methodAt)) : 0, left / 2);
    const end = firstThatFit([...name].reverse(), Math.min(wanted, left))
        .reverse()
        .join('');
    return firstThatFit([...name], left - measured(end)).join('') + mark + end;
}
