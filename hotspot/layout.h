#pragma once

#include <cstdint>
#include <string_view>

#include "hotspot/vm_structs.h"

/// Where one JVM keeps the fields that this folder reads.
///
/// Offsets change with each build, and between JDKs fields are renamed, move to other classes, or turn from
/// offsets into pointers. So each is looked up in VmStructs under all the names that it has had. Which fields
/// exist decides how they are read. The version cannot, since JDK 8's HotSpot calls itself 25.
///
/// Files that are cited here and in attach/ lie in OpenJDK's src/hotspot/share, or in src/hotspot if
/// they begin with cpu/ or os/.
namespace perf_java::hotspot {

/// An address that a blob's header gives: a pointer, or else the blob's own address, plus up to two offsets.
struct BlobAddress {
    Field pointer;
    Field offset;
    Field second_offset;

    uint64_t from(std::string_view header, uint64_t blob) const {
        return (pointer ? pointer.from(header) : blob) + offset.from(header) + second_offset.from(header);
    }
};

struct HeapLayout {
    /// One CodeHeap*, or else a GrowableArray of them.
    Field single_heap, heap_list, list_length, list_data;
    Field memory, segment_map, log2_segment_size, space_low, space_high;
    Field block_is_used;
    uint64_t block_header_size = 0;
};

struct BlobLayout {
    Field name, size, frame_words, frame_complete;
    BlobAddress code_begin, code_end;

    uint64_t nmethod_size = 0;
    Field method, compile_id, state, original_pc_offset, entry_bytecode;
    BlobAddress deopt_handler, method_handle_deopt_handler;
    BlobAddress records_begin, records_end, scopes_begin, scopes_end, metadata;
    /// A record is HotSpot's PcDesc, which ties a pc to a scope.
    uint64_t record_size = 0;
    Field record_pc, record_scope, record_flags;

    /// The interpreter is a queue of codelets: one piece of code for each bytecode or kind of entry.
    Field interpreter, codelets_begin, codelets_size, codelet_size, codelet_description;
    Field call_stub_return;
};

struct MethodLayout {
    Field const_method;
    uint64_t const_method_size = 0;
    Field pool, size_in_words, flags, code_size, name_index, signature_index, local_count;
    uint32_t has_lines_flag = 0;
    uint64_t pool_size = 0;
    Field pool_holder, pool_length, class_name;
    /// The index of the source file's name is in the pool, or else in the class.
    Field pool_source_file, class_source_file;
    Field symbol_length, symbol_body;

    /// The entries follow the pool, a word each (ConstantPool::base in oops/constantPool.hpp).
    uint64_t pool_entry(uint64_t index) const { return pool_size + 8 * index; }
};

/// Walking and naming need none of the layouts from here on, so a JVM may lack their fields.
struct FlagLayout {
    Field flags, count, name, address;
    uint64_t size = 0;
};

struct CounterLayout {
    Field start, first_entry, entry_count, entry_length, name_offset, data_offset;
};

struct ThreadLayout {
    /// A linked list, or else an array.
    Field first, next, list, list_length, list_threads;
    Field os_thread, thread_id, thread_pointer, object, virtual_object, anchor, anchor_sp, anchor_pc,
        anchor_fp;
    Field call_wrapper_anchor;
};

struct ObjectLayout {
    /// In the array of the classes that HotSpot knows by name, which begins with Object.
    Field object_class, thread_class, string_class, class_class;
    Field class_pool, super_class, instance_size, mirror, class_state;
    /// The classes of one loader are a linked list.
    Field loader_data, loader, first_class, next_class;
    /// An array of 16-bit tuples, or else a stream of numbers.
    Field field_tuples, field_count, field_stream, array_length, array_data;
    Field narrow_base, narrow_shift, narrow_class_base, narrow_class_shift;
    Field heap, collections, is_collecting;
    /// The addresses that the heap may use are a MemRegion in it.
    Field reserved, region_start, region_words;
    /// Set once any agent has asked for any capability, since it may then redefine classes.
    Field can_redefine;
    /// The flags in the stream of fields that each announce one more number.
    uint32_t field_flags_with_number = 0;
};

/// How ZGC tells where it has moved objects.
struct ZLayout {
    /// A structure of pointers to variables.
    Field globals, stale_colours, offset_mask;
    /// In the CollectedHeap, and three in that. `table` is there only without generations.
    Field heap, page_allocator, page_table, table;
    /// In a table.
    Field slots;
    /// In a page's forwarding. `entries` is 0 if the JVM does not tell enough.
    Field range, index_shift;
    uint64_t length = 0;
    uint64_t entries = 0;
};

/// What leads from a call in a method's bytecodes to the method that it names.
struct CallLayout {
    Field pool_cache, array_data, method_access;
    bool has_class_names = false;
    /// From JDK 22 the cache points to an array of entries. Before that they follow it.
    Field entry_array, entry_pool_index;
    uint64_t cache_size = 0;
    uint64_t entry_size = 0;
};

struct Layout {
    HeapLayout heap;
    BlobLayout blob;
    MethodLayout method;
    FlagLayout flag;
    CounterLayout counter;
    ThreadLayout thread;
    ObjectLayout object;
    CallLayout call;
    ZLayout z_with_generations, z_without_generations;
    /// Whether compressed numbers avoid the zero byte, as they do from JDK 20.
    bool numbers_skip_zero = false;
    /// Whether an interpreted frame has a slot for its class's mirror, as it has from JDK 9.
    bool frames_have_mirror = true;

    /// Throws, naming the field, if `structs` lacks one that walking and naming need.
    static Layout from(const VmStructs& structs, const Memory& memory);
};

}  // namespace perf_java::hotspot
