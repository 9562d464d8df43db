#pragma once

#include <map>
#include <unordered_map>

#include "formats/jfr/write_names.h"
#include "formats/jfr/write_types.h"
#include "profile/code_origin.h"
#include "profile/profile.h"

namespace perf_java::jfr::writer {

/// Gives the keys by which events refer to threads, stacks, methods and classes, and writes those that were
/// asked for. The same question always gets the same key.
class ConstantPools {
public:
    /// `profile` is spelled, and outlives this.
    explicit ConstantPools(const Profile& profile);

    uint64_t thread(ThreadId id);
    uint64_t stack(StackId id);
    uint64_t method(FrameId id);
    /// The class that is the leaf of the stack, or `none`.
    uint64_t leaf_class(StackId id);
    /// The stack without its `leaf_class`.
    StackId above_class(StackId id) const;
    /// Each `number` from 1 on is another object, and stands in for its address.
    uint64_t old_object(uint64_t number, uint64_t its_class);

    /// Gives the offset of the last record, from which readers follow the links back to the first.
    uint64_t write(Records& records) const;

private:
    /// Keys and values in turn.
    struct Entries {
        uint64_t count = 0;
        std::string bytes;
    };
    struct WrittenFrame {
        uint64_t method = none;
        std::string bytes;
    };

    /// Its key is its number, from 1 on.
    template <typename... Values>
    uint64_t add(TypeId type, const Values&... values);
    template <typename Names>
    void add_enum(TypeId type, const Names& names);
    uint64_t symbol(const std::string& text);
    uint64_t package(std::string_view name);
    uint64_t class_named(const std::string& name, uint64_t loader);
    const WrittenFrame& frame(FrameId id);
    bool is_truncation(StackId id) const;
    void append_stack(StackId id, Entries& entries) const;

    const Profile& profile_;
    std::vector<FrameOrigin> origins_;
    /// All but the stacks, which are long, and so are made only as they are written.
    std::map<TypeId, Entries> pools_;
    uint64_t unknown_loader_ = none;
    std::unordered_map<std::string, uint64_t> symbols_;
    std::map<uint64_t, uint64_t> packages_;
    std::map<std::pair<uint64_t, uint64_t>, uint64_t> classes_;
    std::map<MethodName, uint64_t> methods_;
    /// By the profile's ids.
    std::vector<WrittenFrame> frames_;
    std::vector<uint32_t> class_keys_;
    std::vector<uint32_t> thread_keys_;
    std::vector<uint32_t> stack_keys_;
    std::vector<bool> has_its_frames_;
    /// In the order of their keys.
    std::vector<StackId> stacks_;
};

}  // namespace perf_java::jfr::writer
