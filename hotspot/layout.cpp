#include "hotspot/layout.h"

#include <fmt/core.h>

#include <initializer_list>

#include "os/error.h"
#include "os/text.h"

namespace perf_java::hotspot {
namespace {

/// Looks fields up under each of the names that they have had.
class FieldFinder {
public:
    using Names = std::initializer_list<const char*>;

    explicit FieldFinder(const VmStructs& structs) : structs_{structs} {}

    Field optional(Names names) const {
        for (const char* name : names) {
            if (const auto found = structs_.fields.find(name); found != structs_.fields.end()) {
                return found->second;
            }
        }
        return {};
    }
    bool has(const char* name) const { return bool{optional({name})}; }

    Field operator()(Names names) const {
        const Field field = optional(names);
        if (!field) {
            refuse(names);
        }
        return field;
    }
    Field operator()(const char* name) const { return (*this)({name}); }

    uint64_t optional_size(const char* type) const {
        const auto found = structs_.type_sizes.find(type);
        return found != structs_.type_sizes.end() && found->second <= 4096 ? found->second : 0;
    }
    uint64_t size(const char* type) const {
        if (optional_size(type) == 0) {
            refuse({type});
        }
        return optional_size(type);
    }

    int32_t constant(Names names) const {
        for (const char* name : names) {
            if (const auto found = structs_.constants.find(name); found != structs_.constants.end()) {
                return found->second;
            }
        }
        refuse(names);
    }

    /// The mask of the bits whose numbers are these constants, as far as the JVM has them.
    uint32_t bits(Names names) const {
        uint32_t mask = 0;
        for (const char* name : names) {
            const auto found = structs_.constants.find(name);
            mask |= found != structs_.constants.end() ? 1U << (found->second & 31) : 0;
        }
        return mask;
    }

private:
    [[noreturn]] static void refuse(Names names) {
        throw Error{fmt::format("this JVM's memory has an unknown layout: its tables lack {}",
                                prose_list({names.begin(), names.end()})),
                    "A later perf-java may know this JVM."};
    }

    const VmStructs& structs_;
};

HeapLayout heap_layout(const FieldFinder& find) {
    HeapLayout heap{.single_heap = find.optional({"CodeCache::_heap"}),
                    .memory = find("CodeHeap::_memory"),
                    .segment_map = find("CodeHeap::_segmap"),
                    .log2_segment_size = find("CodeHeap::_log2_segment_size"),
                    .space_low = find("VirtualSpace::_low"),
                    .space_high = find("VirtualSpace::_high"),
                    .block_is_used = find("HeapBlock::Header::_used"),
                    .block_header_size = find.size("HeapBlock")};
    if (!heap.single_heap) {
        heap.heap_list = find("CodeCache::_heaps");
        heap.list_length = find({"GrowableArrayBase::_len", "GenericGrowableArray::_len"});
        heap.list_data = find("GrowableArray<int>::_data");
    }
    return heap;
}

/// JDK 23 on: debug data outside the code cache. From 25 the metadata is outside too.
void locate_outside_debug_data(const FieldFinder& find, BlobLayout& blob) {
    const Field immutable = find("nmethod::_immutable_data");
    blob.deopt_handler = {
        .offset = find({"nmethod::_deopt_handler_offset", "nmethod::_deopt_handler_entry_offset"})};
    // From JDK 26 calls of method handles have no handler of their own.
    blob.method_handle_deopt_handler = find.has("nmethod::_deopt_mh_handler_offset")
                                           ? BlobAddress{.offset = find("nmethod::_deopt_mh_handler_offset")}
                                           : blob.deopt_handler;
    blob.records_begin = {immutable, find("nmethod::_scopes_pcs_offset")};
    blob.records_end = blob.scopes_begin = {immutable, find("nmethod::_scopes_data_offset")};
    blob.scopes_end = {immutable, find("nmethod::_immutable_data_size")};
    if (find.has("nmethod::_metadata_offset")) {
        blob.metadata = {{}, find("CodeBlob::_data_offset"), find("nmethod::_metadata_offset")};
    } else {
        blob.metadata = {find("CodeBlob::_mutable_data"), find("CodeBlob::_relocation_size")};
    }
}

BlobLayout blob_layout(const FieldFinder& find) {
    BlobLayout blob{.name = find("CodeBlob::_name"),
                    .size = find("CodeBlob::_size"),
                    .frame_words = find("CodeBlob::_frame_size"),
                    .frame_complete = find("CodeBlob::_frame_complete_offset"),
                    .nmethod_size = find.size("nmethod"),
                    .method = find({"nmethod::_method", "CompiledMethod::_method"}),
                    .compile_id = find("nmethod::_compile_id"),
                    .state = find("nmethod::_state"),
                    .original_pc_offset = find("nmethod::_orig_pc_offset"),
                    .entry_bytecode = find.optional({"nmethod::_entry_bci"}),
                    .record_size = find.size("PcDesc"),
                    .record_pc = find("PcDesc::_pc_offset"),
                    .record_scope = find("PcDesc::_scope_decode_offset"),
                    .record_flags = find.optional({"PcDesc::_flags"}),
                    .interpreter = find("AbstractInterpreter::_code"),
                    .codelets_begin = find("StubQueue::_stub_buffer"),
                    .codelets_size = find("StubQueue::_queue_end"),
                    .codelet_size = find("InterpreterCodelet::_size"),
                    .codelet_description = find("InterpreterCodelet::_description"),
                    .call_stub_return = find("StubRoutines::_call_stub_return_address")};
    const Field code = find({"CodeBlob::_code_begin", "CodeBlob::_code_offset"});
    if (find.has("CodeBlob::_code_begin")) {
        blob.code_begin = {.pointer = code};
        blob.code_end = {.pointer = find("CodeBlob::_code_end")};
    } else {
        blob.code_begin = {.offset = code};
        blob.code_end = {.offset = find("CodeBlob::_data_offset")};
    }

    if (find.has("nmethod::_immutable_data")) {
        locate_outside_debug_data(find, blob);
        return blob;
    }
    if (find.has("CompiledMethod::_method")) {  // JDK 11 to 21
        blob.deopt_handler = {.pointer = find("CompiledMethod::_deopt_handler_begin")};
        blob.method_handle_deopt_handler = {.pointer = find("CompiledMethod::_deopt_mh_handler_begin")};
        blob.scopes_begin = {.pointer = find("CompiledMethod::_scopes_data_begin")};
    } else {  // JDK 8
        blob.deopt_handler = {.offset = find("nmethod::_deoptimize_offset")};
        blob.method_handle_deopt_handler = {.offset = find("nmethod::_deoptimize_mh_offset")};
        blob.scopes_begin = {.offset = find("nmethod::_scopes_data_offset")};
    }
    blob.records_begin = blob.scopes_end = {.offset = find("nmethod::_scopes_pcs_offset")};
    blob.records_end = {.offset = find("nmethod::_dependencies_offset")};
    blob.metadata = {.offset = find("nmethod::_metadata_offset")};
    return blob;
}

MethodLayout method_layout(const FieldFinder& find) {
    return {.const_method = find("Method::_constMethod"),
            .const_method_size = find.size("ConstMethod"),
            .pool = find("ConstMethod::_constants"),
            .size_in_words = find("ConstMethod::_constMethod_size"),
            .flags = find({"ConstMethod::_flags._flags", "ConstMethod::_flags"}),
            .code_size = find("ConstMethod::_code_size"),
            .name_index = find("ConstMethod::_name_index"),
            .signature_index = find("ConstMethod::_signature_index"),
            .local_count = find.optional({"ConstMethod::_max_locals"}),
            .has_lines_flag = uint32_t(find.constant(
                {"ConstMethodFlags::_misc_has_linenumber_table", "ConstMethod::_has_linenumber_table"})),
            .pool_size = find.size("ConstantPool"),
            .pool_holder = find("ConstantPool::_pool_holder"),
            .pool_length = find("ConstantPool::_length"),
            .class_name = find("Klass::_name"),
            .pool_source_file = find.optional({"ConstantPool::_source_file_name_index"}),
            .class_source_file = find.optional({"InstanceKlass::_source_file_name_index"}),
            .symbol_length = find("Symbol::_length"),
            .symbol_body = find("Symbol::_body")};
}

FlagLayout flag_layout(const FieldFinder& find) {
    return {.flags = find.optional({"JVMFlag::flags", "Flag::flags"}),
            .count = find.optional({"JVMFlag::numFlags", "Flag::numFlags"}),
            .name = find.optional({"JVMFlag::_name", "Flag::_name"}),
            .address = find.optional({"JVMFlag::_addr", "Flag::_addr"}),
            .size = find.optional_size(find.has("JVMFlag::flags") ? "JVMFlag" : "Flag")};
}

CounterLayout counter_layout(const FieldFinder& find) {
    return {.start = find.optional({"PerfMemory::_start"}),
            .first_entry = find.optional({"PerfDataPrologue::entry_offset"}),
            .entry_count = find.optional({"PerfDataPrologue::num_entries"}),
            .entry_length = find.optional({"PerfDataEntry::entry_length"}),
            .name_offset = find.optional({"PerfDataEntry::name_offset"}),
            .data_offset = find.optional({"PerfDataEntry::data_offset"})};
}

ThreadLayout thread_layout(const FieldFinder& find) {
    return {.first = find.optional({"Threads::_thread_list"}),
            .next = find.optional({"JavaThread::_next"}),
            .list = find.optional({"ThreadsSMRSupport::_java_thread_list"}),
            .list_length = find.optional({"ThreadsList::_length"}),
            .list_threads = find.optional({"ThreadsList::_threads"}),
            .os_thread = find.optional({"JavaThread::_osthread", "Thread::_osthread"}),
            .thread_id = find.optional({"OSThread::_thread_id"}),
            .thread_pointer = find.optional({"OSThread::_pthread_id"}),
            .object = find.optional({"JavaThread::_threadObj"}),
            .virtual_object = find.optional({"JavaThread::_vthread"}),
            .anchor = find.optional({"JavaThread::_anchor"}),
            .anchor_sp = find.optional({"JavaFrameAnchor::_last_Java_sp"}),
            .anchor_pc = find.optional({"JavaFrameAnchor::_last_Java_pc"}),
            .anchor_fp = find.optional({"JavaFrameAnchor::_last_Java_fp"}),
            .call_wrapper_anchor = find.optional({"JavaCallWrapper::_anchor"})};
}

ObjectLayout object_layout(const FieldFinder& find) {
    const auto known_class = [&](std::string_view name) {
        return find.optional(
            {fmt::format("vmClasses::_klasses[static_cast<int>(vmClassID::{}_klass_knum)]", name).c_str(),
             fmt::format("SystemDictionary::_well_known_klasses[SystemDictionary::{}_klass_knum]", name)
                 .c_str()});
    };
    return {
        .object_class = known_class("Object"),
        .thread_class = known_class("Thread"),
        .string_class = known_class("String"),
        .class_class = known_class("Class"),
        .class_pool = find.optional({"InstanceKlass::_constants"}),
        .super_class = find.optional({"Klass::_super"}),
        .instance_size = find.optional({"Klass::_layout_helper"}),
        .mirror = find.optional({"Klass::_java_mirror"}),
        .class_state = find.optional({"InstanceKlass::_init_state"}),
        .loader_data = find.optional({"Klass::_class_loader_data", "InstanceKlass::_class_loader_data"}),
        .loader = find.optional({"ClassLoaderData::_class_loader"}),
        .first_class = find.optional({"ClassLoaderData::_klasses"}),
        .next_class = find.optional({"Klass::_next_link"}),
        .field_tuples = find.optional({"InstanceKlass::_fields"}),
        .field_count = find.optional({"InstanceKlass::_java_fields_count"}),
        .field_stream = find.optional({"InstanceKlass::_fieldinfo_stream"}),
        .array_length = find.optional({"Array<int>::_length"}),
        .array_data = find.optional({"Array<u1>::_data"}),
        .narrow_base = find.optional(
            {"CompressedOops::_base", "CompressedOops::_narrow_oop._base", "Universe::_narrow_oop._base"}),
        .narrow_shift = find.optional(
            {"CompressedOops::_shift", "CompressedOops::_narrow_oop._shift", "Universe::_narrow_oop._shift"}),
        .narrow_class_base =
            find.optional({"CompressedKlassPointers::_base", "CompressedKlassPointers::_narrow_klass._base",
                           "Universe::_narrow_klass._base"}),
        .narrow_class_shift =
            find.optional({"CompressedKlassPointers::_shift", "CompressedKlassPointers::_narrow_klass._shift",
                           "Universe::_narrow_klass._shift"}),
        .heap = find.optional({"Universe::_collectedHeap"}),
        .collections = find.optional({"CollectedHeap::_total_collections"}),
        .is_collecting = find.optional({"CollectedHeap::_is_stw_gc_active", "CollectedHeap::_is_gc_active"}),
        .reserved = find.optional({"CollectedHeap::_reserved"}),
        .region_start = find.optional({"MemRegion::_start"}),
        .region_words = find.optional({"MemRegion::_word_size"}),
        .can_redefine = find.optional({"JvmtiExport::_can_hotswap_or_post_breakpoint"}),
        .field_flags_with_number =
            find.bits({"FieldInfo::FieldFlags::_ff_initialized", "FieldInfo::FieldFlags::_ff_generic",
                       "FieldInfo::FieldFlags::_ff_contended", "FieldInfo::FieldFlags::_ff_flat",
                       "FieldInfo::FieldFlags::_ff_null_marker"})};
}

/// JDK 21 to 23 have both kinds of ZGC, and there the names of the one without generations begin with X.
ZLayout z_layout(const FieldFinder& find, bool has_generations) {
    const char* letter = !has_generations && find.has("XCollectedHeap::_heap") ? "X" : "Z";
    const auto field = [&](std::string_view pattern) {
        return find.optional({fmt::format(fmt::runtime(pattern), letter).c_str()});
    };
    ZLayout z{.globals = field("{}GlobalsForVMStructs::_instance_p"),
              .stale_colours = field(has_generations ? "ZGlobalsForVMStructs::_ZPointerLoadBadMask"
                                                     : "{0}GlobalsForVMStructs::_{0}AddressWeakBadMask"),
              .offset_mask = field("{0}GlobalsForVMStructs::_{0}AddressOffsetMask"),
              .heap = field("{}CollectedHeap::_heap"),
              .page_allocator = field("{}Heap::_page_allocator"),
              .page_table = field("{}Heap::_page_table"),
              .table = field("{}Heap::_forwarding_table"),
              .slots = field("{}GranuleMapForForwarding::_map"),
              .range = field("{}Forwarding::_virtual"),
              .index_shift = field("{}Forwarding::_object_alignment_shift"),
              .length = field("{}Forwarding::_entries").offset};
    if (const Field in_page = find.optional({"ZPage::_forwarding"})) {
        // JDK 11 has the forwarding in the page itself.
        z.table = field("ZHeap::_pagetable");
        z.slots = field("ZAddressRangeMapForPageTable::_map");
        z.range = field("ZPage::_virtual");
        z.length = in_page.offset + field("ZForwardingTable::_size").offset;
        z.entries = in_page.offset + field("ZForwardingTable::_table").offset;
    } else if (z.slots && z.index_shift && z.length != 0) {
        z.entries = find.optional_size(fmt::format("{}Forwarding", letter).c_str());
    }
    return z;
}

CallLayout call_layout(const FieldFinder& find) {
    const Field entry_array = find.optional({"ConstantPoolCache::_resolved_method_entries"});
    return {.pool_cache = find.optional({"ConstantPool::_cache"}),

            .array_data = find.optional({"Array<Method*>::_data"}),
            .method_access = find.optional({"Method::_access_flags"}),
            .has_class_names = find.has("ConstantPool::_resolved_klasses"),
            .entry_array = entry_array,
            .entry_pool_index =
                find.optional({"ResolvedMethodEntry::_cpool_index", "ConstantPoolCacheEntry::_indices"}),
            .cache_size = find.optional_size("ConstantPoolCache"),
            .entry_size = find.optional_size(entry_array ? "ResolvedMethodEntry" : "ConstantPoolCacheEntry")};
}

}  // namespace

Layout Layout::from(const VmStructs& structs, const Memory& memory) {
    const FieldFinder find{structs};
    Layout layout{heap_layout(find),    blob_layout(find),    method_layout(find), flag_layout(find),
                  counter_layout(find), thread_layout(find),  object_layout(find), call_layout(find),
                  z_layout(find, true), z_layout(find, false)};
    // Neither of the next two facts is in the tables. The version is 0 until the JVM has begun to start, so
    // the stream of fields, which JDK 21 brought, is looked for first.
    const bool is_jdk_8 = bool{layout.heap.single_heap};
    layout.numbers_skip_zero =
        layout.object.field_stream ||
        (!is_jdk_8 && find("Abstract_VM_Version::_vm_major_version").read(memory) >= 20);
    layout.frames_have_mirror = !is_jdk_8;
    return layout;
}

}  // namespace perf_java::hotspot
