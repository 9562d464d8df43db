#include "hotspot/stub_list.h"

#include <algorithm>
#include <array>
#include <queue>

#include "hotspot/code_heap.h"
#include "jit/stub_name.h"

namespace perf_java::hotspot {
namespace {

/// A StubCodeDesc begins with the pointers _next, _group and _name. _begin and _end follow, in JDK 8 after an
/// _index.
constexpr size_t stub_group_offset = 8;
constexpr size_t stub_name_offset = 16;
constexpr size_t stub_bounds_offsets[] = {24, 32};

constexpr size_t most_listed_stubs = 4096;
/// libjvm has under one megabyte of variables.
constexpr uint64_t most_variable_bytes = 8 << 20;

uint64_t zeroed_size(const Elf64_Phdr& segment) {
    return segment.p_type == PT_LOAD ? segment.p_memsz - segment.p_filesz : 0;
}

}  // namespace

bool StubList::is_in_libjvm(uint64_t address) const {
    return std::ranges::any_of(vm_.libjvm.segments, [&](const Elf64_Phdr& segment) {
        return segment.p_type == PT_LOAD && address - vm_.libjvm.bias - segment.p_vaddr < segment.p_memsz;
    });
}

std::vector<StubList::Entry> StubList::entries_from(uint64_t first, size_t bounds_offset) const {
    std::vector<Entry> entries;
    for (uint64_t next = first; next != 0 && entries.size() < most_listed_stubs;) {
        const std::string bytes = memory_.bytes(next, bounds_offset + 16).value_or("");
        if (!is_in_libjvm(load<uint64_t>(bytes, stub_group_offset))) {
            break;
        }
        entries.push_back({load<uint64_t>(bytes, stub_name_offset), load<uint64_t>(bytes, bounds_offset),
                           load<uint64_t>(bytes, bounds_offset + 8)});
        next = load<uint64_t>(bytes, 0);
    }
    return entries;
}

std::vector<StubList::Variable> StubList::possible_heads() const {
    const std::vector<CodeHeap> heaps = read_code_heaps(memory_, vm_.layout.heap);
    // An entry comes from malloc.
    const auto may_be_in_c_heap = [&](uint64_t value) {
        const auto holds_it = [&](const CodeHeap& heap) { return heap.begin <= value && value < heap.end; };
        return value > 0x10000 && value % 8 == 0 && value >> 56 == 0 &&
               std::ranges::none_of(heaps, holds_it) && !is_in_libjvm(value);
    };
    // The head starts as null, so it is among the variables that the file has no bytes for.
    const Elf64_Phdr data = std::ranges::max(vm_.libjvm.segments, {}, zeroed_size);
    const uint64_t start = (vm_.libjvm.bias + data.p_vaddr + data.p_filesz) / 8 * 8;
    const uint64_t end = start + std::min(zeroed_size(data), most_variable_bytes);
    const uint64_t queue = vm_.layout.blob.interpreter.read(memory_);
    std::vector<Variable> found;
    std::array<char, 32 << 10> buffer;
    for (uint64_t address = start; address < end; address += buffer.size()) {
        const std::span room = std::span{buffer}.first(std::min<uint64_t>(buffer.size(), end - address));
        const std::string_view variables{room.data(), memory_.read_some(address, room)};
        for (size_t at = 0; at < variables.size(); at += 8) {
            if (const auto value = load<uint64_t>(variables, at); may_be_in_c_heap(value)) {
                found.push_back({std::max(value, queue) - std::min(value, queue), address + at, value});
            }
        }
    }
    return found;
}

void StubList::find_head() {
    const uint64_t in_call_stub = vm_.layout.blob.call_stub_return.read(memory_);
    if (in_call_stub == 0 || vm_.libjvm.segments.empty() || searches_left_-- <= 0) {
        return;
    }
    const auto is_call_stub = [&](const Entry& entry) {
        constexpr uint64_t longest_call_stub = 16 << 10;
        return entry.begin < in_call_stub && in_call_stub < entry.end &&
               entry.end - entry.begin < longest_call_stub;
    };
    constexpr size_t batch = 16;
    constexpr size_t start_size = stub_name_offset + 8;
    // Following a value takes up to a microsecond, and there are thousands. So the likeliest come first.
    std::priority_queue untried{std::greater{}, possible_heads()};
    std::vector<uint64_t> addresses;
    std::vector<uint64_t> targets;
    std::string starts;
    while (!untried.empty()) {
        addresses.clear();
        targets.clear();
        for (; !untried.empty() && targets.size() < batch; untried.pop()) {
            addresses.push_back(untried.top().address);
            targets.push_back(untried.top().value);
        }
        memory_.gather(targets, start_size, starts);
        for (size_t index = 0; index < targets.size(); index++) {
            if (!is_in_libjvm(load<uint64_t>(starts, index * start_size + stub_group_offset)) ||
                !is_in_libjvm(load<uint64_t>(starts, index * start_size + stub_name_offset))) {
                continue;
            }
            for (const size_t offset : stub_bounds_offsets) {
                if (std::ranges::any_of(entries_from(targets[index], offset), is_call_stub)) {
                    head_ = addresses[index];
                    bounds_offset_ = offset;
                    return;
                }
            }
        }
    }
}

std::vector<BlobPart> StubList::between(uint64_t begin, uint64_t end) {
    if (head_ == 0) {
        find_head();
    }
    std::vector<BlobPart> parts;
    for (const Entry& entry : entries_from(memory_.word(head_), bounds_offset_)) {
        if (begin <= entry.begin && entry.begin < entry.end && entry.end <= end) {
            const std::string name = common_stub_name(memory_.text(entry.name));
            parts.push_back({entry.begin, entry.end, name.empty() ? "stub" : name});
        }
    }
    std::ranges::sort(parts, {}, &BlobPart::begin);
    for (size_t i = 1; i < parts.size(); i++) {
        parts[i - 1].end = std::min(parts[i - 1].end, parts[i].begin);
    }
    return parts;
}

std::vector<BlobPart> dispatch_stubs_in(std::string_view chunk, uint64_t address) {
    // No table lists the stubs of a chunk, so this looks for bytes that make sense as their headers.
    /// VtableStub in code/vtableStubs.hpp: _next, _index, _ame_offset, _npe_offset and _is_vtable_stub. Its
    /// code follows it.
    struct Header {
        uint64_t next;
        int16_t index;
        int16_t jump_offset;
        int16_t null_check_offset;
        uint8_t is_vtable_stub;
    };
    constexpr int16_t longest_stub = 1024;
    /// The jump to the method, and after it the one that is taken if there is no such method.
    constexpr uint64_t longest_tail = 24;

    std::vector<BlobPart> parts;
    for (size_t at = -address % 8; at + sizeof(Header) <= chunk.size(); at += 8) {
        const auto header = load<Header>(chunk, at);
        const bool is_linked =
            header.next == 0 || header.next - address + largest_code_cache < 2 * largest_code_cache;
        if (!is_linked || header.index < 0 || header.is_vtable_stub > 1 || header.null_check_offset < 0 ||
            header.jump_offset <= header.null_check_offset || header.jump_offset > longest_stub) {
            continue;
        }
        if (!parts.empty()) {
            parts.back().end = std::min(parts.back().end, address + at);
        }
        const uint64_t begin = address + at + sizeof(Header);
        parts.push_back({begin, std::min(begin + header.jump_offset + longest_tail, address + chunk.size()),
                         header.is_vtable_stub != 0 ? "vtable stub" : "itable stub"});
        at += sizeof(Header) + header.jump_offset / 8 * 8 - 8;
    }
    return parts;
}

}  // namespace perf_java::hotspot
