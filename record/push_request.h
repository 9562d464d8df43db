#pragma once

#include <map>
#include <string>
#include <vector>

#include "profile/profile.h"

/// What Pyroscope's /ingest is sent. The rules are those of its server API reference and its label parser.
namespace perf_java {

using PushLabels = std::map<std::string, std::string>;

struct PushRequest {
    /// What follows "?" in the URL.
    std::string query;
    /// Gzipped pprof.
    std::string body;
    /// For messages: "part 1 of 2 of the profile of shop from 2026-01-31T12:00:00Z", and "1,200 samples of
    /// cpu".
    std::string description;
    std::string amount;
    /// For how long from now the server will take a profile of its date.
    std::chrono::nanoseconds shelf_life{};
};

/// The URL of /ingest on that server. Throws UsageError, without repeating a URL that may hold a secret.
std::string ingest_url(const std::string& server);

/// Reads "KEY=VALUE" flags. Throws UsageError for what Pyroscope would refuse or misread.
PushLabels parse_push_labels(const std::vector<std::string>& flags);

/// Makes the requests for the profiles of a recording.
///
/// The server keeps one profile of a series for each millisecond, and takes any other for a copy. So this
/// remembers the dates that it has given out: to parts, and to JVMs that have the same labels.
class PushRequests {
public:
    /// One for each part. `labels` must have `service_name`. Characters that Pyroscope cannot take become
    /// "_", and empty labels go.
    std::vector<PushRequest> of(const Profile& profile, PushLabels labels);

private:
    /// By labels and sample type.
    std::map<std::string, std::chrono::milliseconds> first_free_dates_;
    std::chrono::milliseconds last_pruned_{};
};

}  // namespace perf_java
