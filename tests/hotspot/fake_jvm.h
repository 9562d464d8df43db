#pragma once

#include <chrono>
#include <string>
#include <utility>
#include <vector>

#include "hotspot/code_history.h"
#include "hotspot/vm.h"
#include "os/text.h"

namespace perf_java::test {

/// "55 c3" as two bytes.
inline std::string from_hex(std::string_view text) {
    std::string bytes;
    for (const std::string_view digits : split(text, " ")) {
        bytes += char(parse_integer<uint8_t>(digits, 16).value());
    }
    return bytes;
}

/// The tables of a JVM that has the fields of JDK 17 at offsets of its own. Statics are at `statics`.
inline hotspot::VmStructs fake_structs(uint64_t statics) {
    return {.fields = {{"CodeCache::_heaps", {statics, 8}},
                       {"AbstractInterpreter::_code", {statics + 8, 8}},
                       {"StubRoutines::_call_stub_return_address", {statics + 16, 8}},
                       {"Abstract_VM_Version::_vm_major_version", {statics + 24, 4}},
                       {"GrowableArrayBase::_len", {0, 4}},
                       {"GrowableArray<int>::_data", {8, 8}},
                       {"CodeHeap::_memory", {0, 8}},
                       {"CodeHeap::_segmap", {16, 8}},
                       {"CodeHeap::_log2_segment_size", {32, 4}},
                       {"VirtualSpace::_low", {0, 8}},
                       {"VirtualSpace::_high", {8, 8}},
                       {"HeapBlock::Header::_used", {8, 1}},
                       {"CodeBlob::_name", {0, 8}},
                       {"CodeBlob::_size", {8, 4, true}},
                       {"CodeBlob::_frame_size", {16, 4, true}},
                       {"CodeBlob::_frame_complete_offset", {24, 4, true}},
                       {"CodeBlob::_code_begin", {32, 8}},
                       {"CodeBlob::_code_end", {40, 8}},
                       {"CompiledMethod::_method", {48, 8}},
                       {"CompiledMethod::_deopt_handler_begin", {56, 8}},
                       {"CompiledMethod::_deopt_mh_handler_begin", {56, 8}},
                       {"CompiledMethod::_scopes_data_begin", {64, 8}},
                       {"nmethod::_compile_id", {72, 4, true}},
                       {"nmethod::_state", {76, 1}},
                       {"nmethod::_orig_pc_offset", {80, 4, true}},
                       {"nmethod::_scopes_pcs_offset", {88, 4, true}},
                       {"nmethod::_dependencies_offset", {96, 4, true}},
                       {"nmethod::_metadata_offset", {96, 4, true}},
                       {"PcDesc::_pc_offset", {0, 4, true}},
                       {"PcDesc::_scope_decode_offset", {8, 4, true}},
                       {"StubQueue::_stub_buffer", {0, 8}},
                       {"StubQueue::_queue_end", {8, 4, true}},
                       {"InterpreterCodelet::_size", {0, 4, true}},
                       {"InterpreterCodelet::_description", {8, 8}},
                       {"Method::_constMethod", {0, 8}},
                       {"ConstMethod::_constants", {0, 8}},
                       {"ConstMethod::_constMethod_size", {8, 4, true}},
                       {"ConstMethod::_flags", {16, 2}},
                       {"ConstMethod::_code_size", {24, 2}},
                       {"ConstMethod::_name_index", {32, 2}},
                       {"ConstMethod::_signature_index", {40, 2}},
                       {"ConstantPool::_pool_holder", {0, 8}},
                       {"ConstantPool::_length", {8, 4, true}},
                       {"Klass::_name", {0, 8}},
                       {"Symbol::_length", {0, 2}},
                       {"Symbol::_body", {8, 1}}},
            .type_sizes = {{"HeapBlock", 16},
                           {"nmethod", 104},
                           {"PcDesc", 16},
                           {"ConstMethod", 48},
                           {"ConstantPool", 16}},
            .constants = {{"ConstMethod::_has_linenumber_table", 1}}};
}

/// A JVM's memory in one small buffer, laid out as `fake_structs` says, and a clock to read it by.
class FakeJvm final : public hotspot::Memory {
public:
    static constexpr uint64_t base = 0x7f00'0000'0000;
    static constexpr uint64_t size = 0x4000;
    static constexpr uint64_t heap = base + size / 2;
    /// From the start of a block to its code.
    static constexpr uint64_t header_size = 120;

    struct Call {
        /// Of the return address.
        uint32_t offset;
        /// The methods inlined there, outermost first.
        std::vector<uint64_t> inlined;
    };
    struct Compiled {
        uint64_t method = 0;
        std::string code;
        uint32_t frame_bytes = 0;
        std::vector<Call> calls;
        uint32_t deopt_handler = 0;
        uint32_t prologue_bytes = 0;
    };

    FakeJvm() {
        const uint64_t object = put(words({heap, base + size, segment_map_, 0, log2_segment}));
        set(base, put(words({1, put(words({object}))})));
    }

    size_t read_some(uint64_t address, std::span<char> buffer) const override {
        return address - base < image.size() ? image.copy(buffer.data(), buffer.size(), address - base) : 0;
    }
    void write(uint64_t address, std::string_view data) { image.replace(address - base, data.size(), data); }
    void set(uint64_t address, uint64_t value) { write(address, words({value})); }

    static std::string words(const std::vector<uint64_t>& values) {
        return {reinterpret_cast<const char*>(values.data()), 8 * values.size()};
    }

    /// A Method* with 16 bytecodes. Those from index 8 are on line 11, and the earlier ones on line 10.
    uint64_t method(const std::string& holder, const std::string& name, uint64_t bytecode_count = 16) {
        const auto symbol = [&](const std::string& text) { return put(words({text.size()}) + text); };
        const uint64_t pool = put(words({put(words({symbol(holder)})), 3, 0, symbol(name), symbol("()V")}));
        return put(words({put(words({pool, 9, 1, bytecode_count, 1, 2}) + std::string(bytecode_count, '\0') +
                              from_hex("ff 00 14 41 00 00 00 00"))}));
    }
    uint64_t bytecode(uint64_t method, uint64_t index) const { return word(method) + 48 + index; }

    /// These return the address of the code.
    uint64_t stub(const std::string& name, const std::string& code, uint32_t frame_bytes = 0) {
        return add_blob(name, code, frame_bytes, "");
    }
    uint64_t compile(const Compiled& compiled, const std::string& kind = "nmethod") {
        std::string scopes(1, '\0');
        std::vector<uint64_t> records;
        std::vector<uint64_t> metadata{compiled.method};
        for (const Call& call : compiled.calls) {
            scopes += {0, 1, 9};
            for (const uint64_t inlined : call.inlined) {
                metadata.push_back(inlined);
                scopes += {char(scopes.size() - 3), char(metadata.size()), 1};
            }
            records.insert(records.end(), {call.offset, scopes.size() - 3});
        }
        const uint64_t code =
            add_blob(kind, compiled.code, compiled.frame_bytes, scopes + words(records) + words(metadata));
        const uint64_t records_offset = 104 + compiled.code.size() + scopes.size();
        set(code - 80, compiled.prologue_bytes);
        write(code - 56,
              words({compiled.method, compiled.deopt_handler == 0 ? 0 : code + compiled.deopt_handler,
                     code + compiled.code.size(), ++compile_id_, 0, records_offset,
                     records_offset + 8 * records.size()}));
        return code;
    }
    /// Takes the name and the code of each codelet, and returns where each one's code is.
    std::vector<uint64_t> interpreter(const std::vector<std::pair<std::string, std::string>>& codelets) {
        std::string all;
        std::vector<uint64_t> places;
        for (const auto& [name, code] : codelets) {
            places.push_back(next_block_ + header_size + all.size() + 16);
            all += words({16 + code.size(), put(name + '\0')}) + code;
        }
        set(base + 8, put(words({stub("Interpreter", all), all.size()})));
        return places;
    }
    /// Returns the address that Java code returns to, which lies between the two.
    uint64_t call_stub(const std::string& call = from_hex("ff d6"),
                       const std::string& rest = from_hex("c9 c3")) {
        set(base + 16, stub("StubRoutines (1)", call + rest) + call.size());
        return word(base + 16);
    }
    void close_to_calls(uint64_t code) { write(code - 28, "\2"); }
    /// Frees the newest blob, whose place the next one takes.
    void free(uint64_t code) {
        next_block_ = code - header_size;
        set(next_block_ + 8, 0);
    }

    /// Gives the JVM the counts of unloaded and of loaded classes, and returns their addresses.
    std::pair<uint64_t, uint64_t> keep_counts() {
        const uint64_t first = keep_counters({"java.cls.unloadedClasses", "java.cls.loadedClasses"});
        return {first, first + counter_size};
    }
    static constexpr uint64_t counter_size = 96;
    /// The address of the first one's value.
    uint64_t keep_counters(const std::vector<std::string>& names) {
        std::string bytes = words({16, names.size()});
        for (std::string name : names) {
            name.resize(counter_size - 48);
            bytes += words({counter_size, 48, 24, 0, 0, 0}) + name;
        }
        const uint64_t start = put(bytes);
        vm.layout.counter = {{put(words({start})), 8}, {0, 4}, {8, 4}, {0, 4}, {8, 4}, {16, 4}};
        return start + 40;
    }

    hotspot::CodeHistory history() {
        return {*this, vm, nullptr, [this] { return now; }};
    }

    std::string image = std::string(size, '\0');
    hotspot::Vm vm{hotspot::Layout::from(fake_structs(base), *this)};
    std::chrono::nanoseconds now = std::chrono::seconds{100};

private:
    static constexpr uint64_t log2_segment = 7;

    uint64_t put(std::string_view data) {
        write(next_object_, data);
        return std::exchange(next_object_, next_object_ + (data.size() + 7) / 8 * 8);
    }

    uint64_t add_blob(const std::string& name, const std::string& code, uint32_t frame_bytes,
                      const std::string& data) {
        const uint64_t length = header_size + code.size() + data.size();
        const uint64_t segments = (length >> log2_segment) + 1;
        const uint64_t begin = next_block_ + header_size;
        write(next_block_, words({segments, 1, put(name + '\0'), length - 16, frame_bytes / 8, 0, begin,
                                  begin + code.size()}));
        write(begin, code + data);
        write(segment_map_ + ((next_block_ - heap) >> log2_segment), '\0' + std::string(segments - 1, 1));
        next_block_ += segments << log2_segment;
        return begin;
    }

    uint64_t next_object_ = base + 32;
    uint64_t next_block_ = heap;
    uint64_t segment_map_ = put(std::string(size / 2 >> log2_segment, '\xff'));
    uint64_t compile_id_ = 0;
};

}  // namespace perf_java::test
