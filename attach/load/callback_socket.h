#pragma once

#include <string>

#include "attach/find/jvm.h"
#include "attach/load/deadline.h"
#include "attach/load/tmp_folder.h"
#include "os/fd.h"

namespace perf_java {

/// The socket in a JVM's /tmp on which the agent calls back. A request that runs late finds it gone.
class CallbackSocket {
public:
    CallbackSocket(const Jvm& jvm, const TmpFolder& tmp);
    CallbackSocket(const CallbackSocket&) = delete;
    CallbackSocket& operator=(const CallbackSocket&) = delete;
    ~CallbackSocket() { tmp_.remove(name_); }

    /// The agent's option that names this socket.
    std::string option() const { return "connect=/tmp/" + name_; }

    /// The JVM's connection. Any other process is turned away.
    Fd accept(const Deadline& deadline) const;

private:
    const Jvm& jvm_;
    const TmpFolder& tmp_;
    std::string name_;
    Fd socket_;
};

}  // namespace perf_java
