#pragma once

#include <string>

#include "attach/find/jvm.h"
#include "attach/load/tmp_folder.h"
#include "os/fd.h"

namespace perf_java {

/// The file .attach_pidN, which makes HotSpot take SIGQUIT as a call for its listener and not for a thread
/// dump. It must belong to the JVM's user, and lie in its working folder or else in its /tmp
/// (AttachListener::is_init_trigger in os/posix/attachListener_posix.cpp).
///
/// A JVM that is frozen or in a long pause handles the signal late, and must find the file then. So once the
/// signal is sent, the file outlasts this object unless the listener came.
class Trigger {
public:
    /// Replaces whatever has that name.
    Trigger(const Jvm& jvm, const TmpFolder& tmp);
    Trigger(const Trigger&) = delete;
    Trigger& operator=(const Trigger&) = delete;
    ~Trigger();

    /// Also marks the file, so that later commands send no second signal.
    void note_signal();
    void note_answer() { is_awaited_ = false; }

private:
    const Jvm& jvm_;
    std::string name_;
    Fd folder_;
    Fd file_;
    bool is_awaited_ = false;
};

enum class TriggerState {
    absent,
    /// Another tool may be about to signal, or the file is left over.
    present,
    /// One of our commands has signalled this JVM within the last minute.
    signalled,
};

TriggerState trigger_state(const Jvm& jvm, const TmpFolder& tmp);

}  // namespace perf_java
