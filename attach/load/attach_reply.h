#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace perf_java {

/// What the attach listener answers: a line with a status, then text (PosixAttachOperation::complete).
struct AttachReply {
    int status = 0;
    std::string text;
};

/// Nothing if the bytes are no reply.
std::optional<AttachReply> parse_attach_reply(std::string_view bytes);

/// What Agent_OnAttach returned, from the reply to `load`. Nothing if the library was not loaded, which
/// JDK 21 and later tell with a status of 0. JDK 8 gives the bare number, and later JDKs put "return code: "
/// before it (invoke_Agent_OnAttach in prims/jvmtiAgent.cpp).
std::optional<int> agent_return_code(const AttachReply& reply);

}  // namespace perf_java
