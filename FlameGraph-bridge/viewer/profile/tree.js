// The trees that flame graphs and call trees show, in which frames of one name are one node.
// A node's children are made when they are first asked for, so what is too small to see costs nothing.
import { noKinds } from './stacks.js';

/** @import { WeighedStacks } from './stacks.js' */

/**
 * An `upward` tree grows from the leaves. `after` and `before` are what each stack brings to a node.
 * @typedef {{weighed: WeighedStacks, upward: boolean, after: Float64Array, before: Float64Array}} TreeSource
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
        const { weighed, upward, after, before } = this.source;
        this.members.push(stack, origin);
        if (upward) {
            this.total += after[origin];
            this.totalBefore += before[origin];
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
        const { weighed, after, before } = this.source;
        const kinds = noKinds();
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
        const { weighed, upward, after, before } = this.source;
        const { parent, name } = weighed.stacks;
        const holds = weighed.stacks.holding((name) => name === method);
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
    const source = { weighed, upward: false, after: weighed.total, before: weighed.totalBefore };
    const root = new TreeNode(source, null, method);
    for (const stack of method < 0 ? [0] : weighed.stacks.callsOf(method)) {
        if (weighed.stacks.outer[stack] === 0) {
            root.add(stack, stack);
        }
    }
    return root;
}

/** From the leaves or, with `method`, from its innermost calls. @param {WeighedStacks} weighed */
export function callerTree(weighed, method = -1) {
    let [after, before] = [weighed.self, weighed.selfBefore];
    if (method >= 0) {
        [after, before] = [new Float64Array(after.length), new Float64Array(after.length)];
        for (const stack of weighed.stacks.callsOf(method)) {
            // A recursive call takes its weight from the call around it.
            const outer = weighed.stacks.outer[stack];
            after[stack] = weighed.total[stack];
            before[stack] = weighed.totalBefore[stack];
            after[outer] -= after[stack];
            before[outer] -= before[stack];
        }
    }
    const root = new TreeNode({ weighed, upward: true, after, before }, null, method);
    for (let stack = 1; stack < weighed.stacks.count; stack++) {
        if (after[stack] > 0 || before[stack] > 0) {
            root.add(stack, stack);
        }
    }
    return root;
}
