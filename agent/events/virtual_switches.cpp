#include "agent/events/virtual_switches.h"

#include <atomic>
#include <cstdarg>

namespace perf_java::agent {
namespace {

constexpr int first_jdk_with_virtual_threads = 19;
/// In prims/jvmtiExtensions.cpp.
constexpr std::string_view mount_event = "com.sun.hotspot.events.VirtualThreadMount";
constexpr std::string_view unmount_event = "com.sun.hotspot.events.VirtualThreadUnmount";

constinit std::atomic<const SwitchWatcher*> switch_watcher{nullptr};
constinit bool watches_switches = false;

/// `can_support_virtual_threads`, which the headers that the agent is built with may lack.
jvmtiCapabilities virtual_threads_capability() {
    constexpr size_t bit = 44;
    jvmtiCapabilities capabilities{};
    reinterpret_cast<unsigned char*>(&capabilities)[bit / 8] = 1 << bit % 8;
    return capabilities;
}

template <auto callback>
void JNICALL on_switch(jvmtiEnv* env, ...) {
    va_list arguments;
    va_start(arguments, env);
    JNIEnv* jni = va_arg(arguments, JNIEnv*);
    jthread thread = va_arg(arguments, jthread);
    va_end(arguments);
    (switch_watcher.load()->*callback)(jni, thread);
}

std::optional<jint> index_of_extension_event(std::string_view id) {
    jint count = 0;
    JvmtiArray<jvmtiExtensionEventInfo> events;
    if (jvmti->GetExtensionEvents(&count, events.target()) != JVMTI_ERROR_NONE) {
        return std::nullopt;
    }
    std::optional<jint> index;
    for (const jvmtiExtensionEventInfo& event : std::span{events.get(), static_cast<size_t>(count)}) {
        // JVMTI has allocated each part by itself.
        const JvmtiArray name{event.id};
        const JvmtiArray description{event.short_description};
        const JvmtiArray parameters{event.params};
        for (const jvmtiParamInfo& parameter :
             std::span{event.params, static_cast<size_t>(event.param_count)}) {
            const JvmtiArray parameter_name{parameter.name};
        }
        index = id == event.id ? event.extension_event_index : index;
    }
    return index;
}

/// A null callback turns the event off.
bool set_extension_event(std::string_view id, jvmtiExtensionEvent callback) {
    const std::optional<jint> index = index_of_extension_event(id);
    return index && jvmti->SetExtensionEventCallback(*index, callback) == JVMTI_ERROR_NONE &&
           jvmti->SetEventNotificationMode(callback != nullptr ? JVMTI_ENABLE : JVMTI_DISABLE,
                                           static_cast<jvmtiEvent>(*index), nullptr) == JVMTI_ERROR_NONE;
}

}  // namespace

bool watch_switches(const SwitchWatcher& watcher) {
    if (watches_switches || jvmti_version() < first_jdk_with_virtual_threads) {
        return true;
    }
    switch_watcher = &watcher;
    watches_switches = true;
    // The return is turned on first, so that no departure lacks it.
    if (const jvmtiCapabilities capability = virtual_threads_capability();
        jvmti->AddCapabilities(&capability) != JVMTI_ERROR_NONE ||
        !set_extension_event(mount_event, on_switch<&SwitchWatcher::after_mount>) ||
        !set_extension_event(unmount_event, on_switch<&SwitchWatcher::before_unmount>)) {
        unwatch_switches();
    }
    return watches_switches;
}

void unwatch_switches() {
    if (std::exchange(watches_switches, false)) {
        set_extension_event(unmount_event, nullptr);
        set_extension_event(mount_event, nullptr);
        const jvmtiCapabilities capability = virtual_threads_capability();
        jvmti->RelinquishCapabilities(&capability);
    }
}

}  // namespace perf_java::agent
