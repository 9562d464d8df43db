#include "record/hprof/heap_source.h"

#include <fmt/core.h>

#include "heap/dump/stacks.h"

namespace perf_java::hprof {
namespace {

using heap::RootKind;
using heap::RootRecord;

/// For the threads that the library has not numbered: virtual ones, and those that the JVM hides from agents.
constexpr ThreadNumber first_unnumbered_thread = 900'000'000;

/// Sorts the library's references from the other roots.
struct PinReader {
    /// By their addresses.
    std::vector<PinnedObject>& pins;
    std::vector<heap::Id> objects = std::vector<heap::Id>(pins.size());
    std::vector<RootRecord> roots{};

    void global_reference(heap::Id object, heap::Id address) {
        const auto pin = std::ranges::lower_bound(pins, address, {}, &PinnedObject::key);
        if (pin != pins.end() && pin->key == address) {
            objects[pin - pins.begin()] = object;
        } else {
            roots.push_back({object, RootKind::jni_global});
        }
    }
    void root(const RootRecord& record) { roots.push_back(record); }
    void instance(const heap::InstanceRecord& /*record*/) {}
    void array(heap::ArrayRecord& /*record*/) {}
};

std::pair<heap::Id, bool> order_of_pin(const PinnedObject& pin) {
    return {pin.key, pin.is_thread};
}

TraceNumber number_stack(const heap::Stacks& stacks, uint32_t serial, ThreadNumber thread,
                         TraceTable& traces) {
    constexpr int32_t native_line = -3;
    const auto found = stacks.traces.find(serial);
    if (found == stacks.traces.end() || found->second.empty()) {
        return empty_trace;
    }
    std::vector<TraceFrame> frames(std::min<size_t>(found->second.size(), traces.detail().depth));
    for (size_t depth = 0; depth < frames.size(); ++depth) {
        const heap::FrameRecord& frame = stacks.frames[found->second[depth]];
        frames[depth] = {{clean_name(fmt::format("L{};", frame.class_name)), clean_name(frame.method), "",
                          clean_name(frame.file)},
                         frame.line == native_line ? TraceFrame::native_method
                                                   : std::max(frame.line, TraceFrame::unknown_line)};
    }
    return traces.number(frames, thread < first_unnumbered_thread ? thread : 0);
}

}  // namespace

HeapSource::HeapSource(Fd file, std::vector<PinnedObject> pins, TraceTable& traces)
    : dump_{std::move(file), "the JVM's own dump"}, pins_{std::move(pins)} {
    if (dump_.census().is_cut) {
        throw Error{"the JVM's own dump is cut", "Its disk may be full."};
    }
    number_roots(resolve_pins(), traces);
}

std::vector<RootRecord> HeapSource::resolve_pins() {
    std::ranges::sort(pins_, {}, &PinnedObject::key);
    PinReader reader{pins_};
    visit_objects(reader);
    if (const auto lost = std::ranges::count(reader.objects, 0); lost > 0) {
        throw Error{fmt::format("the JVM's own dump lacks {} of the library's references", lost)};
    }
    for (size_t index = 0; index < pins_.size(); ++index) {
        pins_[index].key = reader.objects[index];
    }
    std::ranges::sort(pins_, {}, order_of_pin);
    return std::move(reader.roots);
}

const PinnedObject* HeapSource::pin_of(heap::Id object, bool is_thread) const {
    const std::pair wanted{object, is_thread};
    const auto pin = std::ranges::lower_bound(pins_, wanted, {}, order_of_pin);
    return pin != pins_.end() && order_of_pin(*pin) == wanted ? &*pin : nullptr;
}

TraceNumber HeapSource::trace_of(heap::Id object) const {
    const PinnedObject* pin = pin_of(object, /*is_thread=*/false);
    return pin != nullptr ? pin->number : empty_trace;
}

void HeapSource::number_roots(std::vector<RootRecord> roots, TraceTable& traces) {
    std::ranges::stable_sort(roots, {}, [](const RootRecord& root) {
        return std::pair{root.thread, root.kind != RootKind::thread};
    });
    const heap::Stacks stacks = heap::read_traces(dump_);
    roots_.reserve(roots.size());
    uint32_t serial = RootRecord::none;
    ThreadNumber thread = 0;
    uint32_t global_references = 0;
    for (const RootRecord& root : roots) {
        if (root.kind == RootKind::thread) {
            const PinnedObject* pin = pin_of(root.id, /*is_thread=*/true);
            serial = root.thread;
            thread = pin != nullptr && pin->number != 0 ? pin->number : first_unnumbered_thread + serial;
            roots_.push_back({root.id, root.kind, thread, number_stack(stacks, root.place, thread, traces)});
        } else if (root.thread == RootRecord::none) {
            roots_.push_back(
                {root.id, root.kind, 0, root.kind == RootKind::jni_global ? ++global_references : 0});
        } else if (root.thread == serial) {
            roots_.push_back({root.id, root.kind, thread, root.place});
        } else {
            // jhat refuses a file with a local of a thread that it has not seen.
            roots_.push_back({root.id});
        }
    }
}

}  // namespace perf_java::hprof
