// What a JVM's user can hand to root: a journal, and the agent's side of a connection. Also what a client
// can send to the agent.
#include <sys/socket.h>

#include <cstdint>
#include <cstdlib>
#include <string>

#include "attach/load/agent_session.h"
#include "jit/journal.h"
#include "jit/map_lines.h"
#include "os/error.h"
#include "os/text.h"
#include "profile/spelling.h"
#include "record/event_log.h"
#include "record/samplers/agent/agent_profile.h"

namespace {

using namespace perf_java;

void require(bool condition) {
    if (!condition) {
        std::abort();
    }
}

void check_timeline(const CodeTimeline& timeline) {
    uint64_t end = 0;
    for (const auto& [start, placed] : timeline.current()) {
        const Code& code = placed.code;
        require(start >= end && (code.ranges.empty() || code.ranges.back().end == code.size));
        end = code.end();
        require(timeline.find(placed.loaded, end - 1) == &placed);
        timeline.find(placed.loaded / 2, start);
        const std::string name =
            map_name_at(code, start, parse_map_options("unfoldall,msig,sourcepos,cleanclass"));
        require(printable(name) == name);
    }
    timeline.map_text(parse_map_options("unfold,dottedclass"));
}

void read_as_journal(const std::string& bytes) {
    Journal journal;
    journal.read(bytes);
    journal.read(encode_journal_header({}) + bytes);
    journal.covers(std::chrono::seconds{1});
    check_timeline(journal.timeline);
}

void read_as_events(std::string_view bytes, const char* event, bool live) {
    AgentProfile profile{1, {.event = event, .detail = Detail::times, .live = live}, {}};
    while (const auto record = take_record(bytes)) {
        profile.handle(decode_message(*record));
        if (record->type == RecordType::done) {
            profile.so_far();
            profile.take();
        }
    }
    spell(profile.take(), {});
}

/// A connection on which the agent has answered, sent `bytes` and gone.
Fd connection_with(const std::string& bytes) {
    int ends[2];
    require(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    const Fd agent{ends[1]};
    write_all(agent.get(), Fields{}.number(0).as(RecordType::done) + bytes.substr(0, 1 << 16), "a socket");
    return Fd{ends[0]};
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    const std::string bytes{reinterpret_cast<const char*>(data), size};
    parse_agent_options(bytes);
    readable_class_name(bytes);
    decode_request({RecordType::request, FieldReader{bytes}});
    read_as_journal(bytes);
    try {
        read_as_events(bytes, "alloc", size % 2 == 0);
        read_as_events(bytes, size % 2 == 0 ? "lock" : "exception", false);
        read_as_events(bytes, "calls", false);

        AgentSession session{connection_with(bytes)};
        session.pump();
        check_timeline(session.timeline());

        const std::string log = EventLog{connection_with(bytes), 1, true, {.json = size % 2 == 0}}.finish();
        for (const std::string_view line : split(log, "\n")) {
            require(printable(line) == line);
        }
    } catch (const Error&) {
        // The agent's own error, or totals that pass 2^64.
        return 0;
    }
    return 0;
}
