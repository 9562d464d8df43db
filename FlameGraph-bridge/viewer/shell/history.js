// Keeps the state in the address, so that Back undoes one step and never more.

export class Steps {
    /** @param {() => void} onReturn Called when Back or Forward has changed the address. */
    constructor(onReturn) {
        /** The gesture that made the current entry of the history. */
        this.gesture = '';
        addEventListener('popstate', () => {
            this.gesture = '';
            onReturn();
        });
    }

    /**
     * @param {string} fragment
     * @param {string} gesture Names what comes in a row, such as typing or arrow keys. The row is one step.
     */
    add(fragment, gesture) {
        if (fragment === (location.hash || '#')) {
            return;
        }
        try {
            history[gesture && gesture === this.gesture ? 'replaceState' : 'pushState'](null, '', fragment);
            this.gesture = gesture;
        } catch {
            // Browsers refuse when a held key changes the URL too often. The next change catches up.
        }
    }
}
