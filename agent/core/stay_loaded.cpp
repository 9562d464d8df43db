// Keeps the library in the JVM for good. HotSpot unloads one whose Agent_OnAttach has failed, while our
// threads and hooks may still be in it.
//
// The linker's -z nodelete would do that too, but glibc before 2.22 then also keeps a library that it has
// failed to load. The next try is given that half-made library, and crashes the JVM.
#include <dlfcn.h>

#include "agent/core/system.h"

USE_OLDEST_GLIBC(dladdr);
USE_OLDEST_GLIBC(dlopen);

namespace perf_java::agent {
namespace {

/// The loader knows the library by its path even when the file has gone.
[[gnu::constructor]] void stay_loaded() {
    if (Dl_info self{}; dladdr(reinterpret_cast<void*>(&stay_loaded), &self) != 0) {
        dlopen(self.dli_fname, RTLD_NOW | RTLD_NOLOAD | RTLD_NODELETE);
    }
}

}  // namespace
}  // namespace perf_java::agent
