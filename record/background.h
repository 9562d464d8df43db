#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "os/fd.h"

namespace perf_java {

/// Where the caller's background recording of one JVM lives: a socket on which it takes requests, and the
/// profiles that it has saved. They are in a folder that only the caller can enter, /tmp/perf-java-UID.
///
/// A request is one of the words "status", "dump" and "stop". The last two save the profile, as does the end
/// of the recording, so it outlives the JVM, and an output that cannot be written loses nothing.
class BackgroundRecording {
public:
    explicit BackgroundRecording(pid_t pid);
    /// By a pid, which may have exited by now, or by anything else that names a running JVM.
    static BackgroundRecording of(const std::string& jvm);

    pid_t pid() const { return pid_; }
    std::string profile_path() const { return stem_ + ".pb.gz"; }
    /// The recording up to the last "dump", which must not pass for all of it.
    std::string dump_path() const { return stem_ + "-dump.pb.gz"; }
    /// What the recorder has printed since it left the terminal.
    std::string log_path() const { return stem_ + ".log"; }
    std::string socket_path() const { return stem_ + ".sock"; }
    bool has_saved_profile() const;

    /// The recorder's answer, or nothing once the recording has ended. Throws what the recorder threw.
    std::optional<std::string> ask(std::string_view request) const;
    /// Throws the error for a JVM that has neither a recorder nor a saved profile.
    [[noreturn]] void throw_absent() const;
    void remove_files() const;

private:
    pid_t pid_;
    std::string stem_;
};

/// The recorder's end of the socket.
class RequestListener {
public:
    explicit RequestListener(std::string path);
    RequestListener(const RequestListener&) = delete;
    RequestListener& operator=(const RequestListener&) = delete;
    ~RequestListener();

    struct Request {
        Fd connection;
        std::string word;

        /// Sends what `work` gives, or the Error that it throws.
        void answer_with(const std::function<std::string()>& work) const;
    };

    std::optional<Request> next(std::chrono::nanoseconds timeout);

private:
    std::string path_;
    Fd socket_;
};

}  // namespace perf_java
