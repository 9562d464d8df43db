#include "agent/events/thread_ids.h"

#include <fcntl.h>
#include <unistd.h>

#include "agent/core/vm_structs.h"
#include "agent/events/java_thread.h"

namespace perf_java::agent {
namespace {

struct ThreadLayout {
    std::optional<uint64_t> os_thread;
    std::optional<uint64_t> thread_id;
};

ThreadLayout read_thread_layout() {
    const std::optional<uint64_t> os_thread = vm_field("JavaThread", "_osthread");
    return {os_thread ? os_thread : vm_field("Thread", "_osthread"), vm_field("OSThread", "_thread_id")};
}

const ThreadLayout& thread_layout() {
    static const ThreadLayout found = read_thread_layout();
    return found;
}

}  // namespace

ThreadIds::ThreadIds(JNIEnv* jni) : jni_{jni} {
    int ends[2];
    if (!thread_layout().os_thread || !thread_layout().thread_id ||
        pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0) {
        return;
    }
    read_end_ = Descriptor{ends[0]};
    write_end_ = Descriptor{ends[1]};
    eetop_ = field_of_thread(jni, "eetop", "J");
}

template <typename Value>
Value ThreadIds::peek(uint64_t address) const {
    Value value{};
    const ssize_t size = write(write_end_.get(), reinterpret_cast<const void*>(address), sizeof value);
    return size > 0 && read(read_end_.get(), &value, size) == sizeof value ? value : Value{};
}

int32_t ThreadIds::find(jthread thread) const {
    const jlong java_thread = eetop_ != nullptr ? jni_->GetLongField(thread, eetop_) : 0;
    if (java_thread == 0) {
        return 0;
    }
    const auto os_thread = peek<uint64_t>(java_thread + *thread_layout().os_thread);
    const auto id = peek<int32_t>(os_thread + *thread_layout().thread_id);
    // An ending thread clears the field (HotSpot's ensure_join) before it frees what was read.
    return jni_->GetLongField(thread, eetop_) == java_thread ? id : 0;
}

}  // namespace perf_java::agent
