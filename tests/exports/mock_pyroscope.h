#pragma once

#include <fmt/core.h>
#include <zlib.h>

#include <map>
#include <protozero/pbf_reader.hpp>
#include <set>

#include "os/text.h"
#include "tests/exports/mock_server.h"

namespace perf_java::test {

/// What Pyroscope's /ingest does with a pprof body under its default limits, as its source of August 2026 has
/// it. It shares no code with our pprof reader.
class MockPyroscope {
public:
    using Time = std::chrono::nanoseconds;
    static constexpr double burst_bytes = 2 << 20;
    static constexpr double bytes_a_second = 4 << 20;

    /// Gives the HTTP code. `now` is since 1970.
    int ingest(std::string_view query, std::string_view body, Time now) {
        using namespace std::chrono_literals;
        const std::string name = series_name(query);
        const std::string bytes = unpacked(body);
        if (bytes.size() > 4 << 20) {
            return 422;
        }
        tokens_ = std::min(burst_bytes,
                           tokens_ + bytes_a_second * std::chrono::duration<double>{now - refilled_}.count());
        refilled_ = now;
        if (const auto cost = static_cast<double>(bytes.size() + name.size()); cost <= tokens_) {
            tokens_ -= cost;
        } else {
            return 429;
        }
        const Pprof pprof = parsed(bytes);
        const auto has_dash = [&](const ValueType& type) {
            return contains(pprof.strings.at(type.name), "-");
        };
        if (pprof.date <= now - 1h || pprof.date >= now + 10min || pprof.samples.size() > 16'000 ||
            std::ranges::any_of(pprof.types, has_dash) || !has_valid_labels(name)) {
            return 422;
        }
        store(name, pprof);
        return 200;
    }

    /// Answers it, by the real clock.
    int answer(const MockServer::Request& request) {
        const int code =
            ingest(request.head, request.body, std::chrono::system_clock::now().time_since_epoch());
        request.answer(code);
        return code;
    }

    /// What a query would add up, by service and then by profile type.
    std::map<std::string, std::map<std::string, uint64_t>> totals;
    /// The real server takes these with 200, and loses or alters them: a profile with the series and
    /// millisecond of another, a stack of over 1,000 locations, a text of over 65,535 bytes, and a sample's
    /// label.
    int silent_losses = 0;

private:
    struct ValueType {
        uint64_t name = 0;
        uint64_t unit = 0;
    };
    struct Sample {
        size_t depth = 0;
        std::vector<uint64_t> values;
        bool has_label = false;
    };
    struct Pprof {
        std::vector<std::string> strings;
        std::vector<ValueType> types;
        ValueType period;
        std::vector<Sample> samples;
        Time date{};
    };

    static std::string series_name(std::string_view query) {
        query.remove_prefix(query.find("name=") + 5);
        std::string name;
        for (size_t at = 0; query.at(at) != '&'; at += query[at] == '%' ? 3 : 1) {
            name += query[at] == '%'
                        ? static_cast<char>(parse_integer<int>(query.substr(at + 1, 2), 16).value())
                        : query[at];
        }
        return name;
    }

    static std::string unpacked(std::string_view body) {
        std::string bytes((4 << 20) + 1, '\0');
        z_stream stream{.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(body.data())),
                        .avail_in = static_cast<uInt>(body.size()),
                        .next_out = reinterpret_cast<Bytef*>(bytes.data()),
                        .avail_out = static_cast<uInt>(bytes.size())};
        inflateInit2(&stream, 16 + MAX_WBITS);
        inflate(&stream, Z_FINISH);
        inflateEnd(&stream);
        bytes.resize(stream.total_out);
        return bytes;
    }

    /// The server adds three labels, and the service's name is a fourth.
    static bool has_valid_labels(std::string_view name) {
        const std::vector<std::string_view> pairs = split(name.substr(name.find('{')), "{,}");
        return pairs.size() + 4 <= 30 && name.find('{') <= 2048 &&
               std::ranges::all_of(pairs, [](std::string_view pair) {
                   const size_t key = pair.find('=');
                   return key <= 1024 && pair.size() - key - 1 <= 2048 && !pair.starts_with("pyroscope_spy=");
               });
    }

    static ValueType value_type(protozero::pbf_reader message) {
        ValueType type;
        while (message.next()) {
            uint64_t& field = message.tag() == 1 ? type.name : type.unit;
            field = message.get_uint64();
        }
        return type;
    }

    static Sample sample(protozero::pbf_reader message) {
        Sample sample;
        while (message.next()) {
            if (message.tag() == 1) {
                sample.depth = message.get_packed_uint64().size();
            } else if (message.tag() == 2) {
                const auto values = message.get_packed_uint64();
                sample.values.assign(values.begin(), values.end());
            } else {
                sample.has_label = true;
                message.skip();
            }
        }
        return sample;
    }

    static Pprof parsed(const std::string& bytes) {
        Pprof pprof;
        for (protozero::pbf_reader message{bytes}; message.next();) {
            switch (message.tag()) {
                case 1:
                    pprof.types.push_back(value_type(message.get_message()));
                    break;
                case 2:
                    pprof.samples.push_back(sample(message.get_message()));
                    break;
                case 6:
                    pprof.strings.push_back(message.get_string());
                    break;
                case 9:
                    pprof.date = Time{message.get_int64()};
                    break;
                case 11:
                    pprof.period = value_type(message.get_message());
                    break;
                default:
                    message.skip();
            }
        }
        return pprof;
    }

    /// The first part of a profile type's id.
    static std::string guessed_name(const Pprof& pprof) {
        static const std::map<std::string, std::string> whole_types{
            {"samples", "process_cpu"}, {"delay", "mutex"},    {"contentions", "mutex"},
            {"space", "memory"},        {"objects", "memory"}, {"goroutine", "goroutines"}};
        constexpr std::pair<const char*, const char*> words[] = {
            {"cpu", "process_cpu"}, {"alloc_", "memory"}, {"inuse_", "memory"},
            {"mutex_", "mutex"},    {"block_", "block"},  {"goroutines", "goroutines"}};
        std::vector<std::string> guesses;
        for (const ValueType& type : pprof.types) {
            const std::string& name = pprof.strings.at(type.name);
            const auto* word =
                std::ranges::find_if(words, [&](const auto& row) { return contains(name, row.first); });
            if (name == "wall") {
                return name;
            }
            if (whole_types.contains(name) || word != std::end(words)) {
                guesses.push_back(whole_types.contains(name) ? whole_types.at(name) : word->second);
            }
        }
        return guesses.empty() ? pprof.strings.at(pprof.types.back().name) : guesses.front();
    }

    void store(const std::string& name, const Pprof& pprof) {
        const auto text = [&](const ValueType& type) {
            return pprof.strings.at(type.name) + ":" + pprof.strings.at(type.unit);
        };
        silent_losses += static_cast<int>(
            std::ranges::count_if(pprof.strings, [](const std::string& one) { return one.size() > 65'535; }) +
            std::ranges::count_if(pprof.samples,
                                  [](const Sample& one) { return one.depth > 1'000 || one.has_label; }));
        for (size_t index = 0; index < pprof.types.size(); ++index) {
            const std::string id =
                fmt::format("{}:{}:{}", guessed_name(pprof), text(pprof.types[index]), text(pprof.period));
            if (!stored_.emplace(name + id, std::chrono::floor<std::chrono::milliseconds>(pprof.date))
                     .second) {
                ++silent_losses;
                continue;
            }
            uint64_t& total = totals[name.substr(0, name.find('{'))][id];
            for (const Sample& one : pprof.samples) {
                total += one.values.at(index);
            }
        }
    }

    double tokens_ = burst_bytes;
    Time refilled_{};
    std::set<std::pair<std::string, std::chrono::milliseconds>> stored_;
};

}  // namespace perf_java::test
