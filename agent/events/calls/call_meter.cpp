#include "agent/events/calls/call_meter.h"

#include "agent/events/calls/call_samples.h"

namespace perf_java::agent {
namespace {

constexpr size_t method_table_bytes = (most_instrumented_methods + 1) * sizeof(CallMeter::MethodEntry);
/// For the counts, and as much for the rest.
constexpr size_t most_table_bytes = 40 << 20;
/// HPROF's `cpu=times` has a context for every chain of four methods in the program.
constexpr size_t most_table_bytes_of_all_methods = 192 << 20;
/// The ticks come 20 times a second. A stall may end thousands of slow calls at once.
constexpr int slow_calls_for_each_tick = 250;
constexpr int most_slow_calls_at_once = 10'000;
constexpr std::chrono::nanoseconds longest_super_call = std::chrono::seconds{10};
constexpr size_t most_rows_in_record = 1 << 16;

/// The agent's thread has these, except for the count of methods.
struct MeterReader {
    uint32_t generation = 0;
    std::atomic<uint32_t> last_method{0};
    Time read_at{};
    Time paid_at{};
    bool has_warned_of_contexts = false;
    bool has_warned_of_slow_calls = false;
    bool has_warned_of_memory = false;
};

constinit MeterReader meter_reader;

using Send = std::function<void(const AgentMessage&)>;

void send_counts(CallCounts counts, const Send& send) {
    counts.since = meter_reader.read_at;
    counts.time = now();
    const std::vector<CallTotals> rows = std::move(counts.rows);
    for (size_t first = 0; first < rows.size(); first += most_rows_in_record) {
        counts.rows.assign(rows.begin() + first,
                           rows.begin() + std::min(first + most_rows_in_record, rows.size()));
        send(counts);
    }
}

void warn_once(bool is_due, bool& has_warned, const char* text, const Send& send) {
    if (is_due && !std::exchange(has_warned, true)) {
        send(Dropped{.topic = Topic::calls, .warning = text});
    }
}

/// Their rows name a method where others have a context.
CallCounts take_counts_by_method() {
    CallCounts counts{.are_by_method = true};
    for (CallMeter::SharedCounts& shared : call_meter.by_method) {
        shared.lock.lock();
        CountTable table = std::exchange(shared.table, CountTable{call_memory});
        shared.lock.unlock();
        table.move_into(counts.rows);
    }
    for (uint32_t number = 1; number <= meter_reader.last_method; ++number) {
        if (std::atomic<uint64_t>& untimed = call_meter.methods[number].untimed; untimed != 0) {
            counts.rows.push_back({number, untimed.exchange(0)});
        }
    }
    return counts;
}

}  // namespace

bool open_meter(const AgentRequest& request, bool has_virtual_threads) {
    constexpr uint32_t generations = (1U << (32 - CallMeter::method_bits)) - 1;
    CallMeter& meter = call_meter;
    meter.is_detailed = request.call_depth == 0;
    const size_t limit = meter.is_detailed ? most_table_bytes : most_table_bytes_of_all_methods;
    count_memory.set_limit(limit);
    call_memory.set_limit(method_table_bytes + limit);
    meter.methods = call_memory.take<CallMeter::MethodEntry>(method_table_bytes);
    meter.clock.calibrate();
    meter.slower_than = request.slower_than.count();
    meter.contexts.open(request.call_depth);
    meter.ration.reset();
    meter.may_send_calls = true;
    meter.slow_calls_left = most_slow_calls_at_once;
    meter.has_passed_over_slow_calls = false;
    MeterReader& reader = meter_reader;
    reader.generation = reader.generation % generations + 1;
    reader.last_method = 0;
    reader.has_warned_of_contexts = reader.has_warned_of_slow_calls = reader.has_warned_of_memory = false;
    return call_threads.open(has_virtual_threads) && meter.methods != nullptr;
}

void start_meter() {
    meter_reader.read_at = meter_reader.paid_at = now();
    call_meter.generation = meter_reader.generation;
}

void close_meter() {
    call_meter.generation = 0;
    call_threads.close();
    call_meter.contexts.close();
    for (CallMeter::SharedCounts& shared : call_meter.by_method) {
        shared.table.clear();
    }
    call_memory.give_back(std::exchange(call_meter.methods, nullptr), method_table_bytes);
}

uint32_t add_to_meter(uint32_t number, const MeteredMethod& method) {
    static_cast<MeteredMethod&>(call_meter.methods[number]) = method;
    meter_reader.last_method = std::max<uint32_t>(meter_reader.last_method, number);
    return meter_reader.generation << CallMeter::method_bits | number;
}

void ration_stacks(bool client_is_behind) {
    const Time time = now();
    call_meter.ration.pay_off(time - std::exchange(meter_reader.paid_at, time));
    call_meter.may_send_calls = !client_is_behind;
    call_meter.slow_calls_left =
        std::min(call_meter.slow_calls_left + slow_calls_for_each_tick, most_slow_calls_at_once);
}

void read_meter(JNIEnv* jni, Reading reading, const Send& send) {
    if (reading == Reading::last) {
        call_meter.generation = 0;
    }
    const auto take = [&](CallCounts counts) { send_counts(std::move(counts), send); };
    // Without a timeline, a thread's table is better left to fill.
    const bool only_ended =
        reading == Reading::regular && !call_meter.is_detailed && !count_memory.is_half_used();
    const Time time = now();
    call_threads.collect_counts(only_ended, take);
    const uint64_t clock = call_meter.clock.read();
    take(call_threads.take_failed_constructors(
        clock - (call_memory.is_half_used() ? longest_super_call / 10 : longest_super_call).count()));
    if (reading != Reading::regular) {
        std::vector<LongOpenCall> long_calls;
        call_threads.list_open_calls(clock, [&](CallCounts counts, int64_t java_id) {
            if (call_meter.is_detailed && java_id != 0 && !counts.rows.empty()) {
                long_calls.push_back({counts.rows.back().latency, java_id, counts.tid});
            }
            take(std::move(counts));
        });
        post_stacks_of_open_calls(jni, std::move(long_calls));
    }
    CallCounts by_method = take_counts_by_method();
    MeterReader& reader = meter_reader;
    warn_once(!by_method.rows.empty(), reader.has_warned_of_memory,
              "The agent's tables were full, so some calls lack their thread and their callers.", send);
    take(std::move(by_method));
    if (CallContexts fresh = call_meter.contexts.take_new(); !fresh.contexts.empty()) {
        for (size_t first = 0; first < fresh.contexts.size(); first += most_rows_in_record) {
            const auto part = std::span{fresh.contexts}.subspan(
                first, std::min(most_rows_in_record, fresh.contexts.size() - first));
            send(CallContexts{{part.begin(), part.end()}});
        }
    }
    warn_once(call_meter.contexts.has_been_full(), reader.has_warned_of_contexts,
              "The instrumented methods call each other in more ways than the agent keeps apart. Each method "
              "keeps its counts and times, but the calls between them are partly estimated.",
              send);
    warn_once(call_meter.has_passed_over_slow_calls, reader.has_warned_of_slow_calls,
              "More calls were slow than can be kept, which is 10,000 at once and 5,000 a second. The others "
              "are counted, but not listed.",
              send);
    reader.read_at = time;
}

}  // namespace perf_java::agent
