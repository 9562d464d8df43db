#pragma once

#include "formats/hprof/heap_dump.h"
#include "heap/dump/dump.h"

namespace perf_java::hprof {

/// What one of the library's references says about its object.
struct PinnedObject {
    /// The reference's address, until the dump has told the object's id.
    heap::Id key = 0;
    /// A trace, or for a thread its number.
    uint32_t number = 0;
    bool is_thread = false;
};

/// A root as the file has it.
struct HeapRoot {
    heap::Id object = 0;
    heap::RootKind kind = heap::RootKind::unknown;
    ThreadNumber thread = 0;
    /// The depth of a local's frame, a thread's trace, or the serial number of a global reference.
    uint32_t place = 0;
};

/// A dump that the JVM has written, with the file's numbers for traces and threads, and without the library's
/// references among its roots.
class HeapSource {
public:
    /// Numbers the threads' stacks. Throws if the dump is damaged or cut.
    HeapSource(Fd file, std::vector<PinnedObject> pins, TraceTable& traces);

    const heap::Dump& dump() const { return dump_; }
    /// A thread comes ahead of its locals.
    const std::vector<HeapRoot>& roots() const { return roots_; }
    /// Where the object was allocated.
    TraceNumber trace_of(heap::Id object) const;

    /// Gives each object to `visitor.instance` or `visitor.array`, in the dump's order.
    template <typename Visitor>
    void visit_objects(Visitor& visitor) const {
        heap::DumpCursor cursor{dump_.file()};
        try {
            for (const heap::Piece& piece : dump_.census().tally.pieces) {
                for (cursor.seek(piece.offset, piece.end); cursor.offset() < piece.end;) {
                    heap::read_record(cursor, dump_.id_size(), piece.end, visitor);
                }
            }
        } catch (const heap::EndOfDump&) {
            throw dump_.changed();
        }
    }

private:
    std::vector<heap::RootRecord> resolve_pins();
    const PinnedObject* pin_of(heap::Id object, bool is_thread) const;
    void number_roots(std::vector<heap::RootRecord> roots, TraceTable& traces);

    heap::Dump dump_;
    std::vector<PinnedObject> pins_;
    std::vector<HeapRoot> roots_;
};

/// The two halves of a HeapDump.
void write_heap_lines(const HeapSource& source, const Output& output);
void write_heap_records(const HeapSource& source, BinaryRecords& records, const WriterSettings& settings);

}  // namespace perf_java::hprof
