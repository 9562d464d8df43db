#include "heap/findings/loader_rows.h"

#include <map>
#include <unordered_map>

#include "heap/findings/class_rows.h"
#include "heap/findings/contents.h"
#include "heap/findings/largest.h"
#include "os/text.h"

namespace perf_java::heap {
namespace {

using ClassesByLoader = std::map<ObjectIndex, std::vector<ClassIndex>>;
using LoadersByName = std::unordered_map<std::string_view, std::vector<ObjectIndex>>;

/// Arrays follow their elements, and the JVM makes hidden classes and accessors for each loader anew.
bool is_from_class_file(const HeapClass& type) {
    return !type.name.ends_with("[]") && !contains(type.name, "/") && !contains(type.name, "$$Lambda") &&
           !is_jdk_class(type.name);
}

/// A class may retain its loader as well as the loader its classes.
uint64_t retained_together(const DominatorTree& tree, ObjectIndex loader,
                           const std::vector<ClassIndex>& classes) {
    std::vector<Position> positions;
    if (loader != no_object) {
        positions.push_back(tree.position_of(loader));
    }
    for (const ClassIndex type : classes) {
        positions.push_back(tree.position_of(tree.graph().ids().find(tree.graph().classes()[type].id)));
    }
    std::ranges::sort(positions);
    uint64_t bytes = 0;
    Position counted_until = 0;
    for (const Position position : positions) {
        if (position >= counted_until) {
            bytes += tree.retained_at(position);
            counted_until = tree.end_of(position);
        }
    }
    return bytes;
}

bool is_stopped_by_tomcat(const Graph& graph, ObjectIndex loader) {
    const ObjectIndex state = graph.follow(loader, "state");
    const HeapClass* states = state == no_object ? nullptr : &graph.classes()[graph.class_of(state)];
    return states != nullptr && states->name == "org.apache.catalina.LifecycleState" &&
           states->record != nullptr &&
           std::ranges::any_of(states->record->statics, [&](const FieldRecord& constant) {
               const std::string_view name = graph.dump().census().symbol(constant.name);
               return (name == "STOPPED" || name == "DESTROYED") && graph.ids().find(constant.value) == state;
           });
}

class LeakJudge {
public:
    LeakJudge(const DominatorTree& tree, const ClassesByLoader& loaders, const LoadersByName& definers)
        : tree_{tree}, graph_{tree.graph()}, definers_{definers} {
        std::vector<Id> ids;
        for (const auto& entry : loaders) {
            if (const ObjectIndex class_path = graph_.follow(entry.first, "ucp"); class_path != no_object) {
                ids.push_back(graph_.ids().id_of(class_path));
            }
        }
        class_paths_ = graph_.dump().read_values(std::move(ids), 0);
    }

    std::string reason(ObjectIndex loader, const std::vector<ClassIndex>& classes) const {
        if (graph_.is_built_in(loader) || !is_held(loader)) {
            return "";
        }
        if (is_stopped_by_tomcat(graph_, loader)) {
            return "its web application has stopped";
        }
        const ObjectIndex class_path = graph_.follow(loader, "ucp");
        if (class_path != no_object &&
            field_value(graph_.classes()[graph_.class_of(class_path)],
                        class_paths_.at(graph_.ids().id_of(class_path)), "closed") == 1) {
            return "it is closed";
        }
        size_t named = 0;
        size_t copied = 0;
        for (const ClassIndex type : classes) {
            if (is_from_class_file(graph_.classes()[type])) {
                ++named;
                copied += has_copies(graph_.classes()[type].name) ? 1 : 0;
            }
        }
        // Tomcat tells which of its loaders are in use, and it may serve one application many times.
        const bool has_life_cycle = graph_.classes().extends(
            graph_.class_of(loader), "org.apache.catalina.loader.WebappClassLoaderBase");
        return named > 0 && copied * 100 >= named * 95 && !has_life_cycle
                   ? "two or more others define the same classes"
                   : "";
    }

private:
    bool is_held(ObjectIndex loader) const {
        return loader == no_object || tree_.strength_of(loader) == Strength::strong;
    }

    bool has_copies(std::string_view name) const {
        const auto [entry, is_new] = has_copies_.emplace(name, false);
        if (is_new) {
            entry->second = std::ranges::count_if(definers_.at(name),
                                                  [&](ObjectIndex loader) { return is_held(loader); }) >= 3;
        }
        return entry->second;
    }

    const DominatorTree& tree_;
    const Graph& graph_;
    const LoadersByName& definers_;
    ById<std::string> class_paths_;
    mutable std::unordered_map<std::string_view, bool> has_copies_;
};

std::vector<DuplicateClass> duplicates_among(const LoadersByName& definers, const Graph& graph) {
    constexpr size_t most_named = 5;
    std::vector<DuplicateClass> duplicates;
    for (const auto& [name, loaders] : definers) {
        if (loaders.size() > 1) {
            DuplicateClass& duplicate =
                duplicates.emplace_back(DuplicateClass{std::string{name}, loaders.size()});
            for (const ObjectIndex loader : std::span{loaders}.first(std::min(most_named, loaders.size()))) {
                duplicate.loaders.push_back(loader_name(graph, loader));
            }
        }
    }
    std::ranges::sort(duplicates, {}, &DuplicateClass::name);
    keep_largest(duplicates, SIZE_MAX, &DuplicateClass::copies);
    return duplicates;
}

}  // namespace

Loaders find_loaders(const DominatorTree& tree, const PathTree& paths) {
    const Graph& graph = tree.graph();
    ClassesByLoader loaders;
    LoadersByName definers;
    for (ClassIndex type = 0; type < graph.classes().size(); ++type) {
        const HeapClass& named = graph.classes()[type];
        // A loader that lay after the cut is unknown, and not the boot loader.
        if (named.record != nullptr && (named.record->loader == 0 || graph.loader_of(type) != no_object)) {
            loaders[graph.loader_of(type)].push_back(type);
            if (is_from_class_file(named)) {
                definers[named.name].push_back(graph.loader_of(type));
            }
        }
    }
    const LeakJudge judge{tree, loaders, definers};
    Loaders result{.duplicates = duplicates_among(definers, graph)};
    for (const auto& [loader, classes] : loaders) {
        LoaderRow row{
            .name = loader_name(graph, loader),
            .retained_bytes = retained_together(tree, loader, classes),
            .reachability = strength_name(loader == no_object ? Strength::strong : tree.strength_of(loader)),
            .leak = judge.reason(loader, classes),
            .path = graph.is_built_in(loader) ? std::vector<Step>{} : paths.steps_to(loader)};
        for (const ClassIndex type : classes) {
            row.classes += graph.classes()[type].name.ends_with("[]") ? 0 : 1;
            row.instances += graph.classes()[type].objects;
        }
        result.rows.push_back(std::move(row));
    }
    keep_largest(result.rows, SIZE_MAX, &LoaderRow::retained_bytes);
    std::ranges::stable_partition(result.rows, [](const LoaderRow& row) { return !row.leak.empty(); });
    return result;
}

}  // namespace perf_java::heap
