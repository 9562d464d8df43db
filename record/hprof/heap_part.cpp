#include "record/hprof/heap_part.h"

#include "os/error.h"

namespace perf_java::hprof {

std::unique_ptr<HeapPart> start_heap_part(Fd /*socket*/, pid_t /*jvm*/, const Options& /*options*/) {
    throw Error{"This build has no heap="};
}

}  // namespace perf_java::hprof
