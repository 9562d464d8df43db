#include "formats/jfr/write_constants.h"

#include "formats/jfr/layout.h"
#include "os/text.h"
#include "profile/spelling.h"

namespace perf_java::jfr::writer {
namespace {

/// async-profiler's converter goes by these keys and not by the names.
enum FrameTypeKey : uint8_t { interpreted_key, compiled_key, inlined_key, native_key, cpp_key, kernel_key };
constexpr std::string_view frame_type_names[] = {"Interpreted", "JIT compiled", "Inlined",
                                                 "Native",      "C++",          "Kernel"};

FrameTypeKey frame_type_key(FrameKind kind, std::string_view name) {
    switch (kind) {
        case FrameKind::interpreted:
            return interpreted_key;
        case FrameKind::compiled:
            return compiled_key;
        case FrameKind::inlined:
            return inlined_key;
        case FrameKind::kernel:
            return kernel_key;
        default:
            return kind == FrameKind::native && contains(name, "::") ? cpp_key : native_key;
    }
}

constexpr uint64_t no_modifiers = 0;
constexpr bool not_hidden = false;

}  // namespace

template <typename... Values>
uint64_t ConstantPools::add(TypeId type, const Values&... values) {
    Entries& entries = pools_[type];
    put_all(entries.bytes, ++entries.count, values...);
    return entries.count;
}

template <typename Names>
void ConstantPools::add_enum(TypeId type, const Names& names) {
    Entries& entries = pools_[type];
    for (const std::string_view name : names) {
        put_all(entries.bytes, entries.count++, name);
    }
}

ConstantPools::ConstantPools(const Profile& profile)
    : profile_{profile},
      origins_{frame_origins(profile)},
      frames_(profile.frames().size()),
      class_keys_(profile.frames().size()),
      thread_keys_(profile.threads().size()),
      stack_keys_(profile.stacks().size()),
      has_its_frames_(profile.stacks().size()) {
    add_enum(frame_kind_type, frame_type_names);
    add_enum(thread_state_type, state_names);
    unknown_loader_ = add(loader_type, none, symbol("unknown"));
}

uint64_t ConstantPools::symbol(const std::string& text) {
    uint64_t& key = symbols_[text];
    if (key == none) {
        key = add(symbol_type, text);
    }
    return key;
}

uint64_t ConstantPools::package(std::string_view name) {
    if (name.empty()) {
        return none;
    }
    constexpr bool is_exported = false;
    const uint64_t name_key = symbol(std::string{name});
    uint64_t& key = packages_[name_key];
    if (key == none) {
        key = add(package_type, name_key, none, is_exported);
    }
    return key;
}

uint64_t ConstantPools::class_named(const std::string& name, uint64_t loader) {
    const uint64_t name_key = symbol(name);
    uint64_t& key = classes_[{name_key, loader}];
    if (key == none) {
        key = add(class_type, loader, name_key, package(package_of(name)), no_modifiers, not_hidden);
    }
    return key;
}

const ConstantPools::WrittenFrame& ConstantPools::frame(FrameId id) {
    WrittenFrame& written = frames_[id];
    if (written.method != none) {
        return written;
    }
    const Frame& frame = profile_.frames()[id];
    const MethodName name = method_name_of(profile_, frame);
    uint64_t& key = methods_[name];
    if (key == none) {
        // `jfr view` tells the application's frames from the JDK's by their having a loader.
        const uint64_t owner =
            class_named(name.owner, is_outside_the_jdk(origins_[id].origin) ? unknown_loader_ : none);
        const uint64_t name_key = symbol(name.name);
        key = add(method_type, owner, name_key, symbol(name.descriptor), no_modifiers, not_hidden);
    }
    written.method = key;
    put_all(written.bytes, key, frame.line <= INT32_MAX ? frame.line : 0,
            name.is_java ? static_cast<uint32_t>(frame.bytecode_index) : 0,
            frame_type_key(frame.kind, name.name));
    return written;
}

uint64_t ConstantPools::method(FrameId id) {
    return frame(id).method;
}

uint64_t ConstantPools::thread(ThreadId id) {
    uint32_t& key = thread_keys_[id];
    if (key == none) {
        const Thread& thread = profile_.threads()[id];
        const bool stays_unnamed =
            thread.is_virtual && thread.name == empty_text && jvm_suffix(profile_, id).empty();
        const std::string name = stays_unnamed ? "" : thread_label(profile_, id);
        // JFR has 0 for an id that is not known, as Java's is for any thread that is not virtual.
        const uint64_t tid = std::max<int64_t>(thread.tid, 0);
        key = add(thread_type, name, thread.is_virtual || tid > INT32_MAX ? 0 : tid, name,
                  thread.is_virtual ? tid : 0, none, thread.is_virtual);
    }
    return key;
}

bool ConstantPools::is_truncation(StackId id) const {
    const auto [parent, leaf] = profile_.stacks()[id];
    return parent == empty_stack && profile_.name(leaf) == truncated_frame_name;
}

uint64_t ConstantPools::stack(StackId id) {
    uint32_t& key = stack_keys_[id];
    if (key == none) {
        stacks_.push_back(id);
        key = stacks_.size();
        for (; id != empty_stack && !has_its_frames_[id] && !is_truncation(id);
             id = profile_.stacks()[id].parent) {
            has_its_frames_[id] = true;
            frame(profile_.stacks()[id].frame);
        }
    }
    return key;
}

StackId ConstantPools::above_class(StackId id) const {
    const auto [parent, leaf] = profile_.stacks()[id];
    return id != empty_stack && is_class_frame(profile_, profile_.frames()[leaf]) ? parent : id;
}

uint64_t ConstantPools::leaf_class(StackId id) {
    if (above_class(id) == id) {
        return none;
    }
    const FrameId leaf = profile_.stacks()[id].frame;
    if (class_keys_[leaf] == none) {
        const std::string name = internal_class_name(profile_.name(leaf));
        class_keys_[leaf] = class_named(name, none);
    }
    return class_keys_[leaf];
}

uint64_t ConstantPools::old_object(uint64_t number, uint64_t its_class) {
    return number <= pools_[old_object_type].count ? number
                                                   : add(old_object_type, number, its_class, none, none);
}

void ConstantPools::append_stack(StackId id, Entries& entries) const {
    std::string frames;
    uint64_t depth = 0;
    StackId rest = id;
    for (; has_its_frames_[rest]; rest = profile_.stacks()[rest].parent, ++depth) {
        frames += frames_[profile_.stacks()[rest].frame].bytes;
    }
    put_all(entries.bytes, stack_keys_[id], rest != empty_stack, depth);
    entries.bytes += frames;
    ++entries.count;
}

uint64_t ConstantPools::write(Records& records) const {
    uint64_t last_offset = 0;
    const auto write_pool = [&](TypeId type, const Entries& entries) {
        constexpr uint64_t start = 0;
        constexpr uint64_t duration = 0;
        constexpr bool is_flush = true;
        constexpr uint64_t pool_count = 1;
        // It is negative, or 0 in the first.
        const uint64_t to_previous = last_offset == 0 ? 0 : last_offset - records.offset();
        last_offset = records.offset();
        std::string body;
        put_all(body, constants_record, start, duration, to_previous, is_flush, pool_count, type,
                entries.count);
        records.add(body.append(entries.bytes));
    };
    for (const auto& [type, entries] : pools_) {
        write_pool(type, entries);
    }
    // Some readers hold a whole record in memory.
    constexpr size_t usual_record_size = size_t{1} << 20;
    Entries entries;
    for (const StackId id : stacks_) {
        append_stack(id, entries);
        if (entries.bytes.size() >= usual_record_size || id == stacks_.back()) {
            write_pool(stack_type, std::exchange(entries, {}));
        }
    }
    return last_offset;
}

}  // namespace perf_java::jfr::writer
