#include "agent/events/calls/call_job.h"

#include <poll.h>

#include "agent/classes/retransform.h"
#include "agent/core/event_source.h"
#include "agent/events/calls/monitor_waits.h"
#include "agent/events/calls/probe_class.h"

namespace perf_java::agent {
namespace {

/// A class passes the hook before the JVM lists it. For one that is on its way, we look again after this.
constexpr int milliseconds_for_loading = 20;
constexpr int most_looks_to_restore = 10;

std::string with_commas(uint64_t number) {
    const std::string last = std::to_string(number % 1000);
    return number < 1000 ? last : with_commas(number / 1000) + ',' + std::string(3 - last.size(), '0') + last;
}

/// Its mailbox carries the calls that are sent with their stacks.
class CallEvents final : public EventSource {
public:
    CallEvents() : EventSource{{Topic::calls}, "events of calls", {}, {}} {}
    void install(jvmtiEventCallbacks& /*callbacks*/) override {}
};

[[maybe_unused]] const CallEvents& call_source = immortal<CallEvents>();

}  // namespace

CallJob::~CallJob() {
    run_guarded([&] {
        Answer unheard;
        restore(unheard);
    });
}

Outcome CallJob::start(const AgentRequest& request, Answer& answer) {
    if (has_class_rewriter()) {
        return Failure{AgentStatus::refused,
                       "Another recording is counting calls in this JVM, and only one can",
                       "End that one first. HPROF's cpu=times is one too."};
    }
    auto instrumenter = std::make_shared<Instrumenter>(request);
    if (!instrumenter->pattern().problem().empty()) {
        return Failure{AgentStatus::bad_option,
                       "The JVM's C library refuses the pattern: " + instrumenter->pattern().problem(),
                       "Write it more simply."};
    }
    Outcome failure = open_class_hook();
    if (failure = failure ? failure : define_probe_class(jni_); failure) {
        return failure;
    }
    prepare_monitor_waits();
    instrumenter_ = std::move(instrumenter);
    if (!open_meter(request, has_virtual_threads())) {
        return abandoned_job();
    }
    // The hook is turned on only after the first look has counted, so the second finds what came between.
    std::set<ClassKey> seen;
    for (int look = 0; look < 2 && !failure; ++look) {
        poll(nullptr, 0, look * milliseconds_for_loading);
        failure = instrument_loaded_classes(seen);
    }
    if (failure) {
        return failure;
    }
    const std::map<ClassKey, uint32_t> classes = instrumenter_->rewritten();
    uint64_t methods = 0;
    for (const auto& [key, count] : classes) {
        methods += count;
    }
    if (methods == 0 && request.must_match) {
        return no_match();
    }
    answer.texts = {std::to_string(methods), std::to_string(classes.size())};
    if (request.must_match) {
        lasting_loops_.emplace(jni_);
    }
    start_meter();
    return std::nullopt;
}

Failure CallJob::no_match() {
    const std::vector<AgentMessage> news = instrumenter_->take_news();
    const auto is_left_alone = [](const AgentMessage& one) { return std::holds_alternative<LeftAlone>(one); };
    if (const auto first = std::ranges::find_if(news, is_left_alone); first != news.end()) {
        const auto& [method, reason] = *std::get_if<LeftAlone>(&*first);
        const std::string name =
            dotted_name(method.class_signature.substr(1, method.class_signature.size() - 2), method.name);
        return {AgentStatus::refused,
                "--instrument matches 0 methods that can be instrumented. " + name +
                    " is left alone, since " + reason,
                "Instrument a method that calls it."};
    }
    return {AgentStatus::refused, "--instrument matches 0 methods of the classes that the JVM has loaded",
            "It is a regular expression for names such as com.shop.Cart.total. To wait for a class, let it "
            "match a loaded method too."};
}

Outcome CallJob::instrument_loaded_classes(std::set<ClassKey>& seen) {
    const bool is_first_look = seen.empty();
    const LoadedClasses loaded{jni_};
    const std::map<ClassKey, uint32_t> done = instrumenter_->rewritten();
    std::vector<const LoadedClass*> chosen;
    uint64_t methods = 0;
    uint64_t core_methods = 0;
    for (const LoadedClass& one : loaded.all()) {
        const bool is_new = is_first_look || !(seen.contains(one.key) || done.contains(one.key));
        if (const uint32_t matches = is_new ? instrumenter_->count_matches(jni_, one) : 0; matches > 0) {
            chosen.push_back(&one);
            methods += matches;
            core_methods += one.key.loader == 0 ? matches : 0;
        }
        seen.insert(one.key);
    }
    if (is_first_look) {
        if (!instrumenter_->takes_all() &&
            (methods > most_matching_methods || core_methods > most_matching_core_methods)) {
            return Failure{
                AgentStatus::refused,
                "--instrument matches " + with_commas(methods) + " methods, " + with_commas(core_methods) +
                    " of them in the JDK's core. The limits are " + with_commas(most_matching_methods) +
                    " and " + with_commas(most_matching_core_methods),
                R"(Name a package or a class, as in '^com\.shop\.'. Sampling shows which are worth counting.)"};
        }
        if (const jvmtiError error = set_class_rewriter(instrumenter_); error != JVMTI_ERROR_NONE) {
            return refusal("to show its class files", error);
        }
    }
    std::erase_if(chosen, [&](const LoadedClass* one) {
        jobject loader = nullptr;
        jvmti->GetClassLoader(one->type, &loader);
        const bool can_use_probes = instrumenter_->can_use_probes(jni_, loader, one->key.name);
        jni_->DeleteLocalRef(loader);
        return !can_use_probes;
    });
    retransform(jni_, chosen, [&](const LoadedClass& one, const std::string& reason) {
        instrumenter_->note_refused(one.key, reason);
    });
    return std::nullopt;
}

void CallJob::keep_up(bool client_is_behind, const Send& send) {
    if (instrumenter_) {
        ration_stacks(client_is_behind);
    }
    if (!client_is_behind && (now() >= next_report_ || count_memory.is_half_used())) {
        report(Reading::regular, send);
    }
}

void CallJob::report(Reading reading, const Send& send) {
    if (instrumenter_) {
        read_meter(jni_, reading, send);
        std::ranges::for_each(instrumenter_->take_news(), send);
    }
    if (instrumenter_ && lasting_loops_ && reading != Reading::regular) {
        if (const std::string names = std::exchange(lasting_loops_, {})->names_in(instrumenter_->rewritten());
            !names.empty()) {
            send(Dropped{.topic = Topic::calls,
                         .warning = "These seem to have been running all along: " + names +
                                    ". HotSpot interprets such a call until it returns, since its class was "
                                    "replaced. What it calls is compiled."});
        }
    }
    next_report_ = now() + std::chrono::seconds{1};
}

void CallJob::restore(Answer& answer) {
    const std::shared_ptr<Instrumenter> instrumenter = std::move(instrumenter_);
    if (!instrumenter) {
        return;
    }
    set_class_rewriter(nullptr);
    instrumenter->close();
    watch_monitor_waits(false);
    close_meter();
    std::map<ClassKey, uint32_t> left =
        must_restore_ ? instrumenter->rewritten() : std::map<ClassKey, uint32_t>{};
    // Those that never come have been unloaded, or have failed to load.
    for (int look = 0; look < most_looks_to_restore && !left.empty(); ++look) {
        poll(nullptr, 0, look == 0 ? 0 : milliseconds_for_loading);
        const LoadedClasses loaded{jni_};
        std::vector<const LoadedClass*> chosen;
        for (const LoadedClass& one : loaded.all()) {
            if (left.contains(one.key)) {
                chosen.push_back(&one);
            }
        }
        retransform(jni_, chosen, [&](const LoadedClass& one, const std::string& /*reason*/) {
            // One that cannot be linked never runs.
            if (one.is_linked) {
                answer.texts.push_back('L' + clean_name(one.key.name) + ';');
            }
        });
        for (const LoadedClass* one : chosen) {
            left.erase(one->key);
        }
    }
}

}  // namespace perf_java::agent
