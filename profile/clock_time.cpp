#include "profile/clock_time.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "os/error.h"
#include "os/text.h"

namespace perf_java {
namespace {

using std::chrono::nanoseconds;
using std::chrono::seconds;

std::optional<std::tm> parse_date(std::string text) {
    std::ranges::replace(text, '/', '-');
    std::tm date{};
    if (strptime(text.c_str(), text[4] == '-' ? "%Y-%m-%d" : "%d-%b-%Y", &date) == nullptr) {
        return std::nullopt;
    }
    const std::chrono::year_month_day day{std::chrono::year{date.tm_year + 1900},
                                          std::chrono::month(date.tm_mon + 1),
                                          std::chrono::day(date.tm_mday)};
    // Nanoseconds since 1970 last until 2262.
    return day.ok() && date.tm_year >= 70 && date.tm_year < 200 ? std::optional{date} : std::nullopt;
}

std::tm local_date(nanoseconds since_epoch) {
    const std::time_t time = std::chrono::floor<seconds>(since_epoch).count();
    std::tm date{};
    localtime_r(&time, &date);
    return date;
}

nanoseconds on_day(const ClockTime& time, const std::tm& day) {
    const std::chrono::hh_mm_ss parts{time.time_of_day};
    std::tm moment{.tm_sec = int(parts.seconds().count()),
                   .tm_min = int(parts.minutes().count()),
                   .tm_hour = int(parts.hours().count()),
                   .tm_mday = day.tm_mday,
                   .tm_mon = day.tm_mon,
                   .tm_year = day.tm_year,
                   .tm_isdst = -1};
    return parts.subseconds() +
           (time.zone ? seconds{timegm(&moment)} - *time.zone : seconds{std::mktime(&moment)});
}

std::string local_text(const char* format, nanoseconds since_epoch) {
    const std::tm date = local_date(since_epoch);
    std::array<char, 64> text{};
    return {text.data(), std::strftime(text.data(), text.size(), format, &date)};
}

}  // namespace

std::optional<ClockTime> parse_clock_time(std::string_view text) {
    static const RE2 form{R"re(\[?(?:(\d{4}[-/]\d\d[-/]\d\d|\d\d?[-/][A-Za-z]{3}[-/]\d{4})(?:[T:]| +))?)re"
                          R"re(([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d)(?:[.,](\d{1,9}))?)?)re"
                          R"re( *(Z|UTC|GMT|([+-])([01]\d):?([0-5]\d)?)?\]?)re"};
    std::array<std::string, 9> parts;
    auto& [date, hour, minute, second, fraction, zone, sign, zone_hour, zone_minute] = parts;
    if (!RE2::FullMatch(std::string{trim(text)}, form, &date, &hour, &minute, &second, &fraction, &zone,
                        &sign, &zone_hour, &zone_minute)) {
        return std::nullopt;
    }
    const auto number = [](const std::string& digits) { return parse_integer<int64_t>(digits).value_or(0); };
    fraction.resize(9, '0');
    ClockTime time{.date = date.empty() ? std::nullopt : parse_date(date),
                   .time_of_day = seconds{number(hour) * 3600 + number(minute) * 60 + number(second)} +
                                  nanoseconds{number(fraction)}};
    if (!zone.empty()) {
        time.zone =
            std::chrono::minutes{(number(zone_hour) * 60 + number(zone_minute)) * (sign == "-" ? -1 : 1)};
    }
    return date.empty() || time.date ? std::optional{time} : std::nullopt;
}

nanoseconds offset_of(const ClockTime& time, const ProfileInfo& info) {
    if (info.start_since_epoch.count() == 0) {
        throw Error{"A clock time needs the date of the recording, and this input has none",
                    "Give --from and --to the time since its start, such as 2.5 or 500ms."};
    }
    if (time.date) {
        return on_day(time, *time.date) - info.start_since_epoch;
    }
    const auto distance = [&](nanoseconds offset) {
        return std::max({-offset, offset - info.duration, nanoseconds{}});
    };
    // Zones are up to 26 hours apart.
    std::array<nanoseconds, 5> offsets{};
    std::tm day = local_date(info.start_since_epoch);
    day.tm_mday -= 2;
    for (nanoseconds& offset : offsets) {
        offset = on_day(time, day) - info.start_since_epoch;
        ++day.tm_mday;
    }
    return std::ranges::min(offsets, {}, distance);
}

std::string time_of_day_text(nanoseconds since_epoch) {
    return fmt::format("{}.{:03}", local_text("%T", since_epoch), since_epoch.count() / 1'000'000 % 1000);
}

std::string date_text(nanoseconds since_epoch) {
    return local_text("%F %T %Z", since_epoch);
}

}  // namespace perf_java
