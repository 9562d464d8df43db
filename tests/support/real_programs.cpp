#include "tests/support/real_programs.h"

#include "os/text.h"
#include "tests/support/places.h"

namespace perf_java::test {

std::vector<RealProgram> real_programs() {
    return {{"javac",
             "JavacLoop.main",
             {"JavacLoop", "0", "280", in_checkout("tests/workloads/Split.java"),
              in_checkout("tests/workloads/Churn.java")}},
            {"H2", "SqlLoop.main", {"-cp", workload_classes() + ":/usr/share/java/h2.jar", "SqlLoop"}}};
}

Words collector_flags(int jdk_version, const std::string& collector) {
    if (collector == "Z" && jdk_version <= 11) {
        return jdk_version == 8 ? Words{} : Words{"-XX:+UnlockExperimentalVMOptions", "-XX:+UseZGC"};
    }
    return {"-XX:+Use" + collector + "GC"};
}

double whole_share(const Folded& stacks, const std::string& main) {
    const auto is_main_thread = [](const std::string& stack) { return stack.starts_with("main;"); };
    return stacks.count_if([&](const std::string& stack) {
        return is_main_thread(stack) && contains(stack, main) && !contains(stack, "[truncated]");
    }) / stacks.count_if(is_main_thread);
}

}  // namespace perf_java::test
