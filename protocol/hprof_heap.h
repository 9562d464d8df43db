#pragma once

#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "jit/method.h"
#include "jit/records.h"

/// What libhprof.so and its server say about the heap, for each dump.
///
/// The library sends the methods and sites that are new, and the counts of every site. For `heap=dump` it
/// then asks for a folder, has the JVM dump its heap there, and sends the pins. `HeapEnd` is always the last.
namespace perf_java::hprof {

/// In the folder that the server names.
constexpr const char* heap_file_name = "heap.hprof";

struct SiteMethod {
    uint64_t id = 0;
    Method method;
    bool is_native = false;
    /// Each bytecode index at which a line begins, in order, with that line.
    std::vector<std::pair<uint32_t, uint32_t>> lines;
};

/// Sites are numbered from 0, in the order in which they are sent. Two may be alike.
struct NewSite {
    std::string class_signature;
    uint32_t thread = 0;
    /// The id of a SiteMethod and a bytecode index, from the innermost.
    std::vector<std::pair<uint64_t, uint32_t>> calls;
};

/// Since the JVM's start.
struct SiteTally {
    uint32_t site = 0;
    uint64_t live_bytes = 0;
    uint64_t live_objects = 0;
    uint64_t allocated_bytes = 0;
    uint64_t allocated_objects = 0;
};

struct FolderWanted {
    uint32_t jdk_version = 0;
};
/// The server's one message. Without a path there is no dump.
struct FolderGiven {
    std::string path;
};

/// A JNI global reference that the library held during the dump. The JVM lists each as a root, with the
/// reference's own address, and so tells which id an object has got.
struct Pin {
    uint64_t address = 0;
    /// The site of the object or, for a thread, its number.
    uint32_t number = 0;
    bool is_thread = false;
};

struct HeapWarning {
    std::string text;
};

struct HeapEnd {
    bool has_counts = false;
    bool has_dump = false;
};

using HeapMessage =
    std::variant<SiteMethod, NewSite, SiteTally, FolderWanted, FolderGiven, Pin, HeapWarning, HeapEnd>;

std::string encode_heap_message(const HeapMessage& message);
/// Nothing if the record is damaged, or none of these.
std::optional<HeapMessage> decode_heap_message(Record record);

}  // namespace perf_java::hprof
