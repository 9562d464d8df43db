#pragma once

#include <functional>

#include "heap/dump/object_sizes.h"

namespace perf_java::heap {

/// A heap dump that has been read once: its classes and their sizes, its roots, and the way to its objects.
class Dump {
public:
    /// Throws for a file that is foreign or damaged.
    Dump(Fd fd, std::string name);
    Dump(const Dump&) = delete;
    Dump& operator=(const Dump&) = delete;

    const DumpFile& file() const { return file_; }
    const Census& census() const { return census_; }
    const ClassTable& classes() const { return classes_; }
    const Layout& layout() const { return layout_; }
    uint32_t id_size() const { return census_.header.id_size; }
    uint64_t objects() const { return objects_; }
    uint64_t bytes() const { return bytes_; }
    /// The sizes that the class does not tell: those of classes and of virtual threads' stacks.
    const ById<uint64_t>& own_sizes() const { return own_sizes_; }

    /// Reads the objects again, in no order, with a copy of `visitor` on each thread, and gives the copies.
    /// `read_record` says what a visitor has. `wants` picks the pieces to read.
    template <typename Visitor>
    std::vector<Visitor> visit(const std::string& stage, const Visitor& visitor,
                               const std::function<bool(const Piece&)>& wants = {}) const {
        struct alignas(64) Padded {
            Visitor visitor;
        };
        std::vector<Padded> padded(readers(), Padded{visitor});
        read_pieces(stage, wants, [&](size_t reader, DumpCursor& cursor, uint64_t end) {
            Visitor& own = padded[reader].visitor;
            for (const uint32_t id_size = this->id_size(); cursor.offset() < end;) {
                read_record(cursor, id_size, end, own);
            }
        });
        std::vector<Visitor> copies;
        copies.reserve(padded.size());
        for (Padded& copy : padded) {
            copies.push_back(std::move(copy.visitor));
        }
        return copies;
    }

    /// The values of these instances and the first elements of these arrays, as the dump has them.
    ById<std::string> read_values(std::vector<Id> ids, size_t most_array_bytes) const;

    size_t readers() const { return readers_; }
    /// The error for objects that are not those of the first reading.
    Error changed() const;

private:
    void read_pieces(const std::string& stage, const std::function<bool(const Piece&)>& wants,
                     const std::function<void(size_t reader, DumpCursor& cursor, uint64_t end)>& read) const;
    void measure_stack_chunks();

    DumpFile file_;
    Census census_;
    ClassTable classes_;
    Layout layout_;
    size_t readers_;
    ById<uint64_t> own_sizes_;
    uint64_t objects_ = 0;
    uint64_t bytes_ = 0;
};

}  // namespace perf_java::heap
