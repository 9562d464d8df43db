#include "formats/jfr/settings.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>

#include "os/text.h"
#include "profile/events.h"

namespace perf_java::jfr {
namespace {

constexpr std::string_view settings_of_events[] = {"period", "threshold", "throttle",
                                                   "lock",   "extent",    "ageSpan"};
constexpr std::string_view settings_of_async_profiler[] = {"version", "event", "interval", "wall"};

/// From "OpenJDK 64-Bit Server VM (25.392-b08) for linux-amd64 JRE (1.8.0_392-b08), built on ...", or from
/// the version in its first brackets, which is all that async-profiler gives.
std::string release_in(const std::string& version) {
    static const RE2 of_jre{R"(JRE \((\d[\d._]{0,20}))", RE2::Latin1};
    static const RE2 of_jdk8{R"(^25\.(\d{1,4})-b)", RE2::Latin1};
    static const RE2 bare{R"(^(?:JDK )?(\d[\d._]{0,20}))", RE2::Latin1};
    std::string number;
    return RE2::PartialMatch(version, of_jre, &number)    ? "JDK " + number
           : RE2::PartialMatch(version, of_jdk8, &number) ? "JDK 1.8.0_" + number
           : RE2::PartialMatch(version, bare, &number)    ? "JDK " + number
                                                          : "";
}

std::string setting_key(std::string_view event, std::string_view name) {
    return fmt::format("{}#{}", event, name);
}

constexpr uint64_t default_cpu_interval = 10'000'000;
constexpr uint64_t default_wall_interval = 50'000'000;

}  // namespace

bool Settings::wants(const Type& type) {
    return type.name == "jdk.ActiveSetting" || type.name == "jdk.RecordingSetting" ||
           type.name == "jdk.JVMInformation";
}

void Settings::take(const Metadata& metadata, const Constants& constants, const Type& type,
                    const Values& values) {
    const auto number = [&](std::string_view field) { return values[type.field_named(field)].number; };
    const auto text = [&](std::string_view field) {
        return constants.text(type, values, type.field_named(field));
    };
    if (type.name == "jdk.JVMInformation") {
        pid = number("pid") > 0 && number("pid") <= INT32_MAX ? static_cast<int32_t>(number("pid")) : -1;
        release = release_in(text("jvmVersion"));
        return;
    }
    const auto event = metadata.events.find(number("id"));
    const std::string_view event_name =
        event != metadata.events.end() ? event->second->name : std::string_view{};
    if (type.name == "jdk.RecordingSetting") {
        values_[setting_key(event_name, "period")] = fmt::format("{} ms", number("period"));
        values_[setting_key(event_name, "threshold")] = fmt::format("{} ns", number("threshold"));
    } else if (const std::string name = text("name"); std::ranges::count(settings_of_events, name) > 0) {
        values_[setting_key(event_name, name)] = text("value").substr(0, 100);
    } else if (std::ranges::count(settings_of_async_profiler, name) > 0 &&
               (event_name == "jdk.ActiveRecording" || event_name == "jdk.ExecutionSample")) {
        values_[setting_key("", name)] = text("value").substr(0, 100);
    }
}

void Settings::fill_gaps_from(const Settings& earlier) {
    if (pid < 0 && release.empty()) {
        pid = earlier.pid;
        release = earlier.release;
    }
    if (values_.empty()) {
        values_ = earlier.values_;
    }
}

bool Settings::has(std::string_view event, std::string_view name) const {
    return values_.contains(setting_key(event, name));
}

std::string_view Settings::value(std::string_view event, std::string_view name) const {
    const auto found = values_.find(setting_key(event, name));
    return found != values_.end() ? found->second : std::string_view{};
}

uint64_t Settings::span(std::string_view event, std::string_view name) const {
    constexpr std::pair<std::string_view, uint64_t> units[] = {
        {"ns", 1}, {"us", 1'000}, {"ms", 1'000'000}, {"s", 1'000'000'000}, {"m", 60'000'000'000}};
    const std::string_view text = value(event, name);
    for (const auto& [unit, nanoseconds] : units) {
        if (text.ends_with(unit)) {
            const auto count = parse_integer<uint64_t>(trim(text.substr(0, text.size() - unit.size())));
            return count && *count < (uint64_t{1} << 50) / nanoseconds ? *count * nanoseconds : 0;
        }
    }
    return 0;
}

std::string Settings::throttle(std::string_view event) const {
    static const RE2 rate{R"(\d+ */ *[a-z]{1,2})", RE2::Latin1};
    const std::string text{value(event, "throttle")};
    return RE2::FullMatch(text, rate) ? text : "";
}

std::string Settings::sampled_event() const {
    const std::string event = printable(value("", "event"));
    const Event& row = event_named(event);
    const bool is_perfs = !event.empty() && row.name.empty() && event != "itimer" && event != "ctimer";
    return event == "wall" || is_perfs ? event : "cpu";
}

uint64_t Settings::interval() const {
    const uint64_t stated = parse_integer<uint32_t>(value("", "interval")).value_or(0);
    return stated == 0 && value("", "interval") == "0" && sampled_event() == "cpu" ? default_cpu_interval
                                                                                   : stated;
}

uint64_t Settings::wall_interval() const {
    // Beside another event, the interval is that event's too.
    for (const std::string_view name : {"wall", "interval"}) {
        if (const uint64_t stated = parse_integer<uint64_t>(value("", name)).value_or(0); stated > 0) {
            return std::min(stated, uint64_t{1} << 40);
        }
    }
    return is_async_profiler() ? default_wall_interval : 0;
}

uint64_t Settings::lock_interval() const {
    return parse_integer<uint64_t>(value("jdk.JavaMonitorEnter", "lock")).value_or(0);
}

Extent Settings::extent() const {
    const std::string_view name = value("jdk.JVMInformation", "extent");
    return name == "run" ? Extent::run : name == "window" ? Extent::window : Extent::unknown;
}

}  // namespace perf_java::jfr
