#pragma once

#include <map>
#include <string>

#include "formats/perf_data/perf_source.h"
#include "stacks/converter.h"
#include "tests/perf_data/recording.h"

namespace perf_java::test {

/// Weights by "root;leaf".
using Stacks = std::map<std::string, uint64_t>;

/// With `threads`, the root is the thread's name.
Stacks stacks_of(const Profile& profile, bool threads = false);

/// What a recorder or a reader would set.
struct PerfStreamOptions {
    std::string input_name = "perf's output";
    std::string event;
    Detail detail = Detail::totals;
    std::function<std::shared_ptr<const JavaSource>(pid_t pid)> find_java_source;
    std::string data_path;
    std::optional<MapOptions> map_options;
    std::optional<pid_t> only_pid;
    bool is_live = false;
};

/// A live source that is fed the pipe layout, and its converter.
class PerfStream : PerfSource {
public:
    explicit PerfStream(const PerfStreamOptions& options);

    using PerfSource::add_running_process;
    void feed(std::string_view layout) { PerfSource::feed(layout.substr(pipe_header_size)); }
    void drain(std::chrono::nanoseconds time);
    void finish();
    Profile take();

private:
    Progress take_in(std::chrono::nanoseconds /*timeout*/) override { return {}; }

    Converter converter_;
};

Profile read_as_file(std::string_view bytes, const PerfStreamOptions& options = {});
Profile read_as_stream(std::string_view bytes, size_t piece_size, const PerfStreamOptions& options = {});
inline Profile read_back(const Recording& recording, const PerfStreamOptions& options = {}) {
    return read_as_file(recording.file_layout(), options);
}
/// The cause and the fix of the error that reading gives. Empty if there is none.
std::string refusal_of(std::string_view bytes, const PerfStreamOptions& options = {});

/// A file of a process that does not exist, in /tmp for as long as this object lives.
class FileInTmp {
public:
    FileInTmp(const std::string& ending, std::string_view content, pid_t pid = unused_pid());
    FileInTmp(const FileInTmp&) = delete;
    FileInTmp& operator=(const FileInTmp&) = delete;
    ~FileInTmp();

    const std::string path;
};

/// Three methods of a made-up JVM, which `jit_map` names.
constexpr uint64_t in_main = 0x7010;
constexpr uint64_t in_total = 0x7110;
constexpr uint64_t in_price = 0x7210;
constexpr std::string_view jit_map =
    "7000 100 LShop;::main\n7100 100 LCart;::total\n7200 100 LItem;::price\n";
/// A recording that starts with that JVM's name and its code cache.
Recording jvm_recording(std::vector<TestEvent> events = {{}});

}  // namespace perf_java::test
