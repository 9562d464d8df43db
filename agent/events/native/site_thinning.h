#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstdint>

namespace perf_java::agent {

/// Lengthens the sampling interval for the call sites that allocate much, and for those alone.
///
/// A leak is often a trickle beside a flood of blocks that are freed at once. One interval for both would
/// either cost too much, or leave the leak a handful of samples. So samples are counted by where they come
/// from, and each time a count passes another multiple of its step, the interval there doubles. A site that
/// has got that far is known to about 0.6 / sqrt(step), however much it goes on to allocate. The counts
/// drain at a steady rate, which is then the rate of samples that a flood settles to.
///
/// Where some of a flood's blocks stay, only those few tell the size of the leak. So the samples of a site
/// that has some in use count a sixteenth, and those in use count a quarter.
///
/// The agent walks no stacks, so a site is the return address and the depth of the stack, which tells most
/// callers of a shared wrapper apart. Sites that are taken for one only share an interval: each sample
/// carries the one at which it was taken, so the weights stay unbiased. So that a hash does not do
/// that to a leak and a flood, a site has three counters in as many tables, and the least of them holds.
class SiteThinning {
public:
    static constexpr size_t site_count = 4096;

    /// Two hashes.
    struct Site {
        uint64_t with_size;
        uint64_t of_any_size;

        /// Below `site_count`.
        uint16_t number() const { return with_size >> 52; }
    };

    /// Sizes count as one if their first three bits are the same.
    static Site site_of(uint64_t return_address, uint64_t depth, uint64_t size) {
        const int dropped_bits = std::bit_width(size >> 3);
        const uint64_t caller = mix(mix(0, return_address), depth);
        return {mix(caller, size >> dropped_bits << dropped_bits), caller};
    }

    /// How often the interval is doubled there. `in_use` is the number of the site's samples that have not
    /// been freed. These three are for any thread.
    unsigned doublings(const Site& site, uint32_t in_use) const {
        return std::min(most_doublings,
                        std::max({by_size_.doublings(site.with_size, in_use / 4),
                                  by_caller_.doublings(site.of_any_size, 0), in_all_.doublings(0, 0)}));
    }
    /// How many more a flood can be given while room is short, so that the other sites keep their samples.
    unsigned spare_doublings(const Site& site) const {
        return 2 * std::max(by_size_.doublings(site.with_size, 0), by_caller_.doublings(site.of_any_size, 0));
    }
    void count_sample(const Site& site, uint32_t in_use) {
        // A few may be about to be freed.
        const uint32_t parts = in_use >= 4 ? 1 : parts_of_a_sample;
        by_size_.count(site.with_size, parts);
        by_caller_.count(site.of_any_size, parts);
        in_all_.count(0, parts_of_a_sample);
    }

    /// Call it once a second, from one thread.
    void drain() {
        by_size_.drain();
        by_caller_.drain();
        in_all_.drain();
    }
    void clear() {
        by_size_.clear();
        by_caller_.clear();
        in_all_.clear();
    }

private:
    static constexpr uint32_t parts_of_a_sample = 16;
    static constexpr unsigned most_doublings = 26;

    template <size_t tables, size_t width, uint32_t step, uint32_t samples_a_second>
    class Counts {
    public:
        unsigned doublings(uint64_t key, uint32_t more) const {
            uint32_t least = UINT32_MAX;
            for (size_t table = 0; table < tables; ++table) {
                least = std::min(least, parts_[index_of(key, table)].load(std::memory_order_relaxed));
            }
            return (least / parts_of_a_sample + more) / step;
        }
        void count(uint64_t key, uint32_t parts) {
            for (size_t table = 0; table < tables; ++table) {
                parts_[index_of(key, table)].fetch_add(parts, std::memory_order_relaxed);
            }
        }

        void drain() {
            constexpr uint32_t usual_loss = samples_a_second * parts_of_a_sample;
            for (size_t index = 0; index < parts_.size(); ++index) {
                const uint32_t parts = parts_[index];
                // After a flood, whatever comes next from there should not wait minutes for its samples.
                const bool has_calmed = parts - drained_to_[index] < usual_loss / 4;
                const uint32_t loss = std::max(std::min(parts, usual_loss), has_calmed ? parts / 8 : 0);
                parts_[index] -= loss;
                drained_to_[index] = parts - loss;
            }
        }
        void clear() {
            std::ranges::for_each(parts_, [](std::atomic<uint32_t>& parts) { parts = 0; });
            drained_to_ = {};
        }

    private:
        static size_t index_of(uint64_t key, size_t table) {
            return table * width + (key >> (52 - 12 * table)) % width;
        }

        std::array<std::atomic<uint32_t>, tables * width> parts_{};
        std::array<uint32_t, tables * width> drained_to_{};
    };

    static uint64_t mix(uint64_t key, uint64_t more) { return (key ^ key >> 32 ^ more) * 0x9e3779b97f4a7c15; }

    Counts<3, site_count, 512, 32> by_size_;
    Counts<3, site_count, 2048, 128> by_caller_;
    alignas(64) Counts<1, 1, 65536, 1024> in_all_;
};

}  // namespace perf_java::agent
