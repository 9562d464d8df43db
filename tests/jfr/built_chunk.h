#pragma once

#include <map>
#include <string>
#include <vector>

#include "os/text.h"

/// Chunks that are put together byte by byte, with none of the product's code.
namespace perf_java::test {

inline std::string varint(uint64_t number) {
    std::string bytes;
    for (; number >= 0x80 && bytes.size() < 8; number >>= 7) {
        bytes += static_cast<char>(number | 0x80);
    }
    return bytes + static_cast<char>(number);
}

inline std::string varints(const std::vector<uint64_t>& numbers) {
    std::string bytes;
    for (const uint64_t number : numbers) {
        bytes += varint(number);
    }
    return bytes;
}

inline std::string big_endian(uint64_t number, int size) {
    std::string bytes;
    while (size-- > 0) {
        bytes += static_cast<char>(number >> 8 * size);
    }
    return bytes;
}

inline std::string utf8_string(const std::string& text) {
    return '\3' + varint(text.size()) + text;
}

/// It lasts ten seconds, and a tick is half a nanosecond.
class BuiltChunk {
public:
    BuiltChunk() {
        for (const char* primitive : {"long", "int", "boolean", "java.lang.String"}) {
            type(primitive, "");
        }
        type("jdk.types.Symbol", "string:java.lang.String");
        type("java.lang.Class", "name:*jdk.types.Symbol");
        type("jdk.types.Method", "type:*java.lang.Class name:*jdk.types.Symbol descriptor:*jdk.types.Symbol");
        type("jdk.types.FrameType", "description:java.lang.String");
        type("jdk.types.ThreadState", "name:java.lang.String");
        type("jdk.types.StackFrame",
             "method:*jdk.types.Method lineNumber:int bytecodeIndex:int type:*jdk.types.FrameType");
        type("jdk.types.StackTrace", "truncated:boolean frames:[jdk.types.StackFrame");
        type("java.lang.Thread",
             "osThreadId:long javaName:java.lang.String javaThreadId:long virtual:boolean");
        event_type(
            "jdk.ExecutionSample",
            "sampledThread:*java.lang.Thread stackTrace:*jdk.types.StackTrace state:*jdk.types.ThreadState");
        event_type("jdk.ActiveSetting", "id:long name:java.lang.String value:java.lang.String");
        event_type("jdk.ActiveRecording", "");
    }

    /// Each field is NAME:TYPE. A `*` before the type makes it a constant, and a `[` an array.
    void type(const std::string& name, const std::string& fields) { types_[name] = {fields, false}; }
    void event_type(const std::string& name, const std::string& fields) {
        types_[name] = {"startTime:long " + fields, true};
    }
    uint64_t id_of(const std::string& name) {
        return ids_.try_emplace(name, ids_.size() + 120).first->second;
    }

    uint64_t constant(const std::string& type, const std::string& bytes) {
        // Keys grow to nine bytes.
        const uint64_t key = (++constant_count_ << 7 * (constant_count_ % 9)) + 1;
        constants_ += varints({id_of(type), 1, key}) + bytes;
        return key;
    }
    uint64_t symbol(const std::string& text) { return constant("jdk.types.Symbol", utf8_string(text)); }
    uint64_t class_named(const std::string& name) {
        return constant("java.lang.Class", varint(symbol(name)));
    }
    uint64_t method(const std::string& holder, const std::string& name,
                    const std::string& descriptor = "()V") {
        return constant("jdk.types.Method", varints({class_named(holder), symbol(name), symbol(descriptor)}));
    }
    uint64_t kind(const std::string& name) { return constant("jdk.types.FrameType", utf8_string(name)); }
    uint64_t state(const std::string& name) { return constant("jdk.types.ThreadState", utf8_string(name)); }
    uint64_t thread(const std::string& name, uint64_t tid) {
        return constant("java.lang.Thread", varint(tid) + utf8_string(name) + varints({1, 0}));
    }
    /// Of methods of the class `app/Shop`, from the root.
    uint64_t stack(const std::vector<std::string>& methods, bool is_truncated = false) {
        std::string frames;
        for (const std::string& name : methods) {
            frames.insert(0, varints({method("app/Shop", name), 7, 3, kind("JIT compiled")}));
        }
        return constant("jdk.types.StackTrace", varints({is_truncated ? 1U : 0U, methods.size()}) + frames);
    }

    /// One second after the start.
    void event(const std::string& type, const std::string& fields) { event_at(1, type, fields); }
    void event_at(uint64_t second, const std::string& type, const std::string& fields) {
        events_ += record(id_of(type), varint(second * 2'000'000'000 + 1'000) + fields);
    }
    void samples(int count, uint64_t stack, uint64_t state = 0) {
        const uint64_t main = thread("main", 41);
        while (count-- > 0) {
            event("jdk.ExecutionSample", varints({main, stack, state}));
        }
    }
    void setting(const std::string& type, const std::string& name, const std::string& value) {
        event("jdk.ActiveSetting", varint(id_of(type)) + utf8_string(name) + utf8_string(value));
    }

    std::string bytes(uint64_t start_second = 1'700'000'000) {
        const std::string constants = record(1, varints({0, 0, 0, 0, constant_count_}) + constants_);
        const std::string metadata = record(0, varints({0, 0, 1}) + metadata_tree());
        const size_t events_end = 68 + events_.size();
        std::string header{"FLR\0\0\2\0\1", 8};
        for (const uint64_t field : std::initializer_list<uint64_t>{
                 events_end + constants.size() + metadata.size(), events_end, events_end + constants.size(),
                 start_second * 1'000'000'000, 10'000'000'000, 1'000, 2'000'000'000}) {
            header += big_endian(field, 8);
        }
        return header + big_endian(1, 4) + events_ + constants + metadata;
    }

private:
    /// As in the JDK's files, a long record's size is padded to four bytes.
    static std::string record(uint64_t type, const std::string& fields) {
        const std::string body = varint(type) + fields;
        if (body.size() < 127) {
            return static_cast<char>(body.size() + 1) + body;
        }
        std::string size = varint(body.size() + 4 + (1 << 28)).substr(0, 4);
        size[3] &= 0x7f;
        return size + body;
    }

    std::string metadata_tree() {
        std::string strings;
        uint64_t count = 0;
        const auto element = [&](const std::vector<std::string>& name_and_attributes, size_t children) {
            std::string bytes;
            for (const std::string& text : name_and_attributes) {
                strings += utf8_string(text);
                bytes += varint(count++) + (bytes.empty() ? varint(name_and_attributes.size() / 2) : "");
            }
            return bytes + varint(children);
        };
        std::string tree = element({"root"}, 1);
        tree += element({"metadata"}, types_.size());
        for (const auto& [name, type] : types_) {
            const std::vector<std::string_view> fields = split(type.first, " ");
            tree += element({"class", "name", name, "id", std::to_string(id_of(name)), "superType",
                             type.second ? "jdk.jfr.Event" : ""},
                            fields.size());
            for (const std::string_view field : fields) {
                const std::string_view marked = field.substr(field.find(':') + 1);
                const std::string of{marked.substr(marked.find_first_not_of("*["))};
                tree +=
                    element({"field", "name", std::string{field.substr(0, field.find(':'))}, "class",
                             std::to_string(id_of(of)), "constantPool", contains(marked, "*") ? "true" : "",
                             "dimension", contains(marked, "[") ? "1" : "0"},
                            0);
            }
        }
        return varint(count) + strings + tree;
    }

    std::map<std::string, std::pair<std::string, bool>> types_;
    std::map<std::string, uint64_t> ids_;
    uint64_t constant_count_ = 0;
    std::string constants_;
    std::string events_;
};

/// A chunk with `count` samples of `app.Shop.main;app.Shop.LEAF`.
inline std::string chunk_of_samples(const std::string& leaf, int count,
                                    uint64_t start_second = 1'700'000'000) {
    BuiltChunk chunk;
    chunk.samples(count, chunk.stack({"main", leaf}));
    return chunk.bytes(start_second);
}

}  // namespace perf_java::test
