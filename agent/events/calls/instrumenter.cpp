#include "agent/events/calls/instrumenter.h"

#include "agent/bytecode/probes.h"
#include "agent/classes/retransform.h"
#include "agent/core/event_source.h"
#include "agent/events/calls/call_meter.h"
#include "agent/events/calls/method_rules.h"
#include "agent/events/calls/monitor_waits.h"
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

uint32_t Instrumenter::count_matches(JNIEnv* jni, const LoadedClass& loaded) {
    const std::string& class_name = loaded.key.name;
    if (is_glue_class(class_name)) {
        return 0;
    }
    if (loaded.key.loader == 0 && loaded.is_linked && jvmti_version() < 9) {
        learn_intrinsics(loaded);
    }
    if (takes_all_ || !loaded.is_linked) {
        const auto may_match = [&](std::string_view text) {
            return text.find_first_of("./;[( ") == std::string_view::npos && wants(class_name, text, 0);
        };
        return takes_all_ || loaded.has_text(may_match) ? 1 : 0;
    }
    jint count = 0;
    JvmtiArray<jmethodID> methods;
    if (jvmti->GetClassMethods(loaded.type, &count, methods.target()) != JVMTI_ERROR_NONE) {
        return 0;
    }
    uint32_t matches = 0;
    for (jmethodID method : std::span{methods.get(), static_cast<size_t>(count)}) {
        JvmtiArray<char> name;
        jint flags = 0;
        if (jvmti->GetMethodName(method, name.target(), nullptr, nullptr) != JVMTI_ERROR_NONE ||
            jvmti->GetMethodModifiers(method, &flags) != JVMTI_ERROR_NONE ||
            !wants(class_name, name.get(), flags)) {
            continue;
        }
        if ((flags & bytecode::native_flag) != 0) {
            note_left_alone(describe_method(jni, method, false), native_reason);
        } else {
            ++matches;
        }
    }
    return matches;
}

bool Instrumenter::can_use_probes(JNIEnv* jni, jobject loader, std::string_view class_name) {
    if (loader == nullptr || can_see_probes(jni, loader)) {
        return true;
    }
    note_left_alone(method_named(class_name), "its class loader hides java.lang from it");
    return false;
}

void Instrumenter::note_swapped(const ClassKey& key) {
    if (rewritten().contains(key)) {
        note_refused(key, std::string{swapped_reason});
    }
}

void Instrumenter::note_failure() {
    source_of(Topic::calls).has_failed = true;
}

std::string Instrumenter::rewrite(JNIEnv* jni, jobject loader, std::string_view bytes) {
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
        if (const std::string_view reason = loader == nullptr && is_known_intrinsic(file->name(), method)
                                                ? intrinsic_reason
                                                : reason_to_leave_alone(*file, method, loader == nullptr);
            reason.empty()) {
            chosen.push_back(&method);
        } else if (!takes_all_) {
            note_left_alone(*file, method, reason);
        }
    }
    if (chosen.empty() || !can_use_probes(jni, loader, file->name())) {
        return {};
    }
    if (loader == nullptr && jvmti_version() < 9) {
        warn_of_intrinsics(file->name());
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
    if (result.bytes.empty()) {
        return {};
    }
    const ClassKey key{std::string{file->name()}, number_of_loader(loader)};
    note_changed(key);
    const Lock lock{mutex_};
    if (!is_open_) {
        return {};
    }
    rewritten_[key] = count - result.refusals.size();
    return std::move(result.bytes);
}

std::optional<uint32_t> Instrumenter::probe_argument(const bytecode::ClassFile& file,
                                                     const bytecode::MethodInfo& method,
                                                     bool is_of_boot_loader) {
    Method named = method_named(file.name(), method.name, method.descriptor);
    named.source_file = clean_name(file.source_file());
    const std::string key = named.class_signature + named.name + named.signature;
    const MeteredMethod metered{bytecode::method_hash({file.name(), method.name, method.descriptor}),
                                is_of_boot_loader && may_run_in_switch(file.name())};
    // HPROF's times leave that wait out.
    if ((method.flags & bytecode::synchronized_flag) != 0 && !takes_all_ &&
        !watches_monitors_.exchange(true)) {
        if (watch_monitor_waits(true); !is_open_) {
            watch_monitor_waits(false);
        }
    }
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

void Instrumenter::learn_intrinsics(const LoadedClass& loaded) {
    jint count = 0;
    JvmtiArray<jmethodID> methods;
    if (jvmti->GetClassMethods(loaded.type, &count, methods.target()) != JVMTI_ERROR_NONE) {
        return;
    }
    std::set<std::string> found;
    for (jmethodID method : std::span{methods.get(), static_cast<size_t>(count)}) {
        const std::optional<bool> is_intrinsic = is_intrinsic_in_jdk_8(method);
        if (!is_intrinsic) {
            return;
        }
        JvmtiArray<char> name;
        JvmtiArray<char> descriptor;
        if (*is_intrinsic &&
            jvmti->GetMethodName(method, name.target(), descriptor.target(), nullptr) == JVMTI_ERROR_NONE) {
            found.insert(std::string{name.get()} + descriptor.get());
        }
    }
    const Lock lock{mutex_};
    intrinsics_[loaded.key.name] = std::move(found);
}

bool Instrumenter::is_known_intrinsic(std::string_view class_name, const bytecode::MethodInfo& method) {
    const Lock lock{mutex_};
    const auto known = intrinsics_.find(class_name);
    return known != intrinsics_.end() &&
           known->second.contains(std::string{method.name}.append(method.descriptor));
}

void Instrumenter::warn_of_intrinsics(std::string_view class_name) {
    const Lock lock{mutex_};
    if (!intrinsics_.contains(class_name) && !std::exchange(has_warned_of_intrinsics_, true)) {
        notices_.emplace_back(Dropped{
            .topic = Topic::calls,
            .warning = "JDK 8 does not say which methods the JIT replaces in those of its own classes that "
                       "were not in use yet. Calls of such methods from compiled code are not counted."});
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
