#include "heap/dump/tally.h"

namespace perf_java::heap {
namespace {

void add_arrays(ArrayTally& sum, const ArrayTally& part) {
    sum.count += part.count;
    sum.elements += part.elements;
    sum.by_remainder.resize(std::max(sum.by_remainder.size(), part.by_remainder.size()));
    for (size_t remainder = 0; remainder < part.by_remainder.size(); ++remainder) {
        sum.by_remainder[remainder] += part.by_remainder[remainder];
    }
}

}  // namespace

inline void Tally::add_object(Id id) {
    if (last_tally_ != nullptr && id > last_id_) {
        last_tally_->add_distance(id - last_id_, 1, last_id_);
    }
    last_id_ = id;
    id_bits |= id;
    piece_.lowest_id = std::min(piece_.lowest_id, id);
    piece_.highest_id = std::max(piece_.highest_id, id);
}

inline void Tally::instance(const InstanceRecord& record) {
    add_object(record.id);
    const auto found = instances.find(record.class_id);
    last_tally_ = found != instances.end() ? &found.value() : &instances[record.class_id];
    ++last_tally_->count;
    const auto size = static_cast<uint32_t>(record.values.size());
    last_tally_->least_values_size = std::min(last_tally_->least_values_size, size);
    last_tally_->most_values_size = std::max(last_tally_->most_values_size, size);
}

inline void Tally::array(ArrayRecord& record) {
    record.skip();
    add_object(record.id);
    last_tally_ = nullptr;
    const bool has_objects = record.type == ValueType::object;
    ArrayTally& tally =
        has_objects ? object_arrays[record.class_id] : primitive_arrays[static_cast<size_t>(record.type)];
    const uint32_t modulus = has_objects ? 64 : 256;
    if (tally.count++ == 0) {
        tally.by_remainder.resize(modulus);
    }
    tally.elements += record.length;
    ++tally.by_remainder[record.length & (modulus - 1)];
}

void Tally::root(const RootRecord& record) {
    piece_.has_roots = true;
    ++roots;
    threads += record.kind == RootKind::thread ? 1 : 0;
}

bool Tally::add_segment(DumpCursor& cursor, uint32_t id_size, uint64_t end) {
    constexpr uint64_t piece_size = 1 << 20;
    last_tally_ = nullptr;
    bool is_whole = true;
    while (is_whole && cursor.offset() < end) {
        piece_ = {cursor.offset(), cursor.offset()};
        const uint64_t stop = std::min(end, piece_.offset + piece_size);
        try {
            while (piece_.end < stop) {
                read_record(cursor, id_size, end, *this);
                piece_.end = cursor.offset();
            }
        } catch (const EndOfDump&) {
            is_whole = false;
        }
        if (piece_.highest_id >= piece_.lowest_id || piece_.has_roots) {
            pieces.push_back(piece_);
        }
    }
    return is_whole;
}

Tally Tally::sum(std::vector<Tally> parts) {
    Tally sum;
    for (Tally& part : parts) {
        sum.pieces.insert(sum.pieces.end(), part.pieces.begin(), part.pieces.end());
        sum.roots += part.roots;
        sum.threads += part.threads;
        std::ranges::move(part.classes, std::back_inserter(sum.classes));
        for (const auto& [id, tally] : part.instances) {
            InstanceTally& total = sum.instances[id];
            total.count += tally.count;
            total.least_values_size = std::min(total.least_values_size, tally.least_values_size);
            total.most_values_size = std::max(total.most_values_size, tally.most_values_size);
            total.add_distance(tally.least_distance, tally.at_least_distance, tally.witness);
        }
        for (const auto& [id, tally] : part.object_arrays) {
            add_arrays(sum.object_arrays[id], tally);
        }
        for (size_t type = 0; type < value_type_count; ++type) {
            add_arrays(sum.primitive_arrays[type], part.primitive_arrays[type]);
        }
        sum.id_bits |= part.id_bits;
        part = {};
    }
    std::ranges::sort(sum.pieces, {}, &Piece::offset);
    std::ranges::stable_sort(sum.classes, {}, &ClassRecord::id);
    sum.classes.erase(std::ranges::unique(sum.classes, {}, &ClassRecord::id).begin(), sum.classes.end());
    std::erase_if(sum.classes, [](const ClassRecord& record) { return record.id == 0; });
    for (const ClassRecord& record : sum.classes) {
        sum.id_bits |= record.id;
    }
    return sum;
}

}  // namespace perf_java::heap
