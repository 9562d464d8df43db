#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

/// What the analysis of a heap found, ready to be shown. The names of the members are those of the JSON. All
/// text is printable, and lists have their largest row first.
namespace perf_java::heap {

/// The rows that a list had no room for.
struct Omitted {
    uint64_t count = 0;
    uint64_t bytes = 0;
};

struct DumpFacts {
    std::string name;
    /// When it was taken, as "2026-03-01T12:00:00Z".
    std::string time;
    uint64_t objects = 0;
    uint64_t classes = 0;
    uint64_t bytes = 0;
    uint32_t header_bytes = 0;
    uint32_t reference_bytes = 0;
    uint32_t alignment = 0;
    bool is_cut = false;
    /// Sentences on what makes the figures less than whole.
    std::vector<std::string> warnings;
};

struct ClassRow {
    /// "java.util.HashMap$Node", "byte[]". Classes of several loaders may share it.
    std::string name;
    uint64_t instances = 0;
    uint64_t shallow_bytes = 0;
    /// The sum over the instances that no other instance retains. Absent if the graph was not built.
    std::optional<uint64_t> retained_bytes;
    /// The `name` of a LoaderRow. Empty in a live histogram.
    std::string loader;
};

/// One reference on the way from a GC root.
struct Step {
    /// How the step before holds it: "table", "[]", "static Shop.CACHE", "local of Shop.main", "<class>", or
    /// "..." for steps that are left out. In the first step it is the kind of root, such as "JNI global", and
    /// empty for a class that is never unloaded and for a thread.
    std::string field;
    /// What is held: "java.util.HashMap", "class Shop", "thread main".
    std::string name;
    /// It stands for a chain or a tree of such objects, as in a linked list.
    bool repeats = false;
};

/// The shortest path from a GC root that some objects share. They are its last step.
struct Path {
    std::vector<Step> steps;
    uint64_t objects = 0;
    uint64_t shallow_bytes = 0;
};

struct ClassPaths {
    std::string name;
    std::vector<Path> paths;
    /// Counts objects.
    Omitted omitted;
};

struct Suspect {
    /// "Shop.CACHE".
    std::string holder;
    /// What holds how much, of what.
    std::string sentence;
    uint64_t retained_bytes = 0;
    /// Down to the objects that pile up.
    std::vector<Step> path;
    /// The holder's place in `HeapReport::holders`, as the index of a child on each level.
    std::vector<uint32_t> place;
};

/// The dominator tree, with the objects merged that are held alike. It is the flame graph of retained memory.
struct Holder {
    /// As in Step. "..." or "Shop.POOL and others" means that several paths lead here from the parent. The
    /// root has neither, and its children include "[softly reachable]", "[unreachable]" and their kin.
    std::string field;
    std::string name;
    uint64_t objects = 0;
    uint64_t shallow_bytes = 0;
    uint64_t retained_bytes = 0;
    /// For the larger children of the root that several paths lead to, one of those.
    std::vector<Step> path;
    std::vector<Holder> children;
    Omitted omitted;
};

/// One object in the dominator tree.
struct Dominator {
    /// "0x7ff012340". Empty for the root and for groups such as "[softly reachable]".
    std::string id;
    /// As in Holder. An element has its index: "[12]".
    std::string field;
    std::string name;
    /// The start of a string or an array, only if --contents asked for it.
    std::string contents;
    uint64_t shallow_bytes = 0;
    uint64_t retained_bytes = 0;
    /// Only for the root's children, and for the largest objects.
    std::vector<Step> path;
    std::vector<Dominator> children;
    Omitted omitted;
};

struct ReachabilityRow {
    /// "strong", "soft", "weak", "pending finalization" or "unreachable".
    std::string name;
    uint64_t objects = 0;
    uint64_t bytes = 0;
    /// The largest few, without retained sizes.
    std::vector<ClassRow> classes;
};

struct LoaderRow {
    /// "java.net.URLClassLoader 0x7ff012340", or "boot".
    std::string name;
    uint64_t classes = 0;
    uint64_t instances = 0;
    /// By the loader and its classes.
    uint64_t retained_bytes = 0;
    /// As `ReachabilityRow::name`.
    std::string reachability;
    /// Why it looks leaked, as "it is closed". Empty if it does not.
    std::string leak;
    /// Empty for the JVM's own loaders.
    std::vector<Step> path;
};

struct DuplicateClass {
    std::string name;
    uint64_t copies = 0;
    /// The first few.
    std::vector<std::string> loaders;
};

struct Local {
    std::string id;
    std::string name;
    uint64_t retained_bytes = 0;
};

struct FrameRow {
    /// "Shop.main(Shop.java:12)".
    std::string name;
    std::vector<Local> locals;
};

struct ThreadRow {
    std::string name;
    std::string id;
    bool is_virtual = false;
    /// With what only its frames and its thread locals hold.
    uint64_t retained_bytes = 0;
    uint64_t thread_local_bytes = 0;
    /// The innermost first.
    std::vector<FrameRow> frames;
    uint64_t omitted_frames = 0;
};

struct Waste {
    /// "java.util.HashMap", "java.lang.String of 40 characters".
    std::string what;
    /// The field that holds them: "Order.tags".
    std::string where;
    /// Only if --contents asked for it.
    std::string contents;
    uint64_t objects = 0;
    /// To gain.
    uint64_t bytes = 0;
};

struct Inspection {
    /// "Duplicate strings".
    std::string name;
    /// One sentence on what to change.
    std::string advice;
    uint64_t objects = 0;
    /// To gain.
    uint64_t bytes = 0;
    std::vector<Waste> rows;
    Omitted omitted;
};

struct HeapReport {
    DumpFacts dump;
    std::vector<Suspect> suspects;
    std::vector<ClassRow> classes;
    Omitted omitted_classes;
    Holder holders;
    Dominator dominators;
    /// By their own size.
    std::vector<Dominator> largest_objects;
    /// For the largest classes, or those of --class.
    std::vector<ClassPaths> paths;
    std::vector<ReachabilityRow> reachability;
    std::vector<LoaderRow> loaders;
    Omitted omitted_loaders;
    std::vector<DuplicateClass> duplicate_classes;
    Omitted omitted_duplicate_classes;
    std::vector<ThreadRow> threads;
    Omitted omitted_threads;
    std::vector<Inspection> inspections;
};

}  // namespace perf_java::heap
