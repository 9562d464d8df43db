// The report of heap/findings/report.h, which says what each member means, and the trees made from it.
import { unpackedBytes } from '../shell/unpack.js';
import { HeapTree } from './tree.js';

/**
 * @typedef {{count: number, bytes: number}} Omitted
 * @typedef {{name: string, time: string, objects: number, classes: number, bytes: number,
 *     header_bytes: number, reference_bytes: number, alignment: number, is_cut: boolean,
 *     warnings: string[]}} DumpFacts
 * @typedef {{name: string, instances: number, shallow_bytes: number, retained_bytes: number | null,
 *     loader: string}} ClassRow
 * @typedef {{field: string, name: string, repeats: boolean}} Step
 * @typedef {{steps: Step[], objects: number, shallow_bytes: number}} Path
 * @typedef {{name: string, paths: Path[], omitted: Omitted}} ClassPaths
 * @typedef {{holder: string, sentence: string, retained_bytes: number, path: Step[],
 *     place: number[]}} Suspect
 * @typedef {{field: string, name: string, objects: number, shallow_bytes: number, retained_bytes: number,
 *     path: Step[], children: Holder[], omitted: Omitted}} Holder
 * @typedef {{id: string, field: string, name: string, contents: string, shallow_bytes: number,
 *     retained_bytes: number, path: Step[], children: Dominator[], omitted: Omitted}} Dominator
 * @typedef {{name: string, objects: number, bytes: number, classes: ClassRow[]}} ReachabilityRow
 * @typedef {{name: string, classes: number, instances: number, retained_bytes: number, reachability: string,
 *     leak: string, path: Step[]}} LoaderRow
 * @typedef {{name: string, copies: number, loaders: string[]}} DuplicateClass
 * @typedef {{id: string, name: string, retained_bytes: number}} Local
 * @typedef {{name: string, locals: Local[]}} FrameRow
 * @typedef {{name: string, id: string, is_virtual: boolean, retained_bytes: number,
 *     thread_local_bytes: number, frames: FrameRow[], omitted_frames: number}} ThreadRow
 * @typedef {{what: string, where: string, contents: string, objects: number, bytes: number}} Waste
 * @typedef {{name: string, advice: string, objects: number, bytes: number, rows: Waste[],
 *     omitted: Omitted}} Inspection
 * @typedef {{dump: DumpFacts, suspects: Suspect[], classes: ClassRow[], omitted_classes: Omitted,
 *     holders: Holder, dominators: Dominator, largest_objects: Dominator[], paths: ClassPaths[],
 *     reachability: ReachabilityRow[], loaders: LoaderRow[], omitted_loaders: Omitted,
 *     duplicate_classes: DuplicateClass[], omitted_duplicate_classes: Omitted, threads: ThreadRow[],
 *     omitted_threads: Omitted, inspections: Inspection[]}} HeapReport
 */

/** Where each name first comes. @param {{name: string}[]} rows */
function indexesByName(rows) {
    return new Map(rows.map(({ name }, index) => /** @type {const} */ ([name, index])).reverse());
}

export class Heap {
    /** @param {string} title @param {HeapReport} report */
    constructor(title, report) {
        this.title = title;
        this.report = report;
        this.bytes = report.dump.bytes;
        /** Without the graph of references, there is only the list of classes. */
        this.hasGraph = report.classes.some((row) => row.retained_bytes !== null);
        this.holders = new HeapTree(report.holders);
        this.dominators = new HeapTree(report.dominators);
        this.classIndexes = indexesByName(report.classes);
        this.pathIndexes = indexesByName(report.paths);
        this.loaderIndexes = indexesByName(report.loaders);
        this.objectsById = new Map(this.dominators.nodes.map((node) => [node.item?.id, node]));
    }

    /** All that a search may be meant for. */
    names() {
        const { classes, loaders, threads, inspections } = this.report;
        const frames = threads.flatMap((thread) => thread.frames);
        return [
            ...[...classes, ...loaders, ...threads, ...frames].map((row) => row.name),
            ...[...this.holders.nodes, ...this.dominators.nodes].flatMap((node) => [node.field, node.name]),
            ...inspections.flatMap(({ rows }) => rows.flatMap((row) => [row.what, row.where])),
        ];
    }
}

/** @param {string} base64 */
export async function unpackHeap(base64) {
    const { title, report } = JSON.parse(new TextDecoder().decode(await unpackedBytes(base64)));
    return new Heap(title, report);
}
