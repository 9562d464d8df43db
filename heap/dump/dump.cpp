#include "heap/dump/dump.h"

#include "heap/progress.h"
#include "os/parallel.h"

namespace perf_java::heap {
namespace {

struct StackChunkReader {
    Id class_id = 0;
    uint32_t size_offset = 0;
    std::vector<std::pair<Id, uint32_t>> words;

    void instance(const InstanceRecord& record) {
        if (record.class_id == class_id && record.values.size() >= size_offset + 4) {
            words.emplace_back(record.id, read_u32(&record.values[size_offset]));
        }
    }
    void array(ArrayRecord&) {}
};

struct ValueReader {
    const ById<std::string>* wanted = nullptr;
    size_t most_array_bytes = 0;
    std::vector<std::pair<Id, std::string>> found;

    void instance(const InstanceRecord& record) {
        if (wanted->contains(record.id)) {
            found.emplace_back(record.id, std::string{record.values.begin(), record.values.end()});
        }
    }
    void array(ArrayRecord& record) {
        if (wanted->contains(record.id)) {
            const std::span<const uint8_t> part = record.next_part();
            found.emplace_back(
                record.id, std::string{part.begin(), part.begin() + std::min(part.size(), most_array_bytes)});
        }
    }
};

}  // namespace

Dump::Dump(Fd fd, std::string name)
    : file_{std::move(fd), std::move(name)},
      census_{file_},
      classes_{census_, file_},
      layout_{measure(census_, classes_)},
      readers_{usable_processors(std::min<uint64_t>(most_readers, census_.tally.pieces.size() / 4 + 1))} {
    for (const ClassRecord& record : census_.tally.classes) {
        own_sizes_[record.id] = class_object_size(record, census_, classes_, layout_);
    }
    measure_stack_chunks();
    for (ClassIndex index = 0; index < classes_.size(); ++index) {
        objects_ += classes_[index].objects;
        bytes_ += classes_[index].bytes;
    }
}

void Dump::measure_stack_chunks() {
    const ClassIndex index = classes_.by_name("jdk.internal.vm.StackChunk");
    const Field* size = index == no_class ? nullptr : classes_[index].field("size");
    if (size == nullptr || size->type != ValueType::int32) {
        return;
    }
    HeapClass& type = classes_[index];
    for (const StackChunkReader& reader :
         visit("Measuring stacks", StackChunkReader{type.id, size->offset})) {
        for (const auto& [id, words] : reader.words) {
            type.bytes += (own_sizes_[id] = stack_chunk_size(type, words, layout_)) - type.instance_size;
        }
    }
}

ById<std::string> Dump::read_values(std::vector<Id> ids, size_t most_array_bytes) const {
    std::ranges::sort(ids);
    ById<std::string> values;
    for (const Id id : ids) {
        values[id];
    }
    const auto wants = [&](const Piece& piece) {
        const auto first = std::ranges::lower_bound(ids, piece.lowest_id);
        return first != ids.end() && *first <= piece.highest_id;
    };
    for (ValueReader& reader : visit("Reading names", ValueReader{&values, most_array_bytes}, wants)) {
        for (auto& [id, bytes] : reader.found) {
            values[id] = std::move(bytes);
        }
    }
    return values;
}

Error Dump::changed() const {
    return Error{file_.name() + " changed while it was read", "Wait until the JVM has written all of it."};
}

void Dump::read_pieces(
    const std::string& stage, const std::function<bool(const Piece&)>& wants,
    const std::function<void(size_t reader, DumpCursor& cursor, uint64_t end)>& read) const {
    // A job is the pieces that begin in one stride, so that no two threads unpack the same bytes.
    std::vector<std::vector<const Piece*>> jobs;
    for (const Piece& piece : census_.tally.pieces) {
        if (!wants || wants(piece)) {
            if (jobs.empty() ||
                jobs.back().back()->offset / file_.stride() != piece.offset / file_.stride()) {
                jobs.emplace_back();
            }
            jobs.back().push_back(&piece);
        }
    }
    Progress progress{stage, jobs.size()};
    std::vector<std::unique_ptr<DumpCursor>> cursors(readers_);
    run_jobs(jobs.size(), readers_, [&](size_t reader, size_t job) {
        if (!cursors[reader]) {
            cursors[reader] = std::make_unique<DumpCursor>(file_);
        }
        try {
            for (const Piece* piece : jobs[job]) {
                cursors[reader]->seek(piece->offset, piece->end);
                read(reader, *cursors[reader], piece->end);
            }
        } catch (const EndOfDump&) {
            throw changed();
        }
        if (reader == 0) {
            progress.show(job);
        }
    });
}

}  // namespace perf_java::heap
