#include "agent/events/calls/instrumenter.h"

#include "agent/bytecode/probes.h"
#include "agent/core/guard.h"
#include "agent/events/calls/call_meter.h"
#include "agent/events/calls/method_rules.h"
#include "agent/events/calls/probe_class.h"

namespace perf_java::agent {
namespace {

constexpr size_t most_notices = 20'000;

Method method_named(std::string_view class_name, std::string_view name = {},
                    std::string_view descriptor = {}) {
    return {'L' + clean_name(class_name) + ';', clean_name(name), clean_name(descriptor)};
}

}  // namespace

Instrumenter::Instrumenter(const AgentRequest& request)
    : pattern_{request.options}, takes_all_{request.call_depth != 0} {}

bool Instrumenter::wants(std::string_view class_name, std::string_view method, uint32_t flags) const {
    return (flags & bytecode::abstract_flag) == 0 &&
           (takes_all_ || ((flags & bytecode::bridge_flag) == 0 && pattern_.matches(class_name, method)));
}

std::string Instrumenter::rewrite(JNIEnv* jni, jobject loader, jint loader_hash, std::string_view bytes) {
    std::optional<bytecode::ClassFile> file = bytecode::read_class(bytes);
    if (!file || is_glue_class(file->name())) {
        return {};
    }
    std::vector<const bytecode::MethodInfo*> chosen;
    for (const bytecode::MethodInfo& method : file->methods) {
        if (!wants(file->name(), method.name, method.flags)) {
            continue;
        }
        // HPROF promises nothing of the methods that cannot be seen.
        if (const std::string_view reason = reason_to_leave_alone(*file, method, loader == nullptr);
            reason.empty()) {
            chosen.push_back(&method);
        } else if (!takes_all_) {
            note_left_alone(*file, method, reason);
        }
    }
    if (chosen.empty()) {
        return {};
    }
    if (loader != nullptr && !can_see_probes(jni, loader)) {
        note_left_alone(method_named(file->name()), "its class loader hides java.lang from it");
        return {};
    }
    if (loader == nullptr && jvmti_version() < 9) {
        warn_of_intrinsics();
    }
    uint32_t count = 0;
    bytecode::RewrittenClass result =
        bytecode::rewrite_class(*file, probe_class_name(), [&](const bytecode::MethodInfo& method) {
            const auto argument = std::ranges::binary_search(chosen, &method)
                                      ? probe_argument(*file, method, loader == nullptr)
                                      : std::nullopt;
            count += argument ? 1 : 0;
            return argument;
        });
    for (const auto& [method, reason] : result.refusals) {
        note_left_alone(*file, *method, reason);
    }
    const Lock lock{mutex_};
    if (!is_open_ || result.bytes.empty()) {
        return {};
    }
    rewritten_[{std::string{file->name()}, loader_hash}] = count - result.refusals.size();
    return std::move(result.bytes);
}

std::optional<uint32_t> Instrumenter::probe_argument(const bytecode::ClassFile& file,
                                                     const bytecode::MethodInfo& method,
                                                     bool is_of_boot_loader) {
    Method named = method_named(file.name(), method.name, method.descriptor);
    named.source_file = clean_name(file.source_file());
    const std::string key = named.class_signature + named.name + named.signature;
    const MeteredMethod metered{
        .constructor =
            method.name == "<init>" ? bytecode::constructor_hash(file.name(), method.descriptor) : uint16_t{},
        .may_run_in_switch = is_of_boot_loader && may_run_in_switch(file.name())};
    {
        const Lock lock{mutex_};
        if (!is_open_) {
            return std::nullopt;
        }
        if (const auto known = numbers_.find(key); known != numbers_.end()) {
            return add_to_meter(known->second, metered);
        }
        const bool has_room = takes_all_
                                  ? numbers_.size() < most_instrumented_methods
                                  : numbers_.size() < most_matching_methods &&
                                        (!is_of_boot_loader || core_methods_ < most_matching_core_methods);
        if (has_room) {
            core_methods_ += is_of_boot_loader ? 1 : 0;
            new_methods_.methods.push_back(std::move(named));
            return add_to_meter(numbers_.emplace(key, numbers_.size() + 1).first->second, metered);
        }
    }
    note_left_alone(file, method, "too many methods are instrumented already");
    return std::nullopt;
}

void Instrumenter::note_left_alone(const bytecode::ClassFile& file, const bytecode::MethodInfo& method,
                                   std::string_view reason) {
    note_left_alone(method_named(file.name(), method.name, method.descriptor), reason);
}

void Instrumenter::note_left_alone(Method method, std::string_view reason) {
    const Lock lock{mutex_};
    if (++notice_count_ <= most_notices) {
        notices_.emplace_back(LeftAlone{std::move(method), std::string{reason}});
    }
}

void Instrumenter::warn_of_intrinsics() {
    const Lock lock{mutex_};
    if (!std::exchange(has_warned_of_intrinsics_, true)) {
        notices_.emplace_back(Dropped{
            .topic = Topic::calls,
            .warning = "JDK 8 does not say which of its own methods the JIT replaces, such as Math.min and "
                       "String.equals. Calls of those from compiled code are not counted."});
    }
}

void Instrumenter::note_refused(const ClassKey& key, const std::string& reason) {
    note_left_alone(method_named(key.name), reason);
    const Lock lock{mutex_};
    rewritten_.erase(key);
}

std::vector<AgentMessage> Instrumenter::take_news() {
    const Lock lock{mutex_};
    if (!new_methods_.methods.empty()) {
        notices_.emplace_back(std::exchange(new_methods_, {}));
    }
    return std::exchange(notices_, {});
}

std::map<ClassKey, uint32_t> Instrumenter::rewritten() {
    const Lock lock{mutex_};
    return rewritten_;
}

void Instrumenter::close() {
    const Lock lock{mutex_};
    is_open_ = false;
}

}  // namespace perf_java::agent
