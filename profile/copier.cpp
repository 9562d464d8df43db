#include "profile/copier.h"

#include "os/error.h"

namespace perf_java {
namespace {

constexpr uint32_t not_copied = ~uint32_t{0};

}  // namespace

Copier::Copier(const StackTables& from, StackTables& to)
    : from_{from},
      to_{to},

      frames_(from.frames().size(), not_copied),
      stacks_(from.stacks().size(), not_copied),
      threads_(from.threads().size(), not_copied) {
    stacks_[empty_stack] = empty_stack;
}

FrameId Copier::frame(FrameId id) {
    if (frames_[id] == not_copied) {
        Frame frame = from_.frames()[id];
        for (TextId* text : {&frame.name, &frame.file, &frame.module, &frame.class_signature, &frame.method,
                             &frame.descriptor}) {
            *text = *text == empty_text ? empty_text : to_.intern(from_.text(*text));
        }
        frames_[id] = to_.intern(frame);
    }
    return frames_[id];
}

StackId Copier::stack(StackId id) {
    for (; stacks_[id] == not_copied; id = from_.stacks()[id].parent) {
        path_.push_back(id);
    }
    StackId copy = stacks_[id];
    for (; !path_.empty(); path_.pop_back()) {
        copy = stacks_[path_.back()] = to_.push(copy, frame(from_.stacks()[path_.back()].frame));
    }
    return copy;
}

ThreadId Copier::thread(ThreadId id) {
    if (threads_[id] == not_copied) {
        Thread thread = from_.threads()[id];
        thread.name = to_.intern(from_.text(thread.name));
        threads_[id] = to_.intern(thread);
    }
    return threads_[id];
}

uint64_t with_decimals(uint64_t value, int from, int to) {
    for (; from < to; ++from) {
        if (__builtin_mul_overflow(value, 10, &value)) {
            throw Error{"One input has fractional counts, and the other's are too large to go with them",
                        "Round the counts, or scale them down."};
        }
    }
    return value;
}

}  // namespace perf_java
