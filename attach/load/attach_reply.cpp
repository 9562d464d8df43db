#include "attach/load/attach_reply.h"

#include "os/text.h"

namespace perf_java {

std::optional<AttachReply> parse_attach_reply(std::string_view bytes) {
    const size_t line_end = bytes.find('\n');
    const std::optional<int> status = parse_integer<int>(bytes.substr(0, line_end));
    if (!status || line_end == std::string_view::npos) {
        return std::nullopt;
    }
    return AttachReply{*status, std::string{trim(bytes.substr(line_end + 1))}};
}

std::optional<int> agent_return_code(const AttachReply& reply) {
    constexpr std::string_view label = "return code: ";
    const std::string_view text = reply.text;
    return reply.status == 0 ? parse_integer<int>(text.substr(text.starts_with(label) ? label.size() : 0))
                             : std::nullopt;
}

}  // namespace perf_java
