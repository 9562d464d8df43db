#include "heap/graph/id_index.h"

#include <atomic>
#include <mutex>

namespace perf_java::heap {

/// Sets the bits of the objects that it visits. Several do so at once.
class IdIndex::Marker {
public:
    Marker(IdIndex& index, const Dump& dump, std::mutex& mutex)
        : index_{&index}, dump_{&dump}, mutex_{&mutex} {}

    void instance(const InstanceRecord& record) { mark(record.id); }
    void array(const ArrayRecord& record) { mark(record.id); }

    void mark(Id id) {
        const uint64_t bit = id >> index_->shift_;
        if (bit / bits_in_word != word_) {
            flush();
            word_ = bit / bits_in_word;
        }
        bits_ |= id == 0 ? 0 : 1U << bit % bits_in_word;
    }

    void flush() {
        if (bits_ == 0) {
            return;
        }
        constexpr size_t words_in_block = std::tuple_size_v<Block>;
        Block*& block = seen_[word_ / words_in_block];
        block = block != nullptr ? block : shared_block(word_ / words_in_block);
        std::atomic_ref{(*block)[word_ % words_in_block].bits}.fetch_or(std::exchange(bits_, 0),
                                                                        std::memory_order_relaxed);
    }

private:
    Block* shared_block(uint64_t number) {
        const std::lock_guard lock{*mutex_};
        Block*& block = index_->blocks_[number];
        if (block == nullptr) {
            // Room for 8 GiB of addresses, and for 64 times the objects' bytes.
            if (index_->storage_.size() * sizeof(Block) > (256 << 20) + 2 * dump_->bytes()) {
                throw Error{dump_->file().name() + " is damaged: its objects are scattered as in no heap",
                            "Copy it again, as binary. --shallow still lists its classes."};
            }
            block = &index_->storage_.emplace_back();
        }
        return block;
    }

    IdIndex* index_;
    const Dump* dump_;
    std::mutex* mutex_;
    ById<Block*> seen_;
    uint64_t word_ = 0;
    uint32_t bits_ = 0;
};

IdIndex::IdIndex(const Dump& dump) : shift_{std::min(std::countr_zero(dump.census().tally.id_bits), 8)} {
    std::mutex mutex;
    std::vector<Marker> markers = dump.visit("Numbering objects", Marker{*this, dump, mutex});
    for (const ClassRecord& record : dump.census().tally.classes) {
        markers[0].mark(record.id);
    }
    std::ranges::for_each(markers, &Marker::flush);
    blocks_in_order_.assign(blocks_.begin(), blocks_.end());
    std::ranges::sort(blocks_in_order_);
    uint64_t count = 0;
    for (const auto& [number, block] : blocks_in_order_) {
        for (Word& word : *block) {
            word.before = count;
            count += count_bits(word.bits);
        }
    }
    if (count != dump.objects()) {
        throw Error{dump.file().name() + " is damaged: some of its objects have no id of their own",
                    "Copy it again, as binary. --shallow still lists its classes."};
    }
}

Id IdIndex::id_of(ObjectIndex object) const {
    const auto& [number, block] = *std::prev(std::ranges::partition_point(
        blocks_in_order_, [&](const auto& entry) { return entry.second->front().before < object; }));
    const auto* word =
        std::prev(std::ranges::partition_point(*block, [&](Word other) { return other.before < object; }));
    uint32_t bits = word->bits;
    for (ObjectIndex lower = word->before + 1; lower < object; ++lower) {
        bits &= bits - 1;
    }
    return (number * bits_in_block + (word - block->data()) * bits_in_word + std::countr_zero(bits))
           << shift_;
}

}  // namespace perf_java::heap
