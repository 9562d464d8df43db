#include "write/write_profile.h"

#include "os/error.h"
#include "write/folded.h"

namespace perf_java {

void write_profile(const Profile& profile, const Output& output, const WriteOptions& options) {
    OutputFile file{output.path};
    const TreeOptions tree{.thread_root = options.threads ? named_thread_roots(profile) : nullptr,
                           .annotate = options.annotate};
    if (output.format != Format::folded) {
        throw Error{"Only folded output can be written so far"};
    }
    write_folded(profile, tree, file);
    file.commit();
}

}  // namespace perf_java
