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
    /// For messages: "shop from 2026-01-31T12:00:00Z".
    std::string description;
};

/// The URL of /ingest on that server. Throws UsageError, without repeating a URL that may hold a secret.
std::string ingest_url(const std::string& server);

/// Reads "KEY=VALUE" flags. Throws UsageError for what Pyroscope would refuse or misread.
PushLabels parse_push_labels(const std::vector<std::string>& flags);

/// `labels` must have `service_name`. Characters that Pyroscope cannot take become "_", and empty labels go.
///
/// The body has no threads or times: Pyroscope would make a series of each value of a sample's label.
PushRequest push_request(const Profile& profile, PushLabels labels);

}  // namespace perf_java
