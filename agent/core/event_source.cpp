#include "agent/core/event_source.h"

#include <algorithm>
#include <array>

namespace perf_java::agent {
namespace {

constinit std::array<EventSource*, topic_count> sources_by_topic{};
constinit std::array<EventSource*, topic_count> sources{};
constinit size_t source_count = 0;

}  // namespace

EventSource::EventSource(std::vector<Topic> topics, std::string_view what,
                         const jvmtiCapabilities& capabilities, std::vector<jvmtiEvent> events)
    : topics{std::move(topics)}, what_{what}, capabilities_{capabilities}, events_{std::move(events)} {
    for (const Topic topic : this->topics) {
        sources_by_topic[static_cast<size_t>(topic)] = this;
    }
    sources[source_count++] = this;
    std::ranges::sort(std::span{sources}.first(source_count), {}, &EventSource::topics);
}

Outcome EventSource::turn_on() {
    if (is_on_) {
        return std::nullopt;
    }
    if (Outcome failure = prerequisite() != nullptr ? prerequisite()->turn_on() : Outcome{}) {
        return failure;
    }
    if (const jvmtiError error = jvmti->AddCapabilities(&capabilities_); error != JVMTI_ERROR_NONE) {
        return explain_missing_capability(error);
    }
    is_on_ = true;
    has_failed = false;
    set_up();
    mailbox.open();
    for (const jvmtiEvent event : events_) {
        if (const jvmtiError error = jvmti->SetEventNotificationMode(JVMTI_ENABLE, event, nullptr);
            error != JVMTI_ERROR_NONE) {
            is_on_ = false;
            release();
            return refusal(what_, error);
        }
    }
    return std::nullopt;
}

void EventSource::turn_off(JNIEnv* jni) {
    if (std::exchange(is_on_, false)) {
        run_guarded([&] { clean_up(jni); });
        release();
    }
}

void EventSource::release() {
    // These fail only once the JVM is exiting, and a closed mailbox takes nothing in any case.
    run_guarded([&] { mailbox.close(); });
    for (const jvmtiEvent event : events_) {
        jvmti->SetEventNotificationMode(JVMTI_DISABLE, event, nullptr);
    }
    jvmti->RelinquishCapabilities(&capabilities_);
}

EventSource& source_of(Topic topic) {
    return *sources_by_topic[static_cast<size_t>(topic)];
}

std::span<EventSource* const> event_sources() {
    return {sources.data(), source_count};
}

}  // namespace perf_java::agent
