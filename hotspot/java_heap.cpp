#include "hotspot/java_heap.h"

#include <bit>

#include "hotspot/cached_memory.h"
#include "hotspot/java_classes.h"
#include "hotspot/z_paths.h"
#include "jit/method.h"
#include "os/text.h"

namespace perf_java::hotspot {

namespace {

void append_modified_utf8(std::string& text, uint16_t unit) {
    if (unit < 0x80) {
        text += char(unit);
        return;
    }
    if (unit < 0x800) {
        text += char(0xc0 | unit >> 6);
    } else {
        text += char(0xe0 | unit >> 12);
        text += char(0x80 | (unit >> 6 & 0x3f));
    }
    text += char(0x80 | (unit & 0x3f));
}

std::optional<std::string> name_from(std::string_view bytes, size_t bytes_per_character) {
    std::string name;
    for (size_t at = 0; at < bytes.size(); at += bytes_per_character) {
        const uint16_t unit = bytes_per_character == 1 ? load<uint8_t>(bytes, at) : load<uint16_t>(bytes, at);
        if (unit == 0) {
            return std::nullopt;
        }
        append_modified_utf8(name, unit);
    }
    return clean_name(name);
}

}  // namespace

ThreadIdentity identity_from(const ThreadSighting& sighting) {
    const bool is_cut = sighting.name_bytes >= sizeof sighting.name;
    const std::string_view bytes{sighting.name, is_cut ? sizeof sighting.name - 2 : sighting.name_bytes};
    const std::optional<std::string> name =
        sighting.bytes_per_character != 0 ? name_from(bytes, sighting.bytes_per_character) : std::nullopt;
    return {.name = name && is_cut ? *name + "..." : name,
            .is_virtual = sighting.virtual_id != 0,
            .virtual_id = sighting.virtual_id - 1 < INT64_MAX ? int64_t(sighting.virtual_id) : -1};
}

bool JavaHeap::is_ready() const {
    if (!is_ready_) {
        const std::scoped_lock lock{mutex_};
        is_ready_ = is_ready_ || find_paths();
    }
    return is_ready_;
}

bool JavaHeap::find_paths() const {
    const CachedMemory memory{memory_};
    const ObjectLayout& object = vm_.layout.object;
    const ThreadLayout& thread = vm_.layout.thread;
    const JavaClasses classes{memory, vm_.layout};
    // Thread is linked after all the well-known classes are loaded (Threads::initialize_java_lang_classes).
    if ((thread.list ? thread.list_length.read(memory, thread.list.read(memory))
                     : thread.first.read(memory)) == 0 ||
        !classes.is_linked(object.thread_class.read(memory))) {
        return false;
    }
    const uint64_t string_class = object.string_class.read(memory);
    paths_.name = classes.field_offset(object.thread_class.read(memory), "name");
    paths_.value = classes.field_offset(string_class, "value");
    if (paths_.name == 0 || paths_.value == 0) {
        return false;
    }
    paths_.coder = classes.field_offset(string_class, "coder");
    paths_.own_thread = thread.object.offset;
    paths_.has_handles = thread.object.is_handle ? 1 : 0;
    redefinition_count_offset_ = classes.field_offset(object.class_class.read(memory), "classRedefinedCount");

    const auto is_on = [&](std::string_view flag, bool without_it = false) {
        return vm_.flag(memory, flag).value_or(without_it);
    };
    // The class follows the 8-byte mark word. Compact headers put it into that word, from bit 42 on
    // (markWord::klass_shift). An array's length comes next (arrayOopDesc in oops/arrayOop.hpp).
    const bool is_compact = is_on("UseCompactObjectHeaders");
    const bool has_narrow_classes = is_on("UseCompressedClassPointers", true);
    if (has_narrow_classes) {
        narrow_class_base_ = object.narrow_class_base.read(memory);
        narrow_class_shift_ = object.narrow_class_shift.read(memory) % 64;
    }
    paths_.class_word = is_compact ? 0 : 8;
    paths_.class_mask = is_compact ? UINT64_MAX << 42 : has_narrow_classes ? UINT32_MAX : UINT64_MAX;
    paths_.string_class = (string_class - narrow_class_base_) >> narrow_class_shift_
                                                                     << std::countr_zero(paths_.class_mask);
    paths_.array_length = is_compact ? 8 : has_narrow_classes ? 12 : 16;
    paths_.array_data = paths_.array_length + 4;
    // Elements began on a word's boundary until JDK 23, which also moved debug data out of the code cache.
    if (!vm_.layout.blob.records_begin.pointer) {
        paths_.array_data = (paths_.array_data + 7) / 8 * 8;
    }

    paths_.reference_bytes = is_on("UseCompressedOops") ? 4 : 8;
    paths_.narrow_base = object.narrow_base.read(memory);
    paths_.narrow_shift = object.narrow_shift.read(memory) % 64;
    paths_.follows_forwarding = is_on("UseShenandoahGC") ? 1 : 0;
    paths_.z = find_z_paths(memory, vm_);
    if (thread.virtual_object) {
        find_paths_of_virtual_threads(memory);
    }
    return true;
}

void JavaHeap::find_paths_of_virtual_threads(const Memory& memory) const {
    const JavaClasses classes{memory, vm_.layout};
    const uint64_t thread = vm_.layout.object.thread_class.read(memory);
    const uint64_t continuation = classes.well_known("jdk/internal/vm/Continuation");
    const uint64_t chunk = classes.well_known("jdk/internal/vm/StackChunk");
    paths_.current_thread = vm_.layout.thread.virtual_object.offset;
    paths_.id = classes.field_offset(thread, "tid");
    paths_.own_continuation = classes.field_offset(classes.well_known("java/lang/VirtualThread"), "cont");
    paths_.task = classes.field_offset(continuation, "target");
    paths_.tail = classes.field_offset(continuation, "tail");
    paths_.chunk_parent = classes.field_offset(chunk, "parent");
    paths_.chunk_sp = classes.field_offset(chunk, "sp");
    paths_.chunk_arguments = classes.field_offset(chunk, "argsize");
    paths_.chunk_end = classes.field_offset(chunk, paths_.chunk_arguments != 0 ? "size" : "bottom");
    // The frames follow the fields. The lowest bits of the size are flags
    // (Klass::layout_helper_size_in_bytes).
    paths_.chunk_stack = vm_.layout.object.instance_size.read(memory, chunk) / 8 * 8;
    if (std::min({paths_.id, paths_.own_continuation, paths_.task, paths_.tail, paths_.chunk_parent,
                  paths_.chunk_sp, paths_.chunk_end}) != 0) {
        paths_.running_continuation = classes.field_offset(thread, "cont");
    }
}

uint64_t JavaHeap::object_in(uint64_t structure, const Field& field) const {
    return heap_held(&reader_, structure, field.offset, field.is_handle ? 1 : 0);
}

uint64_t JavaHeap::class_of(uint64_t object) const {
    const uint64_t bits = heap_number(&reader_, object, paths_.class_word, 8) & paths_.class_mask;
    return bits == 0
               ? 0
               : narrow_class_base_ + (bits >> std::countr_zero(paths_.class_mask) << narrow_class_shift_);
}

std::optional<std::string> JavaHeap::thread_name(uint64_t thread) const {
    ThreadSighting sighting{};
    sight_thread(&reader_, {.thread = thread}, &sighting);
    return identity_from(sighting).name;
}

ThreadIdentity JavaHeap::identity(const ThreadObjects& objects) const {
    const auto id =
        int64_t(objects.is_virtual != 0 ? heap_number(&reader_, objects.thread, paths_.id, 8) : 0);
    return {thread_name(objects.thread), objects.is_virtual != 0, id > 0 ? id : -1};
}

std::vector<std::string> JavaHeap::frozen_frames(uint64_t continuation) const {
    std::vector<std::string> chunks;
    uint64_t total = 0;
    uint64_t chunk = heap_field(&reader_, continuation, paths_.tail);
    for (int count = 0; chunk != 0 && count < most_stack_chunks && total < most_chunk_bytes; ++count) {
        ChunkFrames frames{};
        chunk = frames_of_chunk(&reader_, chunk, &frames);
        std::optional<std::string> bytes = memory_.bytes(frames.begin, frames.end - frames.begin);
        if (!bytes) {
            break;
        }
        total += bytes->size();
        if (!bytes->empty()) {
            chunks.push_back(std::move(*bytes));
        }
    }
    return chunks;
}

ClassStanding JavaHeap::standing(uint64_t klass) const {
    const ObjectLayout& object = vm_.layout.object;
    const JavaClasses classes{memory_, vm_.layout};
    const uint64_t mirror = object_in(klass, object.mirror);
    // With compact headers, an object that a collector has just copied shows no class.
    if (const bool is_linked = classes.is_linked(klass);
        !is_linked || class_of(mirror) != object.class_class.read(memory_)) {
        return {.is_linked = is_linked};
    }
    const uint64_t loader_data = object.loader_data.read(memory_, klass);
    // A class that has just been unloaded has no loader either, and its name's memory may hold another by
    // now.
    const bool is_boot_class =
        loader_data == object.loader_data.read(memory_, object.class_class.read(memory_));
    const std::string loader_class = classes.name(class_of(object_in(loader_data, object.loader)));
    const std::string name = classes.name(klass);
    return {.is_linked = true,
            .was_never_redefined = redefinition_count_offset_ != 0 &&
                                   heap_number(&reader_, mirror, redefinition_count_offset_, 4) == 0,
            .is_never_unloaded =
                object.loader &&
                (is_boot_class || loader_class.starts_with("jdk/internal/loader/ClassLoaders$") ||
                 loader_class.starts_with("sun/misc/Launcher$")) &&
                !contains(name, "+0x") && !contains(name, "$$Lambda") && !contains(name, "LambdaForm$")};
}

bool JavaHeap::is_reserved(uint64_t address) const {
    const ObjectLayout& object = vm_.layout.object;
    const uint64_t region = object.heap.read(memory_) + object.reserved.offset;
    return object.reserved.offset != 0 && (address - object.region_start.read(memory_, region)) / 8 <
                                              object.region_words.read(memory_, region);
}

std::optional<uint64_t> JavaHeap::collection_count() const {
    const ObjectLayout& object = vm_.layout.object;
    const uint64_t heap = object.heap.read(memory_);
    const uint64_t count = object.collections.read(memory_, heap);
    return object.is_collecting.read(memory_, heap) == 0 ? std::optional{count} : std::nullopt;
}

}  // namespace perf_java::hotspot
