#include "record/push_request.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "formats/pprof/write.h"
#include "os/clock.h"
#include "os/error.h"
#include "os/text.h"
#include "profile/calls.h"
#include "record/output_names.h"

namespace perf_java {
namespace {

bool is_alphanumeric_or(char c, std::string_view others) {
    return (std::isalnum(static_cast<unsigned char>(c)) != 0 && c > 0) || contains(others, {&c, 1});
}

bool is_service_character(char c) {
    return is_alphanumeric_or(c, "_.-/");
}

/// The label parser has no escapes.
bool is_label_value_character(char c) {
    return c != ',' && c != '{' && c != '}';
}

std::string keeping_only(bool (*is_allowed)(char), std::string text) {
    std::ranges::replace_if(text, std::not_fn(is_allowed), '_');
    return text;
}

std::string percent_encoded(std::string_view text) {
    std::string encoded;
    for (const char c : text) {
        encoded += is_alphanumeric_or(c, "-_.~") ? std::string(1, c)
                                                 : fmt::format("%{:02X}", static_cast<uint8_t>(c));
    }
    return encoded;
}

/// Pyroscope files any profile with the type "samples" under CPU, so other events go without that type.
Profile without_threads_and_times(const Profile& profile) {
    std::vector<size_t> kept;
    std::vector<Metric> metrics;
    const bool is_cpu = std::ranges::count(profile.metrics(), "cpu", &Metric::name) > 0;
    for (size_t index = 0; index < profile.metrics().size(); ++index) {
        Metric metric = profile.metrics()[index];
        if ((metric.name != "samples" || is_cpu || profile.metrics().size() == 1) &&
            !overlaps_callees(profile, index)) {
            // A profile type's id has ":" between its parts, and its name must be a Prometheus metric's.
            metric.name = keeping_only([](char c) { return is_alphanumeric_or(c, ""); }, metric.name);
            kept.push_back(index);
            metrics.push_back(metric);
        }
    }
    Profile sums = profile.emptied(metrics, Detail::totals);
    sums.info.markers.clear();
    std::vector<uint64_t> values(kept.size());
    for (size_t sample = 0; sample < profile.samples().size(); ++sample) {
        std::ranges::transform(kept, values.begin(),
                               [&](size_t metric) { return profile.values(sample)[metric]; });
        sums.add({profile.samples()[sample].stack}, values);
    }
    return sums;
}

}  // namespace

std::string ingest_url(const std::string& server) {
    if (server.find_first_of("@?#") != std::string::npos) {
        throw UsageError{
            "The URL of --push holds a user, a password or a query, which every user can see in `ps`",
            "Put credentials in a curl config file, as `user = \"NAME:PASSWORD\"`, and give "
            "--push-config FILE."};
    }
    std::string url = server.substr(0, server.find_last_not_of('/') + 1);
    if ((!url.starts_with("http://") && !url.starts_with("https://")) || contains(url, " ") ||
        printable(url) != url) {
        throw UsageError{"The URL of --push is not an http or https URL", "Write it as http://HOST:4040."};
    }
    return url.ends_with("/ingest") && std::ranges::count(url, '/') > 2 ? url : url + "/ingest";
}

PushLabels parse_push_labels(const std::vector<std::string>& flags) {
    PushLabels labels;
    for (const std::string& flag : flags) {
        const std::string key = flag.substr(0, flag.find('='));
        if (key.empty() || key == flag || key.starts_with("__") ||
            std::isdigit(static_cast<uint8_t>(key[0])) != 0 ||
            !std::ranges::all_of(key, [](char c) { return is_alphanumeric_or(c, "_."); })) {
            throw UsageError{
                fmt::format("'{}' is not a label", flag),
                "Write --label KEY=VALUE. A key has letters, digits, _ and dots, and starts with no "
                "digit or __."};
        }
        const std::string value = flag.substr(key.size() + 1);
        if (key == "service_name" && (value.empty() || !std::ranges::all_of(value, is_service_character))) {
            throw UsageError{fmt::format("Pyroscope refuses the service name '{}'", value),
                             "Use only letters, digits and _ . - /"};
        }
        if (!std::ranges::all_of(value, is_label_value_character)) {
            throw UsageError{
                fmt::format("Pyroscope would misread the label '{}'", flag),
                "Leave commas and braces out of the value, and give --label once for each label."};
        }
        labels[key] = value;
    }
    return labels;
}

PushRequest push_request(const Profile& profile, PushLabels labels) {
    using std::chrono::seconds;
    const std::string service = keeping_only(is_service_character, labels.extract("service_name").mapped());
    std::vector<std::string> pairs;
    for (const auto& [key, value] : labels) {
        if (!value.empty()) {
            pairs.push_back(key + "=" + keeping_only(is_label_value_character, printable(value)));
        }
    }
    const ProfileInfo& info = profile.info;
    const std::chrono::nanoseconds start =
        info.start_since_epoch.count() != 0
            ? info.start_since_epoch
            : std::chrono::system_clock::now().time_since_epoch() - info.duration;
    const time_t from = std::chrono::floor<seconds>(start).count();
    return {fmt::format("name={}&from={}&until={}&format=pprof&spyName=perf-java",
                        percent_encoded(service + "{" + join(pairs, ",") + "}"), from,
                        std::chrono::ceil<seconds>(start + info.duration).count()),
            pprof_bytes(without_threads_and_times(profile)),
            fmt::format("{} from {}", service, utc_text("%FT%TZ", from))};
}

}  // namespace perf_java
