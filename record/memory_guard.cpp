#include "record/memory_guard.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <mutex>

#include "os/clock.h"
#include "os/own_memory.h"
#include "os/text.h"

namespace perf_java {
namespace {

std::atomic<uint64_t> bytes_of_all_profiles;

std::mutex beginners_mutex;
std::condition_variable beginner_has_finished;
uint64_t beginners = 0;

std::string describe_supply(const Supply& supply) {
    return fmt::format("{} of {} MiB are in use ({})", with_commas(supply.used >> 20),
                       with_commas(supply.limit >> 20), supply.source);
}

}  // namespace

MemoryToBegin::MemoryToBegin() {
    // The smallest ring, the JVM's symbols and tables, and what `may_go_on` keeps free.
    constexpr uint64_t least_bytes = 48 << 20;
    std::unique_lock lock{beginners_mutex};
    Supply supply;
    beginner_has_finished.wait(lock, [&] {
        supply = free_memory();
        return beginners == 0 || supply.left() >= (beginners + 1) * least_bytes;
    });
    if (supply.left() < least_bytes) {
        throw Error{
            fmt::format("There is too little memory to record: {}, and a recorder needs {} free",
                        describe_supply(supply), least_bytes >> 20),
            "Raise that limit, or run perf-java outside it: on the host, or in a container of its own."};
    }
    ++beginners;
}

MemoryToBegin::~MemoryToBegin() {
    const std::scoped_lock lock{beginners_mutex};
    --beginners;
    beginner_has_finished.notify_all();
}

uint64_t bytes_of(const Profile& profile) {
    // With their entries in the tables that find them, and a frame with its texts.
    constexpr uint64_t stack_bytes = 32;
    constexpr uint64_t frame_bytes = 256;
    return profile.samples().size() * (sizeof(Sample) + profile.metrics().size() * sizeof(uint64_t)) +
           profile.stacks().size() * stack_bytes +
           (profile.frames().size() + profile.threads().size()) * frame_bytes;
}

MemoryGuard::MemoryGuard(std::function<Supply()> read_supply) : read_supply_{std::move(read_supply)} {}

MemoryGuard::MemoryGuard() : MemoryGuard{free_memory} {}

MemoryGuard::~MemoryGuard() {
    bytes_of_all_profiles -= bytes_;
}

bool MemoryGuard::may_go_on(const std::function<uint64_t()>& profile_bytes) {
    const std::chrono::nanoseconds now = monotonic_now();
    if (shortage_ || now < next_look_) {
        return !shortage_;
    }
    const uint64_t bytes = profile_bytes();
    const uint64_t all_bytes = bytes_of_all_profiles += bytes - std::exchange(bytes_, bytes);
    // A profile is copied as it is filtered, and again as it is written.
    const uint64_t needed = (12 << 20) + 3 * all_bytes;
    const Supply supply = read_supply_();
    if (supply.left() < needed) {
        shortage_ =
            Error{fmt::format("The recording ended before memory ran out: {}", describe_supply(supply)),
                  "Raise that limit, or run perf-java outside it. For a long recording, --every writes it in "
                  "parts."};
        return false;
    }
    // A large host's samples could take this much in a second, if they all had to wait.
    constexpr uint64_t fastest_growth = 256 << 20;
    const uint64_t safe_ms = (supply.left() - needed) / (fastest_growth / 1000);
    next_look_ = now + std::chrono::milliseconds{std::clamp<uint64_t>(safe_ms, 50, 5000)};
    return true;
}

}  // namespace perf_java
