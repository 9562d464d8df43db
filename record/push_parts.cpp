#include "record/push_parts.h"

#include <algorithm>
#include <numeric>

#include "formats/pprof/write.h"
#include "os/text.h"
#include "record/push_types.h"

namespace perf_java {
namespace {

/// Where each stack comes in a depth-first walk. Neighbours in that order share most of their frames, so
/// parts that are cut from it repeat few names.
std::vector<uint32_t> depth_first_ranks(std::span<const StackNode> stacks) {
    std::vector<uint32_t> sizes(stacks.size(), 1);
    for (StackId id = stacks.size() - 1; id > 0; --id) {
        sizes[stacks[id].parent] += sizes[id];
    }
    std::vector<uint32_t> ranks(stacks.size());
    std::vector<uint32_t> next_free(stacks.size(), 1);
    for (StackId id = 1; id < stacks.size(); ++id) {
        ranks[id] = next_free[stacks[id].parent];
        next_free[stacks[id].parent] += sizes[id];
        next_free[id] = ranks[id] + 1;
    }
    return ranks;
}

/// From the last four bytes of gzip.
size_t unpacked_size(std::string_view gzip) {
    return std::accumulate(gzip.rbegin(), gzip.rbegin() + 4, size_t{0},
                           [](size_t size, char byte) { return size << 8 | static_cast<uint8_t>(byte); });
}

class PartCutter {
public:
    PartCutter(const Profile& track, std::chrono::nanoseconds date, const PartLimits& limits)
        : sums_{track.emptied(track.metrics(), Detail::totals)},
          types_{push_types(track)},
          date_{date},
          limits_{limits} {
        for (size_t index = 0; index < track.samples().size(); ++index) {
            sums_.add({track.samples()[index].stack}, track.values(index));
        }
    }

    std::vector<PushPart> cut() {
        std::vector<size_t> samples(sums_.samples().size());
        std::iota(samples.begin(), samples.end(), 0);
        const std::vector<uint32_t> ranks = depth_first_ranks(sums_.stacks());
        std::ranges::sort(samples, {}, [&](size_t index) { return ranks[sums_.samples()[index].stack]; });
        add_pieces(samples, (samples.size() + limits_.stacks - 1) / limits_.stacks);
        return std::move(parts_);
    }

private:
    void add_pieces(std::span<const size_t> samples, size_t count) {
        for (; count > 0; --count) {
            const size_t size = samples.size() / count;
            add_fitted(samples.first(size), limits_.depth);
            samples = samples.subspan(size);
        }
    }

    /// The size is measured and not estimated, so it holds whatever the writer writes.
    void add_fitted(std::span<const size_t> samples, size_t depth) {
        PushPart part{pprof_bytes(copy_of(samples, depth), types_.period_type)};
        const size_t bytes = unpacked_size(part.body);
        if (bytes > limits_.bytes && samples.size() > 1) {
            add_pieces(samples, std::min(samples.size(), bytes / limits_.bytes + 1));
        } else if (bytes > limits_.bytes && depth > 2) {
            add_fitted(samples, std::max<size_t>(depth / 2, 2));
        } else {
            for (const size_t index : samples) {
                part.weight += sums_.weight(index);
            }
            parts_.push_back(std::move(part));
        }
    }

    Profile copy_of(std::span<const size_t> samples, size_t depth) const {
        Profile copy{types_.sample_types};
        copy.info = {.event = sums_.info.event,
                     .frequency_hz = sums_.info.frequency_hz,
                     .start_since_epoch = date_ + std::chrono::milliseconds{parts_.size()},
                     .duration = sums_.info.duration};
        std::vector<std::optional<FrameId>> copied_frames(sums_.frames().size());
        std::vector<uint64_t> values(types_.sources.size());
        for (const size_t index : samples) {
            const std::vector<FrameId> frames = sums_.frames_of(sums_.samples()[index].stack);
            const bool is_cut = frames.size() > depth;
            StackId stack =
                is_cut ? copy.push(empty_stack, copy.intern_frame(truncated_frame_name, FrameKind::label))
                       : empty_stack;
            for (const FrameId frame : std::span{frames}.last(is_cut ? depth - 1 : frames.size())) {
                std::optional<FrameId>& copied = copied_frames[frame];
                copied = copied ? *copied : copy_frame(sums_.frames()[frame], copy);
                stack = copy.push(stack, *copied);
            }
            std::ranges::transform(types_.sources, values.begin(),
                                   [&](size_t metric) { return sums_.values(index)[metric]; });
            copy.add({stack}, values);
        }
        return copy;
    }

    FrameId copy_frame(const Frame& frame, Profile& copy) const {
        const auto text = [&](TextId id) {
            return copy.intern(shortened(printable(sums_.text(id)), limits_.text_bytes));
        };
        return copy.intern(Frame{.name = text(frame.name),
                                 .kind = frame.kind,
                                 .file = text(frame.file),
                                 .line = frame.line,
                                 .module = text(frame.module),
                                 .descriptor = text(frame.descriptor)});
    }

    static std::string shortened(std::string text, size_t most_bytes) {
        if (text.size() <= most_bytes) {
            return text;
        }
        size_t end = most_bytes - 3;
        while ((text[end] & 0xc0) == 0x80) {
            --end;
        }
        return text.substr(0, end) + "...";
    }

    /// One sample for each stack.
    Profile sums_;
    const PushTypes types_;
    const std::chrono::nanoseconds date_;
    const PartLimits limits_;
    std::vector<PushPart> parts_;
};

}  // namespace

std::vector<PushPart> push_parts(const Profile& track, std::chrono::nanoseconds date,
                                 const PartLimits& limits) {
    return PartCutter{track, date, limits}.cut();
}

}  // namespace perf_java
