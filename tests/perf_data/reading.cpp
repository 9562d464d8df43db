#include "tests/perf_data/reading.h"

#include <unistd.h>

#include "formats/perf_data/read.h"
#include "os/child.h"
#include "os/output_file.h"

namespace perf_java::test {

Stacks stacks_of(const Profile& profile, bool threads) {
    Stacks stacks;
    for (size_t index = 0; index < profile.samples().size(); ++index) {
        const Sample& sample = profile.samples()[index];
        std::string line{threads ? profile.text(profile.threads()[sample.thread].name) : ""};
        for (const FrameId frame : profile.frames_of(sample.stack)) {
            line.append(line.empty() ? "" : ";").append(profile.name(frame));
        }
        stacks[line] += profile.weight(index);
    }
    return stacks;
}

Profile read_as_file(std::string_view bytes, const PerfStreamOptions& options) {
    return read_perf_data(memory_file(bytes).get(), options);
}

Profile read_as_stream(std::string_view bytes, size_t piece_size, const PerfStreamOptions& options) {
    PerfStream stream{options};
    for (size_t at = 0; at < bytes.size(); at += piece_size) {
        stream.feed(bytes.substr(at, piece_size));
    }
    stream.finish();
    return stream.take();
}

std::string refusal_of(std::string_view bytes, const PerfStreamOptions& options) {
    try {
        read_as_file(bytes, options);
    } catch (const Error& error) {
        return error.what() + ("\n" + error.fix());
    }
    return {};
}

FileInTmp::FileInTmp(const std::string& ending, std::string_view content, pid_t pid)
    : path{"/tmp/perf-" + std::to_string(pid) + ending} {
    write_file(path, content);
}

FileInTmp::~FileInTmp() {
    unlink(path.c_str());
}

Recording jvm_recording(std::vector<TestEvent> events) {
    return Recording{std::move(events)}.name(0, unused_pid(), unused_pid(), "java").map({"//anon", 0x7000});
}

}  // namespace perf_java::test
