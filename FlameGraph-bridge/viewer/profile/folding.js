// Takes frames out of stacks and keeps the stacks, as `--fold` does.
import { Stacks } from './stacks.js';

/** @import { Profile } from './profile.js' */

/** @param {string[]} alternatives */
const anyOf = (alternatives) => new RegExp(alternatives.join('|'));

const reflectionFrames = [
    '^(jdk\\.internal|sun)\\.reflect\\.',
    '^java\\.lang\\.reflect\\.(Method\\.invoke|Constructor\\.newInstance)',
    '^java\\.lang\\.invoke\\.(LambdaForm\\$|\\w+\\$Holder\\.|MethodHandle\\.(invoke|linkTo))',
    '^(JVM_InvokeMethod|Reflection::invoke|Java_(jdk_internal|sun)_reflect_)',
];

/** The way from the kernel to a thread's own code. These frames go only where a stack starts with them. */
const startUpFrames = anyOf([
    '^(_*(GI_+)?clone3?|thread_start|start_thread|thread_native_entry|java_start|thread_entry|call_stub)$',
    '^(Thread::call_run|JavaThread::(run|thread_main_inner)|JavaCalls::call\\w*|invoke)$',
    '^(_start|__libc_start_\\w+|\\[java\\]|JLI_Launch|JVMInit|(Continue|CallJavaMain)InNewThread0?)$',
    '^((Thread)?JavaMain|invoke\\w+Main\\w+Args|jni_Call(Static)?VoidMethod|jni_invoke_(non)?static)$',
    '^com\\.sun\\.tools\\.javac\\.launcher\\.(Main|SourceLauncher)\\.(main|run|execute)$',
    '^org\\.springframework\\.boot\\.loader\\.(launch\\.)?(\\w*Launcher|MainMethodRunner)\\.',
    ...reflectionFrames,
]);

/** Frames that only pass a call on. */
const proxyFrames = anyOf([
    ...reflectionFrames,
    '\\$\\$Lambda[^.]*\\.',
    '(^|\\.)\\$Proxy\\d*\\.',
    '\\$\\$\\w*CGLIB\\$\\$|\\.cglib\\.proxy\\.|\\$(ByteBuddy|HibernateProxy)\\b',
    '\\$\\$_Weld|_(ClientProxy|Subclass)\\.',
    '^org\\.springframework\\.aop\\.',
    'FilterChain\\w*\\.(internalDoFilter|doFilter)|\\$Chain(End)?\\.doFilter|FilterHolder\\.doFilter',
    '(OncePerRequestFilter|FilterProxy|FilterChainProxy)\\.(doFilter|invokeDelegate)',
    '^org\\.apache\\.catalina\\.(\\w+\\.)+(\\w+Valve|AuthenticatorBase)\\.invoke$',
    '^(javax|jakarta)\\.servlet\\.http\\.HttpServlet\\.service$',
]);

/** A pattern as `--fold` takes it. @param {RegExp} pattern */
export function foldExpression(pattern) {
    return (pattern.ignoreCase ? '(?i)' : '') + pattern.source;
}

/** Null if it is no expression. @param {string} expression */
export function foldPattern(expression) {
    try {
        const source = expression.replace(/^\(\?i\)/, '');
        return new RegExp(source, source === expression ? '' : 'i');
    } catch {
        return null;
    }
}

/** 1 for each stack that has only start-up frames. @param {Profile} profile */
export function startUpStacks({ stacks, texts }) {
    const marks = new Uint8Array(stacks.count);
    for (let stack = 1; stack < stacks.count;) {
        marks[stack] = Number(startUpFrames.test(texts[stacks.name[stack]]));
        stack = marks[stack] ? stack + 1 : stacks.end[stack];
    }
    return marks;
}

/** @param {Profile} profile */
export function hasProxies({ texts }) {
    return texts.some((text) => proxyFrames.test(text));
}

/**
 * The stacks without the frames that the state folds, and the new id of each of the profile's stacks. A stack
 * that would have no frame left keeps its leaf, and with `keepsLeaves` every stack does.
 * @param {Profile} profile
 * @param {{startUp: boolean, proxies: boolean, fold: string[], keepsLeaves: boolean}} choices
 * @returns {{stacks: Stacks, places: Uint32Array | null}} No `places` means that nothing is folded.
 */
export function foldedStacks(profile, { startUp, proxies, fold, keepsLeaves }) {
    const { stacks, texts } = profile;
    const patterns = [...fold.map(foldPattern), ...(proxies ? [] : [proxyFrames])];
    const names = texts.map((text) => patterns.some((pattern) => pattern?.test(text)));
    const goes = startUp ? new Uint8Array(stacks.count) : startUpStacks(profile);
    if (!names.includes(true) && !goes.includes(1)) {
        return { stacks, places: null };
    }
    // What is left of a preorder is a preorder. Stacks that are now alike stay apart, as views add by name.
    const [parent, frame, places, rests] = [0, 1, 2, 3].map(() => new Uint32Array(stacks.count));
    const leaves = [];
    let count = 1;
    for (let stack = 1; stack < stacks.count; stack++) {
        const caller = rests[stacks.parent[stack]];
        // The mark of inlined code goes with its holder, or it would seem to be in the holder's caller.
        const followsHolder =
            names[stacks.name[stacks.parent[stack]]] &&
            stacks.parent[stack] > 0 &&
            texts[stacks.name[stack]].startsWith('[inlined code]');
        const isFolded = goes[stack] || names[stacks.name[stack]] || followsHolder;
        rests[stack] = isFolded ? caller : count;
        if (isFolded && !keepsLeaves) {
            places[stack] = caller;
            if (caller === 0) {
                leaves.push(stack);
            }
        } else {
            parent[count] = caller;
            frame[count] = stacks.frame[stack];
            places[stack] = count++;
        }
    }
    for (const stack of leaves) {
        frame[count] = stacks.frame[stack];
        places[stack] = count++;
    }
    const folded = new Stacks(parent.slice(0, count), frame.slice(0, count), profile.frames, texts.length);
    return { stacks: folded, places };
}
