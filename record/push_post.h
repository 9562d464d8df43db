#pragma once

#include "os/child.h"
#include "record/push_queue.h"

namespace perf_java {

/// One request on its way, through a curl of its own. That is killed when this ends.
class CurlPost {
public:
    CurlPost(const PushRequest& request, const std::string& url, const std::string& curl_config);

    /// Unset while it is under way. Never waits.
    std::optional<PushOutcome> outcome();

private:
    Fd answer_;
    std::optional<Child> curl_;
    std::string failure_to_start_;
};

}  // namespace perf_java
