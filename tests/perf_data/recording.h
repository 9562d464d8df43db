#pragma once

#include <linux/perf_event.h>
#include <sys/types.h>

#include <cstdint>
#include <map>
#include <string>
#include <vector>

/// Writes out perf.data files record by record, with none of the product's code.
namespace perf_java::test {

/// No process can have it, and no other run of the tests does.
pid_t unused_pid();

constexpr uint64_t usual_fields =
    PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN;
constexpr uint64_t second = 1'000'000'000;
constexpr uint64_t millisecond = 1'000'000;

/// The event at index i has the id 100 + i.
struct TestEvent {
    std::string name = "cpu-clock";
    uint64_t config = PERF_COUNT_SW_CPU_CLOCK;
    uint64_t fields = usual_fields;
    uint64_t read_format = 0;
    bool is_monotonic = true;
    bool has_switches = false;
};

struct TestSample {
    uint64_t time = 0;
    /// Leaf first.
    std::vector<uint64_t> user;
    std::vector<uint64_t> kernel;
    pid_t pid = unused_pid();
    pid_t tid = pid;
    uint64_t period = 1;
    size_t event = 0;
    /// One for each event, for PERF_SAMPLE_READ.
    std::vector<uint64_t> counts;
    /// This processor's fp, sp and pc, and the words from sp up.
    std::vector<uint64_t> registers;
    std::vector<uint64_t> stack;
};

struct TestMapping {
    std::string path;
    uint64_t start = 0;
    uint64_t size = 0x1000;
    uint64_t time = 0;
    pid_t pid = unused_pid();
    uint64_t offset = 0;
    uint64_t inode = 0;
    std::string build_id;
    bool is_executable = true;
};

/// Numbers as they lie in memory.
template <typename... Numbers>
std::string bytes_of(Numbers... numbers) {
    return (std::string{} + ... + std::string{reinterpret_cast<const char*>(&numbers), sizeof numbers});
}

class Recording {
public:
    explicit Recording(std::vector<TestEvent> events = {{}}) : events_{std::move(events)} {}

    Recording& sample(const TestSample& sample);
    Recording& map(const TestMapping& mapping);
    /// The old kind of record, as perf writes it for the kernel.
    Recording& map_kernel(uint64_t text_address);
    Recording& name(uint64_t time, pid_t pid, pid_t tid, const std::string& name, bool is_exec = false);
    Recording& fork(uint64_t time, pid_t parent, pid_t pid, pid_t tid);
    Recording& exit(uint64_t time, pid_t pid, pid_t tid);
    Recording& lost(uint64_t time, uint64_t count);
    /// perf's sum of all losses, at the end.
    Recording& lost_in_all(uint64_t time, uint64_t count);
    Recording& deferred_chain(uint64_t time, pid_t tid, uint64_t cookie, const std::vector<uint64_t>& chain);
    /// `misc` is 0 for a switch in.
    Recording& switch_thread(uint64_t time, pid_t tid, uint16_t misc);
    Recording& end_round() { return record(68, 0, ""); }
    Recording& record(uint32_t type, uint16_t misc, const std::string& body);
    Recording& bytes(const std::string& raw);

    Recording& text_feature(uint64_t id, const std::string& text);
    Recording& build_id(const std::string& path, const std::string& id);
    /// Replaces the records so far by one zstd stream, cut into records of type 81 or 83.
    Recording& compress(size_t piece_size, uint32_t type = 81);

    std::string pipe_layout() const;
    std::string file_layout() const;
    /// How many bytes the records take.
    size_t data_size() const { return data_.size(); }

private:
    Recording& side_record(uint32_t type, uint16_t misc, const std::string& body, uint64_t time, pid_t pid,
                           pid_t tid);
    std::string counters(const TestSample& sample) const;

    std::vector<TestEvent> events_;
    std::string data_;
    std::map<uint64_t, std::string> features_;
    std::string build_ids_;
};

}  // namespace perf_java::test
