#include "formats/svg/xml_text.h"

#include <fmt/core.h>
#include <iconv.h>
#include <strings.h>

#include <bit>

#include "os/error.h"
#include "os/text.h"

namespace perf_java {

XmlText::XmlText(const std::string& encoding) {
    if (strcasecmp(encoding.c_str(), "UTF-8") == 0) {
        return;
    }
    const bool is_name = !encoding.empty() && std::isalpha(static_cast<unsigned char>(encoding[0])) != 0 &&
                         encoding.find_first_of("/:()") == std::string::npos &&
                         shell_word(encoding) == encoding;
    if (iconv_t opened = iconv_open("UTF-8", encoding.c_str()); reinterpret_cast<intptr_t>(opened) != -1) {
        converter_.reset(opened, iconv_close);
    }
    constexpr std::string_view ascii = "<?xml a+b=\"{0}\"&;";
    if (!is_name || !converter_ || decoded(ascii) != ascii) {
        throw UsageError{fmt::format("Cannot write the encoding '{}'", encoding),
                         "Give --encoding one that includes ASCII, such as UTF-8 or ISO-8859-1."};
    }
}

std::string XmlText::decoded(std::string_view bytes) const {
    if (!converter_) {
        return printable(bytes);
    }
    std::string utf8(4 * bytes.size() + 4, '\0');
    char* in = const_cast<char*>(bytes.data());
    char* out = utf8.data();
    size_t in_left = bytes.size();
    size_t out_left = utf8.size();
    iconv(converter_.get(), &in, &in_left, &out, &out_left);
    // From a byte that is not in the encoding, the rest stays as it is.
    return printable(utf8.substr(0, utf8.size() - out_left).append(in, in_left));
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
