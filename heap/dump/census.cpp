#include "heap/dump/census.h"

#include <fmt/core.h>

#include <atomic>

#include "heap/progress.h"
#include "os/parallel.h"

namespace perf_java::heap {

/// Walks the outer records. It hops over the segments of a plain file, and shares them out afterwards.
class Census::Reader {
public:
    Reader(Census& census, const DumpFile& file) : census_{census}, file_{file}, cursor_{file} {}

    void read() {
        census_.header = read_file_header(cursor_);
        id_size_ = census_.header.id_size;
        std::optional<Error> later_damage;
        try {
            while (!cursor_.look(1).empty()) {
                read_outer_record();
            }
        } catch (const EndOfDump&) {
            // What follows a heap, such as the agent's tables, is of no use here.
            census_.is_cut = census_.is_cut || census_.heaps == 0;
        } catch (const Error& error) {
            later_damage = error;
        }
        census_.is_cut = census_.is_cut || is_in_heap_;
        // Bytes that are missing from a segment also spoil the record after it, and the first fault is the
        // cause.
        count_segments();
        if (later_damage) {
            throw Error{*later_damage};
        }
        census_.tally = Tally::sum(std::move(tallies_));
        if (census_.tally.pieces.empty() && census_.tally.classes.empty()) {
            throw census_.is_cut
                ? Error{file_.name() + " is cut before its first object",
                        "Its disk may have been full. Take the dump again."}
                : Error{file_.name() + " is HPROF, but has no heap in it",
                        "It is cut before its first object, or the agent ran without `heap=dump`."};
        }
    }

private:
    struct Segment {
        uint64_t offset = 0;
        uint64_t end = 0;
    };

    void read_outer_record() {
        const uint64_t offset = cursor_.offset();
        const uint8_t tag = *cursor_.peek(1);
        if (tag == 0 || (tag > last_agent_tag && tag != segment_tag && tag != heap_end_tag)) {
            throw file_.damage(offset, fmt::format("no record has the tag {:#04x}", tag));
        }
        const uint32_t size = read_u32(cursor_.take(9) + 5);
        const auto body = [&](uint64_t least, uint64_t most) {
            return size >= least && size <= most
                       ? cursor_.take(size)
                       : throw file_.damage(offset, "a record has a length that its kind cannot have");
        };
        const auto id_at = [&](const uint8_t* bytes) { return read_unsigned(bytes, id_size_); };
        if (tag == string_tag) {
            const uint8_t* bytes = body(id_size_, (1 << 20) - 1);
            census_.symbols_[id_at(bytes)] = {census_.symbol_bytes_.size(), size - id_size_};
            census_.symbol_bytes_.append(reinterpret_cast<const char*>(bytes) + id_size_, size - id_size_);
        } else if (tag == load_class_tag) {
            const uint8_t* bytes = body(2 * id_size_ + 8, 2 * id_size_ + 8);
            const Id name = id_at(bytes + id_size_ + 8);
            census_.class_names_by_serial[read_u32(bytes)] = name;
            census_.class_names[id_at(bytes + 4)] = name;
        } else if (tag == frame_tag || tag == trace_tag) {
            tag == frame_tag ? body(4 * id_size_ + 8, 4 * id_size_ + 8) : body(12, largest_trace_record);
            census_.frames += tag == frame_tag ? 1 : 0;
            std::vector<Piece>& pieces = census_.stack_pieces;
            if (pieces.empty() || pieces.back().end != offset) {
                pieces.push_back({offset});
            }
            pieces.back().end = cursor_.offset();
        } else if (tag == whole_heap_tag || tag == segment_tag) {
            read_segment(size);
            is_in_heap_ = tag == segment_tag;
        } else {
            is_in_heap_ = is_in_heap_ && tag != heap_end_tag;
            cursor_.skip(size);
        }
    }

    void read_segment(uint32_t size) {
        if (!std::exchange(is_in_heap_, true)) {
            ++census_.heaps;
            segments_.clear();
            tallies_.assign(1, {});
        }
        Segment segment{cursor_.offset(), cursor_.offset() + size};
        // JDK 8 and the agent write a segment's length when it is done, so the last of a killed dump has
        // none.
        if (size == 0 && *cursor_.peek(1) != segment_tag && *cursor_.peek(1) != heap_end_tag) {
            segment.end = UINT64_MAX / 2;
        }
        if (file_.is_gzipped()) {
            if (!tallies_[0].add_segment(cursor_, id_size_, segment.end)) {
                throw EndOfDump{};
            }
            progress_.show(cursor_.offset_on_disk());
            return;
        }
        segments_.push_back(segment);
        if (segment.end > file_.size_on_disk()) {
            throw EndOfDump{};
        }
        cursor_.seek(segment.end);
    }

    void count_segments() {
        const size_t workers = std::min(usable_processors(most_readers), segments_.size());
        tallies_.resize(std::max(tallies_.size(), workers));
        std::vector<DumpCursor> cursors;
        cursors.reserve(workers);
        for (size_t worker = 0; worker < workers; ++worker) {
            cursors.emplace_back(file_);
        }
        run_jobs(segments_.size(), workers, [&](size_t worker, size_t job) {
            const Segment& segment = segments_[job];
            // Tallies that are neighbours in memory would share cache lines.
            Tally tally = std::move(tallies_[worker]);
            cursors[worker].seek(segment.offset, segment.end);
            tally.add_segment(cursors[worker], id_size_, segment.end);
            tallies_[worker] = std::move(tally);
            if (worker == 0) {
                progress_.show(segment.offset);
            }
        });
    }

    Census& census_;
    const DumpFile& file_;
    DumpCursor cursor_;
    Progress progress_{"Counting objects", file_.size_on_disk()};
    uint32_t id_size_ = 8;
    bool is_in_heap_ = false;
    std::vector<Segment> segments_;
    std::vector<Tally> tallies_;
};

Census::Census(const DumpFile& file) {
    Reader{*this, file}.read();
}

std::string_view Census::symbol(Id id) const {
    const auto found = symbols_.find(id);
    return found == symbols_.end()
               ? std::string_view{}
               : std::string_view{symbol_bytes_}.substr(found->second.start, found->second.size);
}

}  // namespace perf_java::heap
