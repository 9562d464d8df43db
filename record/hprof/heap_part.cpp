#include "record/hprof/heap_part.h"

#include <sys/socket.h>

#include <csignal>
#include <filesystem>

#include "record/hprof/heap_folder.h"
#include "record/hprof/heap_sites.h"
#include "record/hprof/heap_source.h"

namespace perf_java::hprof {
namespace {

std::vector<std::string> places_for_dump(const Options& options) {
    std::vector<std::string> places;
    if (std::error_code ignored; std::filesystem::is_regular_file(options.file, ignored)) {
        places.push_back(std::filesystem::canonical(options.file, ignored).parent_path());
    }
    for (const char* place : std::array<const char*, 3>{std::getenv("TMPDIR"), "/tmp", "/var/tmp"}) {
        if (place != nullptr && std::ranges::count(places, place) == 0) {
            places.emplace_back(place);
        }
    }
    return places;
}

DumpEstimate estimate_dump(const SiteCounts& heap, uint32_t jdk_version) {
    // The head of an object's record, and the root that is its pin.
    constexpr uint64_t bytes_for_object = 25 + 17;
    // The JVM's names, and the objects of its start.
    constexpr uint64_t fixed_bytes = 16 << 20;
    const uint64_t likely = heap.live_bytes + heap.live_objects * bytes_for_object + fixed_bytes;
    // A reference may double in size. From JDK 22 on, the objects go to part files first.
    return {likely, (likely + heap.live_bytes) * (jdk_version >= 22 ? 2 : 1)};
}

class HeapListener final : public HeapPart {
public:
    HeapListener(Fd socket, pid_t jvm, Options options)
        : socket_{std::move(socket)}, jvm_{jvm}, options_{std::move(options)} {}

    HeapSections take(TraceTable& traces) override {
        if (!socket_) {
            throw Error{"an earlier dump has failed"};
        }
        Round round{traces};
        try {
            while (!round.end) {
                std::visit([&](auto&& message) { on(round, std::forward<decltype(message)>(message)); },
                           receive());
            }
        } catch (const std::exception& failure) {
            // The library must not wait for a listener that has lost its place.
            socket_.close();
            throw as_error(failure);
        }
        if (!round.end->has_counts) {
            round.sections.warnings.emplace_back(
                "The heap is left out, since its objects could not be counted");
            return std::move(round.sections);
        }
        if (round.end->has_dump) {
            try_for_dump(round, [&] { read_dump(round); });
        }
        if (options_.heap_sites) {
            round.sections.sites = ledger_.rank(options_.cutoff, traces);
        }
        return std::move(round.sections);
    }

private:
    /// What the library has said of one dump so far.
    struct Round {
        TraceTable& traces;
        HeapSections sections{};
        std::optional<HeapFolder> folder{};
        std::vector<PinnedObject> pins{};
        std::optional<HeapEnd> end{};
    };

    /// False if the JVM has ended. A child that its native code has forked may keep the socket open.
    bool await_library() const {
        while (!wait_readable(socket_.get(), std::chrono::seconds{1})) {
            if (kill(jvm_, 0) != 0 && errno == ESRCH) {
                return false;
            }
        }
        return true;
    }

    HeapMessage receive() {
        for (;;) {
            if (const std::optional<Record> record = take_record(unread_)) {
                std::optional<HeapMessage> message = decode_heap_message(*record);
                return message ? std::move(*message) : throw Error{"The library has sent a damaged record"};
            }
            const size_t kept = unread_.size();
            received_.erase(0, received_.size() - kept);
            received_.resize(kept + (1 << 16));
            const size_t added =
                await_library() ? read_some(socket_.get(), std::span{received_}.subspan(kept), "the library")
                                : 0;
            received_.resize(kept + added);
            unread_ = received_;
            if (added == 0) {
                throw Error{"The JVM has ended in the middle of a dump"};
            }
        }
    }

    void on(Round& /*round*/, SiteMethod method) { ledger_.add(std::move(method)); }
    void on(Round& /*round*/, NewSite site) { ledger_.add(std::move(site)); }
    void on(Round& /*round*/, const SiteTally& tally) { ledger_.add(tally); }
    static void on(Round& round, HeapWarning warning) {
        round.sections.warnings.push_back(std::move(warning.text));
    }
    static void on(Round& round, HeapEnd end) { round.end = end; }
    static void on(Round& /*round*/, const FolderGiven& /*folder*/) {
        throw Error{"The library has sent an answer"};
    }

    void on(Round& round, const Pin& pin) {
        const uint32_t number = pin.is_thread ? pin.number : ledger_.trace_of(pin.number, round.traces);
        round.pins.push_back({pin.address, number, pin.is_thread});
    }

    void on(Round& round, const FolderWanted& request) {
        const SiteCounts heap = ledger_.total();
        try_for_dump(round, [&] {
            round.folder.emplace(places_for_dump(options_), jvm_, estimate_dump(heap, request.jdk_version));
        });
        const std::string answer = encode_heap_message(FolderGiven{round.folder ? round.folder->path() : ""});
        // If the JVM has gone, the next read says so.
        send(socket_.get(), answer.data(), answer.size(), MSG_NOSIGNAL);
    }

    static void try_for_dump(Round& round, const std::function<void()>& step) {
        try {
            step();
        } catch (const std::exception& failure) {
            const Error error = as_error(failure);
            round.sections.warnings.push_back("The heap dump is left out: " + std::string{error.what()} +
                                              (error.fix().empty() ? "" : ". " + error.fix()));
        }
    }

    static void read_dump(Round& round) {
        Fd file = round.folder ? round.folder->open_dump() : throw Error{"the JVM has had no folder for it"};
        round.folder.reset();
        const auto source =
            std::make_shared<const HeapSource>(std::move(file), std::move(round.pins), round.traces);
        round.sections.dump = {source->dump().objects(), source->dump().bytes(),
                               [source](const Output& output) { write_heap_lines(*source, output); },
                               [source](BinaryRecords& records, const WriterSettings& settings) {
                                   write_heap_records(*source, records, settings);
                               }};
    }

    Fd socket_;
    pid_t jvm_;
    Options options_;
    std::string received_;
    /// The end of `received_`.
    std::string_view unread_;
    SiteLedger ledger_;
};

}  // namespace

std::unique_ptr<HeapPart> start_heap_part(Fd socket, pid_t jvm, const Options& options) {
    return std::make_unique<HeapListener>(std::move(socket), jvm, options);
}

}  // namespace perf_java::hprof
