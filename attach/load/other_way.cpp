#include "attach/load/other_way.h"

#include <fmt/core.h>

#include "attach/load/attach.h"
#include "hotspot/vm.h"

namespace perf_java {
namespace {

Error with_advice(const Error& failure, std::string_view advice) {
    return Error{failure.what(),
                 fmt::format("{}{}{}", advice, failure.fix().empty() ? "" : " Otherwise: ", failure.fix())};
}

}  // namespace

std::optional<Error> memory_obstacle(const Jvm& jvm) {
    return failure_of([&] { hotspot::Vm::open(hotspot::ProcessMemory{jvm.pid}); });
}

Error with_advice_if_readable(const Error& failure, const Jvm& jvm, std::string_view advice) {
    return memory_obstacle(jvm) ? failure : with_advice(failure, advice);
}

Error with_advice_if_attachable(const Error& failure, const Jvm& jvm, std::string_view advice) {
    return !is_running(jvm) || agent_obstacle(jvm) ? failure : with_advice(failure, advice);
}

}  // namespace perf_java
