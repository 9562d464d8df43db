#include "hotspot/call_reader.h"

#include <utility>

#include "hotspot/cached_memory.h"

namespace perf_java::hotspot {

/// A process's addresses have 47 bits on x86-64, and 48 on arm64.
static bool may_be_metadata(uint64_t address) {
    return address > 0x100000 && address % 8 == 0 && address >> 48 == 0;
}

uint64_t CallReader::local_count_of(uint64_t method) const {
    return layout_.method.local_count.read(memory_, layout_.method.const_method.read(memory_, method));
}

/// The pool's entries are as in oops/constantPool.hpp: a reference to a method has two indexes, and so has
/// its name and type. The cache's are as in oops/cpCache.hpp and oops/resolvedMethodEntry.hpp.
std::optional<CallReader::Call> CallReader::resolve(const Memory& memory, uint64_t pool,
                                                    const BytecodeCall& call) const {
    // HotSpot inlines no longer method unless it is forced to (FreqInlineSize).
    constexpr uint64_t longest_inlined_method = 325;
    constexpr uint64_t native_flag = 0x100;
    const CallLayout& fields = layout_.call;
    const MethodLayout& methods = layout_.method;
    const auto slot = [&](uint64_t of_pool, uint64_t index) {
        return memory.word(of_pool + methods.pool_size + 8 * uint64_t{uint16_t(index)});
    };
    const uint64_t cache = fields.pool_cache.read(memory, pool);
    const uint64_t entry =
        call.cache_entry * fields.entry_size +
        (fields.entry_array ? fields.entry_array.read(memory, cache) + fields.array_data.offset
                            : cache + fields.cache_size);
    // What follows the index is 0 until the call has run.
    const uint64_t index_and_rest = memory.word(entry + fields.entry_pool_index.offset);
    if (index_and_rest >> 16 == 0) {
        return std::nullopt;
    }
    const uint64_t reference = slot(pool, index_and_rest);
    const uint64_t name = slot(pool, slot(pool, reference >> 16));

    // A call with one target has that in one of the entry's first words.
    uint64_t target = 0;
    uint64_t holder = 0;
    for (uint64_t word = entry; word < entry + 24 && target == 0; word += 8) {
        const uint64_t method = memory.word(word);
        const uint64_t const_method = may_be_metadata(method) ? methods.const_method.read(memory, method) : 0;
        const uint64_t its_pool = may_be_metadata(const_method) ? methods.pool.read(memory, const_method) : 0;
        if (its_pool == 0 || slot(its_pool, methods.name_index.read(memory, const_method)) != name) {
            continue;
        }
        const uint64_t size = methods.code_size.read(memory, const_method);
        if ((fields.method_access.read(memory, method) & native_flag) != 0 || size > longest_inlined_method) {
            return std::nullopt;
        }
        holder = methods.pool_holder.read(memory, its_pool);
        target = size != 0 ? method : 0;
    }
    // JDK 8 has the class itself in the pool, and later ones the index of its name.
    const uint64_t named_class = slot(pool, reference);
    const uint64_t class_name = holder != 0 || !fields.has_class_names
                                    ? methods.class_name.read(memory, holder != 0 ? holder : named_class)
                                    : slot(pool, named_class >> 16);
    return Call{call.index,
                {clean_name("L" + read_symbol(memory, methods, class_name) + ";"),
                 clean_name(read_symbol(memory, methods, name))},
                target};
}

const CallReader::Body* CallReader::body_of(uint64_t method) {
    const auto [entry, is_new] = bodies_.try_emplace(method);
    std::optional<Body>& body = entry->second;
    if (is_new) {
        const CachedMemory memory{memory_, {.page_bytes = 1024}};
        const MethodLayout& fields = layout_.method;
        const uint64_t const_method = fields.const_method.read(memory, method);
        const auto code = const_method != 0
                              ? memory.bytes(const_method + fields.const_method_size,
                                             uint16_t(fields.code_size.read(memory, const_method)))
                              : std::nullopt;
        if (std::optional<BytecodeOutline> outline = code ? outline_of(*code) : std::nullopt) {
            body = Body{.loops = std::move(outline->loops)};
            for (const BytecodeCall& call : outline->calls) {
                if (std::optional<Call> resolved =
                        resolve(memory, fields.pool.read(memory, const_method), call)) {
                    body->calls.push_back(std::move(*resolved));
                }
            }
        }
    }
    return body ? &*body : nullptr;
}

}  // namespace perf_java::hotspot
