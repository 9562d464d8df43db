#pragma once

#include <map>
#include <set>

#include "profile/profile.h"
#include "protocol/messages.h"

namespace perf_java {

/// Which instrumented methods a call was inside. The agent counts by these, exactly.
struct CallContext {
    /// 0 for none.
    uint32_t parent = 0;
    uint32_t method = 0;
};

/// What the agent's numbers of methods and contexts stand for, over all periods of a recording.
class CallNames {
public:
    void add(const CallMethods& fresh);
    void add(const CallContexts& fresh);
    void add(const LeftAlone& notice);

    /// The first stands for none.
    std::span<const CallContext> contexts() const { return contexts_; }
    bool knows(uint32_t context) const { return context != 0 && context < contexts_.size(); }
    bool has_methods() const { return methods_.size() > 1; }

    /// Call it before the next four, and whenever there are new methods or tables.
    void intern_methods(const StackTables& tables);
    FrameId frame_of(uint32_t method) const { return frames_[method < frames_.size() ? method : 0]; }
    bool is_frame_of(FrameId id, uint32_t method) const;
    /// The instrumented callers alone, and the innermost so many of them. With `gap`, that frame stands
    /// before each, and after the last.
    StackId callers_in(uint32_t context, size_t most, std::optional<FrameId> gap = {});
    std::string name_of(uint32_t context) const;

    void warn_of_left_alone(ProfileInfo& info) const;

private:
    std::vector<Method> methods_{1};
    std::vector<CallContext> contexts_{1};
    /// By their reason.
    std::map<std::string, std::set<std::string>> left_alone_;
    StackTables tables_;
    std::vector<FrameId> frames_;
};

/// The first few, and how many more there are.
std::string some_names(const std::set<std::string>& names);

}  // namespace perf_java
