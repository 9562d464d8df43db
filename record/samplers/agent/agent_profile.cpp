#include "record/samplers/agent/agent_profile.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "os/clock.h"
#include "record/combine.h"

namespace perf_java {
namespace {

constexpr size_t most_gc_markers = 100'000;

}  // namespace

AgentProfile::AgentProfile(Topic topic, pid_t pid, const RecordOptions& options,
                           std::chrono::nanoseconds start)
    : topic_{topic},
      pid_{pid},
      options_{options},
      stacks_{options},
      profile_{empty_profile()},
      start_{start},
      last_tick_{start} {}

Profile AgentProfile::empty_profile() const {
    std::vector<Metric> metrics{{"exceptions", "exceptions"}};
    if (topic_ == Topic::locks) {
        metrics = {{"delay", "nanoseconds"}, {"contentions", "events"}};
    } else if (topic_ == Topic::allocations) {
        metrics = {{"alloc_space", "bytes"}, {"alloc_objects", "objects"}};
        if (options_.live) {
            metrics.insert(metrics.begin(), {{"inuse_space", "bytes"}, {"inuse_objects", "objects"}});
        }
    }
    return Profile{metrics, options_.detail};
}

void AgentProfile::handle(Record record) {
    FieldReader& fields = record.fields;
    switch (record.type) {
        case RecordType::stack_method:
            stacks_.add_method(fields);
            break;
        case RecordType::forget_stack_methods:
            stacks_.forget_methods();
            break;
        case RecordType::sample:
            if (const auto sample = decode_sample(fields)) {
                add_sample(*sample);
            } else {
                ++profile_.info.lost_samples;
            }
            break;
        case RecordType::release:
            release(fields);
            break;
        case RecordType::collected:
            collected_at_ = fields.time();
            break;
        case RecordType::dropped:
            if (fields.number() == static_cast<uint64_t>(topic_)) {
                profile_.info.lost_samples += fields.number();
            }
            break;
        case RecordType::gc_pause:
            if (profile_.info.markers.size() < most_gc_markers) {
                profile_.info.markers.push_back({fields.time(), fields.time(), "GC pause"});
            }
            break;
        case RecordType::tick:
        case RecordType::jvm_exit:
            last_tick_ = std::max(last_tick_, fields.time());
            break;
        default:
            break;
    }
}

void AgentProfile::add_sample(const StackSample& sample) {
    const Thread thread{pid_, static_cast<int32_t>(sample.tid), profile_.intern(sample.thread_name)};
    const Sample placed{stacks_.stack_of(sample, profile_), profile_.intern(thread), sample.time};
    if (topic_ == Topic::allocations) {
        add_allocation(sample, placed);
    } else if (topic_ == Topic::locks) {
        open_[sample.id] = {placed};
    } else {
        profile_.add(placed, 1);
    }
}

void AgentProfile::add_allocation(const StackSample& allocation, const Sample& sample) {
    // The distances between samples are exponential, so an object of size s is sampled with the probability
    // 1 - exp(-s / interval), and stands for the inverse of that.
    const auto size = static_cast<double>(std::max<uint64_t>(allocation.size, 1));
    const double objects = allocation.interval == 0 ? 1 : -1 / std::expm1(-size / allocation.interval);
    double whole_objects = 0;
    object_remainder_ = std::modf(objects + object_remainder_, &whole_objects);
    const OpenSample object{sample, static_cast<uint64_t>(std::llround(objects * size)),
                            static_cast<uint64_t>(whole_objects)};
    if (options_.live) {
        profile_.add(sample, std::array<uint64_t, 4>{0, 0, object.bytes, object.objects});
        if (allocation.id != 0) {
            open_[allocation.id] = object;
        }
    } else {
        profile_.add(sample, std::array{object.bytes, object.objects});
    }
}

void AgentProfile::add_wait(const OpenSample& wait, std::chrono::nanoseconds end, Profile& profile) {
    const uint64_t delay = std::max<int64_t>((end - wait.sample.time).count(), 0);
    profile.add(wait.sample, std::array<uint64_t, 2>{delay, wait.is_continued ? 0U : 1U});
}

void AgentProfile::release(FieldReader fields) {
    const auto time = fields.time();
    if (const auto open = open_.extract(fields.number()); open && topic_ == Topic::locks) {
        add_wait(open.mapped(), time, profile_);
    }
}

void AgentProfile::count_live_objects(std::chrono::nanoseconds time) {
    std::vector<std::pair<Sample, std::array<uint64_t, 4>>> rows;
    for (size_t i = 0; i < profile_.samples().size(); ++i) {
        if (const auto values = profile_.values(i); values[2] != 0) {
            rows.push_back({profile_.samples()[i], {0, 0, values[2], values[3]}});
        }
    }
    for (const auto& [id, object] : open_) {
        if (object.sample.time <= time) {
            rows.push_back({object.sample, {object.bytes, object.objects, 0, 0}});
        }
    }
    std::ranges::stable_sort(rows, {}, [](const auto& row) { return row.first.time; });
    profile_.clear_samples();
    for (const auto& [sample, values] : rows) {
        profile_.add(sample, values);
    }
}

void AgentProfile::complete_info() {
    ProfileInfo& info = profile_.info;
    info.event = options_.event;
    info.start = start_;
    info.start_since_epoch = std::chrono::system_clock::now().time_since_epoch() - (monotonic_now() - start_);
    info.duration = last_tick_ - start_;
}

const Profile& AgentProfile::so_far() {
    if (options_.live) {
        count_live_objects(last_tick_);
    }
    complete_info();
    return profile_;
}

Profile AgentProfile::snapshot() {
    const auto collected_at = std::exchange(collected_at_, {});
    if (options_.live) {
        count_live_objects(collected_at.value_or(std::chrono::nanoseconds::max()));
    }
    complete_info();
    Profile profile = copy_of(profile_);
    if (options_.live && !collected_at) {
        profile.info.warnings.emplace_back(
            "The JVM ran no collection at the end, so some objects that count as live may be garbage. "
            "ZGC and Shenandoah run none once the JVM exits, so end the recording before that.");
    }
    for (auto [id, open] : open_) {
        if (topic_ == Topic::locks && open.sample.time < last_tick_) {
            open.sample = carry_over(open.sample, profile_, profile);
            add_wait(open, last_tick_, profile);
        }
    }
    return profile;
}

Profile AgentProfile::take() {
    const auto counted_until = collected_at_.value_or(std::chrono::nanoseconds::max());
    Profile profile = snapshot();
    if (options_.live) {
        std::erase_if(open_, [&](const auto& open) { return open.second.sample.time <= counted_until; });
    }
    Profile next = empty_profile();
    for (auto& [id, open] : open_) {
        if (topic_ == Topic::locks && open.sample.time < last_tick_) {
            open.sample.time = last_tick_;
            open.is_continued = true;
        }
        open.sample = carry_over(open.sample, profile_, next);
    }
    start_ = last_tick_;
    stacks_.forget_frames();
    profile_ = std::move(next);
    return profile;
}

}  // namespace perf_java
