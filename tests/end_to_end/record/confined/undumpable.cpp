// Preloaded, it closes a process to its own user.
#include <sys/prctl.h>

[[gnu::constructor]] static void become_undumpable() {
    prctl(PR_SET_DUMPABLE, 0);
}
