#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace perf_java {

/// Makes any bytes into XML text that is well-formed in one encoding, and that holds no markup.
class XmlText {
public:
    /// `encoding` is that of the input and of the document. Throws UsageError unless it includes ASCII.
    explicit XmlText(const std::string& encoding);

    /// The input's bytes as printable UTF-8.
    std::string decoded(std::string_view bytes) const;
    /// Printable UTF-8 as character data or an attribute's value.
    std::string escaped(std::string_view text) const;

    std::string operator()(std::string_view bytes) const { return escaped(decoded(bytes)); }

private:
    class Converter;

    /// Null for UTF-8.
    std::shared_ptr<Converter> converter_;
};

}  // namespace perf_java
