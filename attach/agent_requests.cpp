#include "attach/agent_requests.h"

#include "attach/agent_connection.h"
#include "os/error.h"

namespace perf_java {
namespace {

constexpr size_t longest_option_string = 4096;

std::vector<std::string> ask_agent(Fd socket, Verb verb, std::string_view options,
                                   std::chrono::nanoseconds timeout, size_t answer_size) {
    if (options.size() > longest_option_string) {
        throw UsageError{"The options are longer than 4,096 bytes", "Give each option once."};
    }
    AgentConnection connection{std::move(socket)};
    connection.send({.verb = verb, .options = std::string{options}});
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
    return std::move(ask_agent(std::move(connection), Verb::map, options, timeout, 1)[0]);
}

FollowedFiles request_follow(Fd connection, std::string_view options, std::chrono::nanoseconds timeout) {
    const auto paths = ask_agent(std::move(connection), Verb::follow, options, timeout, 3);
    return {paths[0], paths[1], paths[2]};
}

bool request_unfollow(Fd connection, std::chrono::nanoseconds timeout) {
    return ask_agent(std::move(connection), Verb::unfollow, {}, timeout, 1)[0] == "1";
}

}  // namespace perf_java
