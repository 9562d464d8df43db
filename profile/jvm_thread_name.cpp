#include "profile/jvm_thread_name.h"

#include "os/process_status.h"

namespace perf_java {
namespace {

struct JvmThread {
    /// As some JDK has it, without a number at its end.
    std::string_view name;
    std::string_view common_name = name;
};

/// Where older JDKs cut a pool's numbers off, the common name has none.
constexpr JvmThread jvm_threads[] = {
    {"VM Periodic Task Thread"},
    {"C1 CompilerThread"},
    {"C2 CompilerThread"},
    {"JVMCI CompilerThread"},
    {"JVMCI-native CompilerThread"},
    {"Signal Dispatcher"},
    {"Reference Handler"},
    {"Monitor Deflation Thread"},
    {"Notification Thread"},
    {"StringDedupThread"},
    {"Native Heap Trimmer"},
    {"JFR Sampler Thread"},
    {"JFR Thread Sampler", "JFR Sampler Thread"},
    {"JFR CPU Sampler Thread"},
    {"ParGC Thread#", "GC Thread#"},
    {"G1 Refine Control"},
    {"G1 Refinement Workers#", "G1 Refine#"},
    {"G1 Marker#", "G1 Conc#"},
    {"G1 Young RemSet Sampling", "G1 Service"},
    {"Shenandoah GC Threads#", "Shenandoah GC Threads"},
    {"Shenandoah Control Thread"},
    {"Shenandoah Regulator Thread"},
    {"Shenandoah Uncommit Thread"},
    {"ShenWorker#", "Shenandoah GC Threads"},
    {"ShenControl", "Shenandoah Control Thread"},
    {"ShenRegulator", "Shenandoah Regulator Thread"},
    {"ShenUncommit", "Shenandoah Uncommit Thread"},
    {"Safepoint Cleanup Thread#", "Safepoint Cleanup Thread"},
};

}  // namespace

std::string jvm_thread_name(std::string_view kernel_name) {
    const std::string_view number = kernel_name.substr(kernel_name.find_last_not_of("0123456789") + 1);
    for (const auto& [name, common_name] : jvm_threads) {
        if (is_kernel_name_of(kernel_name, std::string{name}.append(number))) {
            return std::string{common_name}.append(common_name.ends_with('#') ? number : "");
        }
    }
    return std::string{kernel_name};
}

}  // namespace perf_java
