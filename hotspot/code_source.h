#pragma once

#include <chrono>
#include <cstdint>
#include <memory>

#include "hotspot/call_reader.h"
#include "hotspot/code_blob.h"

namespace perf_java::hotspot {

/// The times, both included, for which an answer holds.
struct TimeSpan {
    std::chrono::nanoseconds from = std::chrono::nanoseconds::max();
    std::chrono::nanoseconds until = std::chrono::nanoseconds::min();

    bool contains(std::chrono::nanoseconds time) const { return from <= time && time <= until; }
};

struct FoundBlob {
    /// Null if no code is known there.
    std::shared_ptr<const CodeBlob> blob;
    /// Set if `blob` took this one's place at about that time, and either may have been running.
    std::shared_ptr<const CodeBlob> rival;
    TimeSpan span;
    /// Set if a method that came and went unseen between two polls may have been running instead.
    bool is_in_doubt = false;
    /// Whether `span` reaches into the future. It then holds only until `CodeSource::freed_count` changes.
    bool is_presumed = false;
};

struct FoundMethod {
    /// Null if the address held no method, or if it is not known which.
    JavaMethodRef method;
    TimeSpan span;
};

/// What a walk needs to know beyond single blobs.
struct FrameFacts {
    /// Where Java code that native code has called returns to.
    uint64_t call_stub_return = 0;
    /// Whether an interpreted frame has a slot for its class's mirror, as it has from JDK 9.
    bool frames_have_mirror = true;
    /// Where a JavaCallWrapper keeps the sp of the thread's earlier Java frames. 0 if it is not known.
    uint64_t earlier_sp_offset = 0;
};

/// A JVM's code and methods by time: all that the unwinder knows of the JVM.
class CodeSource {
public:
    virtual ~CodeSource() = default;

    virtual FrameFacts facts() const = 0;
    /// Changes whenever compiled methods or classes are found gone, by a look after `time`.
    virtual uint64_t freed_count(std::chrono::nanoseconds time) = 0;
    /// Changes whenever methods may have been freed.
    virtual std::chrono::nanoseconds last_doubt() const = 0;
    virtual FoundBlob blob_at(std::chrono::nanoseconds time, uint64_t address) = 0;
    /// `address` is a Method*.
    virtual FoundMethod method_at(std::chrono::nanoseconds time, uint64_t address) = 0;
    /// It must not outlive this object.
    virtual CallReader call_reader() const = 0;
};

}  // namespace perf_java::hotspot
