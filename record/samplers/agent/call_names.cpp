#include "record/samplers/agent/call_names.h"

#include <fmt/core.h>

#include "os/text.h"
#include "profile/spelling.h"

namespace perf_java {
namespace {

/// Beyond what an agent sends.
constexpr size_t most_known_methods = 1 << 20;
constexpr size_t most_known_contexts = 1 << 21;
constexpr size_t most_reasons = 20;
constexpr size_t most_names_in_warning = 20;

}  // namespace

void CallNames::add(const CallMethods& fresh) {
    if (methods_.size() < most_known_methods) {
        methods_.insert(methods_.end(), fresh.methods.begin(), fresh.methods.end());
    }
}

void CallNames::add(const CallContexts& fresh) {
    for (const auto& [parent, method] : fresh.contexts) {
        if (contexts_.size() < most_known_contexts) {
            contexts_.push_back({parent < contexts_.size() ? parent : 0, std::max(method, 1U)});
        }
    }
}

void CallNames::add(const LeftAlone& notice) {
    const std::string reason = clean_name(notice.reason);
    if (left_alone_.size() < most_reasons || left_alone_.contains(reason)) {
        const Method& method = notice.method;
        left_alone_[reason].insert(method.name.empty() ? readable_class_name(method.class_signature, true)
                                                       : readable_name(method, true));
    }
}

void CallNames::intern_methods(const StackTables& tables) {
    tables_ = tables;
    frames_.assign(methods_.size(), tables_.intern_frame("[unknown]", FrameKind::label));
    for (size_t number = 1; number < methods_.size(); ++number) {
        frames_[number] = tables_.intern(methods_[number], {.kind = FrameKind::compiled});
    }
}

bool CallNames::is_frame_of(FrameId id, uint32_t method) const {
    const Frame& frame = tables_.frames()[id];
    const Frame& own = tables_.frames()[frame_of(method)];
    return frame.method == own.method && frame.class_signature == own.class_signature &&
           frame.descriptor == own.descriptor;
}

StackId CallNames::callers_in(uint32_t context, size_t most, std::optional<FrameId> gap) {
    std::vector<FrameId> frames;
    while ((context = contexts_[context].parent) != 0 && frames.size() < most) {
        frames.push_back(frame_of(contexts_[context].method));
    }
    const auto with_gap = [&](StackId stack) { return gap ? tables_.push(stack, *gap) : stack; };
    StackId stack = with_gap(empty_stack);
    for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame) {
        stack = with_gap(tables_.push(stack, *frame));
    }
    return stack;
}

std::string CallNames::name_of(uint32_t context) const {
    const uint32_t method = knows(context) ? contexts_[context].method : 0;
    return method != 0 && method < methods_.size() ? readable_name(methods_[method], true) : "[unknown]";
}

void CallNames::warn_of_left_alone(ProfileInfo& info) const {
    for (const auto& [reason, names] : left_alone_) {
        info.warn(fmt::format("Left alone, since {}: {}", reason, some_names(names)));
    }
}

std::string some_names(const std::set<std::string>& names) {
    std::vector<std::string> listed(names.begin(),
                                    std::next(names.begin(), std::min(names.size(), most_names_in_warning)));
    if (names.size() > listed.size()) {
        listed.push_back(fmt::format("{} more", with_commas(names.size() - listed.size())));
    }
    return prose_list(listed);
}

}  // namespace perf_java
