#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "record/push_queue.h"

namespace perf_java {

struct Jvm;

struct PushOptions {
    /// The server, such as "http://pyroscope:4040". "/ingest" is added unless it is there.
    std::string url;
    /// "KEY=VALUE" each. They replace the automatic `service_name`, `host` and `container`.
    std::vector<std::string> labels;
    /// A curl config file, for credentials, headers and certificates.
    std::string curl_config;

    /// The most that waits for the server. Past it, the oldest requests of the largest lane go.
    size_t spool_bytes = size_t{64} << 20;
    /// The wait after a failure, which doubles up to a minute.
    std::chrono::nanoseconds first_retry = std::chrono::seconds{1};
    /// A request without an answer for this long makes way for others.
    std::chrono::nanoseconds overdue_after = std::chrono::seconds{3};
};

/// Sends profiles to Grafana Pyroscope's /ingest through curl, from one thread of its own, with a few
/// requests under way at once.
///
/// It warns on stderr when the server fails and of every profile that it drops.
class Pusher {
public:
    /// Throws at once for a bad URL or label, or if there is no curl.
    explicit Pusher(const PushOptions& options);
    /// Calls `finish` if nobody has.
    ~Pusher() { finish(); }

    /// Never waits for the server. The profile's info should have its host, start and duration.
    void push(const Profile& profile, const Jvm& jvm);

    /// Goes on sending until nothing has got through for `patience`, or a signal ends it as `PushEnding`
    /// says. Drops the rest. True if every profile was delivered.
    bool finish(std::chrono::nanoseconds patience = std::chrono::seconds{10});

private:
    void send_all();

    const PushLabels labels_;
    const PushOptions options_;
    const std::string url_;

    /// A lock of its own, so that cutting a large profile does not stop the sending.
    std::mutex requests_mutex_;
    PushRequests requests_;

    std::mutex mutex_;
    std::condition_variable changed_;
    PushQueue queue_;
    bool must_stop_ = false;
    std::thread thread_;
};

}  // namespace perf_java
