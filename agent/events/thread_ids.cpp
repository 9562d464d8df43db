#include "agent/events/thread_ids.h"

#include <fcntl.h>
#include <unistd.h>

namespace perf_java::agent {
namespace {

struct ThreadLayout {
    std::optional<uint64_t> os_thread;
    std::optional<uint64_t> thread_id;
};

uint64_t exported_word(const char* symbol) {
    const std::vector<void*> addresses = find_exports(symbol);
    return addresses.empty() ? 0 : *static_cast<const uint64_t*>(addresses.front());
}

ThreadLayout read_thread_layout() {
    const uint64_t stride = exported_word("gHotSpotVMStructEntryArrayStride");
    const uint64_t type_at = exported_word("gHotSpotVMStructEntryTypeNameOffset");
    const uint64_t field_at = exported_word("gHotSpotVMStructEntryFieldNameOffset");
    const uint64_t offset_at = exported_word("gHotSpotVMStructEntryOffsetOffset");
    ThreadLayout layout;
    for (uint64_t entry = exported_word("gHotSpotVMStructs"); entry != 0 && stride != 0; entry += stride) {
        const char* type_name = *reinterpret_cast<const char* const*>(entry + type_at);
        const char* field_name = *reinterpret_cast<const char* const*>(entry + field_at);
        if (type_name == nullptr || field_name == nullptr) {
            break;
        }
        const std::string_view type = type_name;
        const std::string_view field = field_name;
        const uint64_t offset = *reinterpret_cast<const uint64_t*>(entry + offset_at);
        if (field == "_osthread" && (type == "JavaThread" || type == "Thread")) {
            layout.os_thread = offset;
        } else if (field == "_thread_id" && type == "OSThread") {
            layout.thread_id = offset;
        }
    }
    return layout;
}

/// Only the agent's thread calls it.
const ThreadLayout& thread_layout() {
    static const ThreadLayout layout = read_thread_layout();
    return layout;
}

}  // namespace

ThreadIds::ThreadIds(JNIEnv* jni) : jni_{jni} {
    int ends[2];
    if (!thread_layout().os_thread || !thread_layout().thread_id ||
        pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0) {
        return;
    }
    pipe_out_ = Descriptor{ends[0]};
    pipe_in_ = Descriptor{ends[1]};
    if (jclass type = jni->FindClass("java/lang/Thread")) {
        eetop_ = jni->GetFieldID(type, "eetop", "J");
        jni->DeleteLocalRef(type);
    }
    jni->ExceptionClear();
}

template <typename Value>
Value ThreadIds::peek(uint64_t address) const {
    Value value{};
    const ssize_t size = write(pipe_in_.get(), reinterpret_cast<const void*>(address), sizeof value);
    return size > 0 && read(pipe_out_.get(), &value, size) == sizeof value ? value : Value{};
}

uint32_t ThreadIds::find(jthread thread) const {
    const jlong java_thread = eetop_ != nullptr ? jni_->GetLongField(thread, eetop_) : 0;
    if (java_thread == 0) {
        return 0;
    }
    const auto os_thread = peek<uint64_t>(java_thread + *thread_layout().os_thread);
    const auto id = peek<uint32_t>(os_thread + *thread_layout().thread_id);
    // An ending thread clears the field before it frees what was read.
    return jni_->GetLongField(thread, eetop_) == java_thread ? id : 0;
}

}  // namespace perf_java::agent
