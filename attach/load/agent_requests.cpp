#include "attach/load/agent_requests.h"

#include <linux/magic.h>
#include <sys/vfs.h>

#include "attach/load/agent_connection.h"
#include "jit/code_records.h"
#include "jit/map_options.h"
#include "os/error.h"
#include "os/text.h"

namespace perf_java {
namespace {

constexpr size_t longest_option_string = 4096;

std::vector<std::string> ask_agent(Fd socket, Verb verb, std::string_view options,
                                   std::chrono::nanoseconds timeout, size_t answer_size,
                                   AgentConnection::Handler handler = {}) {
    if (options.size() > longest_option_string && verb != Verb::retransform) {
        throw UsageError{"The options are longer than 4,096 bytes", "Give each option once."};
    }
    AgentConnection connection{std::move(socket), std::move(handler)};
    connection.send({.verb = verb, .options = std::string{options}, .takes_loads = verb == Verb::map});
    auto answer = connection.await_answer(timeout);
    if (!answer) {
        throw Error{"The JVM ended before the agent had answered",
                    "To have a map of a JVM that exits, start it with -agentpath:.../libperfmap.so."};
    }
    answer->resize(answer_size);
    return std::move(*answer);
}

}  // namespace

std::string request_map(Fd connection, std::string_view options, std::chrono::nanoseconds timeout) {
    CodeDecoder decoder;
    CodeTimeline code;
    const auto take_load = [&](const AgentMessage& message) {
        if (const auto* record = std::get_if<Record>(&message);
            record != nullptr && !decoder.apply(*record, code)) {
            throw Error{"The agent sent damaged data", "Try again."};
        }
    };
    std::string text =
        std::move(ask_agent(std::move(connection), Verb::map, options, timeout, 1, take_load)[0]);
    // An agent that follows has the text at hand.
    return text.empty() ? code.map_text(parse_map_options(options)) : text;
}

Fd request_memory(Fd connection, std::chrono::nanoseconds timeout) {
    AgentConnection agent{std::move(connection)};
    agent.send({.verb = Verb::lend_memory});
    agent.await_answer(timeout);
    Fd memory = agent.take_descriptor();
    // A file of the target's own making could hold up a reader for ever.
    if (struct statfs system{}; fstatfs(memory.get(), &system) != 0 || system.f_type != PROC_SUPER_MAGIC) {
        throw Error{"The agent did not lend the JVM's memory", "Try again."};
    }
    return memory;
}

FollowedFiles request_follow(Fd connection, std::string_view options, std::chrono::nanoseconds timeout) {
    const auto paths = ask_agent(std::move(connection), Verb::follow, options, timeout, 3);
    return {paths[0], paths[1], paths[2]};
}

bool request_unfollow(Fd connection, std::chrono::nanoseconds timeout) {
    return ask_agent(std::move(connection), Verb::unfollow, {}, timeout, 1)[0] == "1";
}

void request_retransform(Fd connection, const std::vector<std::string>& classes,
                         std::chrono::nanoseconds timeout) {
    ask_agent(std::move(connection), Verb::retransform, join(classes, "\n"), timeout, 0);
}

}  // namespace perf_java
