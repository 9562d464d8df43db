#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

namespace perf_java {

/// The counters that HotSpot shares in /tmp/hsperfdata_USER/PID, by name. Numbers are in decimal.
using JvmCounters = std::map<std::string, std::string, std::less<>>;

/// Takes any bytes, and gives the counters that come before the first damage.
JvmCounters parse_jvm_counters(std::string_view file);

}  // namespace perf_java
