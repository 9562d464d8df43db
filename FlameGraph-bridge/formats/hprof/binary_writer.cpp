#include "formats/hprof/writer.h"
#include "os/error.h"

namespace perf_java::hprof {

std::unique_ptr<Writer> make_binary_writer(Output /*output*/, TraceTable& /*traces*/,
                                           const WriterSettings& /*settings*/) {
    throw Error{"This build has no format=b"};
}

}  // namespace perf_java::hprof
