#include "profile/stack_tables.h"

#include <algorithm>

namespace perf_java {
namespace {

template <typename Index, typename Key, typename Item>
uint32_t find_or_append(Index& index, const Key& key, std::vector<Item>& items, const Item& item) {
    const auto [entry, is_new] = index.try_emplace(key, static_cast<uint32_t>(items.size()));
    if (is_new) {
        items.push_back(item);
    }
    return entry->second;
}

}  // namespace

size_t StackTables::EntryHash::operator()(const Frame& frame) const {
    const uint64_t names = pack_ids(frame.name + frame.method, frame.module + frame.class_signature);
    const uint64_t place =
        pack_ids(frame.line << 3 | static_cast<uint32_t>(frame.kind), frame.bytecode_index);
    return IdHash{}({IdHash{}({names, place}), frame.address + pack_ids(frame.file, frame.descriptor)});
}

size_t StackTables::EntryHash::operator()(const Thread& thread) const {
    return IdHash{}({pack_ids(thread.pid, thread.tid), pack_ids(thread.is_virtual ? 1 : 0, thread.name)});
}

StackTables::StackTables() : tables_{std::make_shared<Tables>()} {
    intern("");
    intern(Thread{});
}

FrameId StackTables::intern(const Frame& frame) {
    return find_or_append(tables_->frame_ids, frame, tables_->frames, frame);
}

FrameId StackTables::intern(const Method& method, Frame frame) {
    frame.class_signature = intern(method.class_signature);
    frame.method = intern(method.name);
    frame.descriptor = intern(method.signature);
    frame.file = intern(method.source_file);
    frame.first_line = method.first_line;
    return intern(frame);
}

Method StackTables::method_of(const Frame& frame) const {
    return {std::string{text(frame.class_signature)}, std::string{text(frame.method)},
            std::string{text(frame.descriptor)}, std::string{text(frame.file)}, frame.first_line};
}

ThreadId StackTables::intern(const Thread& thread) {
    return find_or_append(tables_->thread_ids, thread, tables_->threads, thread);
}

StackId StackTables::push_other(StackId callers, FrameId leaf) {
    Tables& all = *tables_;
    LastCallee& last = all.last_callees[callers];
    const auto new_stack = static_cast<StackId>(all.stacks.size());
    const bool forks = last.frame != LastCallee::none;
    if (forks && !last.has_forked) {
        all.stack_ids.set(pack_ids(callers, last.frame), last.stack);
    }
    const StackId stack = forks ? all.stack_ids.find_or_set(pack_ids(callers, leaf), new_stack) : new_stack;
    last = {leaf, forks, stack};
    if (stack == new_stack) {
        all.stacks.push_back({callers, leaf});
        all.last_callees.emplace_back();
    }
    return stack;
}

std::vector<FrameId> StackTables::frames_of(StackId stack) const {
    std::vector<FrameId> frames;
    for (; stack != empty_stack; stack = stacks()[stack].parent) {
        frames.push_back(stacks()[stack].frame);
    }
    std::ranges::reverse(frames);
    return frames;
}

}  // namespace perf_java
