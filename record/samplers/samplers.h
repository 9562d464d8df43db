#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string_view>
#include <vector>

#include "record/record_options.h"
#include "stacks/sample_source.h"

namespace perf_java {

struct SampledProcess {
    pid_t pid = 0;
    /// Whether the samples are to carry stack snapshots, and not frame-pointer chains.
    bool snapshots = false;
    /// Whether the processes that it starts are wanted too.
    bool with_children = false;
    /// Null for a command that has yet to start.
    const Jvm* jvm = nullptr;
};

/// A way to sample that is ready for use, by several threads at once.
class Sampler {
public:
    virtual ~Sampler() = default;
    /// Returns once it samples. Throws its failure with a fix.
    virtual std::unique_ptr<SampleSource> start(const SampledProcess& process,
                                                const RecordOptions& options) = 0;
};

/// A row of the table of samplers.
struct SamplerKind {
    std::string_view name;
    /// Whether it is the agent that samples.
    bool is_inside_jvm = false;
    /// Why it is not meant for this recording, on any host.
    std::optional<Error> (*mismatch)(const RecordOptions& options);
    /// Throws if it cannot work on this host for this user. It touches no JVM.
    std::unique_ptr<Sampler> (*open)(const RecordOptions& options, bool follows_children);
};

/// In the order in which `auto` tries them.
std::span<const SamplerKind> sampler_kinds();

/// Those that the options name and that are meant for them. Throws a UsageError if there is none.
std::vector<const SamplerKind*> fitting_samplers(const RecordOptions& options);

/// The samplers that the options allow, each tried when those before it have failed.
class SamplerChoice {
public:
    struct Started {
        std::string_view name;
        std::unique_ptr<SampleSource> source;
    };

    /// Opens the first that works here, and says why those before it do not. Throws if there is none.
    explicit SamplerChoice(const RecordOptions& options, bool follows_children = false);

    const SamplerKind& first() const { return *candidates_.front().kind; }
    const SamplerKind& last() const { return *candidates_.back().kind; }
    /// Goes on to the next if one cannot take this process. Several threads may call it at once.
    Started start(const SampledProcess& process, const RecordOptions& options);

private:
    struct Candidate {
        const SamplerKind* kind = nullptr;
        std::unique_ptr<Sampler> sampler;
    };

    Sampler& opened(Candidate& candidate, const RecordOptions& options);

    bool follows_children_;
    std::mutex mutex_;
    std::vector<Candidate> candidates_;
};

/// A SamplerChoice for each event, made when it is first asked for. Several threads may ask at once.
class SamplerChoices {
public:
    explicit SamplerChoices(bool follows_children = false) : follows_children_{follows_children} {}

    SamplerChoice& of(const RecordOptions& options);

private:
    bool follows_children_;
    std::mutex mutex_;
    std::map<std::string, SamplerChoice> choices_;
};

}  // namespace perf_java
