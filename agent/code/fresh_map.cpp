#include "agent/code/fresh_map.h"

#include <algorithm>

#include "agent/code/code_events.h"
#include "jit/code_timeline.h"
#include "jit/map_lines.h"

namespace perf_java::agent {

Outcome make_fresh_map(const MapOptions& options, std::string& text) {
    struct Piece {
        uint64_t start;
        uint64_t end;
        size_t offset;
        size_t length;
    };
    std::vector<Piece> pieces;
    std::string lines;
    // Pages that are never touched cost nothing, while growing copies and touches.
    pieces.reserve(1 << 16);
    lines.reserve(8 << 20);
    const auto add = [&](const Code& code) {
        const size_t offset = lines.size();
        append_map_lines(lines, code, options);
        pieces.push_back({code.start, code.end(), offset, lines.size() - offset});
    };

    // Stubs lie inside one another, which the timeline resolves.
    CodeTimeline stubs;
    if (Outcome failure = replay_code(detail_for(options), [&](CodeEvent&& event) {
            if (event.code.is_stub()) {
                stubs.load(event.time, std::move(event.code));
            } else {
                add(event.code);
            }
        })) {
        return failure;
    }
    for (const auto& [start, stub] : stubs.current()) {
        add(stub.code);
    }

    std::ranges::sort(pieces, {}, &Piece::start);
    text.reserve(lines.size());
    uint64_t end = 0;
    for (const Piece& piece : pieces) {
        // Code that was freed during the replay can overlap its successor.
        if (piece.start >= end) {
            text.append(lines, piece.offset, piece.length);
            end = piece.end;
        }
    }
    return std::nullopt;
}

}  // namespace perf_java::agent
