// The trees that flame graphs and call trees show, in which frames of one name are one node.
// A node's children are made when they are first asked for, so what is too small to see costs nothing.
import { kindNames } from './stacks.js';

/** @import { WeighedStacks } from './stacks.js' */

/**
 * A tree that grows from the leaves has `upward`: the weight with which each stack starts.
 * @typedef {{weighed: WeighedStacks, upward: {after: Float64Array, before: Float64Array} | null}} TreeSource
 */

export class TreeNode {
    depth = 0;

    /** @param {TreeSource} source @param {TreeNode | null} parent @param {number} name -1 for "all". */
    constructor(source, parent, name) {
        this.source = source;
        this.parent = parent;
        this.name = name;
        this.depth = parent ? parent.depth + 1 : 0;
        this.self = 0;
        this.total = 0;
        this.selfBefore = 0;
        this.totalBefore = 0;
        /** Pairs: a stack whose last frame is this node, and the stack whose weight it brings. */
        this.members = /** @type {number[]} */ ([]);
        /** @type {TreeNode[] | null} */
        this.madeChildren = null;
    }

    /** @param {number} stack @param {number} origin */
    add(stack, origin) {
        const { weighed, upward } = this.source;
        this.members.push(stack, origin);
        if (upward) {
            this.total += upward.after[origin];
            this.totalBefore += upward.before[origin];
        } else {
            weighed.addTo(this, stack, true);
        }
    }

    /** In no fixed order: a view may sort them in place. */
    get children() {
        return (this.madeChildren ??= this.makeChildren());
    }

    makeChildren() {
        const { weighed, upward } = this.source;
        const { parent, end, name } = weighed.stacks;
        /** @type {Map<number, TreeNode>} */
        const children = new Map();
        const join = (/** @type {number} */ stack, /** @type {number} */ origin) => {
            let child = children.get(name[stack]);
            if (!child) {
                child = new TreeNode(this.source, this, name[stack]);
                children.set(name[stack], child);
            }
            child.add(stack, origin);
        };
        for (let index = 0; index < this.members.length; index += 2) {
            const stack = this.members[index];
            if (upward) {
                const next = this.name < 0 ? stack : parent[stack];
                if (next !== 0) {
                    join(next, this.members[index + 1]);
                }
                continue;
            }
            for (let callee = stack + 1; callee < end[stack]; callee = end[callee]) {
                if (weighed.isUsed(callee)) {
                    join(callee, callee);
                }
            }
        }
        return [...children.values()];
    }

    /** Its weight by the kind of frame. */
    get kinds() {
        const { weighed, upward } = this.source;
        const after = upward?.after ?? weighed.total;
        const before = upward?.before ?? weighed.totalBefore;
        const kinds = kindNames.map(() => 0);
        for (let index = 0; this.name >= 0 && index < this.members.length; index += 2) {
            const origin = this.members[index + 1];
            kinds[weighed.stacks.kind[this.members[index]]] += after[origin] + before[origin];
        }
        return kinds;
    }

    /** The names that lead here from the root. */
    get path() {
        const names = [];
        for (let node = /** @type {TreeNode} */ (this); node.parent; node = node.parent) {
            names.push(node.name);
        }
        return names.reverse();
    }

    /** Follows a path for as far as it exists. @param {number[]} path */
    follow(path) {
        let node = /** @type {TreeNode} */ (this);
        for (const name of path) {
            const child = node.children.find((child) => child.name === name);
            if (!child) {
                break;
            }
            node = child;
        }
        return node;
    }

    /** Under the root of a whole tree, the node of a method's heaviest stack. @param {number} method */
    findHeaviest(method) {
        const { weighed, upward } = this.source;
        const { parent, name } = weighed.stacks;
        const holds = weighed.stacks.holding((name) => name === method);
        const after = upward?.after ?? weighed.total;
        const before = upward?.before ?? weighed.totalBefore;
        let heaviest = 0;
        for (let stack = 1, most = 0; stack < holds.length; stack++) {
            if (holds[stack] && after[stack] + before[stack] > most) {
                [heaviest, most] = [stack, after[stack] + before[stack]];
            }
        }
        const path = [];
        for (let stack = heaviest; stack !== 0; stack = parent[stack]) {
            path.push(name[stack]);
        }
        return this.follow(upward ? path.slice(0, path.indexOf(method) + 1) : path.reverse());
    }
}

/** From the threads' roots or, with `method`, from its outermost calls. @param {WeighedStacks} weighed */
export function calleeTree(weighed, method = -1) {
    const root = new TreeNode({ weighed, upward: null }, null, method);
    for (const stack of method < 0 ? [0] : weighed.stacks.callsOf(method)) {
        if (weighed.stacks.outer[stack] === 0) {
            root.add(stack, stack);
        }
    }
    return root;
}

/** From the leaves or, with `method`, from its innermost calls. @param {WeighedStacks} weighed */
export function callerTree(weighed, method = -1) {
    const upward = { after: weighed.self, before: weighed.selfBefore };
    if (method >= 0) {
        upward.after = new Float64Array(weighed.stacks.count);
        upward.before = new Float64Array(weighed.stacks.count);
        for (const stack of weighed.stacks.callsOf(method)) {
            const outer = weighed.stacks.outer[stack];
            upward.after[stack] = weighed.total[stack];
            upward.before[stack] = weighed.totalBefore[stack];
            upward.after[outer] -= weighed.total[stack];
            upward.before[outer] -= weighed.totalBefore[stack];
        }
    }
    const root = new TreeNode({ weighed, upward }, null, method);
    for (let stack = 1; stack < weighed.stacks.count; stack++) {
        if (upward.after[stack] > 0 || upward.before[stack] > 0) {
            root.add(stack, stack);
        }
    }
    return root;
}
