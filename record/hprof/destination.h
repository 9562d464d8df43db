#pragma once

#include "os/fd.h"
#include "record/hprof/options.h"

namespace perf_java::hprof {

/// A path such as /dev/stdout means the JVM's descriptor, and not this process's.
std::optional<uint32_t> descriptor_named(std::string_view path);

/// The file of `file=` or the connection of `net=`, with a buffer. Every failure throws, and so does a reader
/// that takes nothing for 20 seconds, since the JVM may be waiting to exit.
class Destination {
public:
    Destination(const Options& options, pid_t jvm);

    void write(std::string_view bytes);
    void flush();
    /// Flushes, and waits until a listener's host has taken it all.
    void deliver();

private:
    void discard_commands() const;

    bool is_socket_;
    std::string name_;
    Fd fd_;
    std::string buffer_;
};

}  // namespace perf_java::hprof
