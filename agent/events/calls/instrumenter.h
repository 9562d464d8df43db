#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <set>
#include <unordered_map>

#include "agent/bytecode/rewrite_class.h"
#include "agent/classes/loaded_classes.h"
#include "protocol/method_pattern.h"

namespace perf_java::agent {

/// A pattern that matches more is refused. The JDK's core has its own limit, since all code runs through it.
constexpr uint32_t most_matching_methods = 50'000;
constexpr uint32_t most_matching_core_methods = 2'000;

/// Rewrites the class files of one recording, on whatever thread loads them, and remembers what it has done.
class Instrumenter final : public ClassRewriter {
public:
    explicit Instrumenter(const AgentRequest& request);

    const MethodPattern& pattern() const { return pattern_; }
    bool takes_all() const { return takes_all_; }
    /// How many of its methods are wanted. For a class that is not linked this is 1 or 0, by the names among
    /// its constants.
    uint32_t count_matches(JNIEnv* jni, const LoadedClass& loaded);
    /// Call it before retransforming a class. Within that, asking its loader could wait for a thread that is
    /// waiting to retransform it too.
    bool can_use_probes(JNIEnv* jni, jobject loader, std::string_view class_name);

    std::string rewrite(JNIEnv* jni, jobject loader, std::string_view bytes) override;
    void note_swapped(const ClassKey& key) override;
    void note_failure() override;

    void note_left_alone(Method method, std::string_view reason);
    /// The JVM has not taken what `rewrite` gave.
    void note_refused(const ClassKey& key, const std::string& reason);

    /// The methods that have got a number since the last call, and what was left alone.
    std::vector<AgentMessage> take_news();
    /// With the number of its instrumented methods.
    std::map<ClassKey, uint32_t> rewritten();
    /// From now on nothing is rewritten, and the meter is not used.
    void close();

private:
    /// Bridges only pass a call on, and would count it twice under one name.
    bool wants(std::string_view class_name, std::string_view method, uint32_t flags) const;
    /// Nothing if there are too many.
    std::optional<uint32_t> probe_argument(const bytecode::ClassFile& file,
                                           const bytecode::MethodInfo& method, bool is_of_boot_loader);
    void note_left_alone(const bytecode::ClassFile& file, const bytecode::MethodInfo& method,
                         std::string_view reason);
    /// These three are for JDK 8, which tells the intrinsics only of a class that is linked.
    void learn_intrinsics(const LoadedClass& loaded);
    bool is_known_intrinsic(std::string_view class_name, const bytecode::MethodInfo& method);
    void warn_of_intrinsics(std::string_view class_name);

    const MethodPattern pattern_;
    const bool takes_all_;
    std::atomic<bool> watches_monitors_{false};
    std::mutex mutex_;
    std::atomic<bool> is_open_{true};
    /// By class, name and descriptor, so a class that another agent retransforms keeps its numbers.
    std::unordered_map<std::string, uint32_t> numbers_;
    uint32_t core_methods_ = 0;
    std::map<ClassKey, uint32_t> rewritten_;
    CallMethods new_methods_;
    std::vector<AgentMessage> notices_;
    size_t notice_count_ = 0;
    /// Names with their descriptors, by class.
    std::map<std::string, std::set<std::string>, std::less<>> intrinsics_;
    bool has_warned_of_intrinsics_ = false;
};

}  // namespace perf_java::agent
