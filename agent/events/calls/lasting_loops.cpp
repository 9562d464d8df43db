#include "agent/events/calls/lasting_loops.h"

#include <algorithm>
#include <set>

#include "agent/bytecode/code.h"
#include "agent/events/java_thread.h"

namespace perf_java::agent {

LastingLoops::Stacks LastingLoops::busy_stacks() const {
    // Up to JDK 11 each stack takes a safepoint.
    constexpr size_t most_threads = 64;
    constexpr jint most_frames = 512;
    Stacks stacks;
    std::vector<jvmtiFrameInfo> frames(most_frames);
    for_each_thread(jni_, [&](jthread thread) {
        jint state = 0;
        jint depth = 0;
        if (stacks.size() < most_threads && class_env->GetThreadState(thread, &state) == JVMTI_ERROR_NONE &&
            (state & JVMTI_THREAD_STATE_RUNNABLE) != 0 &&
            class_env->GetStackTrace(thread, 0, most_frames, frames.data(), &depth) == JVMTI_ERROR_NONE &&
            depth < most_frames && depth > 0) {
            std::vector<jmethodID>& stack = stacks[java_id_of(jni_, thread)];
            stack.resize(depth);
            std::ranges::transform(std::span{frames}.first(depth), stack.rbegin(), &jvmtiFrameInfo::method);
        }
    });
    return stacks;
}

bool LastingLoops::has_loop(jmethodID method) const {
    jint size = 0;
    JvmtiArray<unsigned char> bytes;
    if (class_env->GetBytecodes(method, &size, bytes.target()) != JVMTI_ERROR_NONE) {
        return false;
    }
    bytecode::Writer attribute;
    attribute.u4(0)
        .u4(size)
        .put({reinterpret_cast<const char*>(bytes.get()), static_cast<size_t>(size)})
        .u4(0);
    const std::optional<bytecode::Code> code = bytecode::read_code(attribute.bytes);
    return code && std::ranges::any_of(code->instructions, [](const bytecode::Instruction& one) {
               return !one.targets.empty() && one.targets.front() <= one.offset;
           });
}

std::string LastingLoops::names_in(const std::map<ClassKey, uint32_t>& classes) const {
    constexpr size_t most_names = 10;
    std::set<std::string> names;
    for (const auto& [thread, stack] : busy_stacks()) {
        const auto earlier = first_look_.find(thread);
        const auto end =
            earlier != first_look_.end() ? std::ranges::mismatch(stack, earlier->second).in1 : stack.begin();
        for (jmethodID id : std::span{stack.begin(), end}) {
            const Method method = describe_method(jni_, id, false, false);
            const auto found = classes.lower_bound(
                {method.class_signature.substr(1, method.class_signature.size() - 2), INT32_MIN});
            if (found != classes.end() && 'L' + found->first.name + ';' == method.class_signature &&
                names.size() < most_names && has_loop(id)) {
                names.insert(dotted_name(found->first.name, method.name));
            }
        }
    }
    std::string text;
    for (const std::string& name : names) {
        text += (text.empty() ? "" : ", ") + name;
    }
    return text;
}

}  // namespace perf_java::agent
