#include "profile/copier.h"

namespace perf_java {

FrameId Copier::frame(FrameId id) {
    if (!frames_[id]) {
        Frame frame = from_.frames()[id];
        for (TextId* text : {&frame.name, &frame.file, &frame.module, &frame.class_signature, &frame.method,
                             &frame.descriptor}) {
            *text = *text == empty_text ? empty_text : to_.intern(from_.text(*text));
        }
        frames_[id] = to_.intern(frame);
    }
    return *frames_[id];
}

StackId Copier::stack(StackId id) {
    for (; id != empty_stack && stacks_[id] == empty_stack; id = from_.stacks()[id].parent) {
        path_.push_back(id);
    }
    StackId copy = stacks_[id];
    for (; !path_.empty(); path_.pop_back()) {
        copy = stacks_[path_.back()] = to_.push(copy, frame(from_.stacks()[path_.back()].frame));
    }
    return copy;
}

ThreadId Copier::thread(ThreadId id) {
    if (!threads_[id]) {
        Thread thread = from_.threads()[id];
        thread.name = to_.intern(from_.text(thread.name));
        threads_[id] = to_.intern(thread);
    }
    return *threads_[id];
}

}  // namespace perf_java
