#include "formats/svg/xml_text.h"

#include <fmt/core.h>
#include <strings.h>

#include <algorithm>
#include <bit>
#include <mutex>
#include <unordered_map>

#include "os/child.h"
#include "os/error.h"
#include "os/text.h"

namespace perf_java {

/// To UTF-8. A static program has none of iconv(3)'s tables, so for all but Latin-1 it runs the host's
/// iconv(1).
class XmlText::Converter {
public:
    explicit Converter(std::string encoding) : encoding_{std::move(encoding)} {}

    /// Bytes that are not in the encoding stay as they are.
    std::string operator()(std::string_view bytes) {
        if (is_latin1()) {
            return from_latin1(bytes);
        }
        // An escape may switch to another alphabet.
        if (std::ranges::all_of(bytes, [](char byte) { return byte >= ' '; })) {
            return std::string{bytes};
        }
        const std::lock_guard lock{mutex_};
        const auto [known, is_new] = converted_.try_emplace(std::string{bytes});
        if (is_new) {
            known->second = by_iconv(bytes).value_or(known->first);
        }
        return known->second;
    }

    bool includes_ascii() const {
        constexpr std::string_view ascii = "<?xml a+b=\"{0}\"&;";
        return is_latin1() || by_iconv(ascii) == ascii;
    }

private:
    bool is_latin1() const {
        return strcasecmp(encoding_.c_str(), "ISO-8859-1") == 0 ||
               strcasecmp(encoding_.c_str(), "latin1") == 0;
    }

    static std::string from_latin1(std::string_view bytes) {
        std::string utf8;
        for (const unsigned char byte : bytes) {
            if (byte >= 0x80) {
                utf8 += static_cast<char>(0xc0 | byte >> 6);
            }
            utf8 += static_cast<char>(byte >= 0x80 ? byte & 0xbf : byte);
        }
        return utf8;
    }

    std::optional<std::string> by_iconv(std::string_view bytes) const {
        try {
            const Finished run = run_program({"iconv", "-f", encoding_, "-t", "UTF-8"}, bytes);
            return run.status == 0 ? std::optional{run.out} : std::nullopt;
        } catch (const Error& error) {
            throw Error{error.what(), "An encoding other than UTF-8 and ISO-8859-1 needs that program."};
        }
    }

    const std::string encoding_;
    std::mutex mutex_;
    std::unordered_map<std::string, std::string> converted_;
};

XmlText::XmlText(const std::string& encoding) {
    if (strcasecmp(encoding.c_str(), "UTF-8") == 0) {
        return;
    }
    const bool is_name = !encoding.empty() && std::isalpha(static_cast<unsigned char>(encoding[0])) != 0 &&
                         encoding.find_first_of("/:()") == std::string::npos &&
                         shell_word(encoding) == encoding;
    converter_ = std::make_shared<Converter>(encoding);
    if (!is_name || !converter_->includes_ascii()) {
        throw UsageError{fmt::format("Cannot write the encoding '{}'", encoding),
                         "Give --encoding one that includes ASCII, such as UTF-8 or ISO-8859-1."};
    }
}

std::string XmlText::decoded(std::string_view bytes) const {
    return converter_ ? printable((*converter_)(bytes)) : printable(bytes);
}

std::string XmlText::escaped(std::string_view text) const {
    std::string xml;
    xml.reserve(text.size());
    for (size_t at = 0; at < text.size(); ++at) {
        const auto byte = static_cast<unsigned char>(text[at]);
        if (byte >= 0x80 && converter_) {
            const int length = std::countl_one(byte);
            uint32_t code = byte & (0x7f >> length);
            for (int rest = 1; rest < length; ++rest) {
                code = code << 6 | (text[++at] & 0x3f);
            }
            xml += fmt::format("&#{};", code);
        } else if (byte == '<' || byte == '>' || byte == '&' || byte == '"') {
            xml += byte == '<' ? "&lt;" : byte == '>' ? "&gt;" : byte == '&' ? "&amp;" : "&quot;";
        } else {
            xml += text[at];
        }
    }
    return xml;
}

}  // namespace perf_java
