#include "record/push_request.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "os/clock.h"
#include "os/error.h"
#include "os/text.h"
#include "profile/units.h"
#include "record/push_parts.h"
#include "record/push_types.h"

namespace perf_java {
namespace {

/// The server's defaults. It adds three labels of its own to make 30.
constexpr size_t max_labels = 27;
constexpr size_t max_key_bytes = 1024;
constexpr size_t max_value_bytes = 2048;
constexpr std::chrono::minutes ingestion_window{60};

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

/// `SERVICE{KEY=VALUE,...}`
std::string series_name(const std::string& service, const PushLabels& labels) {
    std::vector<std::string> pairs;
    for (const auto& [key, value] : labels) {
        if (!value.empty()) {
            pairs.push_back(key + "=" + keeping_only(is_label_value_character, printable(value)));
        }
    }
    return service + "{" + join(pairs, ",") + "}";
}

void check_label_count(PushLabels labels) {
    labels.insert({{"service_name", "automatic"}, {"host", "automatic"}, {"container", "automatic"}});
    std::erase_if(labels, [](const auto& label) { return label.second.empty(); });
    if (labels.size() > max_labels) {
        throw UsageError{
            fmt::format("With service_name, host and container there are {} labels, and Pyroscope takes {}",
                        labels.size(), max_labels),
            "Give --label less often."};
    }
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
        if (key.size() > max_key_bytes || printable(value).size() > max_value_bytes) {
            throw UsageError{
                fmt::format("The label '{:.40}' is too long for Pyroscope", key),
                fmt::format("A key may have {} bytes, and a value {}.", max_key_bytes, max_value_bytes)};
        }
        if (key == "pyroscope_spy") {
            throw UsageError{"Pyroscope sets the label pyroscope_spy itself", "Choose another key."};
        }
        labels[key] = value;
    }
    check_label_count(labels);
    return labels;
}

std::vector<PushRequest> PushRequests::of(const Profile& profile, PushLabels labels) {
    using std::chrono::floor;
    using std::chrono::milliseconds;
    using std::chrono::seconds;
    const std::string service = keeping_only(is_service_character, labels.extract("service_name").mapped())
                                    .substr(0, max_value_bytes);
    const std::string name = series_name(service, labels);
    const ProfileInfo& info = profile.info;
    const std::chrono::nanoseconds start =
        info.start_since_epoch.count() != 0
            ? info.start_since_epoch
            : std::chrono::system_clock::now().time_since_epoch() - info.duration;
    const std::chrono::nanoseconds end = start + info.duration;

    // The start of a long profile is outside the server's window by the time that it ends.
    const auto earliest = floor<milliseconds>(std::max(start, end - ingestion_window / 2));
    if (earliest > last_pruned_ + ingestion_window) {
        std::erase_if(first_free_dates_,
                      [&](const auto& one) { return one.second < earliest - ingestion_window; });
        last_pruned_ = earliest;
    }
    milliseconds& first_free = first_free_dates_[name + push_types(profile).sample_types.back().name];
    const milliseconds date = std::max(earliest, first_free);
    std::vector<PushPart> parts = push_parts(profile, date);
    first_free = date + milliseconds{parts.size()};

    const std::string query =
        fmt::format("name={}&from={}&until={}&format=pprof&spyName=perf-java", percent_encoded(name),
                    floor<seconds>(start).count(), std::chrono::ceil<seconds>(end).count());
    std::vector<PushRequest> requests;
    requests.reserve(parts.size());
    for (PushPart& part : parts) {
        requests.push_back(
            {query, std::move(part.body),
             fmt::format(
                 "{}the profile of {} from {}",
                 parts.size() == 1 ? "" : fmt::format("part {} of {} of ", requests.size() + 1, parts.size()),
                 service, utc_text("%FT%TZ", floor<seconds>(start).count())),
             fmt::format("{} of {}", amount_with_unit(part.weight, profile.metrics()[0]), info.event),
             ingestion_window - (end - earliest)});
    }
    return requests;
}

}  // namespace perf_java
