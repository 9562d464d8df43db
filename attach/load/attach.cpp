// Loading the agent takes three steps:
//
// 1. Connect to the JVM's attach listener, and start it if need be (attach_socket.h).
// 2. Send `load` with a path at which the JVM can open the agent. Its user or container may not see our file,
//    so that is a copy (deliver_agent.h, library_holder.h).
// 3. Accept the agent's connection. The reply to `load` holds only a number, so the agent's options name a
//    socket of ours in the JVM's /tmp, and all later traffic goes through that.
#include "attach/load/attach.h"

#include <fmt/core.h>
#include <unistd.h>

#include <array>

#include "attach/load/attach_socket.h"
#include "attach/load/deliver_agent.h"
#include "attach/load/identity.h"
#include "attach/load/leftovers.h"
#include "attach/load/library_holder.h"
#include "os/process_rights.h"
#include "os/text.h"
#include "protocol/messages.h"

namespace perf_java {
namespace {

/// The way to one JVM's attach listener, which takes one request on each connection.
struct Attachment {
    /// Connects at once, so that nothing is put into /tmp for a JVM that cannot be attached to.
    Attachment(const Jvm& jvm, AttachJob job, const Deadline& deadline) : jvm{jvm}, deadline{deadline} {
        if (const std::optional<Error> obstacle = burden_obstacle(jvm, job)) {
            throw Error{*obstacle};
        }
        unused_connection = connect_to_listener(jvm, tmp, deadline);
    }

    AttachReply ask(const std::array<std::string, 4>& words);

    const Jvm& jvm;
    const Deadline& deadline;
    TmpFolder tmp{jvm};
    Fd unused_connection;
};

/// A request is the protocol's version, 1, then a command and three arguments, each ended by a zero byte. The
/// JVM replies and closes (PosixAttachListener::read_request in os/posix/attachListener_posix.cpp).
/// `await_bytes` returns once the socket can be read.
AttachReply exchange_request(const Jvm& jvm, const Fd& socket, const std::array<std::string, 4>& words,
                             const std::function<void()>& await_bytes) {
    constexpr size_t longest_reply = 16 << 20;
    std::string request{"1\0", 2};
    for (const std::string& word : words) {
        request += word + '\0';
    }
    send(socket.get(), request.data(), request.size(), MSG_NOSIGNAL);

    std::string bytes;
    std::array<char, 16384> buffer;
    for (ssize_t size = 1; size > 0 && bytes.size() <= longest_reply;) {
        await_bytes();
        size = read(socket.get(), buffer.data(), buffer.size());
        bytes.append(buffer.data(), std::max<ssize_t>(size, 0));
    }
    std::optional<AttachReply> reply = parse_attach_reply(bytes);
    if (reply && bytes.size() <= longest_reply) {
        return std::move(*reply);
    }
    if (!is_running(jvm)) {
        throw no_answer(jvm, Deadline{{}});
    }
    if (bytes.empty() && geteuid() != 0 && getegid() != jvm.gid) {
        throw Error{fmt::format("JVM {} answers only its own group, {}", jvm.pid, jvm.gid),
                    run_as_root_hint()};
    }
    throw Error{fmt::format("JVM {} gave {}", jvm.pid,
                            bytes.empty() ? "an empty reply"
                            : bytes.size() > longest_reply
                                ? "an endless reply"
                                : fmt::format("a garbled reply: '{}'", excerpt_of(bytes.substr(0, 40)))),
                "Try again."};
}

AttachReply Attachment::ask(const std::array<std::string, 4>& words) {
    const Fd socket =
        unused_connection ? std::move(unused_connection) : connect_to_listener(jvm, tmp, deadline);
    return exchange_request(jvm, socket, words, [&] {
        if (deadline.has_passed() || !wait_readable(socket.get(), deadline.left())) {
            throw no_answer(jvm, deadline);
        }
    });
}

/// The socket in a JVM's /tmp to which the agent connects. A request that runs late finds it gone.
class CallbackSocket {
public:
    CallbackSocket(const Jvm& jvm, const TmpFolder& tmp) : jvm_{jvm}, tmp_{tmp} {
        as_jvm_user(jvm, [&] {
            socket_ = unix_socket(path_of_fd(tmp.fd()) + "/" + name_, bind);
            if (!socket_ || listen(socket_.get(), 4) != 0) {
                throw errno_error(fmt::format("Cannot make the socket {}", tmp.path_of(name_)));
            }
        });
    }
    ~CallbackSocket() { tmp_.remove(name_); }

    /// The agent's option that names this socket.
    std::string option() const { return "connect=/tmp/" + name_; }

    /// The JVM's connection. Any other process is turned away.
    Fd accept(const Deadline& deadline) const {
        do {
            wait_readable(socket_.get(), deadline.left());
            Fd connection{accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC)};
            if (connection && peer_of(connection) == jvm_.pid) {
                return connection;
            }
        } while (!deadline.has_passed());
        throw no_answer(jvm_, deadline);
    }

private:
    const Jvm& jvm_;
    const TmpFolder& tmp_;
    std::string name_ = scratch_name(".sock");
    Fd socket_;
};

Error agents_are_refused(const Jvm& jvm) {
    return Error{fmt::format("JVM {} refuses agents (-XX:-EnableDynamicAgentLoading)", jvm.pid),
                 "Start it without that flag."};
}

std::optional<AgentStatus> agent_status_in(const AttachReply& reply) {
    // A newer JDK that is still starting refuses by itself, and does not call the agent.
    if (contains(reply.text, "only permitted in the live phase")) {
        return AgentStatus::not_live;
    }
    const std::optional<int> code = agent_return_code(reply);
    return code && *code >= 0 && *code <= UINT8_MAX ? std::optional{static_cast<AgentStatus>(*code)}
                                                    : std::nullopt;
}

Error load_failure(const Jvm& jvm, const AttachReply& reply) {
    if (contains(reply.text, "EnableDynamicAgentLoading")) {
        return agents_are_refused(jvm);
    }
    const std::optional<AgentStatus> status = agent_status_in(reply);
    std::string cause = excerpt_of(reply.text.empty() ? "it did not say why" : reply.text);
    if (status == AgentStatus::not_live) {
        cause = "it has not finished starting";
    } else if (status == AgentStatus::cannot_connect) {
        cause = "the agent could not reach our socket in its /tmp";
    } else if (status == AgentStatus::refused) {
        cause = "JVMTI refused the agent";
    } else if (status) {
        cause = fmt::format("the agent returned {}", static_cast<int>(*status));
    }
    return Error{fmt::format("JVM {} did not load the agent: {}", jvm.pid, cause),
                 "Try again, and see what the JVM has printed."};
}

/// Tries the copy that is loaded, a copy in /tmp and a copy in memory, until the JVM can open one.
AttachReply load_agent(Attachment& attachment, const AgentLibrary& library, const std::string& options) {
    const Jvm& jvm = attachment.jvm;
    AttachReply reply;
    // True once another path would change nothing. The "true" says that the path is absolute (load_agent in
    // services/attachListener.cpp).
    const auto try_path = [&](const std::optional<std::string>& path) {
        reply = path ? attachment.ask({"load", *path, "true", options}) : reply;
        return agent_return_code(reply) || agent_status_in(reply) ||
               contains(reply.text, "EnableDynamicAgentLoading");
    };
    if (try_path(find_loaded_copy(jvm, library)) || try_path(copy_to_tmp(jvm, attachment.tmp, library))) {
        return reply;
    }
    try {
        try_path(LibraryHolder{jvm, library, attachment.deadline}.path());
    } catch (const Error&) {
        // The JVM's own words on an earlier path tell the user more.
        if (reply.text.empty()) {
            throw;
        }
    }
    return reply;
}

}  // namespace

std::string excerpt_of(std::string_view text) {
    std::vector<std::string> lines;
    for (const std::string_view line : split(text.substr(0, 300), "\n")) {
        lines.emplace_back(line);
    }
    return join(lines, " ");
}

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

Fd connect_agent(const Jvm& jvm, AttachJob job, const Deadline& deadline, AgentCopy copy) {
    if (jvm.flags.dynamic_agent_loading == false) {
        throw agents_are_refused(jvm);
    }
    const AgentLibrary library;
    Attachment attachment{jvm, job, deadline};
    std::string_view jvmti_word = takes_jvmti(job) ? "" : no_jvmti_word;
    if (takes_jvmti(job) && !jvm.agent_is_loaded) {
        note_lasting_cost(jvm);
    } else if (takes_jvmti(job) && !lasting_cost_of_jvmti(jvm).empty()) {
        // Only the agent knows whether the JVM bears that cost already.
        jvmti_word = no_new_jvmti_word;
    }
    remove_leftovers(jvm, attachment.tmp);
    while (true) {
        // An agent that finds the JVM not live has connected already, so each try has its own socket.
        const CallbackSocket callback{jvm, attachment.tmp};
        const AttachReply reply =
            load_agent(attachment, library,
                       fmt::format("{}{},{}", copy == AgentCopy::own ? own_copy_option : "", jvmti_word,
                                   callback.option()));
        if (agent_status_in(reply) == AgentStatus::ok) {
            return callback.accept(deadline);
        }
        if (agent_status_in(reply) == AgentStatus::has_no_jvmti && !std::exchange(jvmti_word, "").empty()) {
            note_lasting_cost(jvm);
        } else if (agent_status_in(reply) != AgentStatus::not_live || !deadline.pause()) {
            throw load_failure(jvm, reply);
        }
    }
}

Fd connect_own_agent(const Jvm& jvm, AttachJob job) {
    return connect_agent(jvm, job, Deadline{default_attach_timeout}, AgentCopy::own);
}

std::string run_jcmd(const Jvm& jvm, const std::string& command, const Deadline& deadline) {
    Attachment attachment{jvm, AttachJob::list_code, deadline};
    AttachReply reply = attachment.ask({"jcmd", command, "", ""});
    if (reply.status != 0) {
        throw Error{fmt::format("JVM {} did not run {}: {}", jvm.pid, command, excerpt_of(reply.text))};
    }
    return std::move(reply.text);
}

LongRequest::LongRequest(const Jvm& jvm) : jvm_{jvm} {
    // A JVM whose heap is in trouble spends most of its time in long collections.
    const Deadline deadline{std::chrono::minutes{2}};
    socket_ = std::move(Attachment{jvm, AttachJob::watch, deadline}.unused_connection);
}

AttachReply LongRequest::ask(const std::array<std::string, 4>& words,
                             const std::function<void()>& while_waiting) const {
    return exchange_request(jvm_, socket_, words, [&] {
        while (!wait_readable(socket_.get(), std::chrono::milliseconds{50})) {
            while_waiting();
        }
    });
}

std::optional<Error> attach_obstacle(const Jvm& jvm) {
    try {
        refuse_unsupported(jvm);
        const std::optional<Error> obstacle = listener_obstacle(jvm, TmpFolder{jvm});
        return obstacle ? obstacle : burden_obstacle(jvm, AttachJob::watch);
    } catch (const Error& error) {
        return error;
    }
}

std::optional<Error> agent_obstacle(const Jvm& jvm) {
    return jvm.flags.dynamic_agent_loading == false ? agents_are_refused(jvm) : attach_obstacle(jvm);
}

}  // namespace perf_java
