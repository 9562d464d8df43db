#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "hotspot/cached_memory.h"
#include "hotspot/layout.h"
#include "jit/method.h"

namespace perf_java::hotspot {

/// Reads the classes and names of many methods at once. MethodReader reads all there is of one.
///
/// Each name lies at the end of a chain of pointers:
///
///     Method ─► ConstMethod ─► ConstantPool ─► its entry ─► the method's Symbol
///                                           └► Klass ─► the class's Symbol
///
/// Followed one by one, each pointer could cost a call to the kernel. So this takes all chains a step at a
/// time, and fetches the pages of each step together.
class MethodNames {
public:
    /// The methods of one call lie in at most this many pages. A later step seldom has many more pages than
    /// the first, and often needs the same ones, so the cache should hold twice as many.
    static constexpr size_t most_pages_in_step = 32;

    MethodNames(const CachedMemory& memory, const MethodLayout& fields) : memory_{memory}, fields_{fields} {}

    /// Takes the addresses of Methods, in place of those of the last call. It reads as many of the first as
    /// one step has room for, at least one, and returns their number.
    size_t read_some(std::span<const uint64_t> methods);

    /// Fills in `class_signature` and `name`. False unless all that the address at `index` led to looks like
    /// a method.
    bool get(size_t index, Method& method) const;

private:
    /// Methods that come in a row and have one pool share one of these.
    struct Class {
        uint64_t pool_length = 0;
        std::string signature;
    };
    struct Entry {
        size_t class_index = 0;
        uint64_t name_index = 0;
        std::string name;
    };

    size_t count_with_room(std::span<const uint64_t> methods) const;
    void read_const_methods();
    void read_pools();
    /// Replaces each place with the pointer that lies there. 0 stays 0.
    void follow(std::vector<uint64_t>& places) const;
    std::string_view symbol_at(uint64_t address) const;

    const CachedMemory& memory_;
    const MethodLayout& fields_;
    std::vector<Entry> entries_;
    std::vector<Class> classes_;
    /// How far the chain of each entry and of each class has come. 0 for one that has broken.
    std::vector<uint64_t> entry_places_;
    std::vector<uint64_t> class_places_;
};

}  // namespace perf_java::hotspot
