// Everything that attach/ reads from a target, who may write any bytes there.
#include <cstdint>
#include <cstdlib>
#include <string>

#include "attach/find/container.h"
#include "attach/find/jvm_counters.h"
#include "attach/find/jvm_release.h"
#include "attach/load/attach.h"
#include "attach/map/jcmd_map.h"
#include "hotspot/java_command.h"
#include "os/text.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    using namespace perf_java;
    const std::string bytes{reinterpret_cast<const char*>(data), size};
    parse_jvm_counters(bytes);
    parse_jvm_counters(std::string{"\xca\xfe\xc0\xc0\1\2"} + bytes);
    parse_jvm_release(bytes);
    container_id(bytes);
    agent_return_code(parse_attach_reply(bytes).value_or(AttachReply{}));

    std::vector<std::string> words{"java"};
    for (const std::string_view word : split(bytes, "\n")) {
        words.emplace_back(word);
    }
    const JavaCommand command =
        parse_java_command(words, words, [&](const std::string&) { return std::string{bytes}; });
    parse_jvm_flags(command.options);
    names_main_class(words.back(), command.main_class);

    const std::string map = convert_jcmd_map("0x1000 0x10 " + bytes, parse_map_options("msig"));
    if (!map.empty() && !map.ends_with('\n')) {
        std::abort();
    }
    return 0;
}
