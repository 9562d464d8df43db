#include "jit/journal.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "jit/code_records.h"

namespace perf_java {
namespace {

constexpr std::string_view journal_magic = "PJJOURNL";
constexpr uint16_t journal_version = 1;

struct StoredJournalHeader {
    char magic[8];
    uint16_t version;
    JournalEnd reason;
    uint8_t unused;
    uint32_t pid;
    uint64_t start_ticks;
    int64_t begin;
    int64_t end;
    char boot_id[40];
};
static_assert(sizeof(StoredJournalHeader) == JournalHeader::size &&
              std::endian::native == std::endian::little);

std::optional<StoredJournalHeader> stored_journal_header(std::string_view bytes) {
    if (bytes.size() < JournalHeader::size || !bytes.starts_with(journal_magic)) {
        return std::nullopt;
    }
    StoredJournalHeader stored{};
    std::memcpy(&stored, bytes.data(), sizeof stored);
    return stored;
}

bool is_same_process(const JournalHeader& left, const JournalHeader& right) {
    return left.pid == right.pid && left.start_ticks == right.start_ticks && left.boot_id == right.boot_id;
}

}  // namespace

std::string journal_name(uint32_t pid) {
    return "perf-" + std::to_string(pid) + ".journal";
}

std::string older_journal_name(uint32_t pid) {
    return journal_name(pid) + ".old";
}

std::string encode_journal_header(const JournalHeader& header) {
    StoredJournalHeader stored{.version = journal_version,
                               .reason = header.reason,
                               .pid = header.pid,
                               .start_ticks = header.start_ticks,
                               .begin = header.begin.count(),
                               .end = header.end ? header.end->count() : 0};
    journal_magic.copy(stored.magic, sizeof stored.magic);
    header.boot_id.copy(stored.boot_id, sizeof stored.boot_id);
    return {reinterpret_cast<const char*>(&stored), sizeof stored};
}

std::optional<JournalHeader> decode_journal_header(std::string_view bytes) {
    const auto stored = stored_journal_header(bytes);
    if (!stored || stored->version != journal_version || std::min(stored->begin, stored->end) < 0 ||
        std::max(stored->begin, stored->end) > INT64_MAX / 2) {
        return std::nullopt;
    }
    JournalHeader header{.pid = stored->pid,
                         .start_ticks = stored->start_ticks,
                         .boot_id = {stored->boot_id, strnlen(stored->boot_id, sizeof stored->boot_id)},
                         .begin = std::chrono::nanoseconds{stored->begin},
                         .reason = stored->reason};
    if (header.reason != JournalEnd::open || stored->end != 0) {
        header.end = std::chrono::nanoseconds{stored->end};
    }
    return header;
}

JournalStatus Journal::read(std::string_view bytes) {
    const auto header = decode_journal_header(bytes);
    if (!header) {
        const auto stored = stored_journal_header(bytes);
        return stored && stored->version > journal_version ? JournalStatus::newer_version
                                                           : JournalStatus::not_a_journal;
    }
    if (!files.empty() && !is_same_process(files.back(), *header)) {
        *this = {};
    }
    files.push_back(*header);
    timeline.unload_all(header->begin);

    bytes.remove_prefix(JournalHeader::size);
    CodeDecoder decoder;
    while (const auto record = take_record(bytes)) {
        if (!decoder.apply(*record, timeline)) {
            return JournalStatus::damaged;
        }
    }
    return bytes.empty() ? JournalStatus::whole : JournalStatus::cut;
}

bool Journal::covers(std::chrono::nanoseconds time) const {
    return std::ranges::any_of(files, [&](const JournalHeader& file) {
        // Code still runs for a moment after the JVM has announced its exit.
        const bool runs_on = file.reason == JournalEnd::open || file.reason == JournalEnd::jvm_exited;
        return file.begin <= time &&
               (!file.end || time <= *file.end + (runs_on ? 5 : 0) * JournalHeader::heartbeat);
    });
}

}  // namespace perf_java
