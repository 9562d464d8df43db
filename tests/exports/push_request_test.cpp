#include "record/push_request.h"

#include <gmock/gmock.h>

#include "formats/pprof/write.h"
#include "record/push_parts.h"
#include "tests/exports/mock_pyroscope.h"
#include "tests/exports/pushed_profiles.h"
#include "tests/exports/sample_profile.h"

namespace perf_java::test {
namespace {

using testing::ElementsAre;
using testing::Pair;
using testing::UnorderedElementsAre;

/// A server, and a clock that leaves it time between requests.
class PushedRequests : public testing::Test {
protected:
    void TearDown() override { EXPECT_EQ(server.silent_losses, 0); }

    std::vector<PushRequest> push(const Profile& profile, PushLabels labels = {}) {
        labels.emplace("service_name", "shop");
        std::vector<PushRequest> requests = maker.of(profile, labels);
        for (const PushRequest& request : requests) {
            EXPECT_EQ(server.ingest(request.query, request.body, now += 1s), 200) << request.description;
        }
        return requests;
    }

    /// The server's totals for one sample, whose values are 1, 2 and so on.
    std::map<std::string, uint64_t> types_of(const std::string& event,
                                             const std::vector<Metric>& metrics = {}) {
        Profile track = empty_track(event);
        track = track.emptied(metrics.empty() ? track.metrics() : metrics, Detail::totals);
        const std::array<uint64_t, 4> values{1, 2, 3, 4};
        track.add({stack_of(track, "Shop.main")}, std::span{values}.first(track.metrics().size()));
        push(track);
        return std::exchange(server.totals["shop"], {});
    }

    PushRequests maker;
    MockPyroscope server;
    std::chrono::nanoseconds now = 1'700'000'010s;
};

std::vector<Metric> live_metrics_of(std::string_view event) {
    std::vector<Metric> metrics = event_named(event).live_metrics;
    std::ranges::copy(metrics_of_event(event), std::back_inserter(metrics));
    return metrics;
}

TEST_F(PushedRequests, GoUnderTheTypesThatGrafanaKnows) {
    EXPECT_THAT(types_of("cpu"), ElementsAre(Pair(cpu_type, 2), Pair(samples_type, 1)));
    EXPECT_THAT(types_of("wall"), ElementsAre(Pair("wall:wall:nanoseconds:wall:nanoseconds", 1)));
    EXPECT_THAT(types_of("offcpu"), ElementsAre(Pair("block:block_time:nanoseconds:contentions:count", 1),
                                                Pair("block:delay:nanoseconds:contentions:count", 1)));
    EXPECT_THAT(types_of("lock"), ElementsAre(Pair("mutex:contentions:count:contentions:count", 2),
                                              Pair("mutex:delay:nanoseconds:contentions:count", 1)));
    EXPECT_THAT(types_of("alloc", live_metrics_of("alloc")),
                UnorderedElementsAre(Pair("memory:inuse_space:bytes:space:bytes", 1),
                                     Pair("memory:inuse_objects:count:space:bytes", 2),
                                     Pair("memory:alloc_space:bytes:space:bytes", 3),
                                     Pair("memory:alloc_objects:count:space:bytes", 4)));
    EXPECT_THAT(types_of("nativemem"), ElementsAre(Pair("memory:malloc_bytes:bytes:space:bytes", 1),
                                                   Pair("memory:malloc_objects:count:space:bytes", 2)));
    EXPECT_THAT(types_of("nativemem", live_metrics_of("nativemem")),
                testing::IsSupersetOf({Pair("memory:native_inuse_space:bytes:space:bytes", 1),
                                       Pair("memory:malloc_bytes:bytes:space:bytes", 3)}));
    EXPECT_THAT(types_of("exception"), ElementsAre(Pair("exception:exception:count:cpu:nanoseconds", 1)));
    EXPECT_THAT(types_of("calls"), ElementsAre(Pair("calls:calls:count:calls:count", 1),
                                               Pair("calls:self_time:nanoseconds:calls:count", 2)));
}

TEST_F(PushedRequests, KeepTheirTypesWhateverMetricComesFirst) {
    EXPECT_THAT(types_of("cpu", {{"cpu", "nanoseconds"}, {"samples", "samples"}}),
                ElementsAre(Pair(cpu_type, 1), Pair(samples_type, 2)));
}

TEST_F(PushedRequests, KeepPerfsEventsOutOfOtherProfiles) {
    EXPECT_THAT(types_of("page-faults"),
                ElementsAre(Pair("page_faults:page_faults:count:page_faults:count", 1)));
    EXPECT_THAT(types_of("cycles"), ElementsAre(Pair("cycles:cycles:count:cycles:count", 2)));
    for (const auto& [event, name] : {std::pair{"cpu-migrations", "CPU_migrations:"},
                                      std::pair{"block:block_rq_issue", "BLOCK_BLOCK_rq_issue:"},
                                      std::pair{"kmem:kmalloc_node", "kmem_kmALLOC_node:"}}) {
        EXPECT_THAT(types_of(event), ElementsAre(Pair(testing::StartsWith(name), 1)));
    }
}

TEST_F(PushedRequests, SplitWhatTheServerRefusesWhole) {
    uint64_t total = 0;
    for (const auto& [profile, code] :
         {std::pair{wide_profile(20'000, 1), 422}, std::pair{wide_profile(600, 2'000), 429},
          std::pair{wide_profile(1'200, 2'000), 422}}) {
        EXPECT_EQ(MockPyroscope{}.ingest("name=shop{}&", pprof_bytes(profile), now), code);
        const std::vector<PushRequest> requests = push(profile);
        EXPECT_THAT(requests.size(), testing::AllOf(testing::Gt(1), testing::Lt(8)));
        EXPECT_THAT(
            requests.back().description,
            testing::StartsWith(fmt::format("part {0} of {0} of the profile of shop", requests.size())));
        total += profile.total();
        EXPECT_EQ(server.totals["shop"][samples_type], total);
        EXPECT_EQ(server.totals["shop"][cpu_type], total * 10'000'000);
    }
}

TEST(PushParts, HaveEachStackOnceWithAllItsWeight) {
    const Profile whole = wide_profile(300, 50);
    std::vector<std::string> samples;
    uint64_t weight = 0;
    for (const PushPart& part : push_parts(whole, 1s, {.bytes = 4'000, .stacks = 70})) {
        const Profile read = read_pprof_bytes(part.body);
        EXPECT_EQ(read.total(), part.weight);
        std::ranges::copy(spelled_samples(read), std::back_inserter(samples));
        weight += part.weight;
    }
    std::vector<std::string> expected = spelled_samples(read_pprof_bytes(pprof_bytes(whole)));
    std::ranges::sort(samples);
    std::ranges::sort(expected);
    EXPECT_EQ(samples, expected);
    EXPECT_EQ(weight, whole.total());
}

TEST_F(PushedRequests, OfJvmsWithTheSameLabelsAndStartAreAllKept) {
    for (int jvm = 0; jvm < 3; ++jvm) {
        push(sample_profile());
    }
    EXPECT_EQ(server.totals["shop"][samples_type], 3 * sample_profile().total());
}

TEST_F(PushedRequests, KeepTheLeafOfADeepStackAndMarkTheCut) {
    Profile deep = empty_track("cpu");
    std::string frames;
    for (int depth = 0; depth < 1'500; ++depth) {
        frames += fmt::format("Deep.f{};", depth);
    }
    deep.add_period({stack_of(deep, frames)}, 10);
    const Profile sent = read_pprof_bytes(push(deep).at(0).body);
    const std::vector<FrameId> kept = sent.frames_of(sent.samples()[0].stack);
    EXPECT_EQ(kept.size(), 1'000);
    EXPECT_EQ(sent.name(kept.front()), "[truncated]");
    EXPECT_EQ(sent.name(kept.back()), "Deep.f1499");
}

TEST_F(PushedRequests, FitEvenOneStackOfHugeNames) {
    std::string huge;
    for (int letter = 0; letter < 35'000; ++letter) {
        huge += "ö";
    }
    Profile profile = empty_track("cpu");
    StackId stack = empty_stack;
    for (int depth = 0; depth < 80; ++depth) {
        stack = profile.push(stack, profile.intern_frame(std::to_string(depth) + huge, FrameKind::native));
    }
    profile.add_period({stack}, 10);
    const Profile sent = read_pprof_bytes(push(profile).at(0).body);
    const std::vector<FrameId> kept = sent.frames_of(sent.samples()[0].stack);
    EXPECT_EQ(sent.name(kept.front()), "[truncated]");
    EXPECT_THAT(sent.name(kept.back()),
                testing::AllOf(testing::StartsWith("79ö"), testing::EndsWith("ö...")));
    EXPECT_EQ(server.totals["shop"][cpu_type], 10);
}

TEST_F(PushedRequests, OfALongRecordingAreDatedWithinTheServersWindow) {
    Profile profile = sample_profile();
    profile.info.duration = 3h;
    now += 3h;
    EXPECT_EQ(push(profile).at(0).shelf_life, 30min);
    EXPECT_EQ(server.totals["shop"][samples_type], profile.total());
}

TEST_F(PushedRequests, HaveAsManyAndAsLongLabelsAsTheServerTakes) {
    std::vector<std::string> flags{std::string(1024, 'k') + "=" + std::string(2048, 'v')};
    while (flags.size() < 24) {
        flags.push_back(fmt::format("key{}=value", flags.size()));
    }
    PushLabels labels = parse_push_labels(flags);
    labels.insert({{"host", "web"}, {"container", "0123"}, {"service_name", std::string(3000, 's')}});
    push(sample_profile(), labels);

    flags.emplace_back("more=1");
    EXPECT_THROW(parse_push_labels(flags), UsageError);
    labels["more"] = "1";
    const PushRequest refused = maker.of(sample_profile(), labels).at(0);
    EXPECT_EQ(server.ingest(refused.query, refused.body, now), 422);
    flags.emplace_back("container=");
    EXPECT_NO_THROW(parse_push_labels(flags));
    for (const std::string& flag :
         {std::string(1025, 'k') + "=v", "k=" + std::string(2049, 'v'), std::string{"pyroscope_spy=x"}}) {
        EXPECT_THROW(parse_push_labels({flag}), UsageError);
    }
}

}  // namespace
}  // namespace perf_java::test
