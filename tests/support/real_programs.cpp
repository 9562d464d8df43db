#include "tests/support/real_programs.h"

#include "os/fd.h"
#include "os/text.h"
#include "tests/support/places.h"

namespace perf_java::test {

RealProgram javac_program() {
    return {"javac",
            "JavacLoop.main",
            {"JavacLoop", "0", "280", in_checkout("tests/workloads/Split.java"),
             in_checkout("tests/workloads/Churn.java")}};
}

std::vector<RealProgram> real_programs(int jdk_version) {
    constexpr const char* script = R"(
        print('ready');
        for (var round = 0; ; round++) {
            var rows = [];
            for (var i = 0; i < 500; i++) rows.push({name: 'item ' + (i * round) % 97, price: i / 4});
            rows.sort(function (a, b) { return a.name.localeCompare(b.name); });
            JSON.parse(JSON.stringify(rows).replace(/item (\d+)/g, function (all, n) { return n * 2; }));
            eval('(function (x) { return x + ' + round + '; })')(1);
        })";
    std::vector<RealProgram> programs{
        javac_program(),
        {"Rhino",
         "Main.main",
         {"-cp", "/usr/share/java/js.jar", "org.mozilla.javascript.tools.shell.Main", "-e", script}}};
    if (jdk_version >= 11) {
        programs.push_back(
            {"H2", "SqlLoop.main", {"-cp", workload_classes() + ":/usr/share/java/h2.jar", "SqlLoop"}});
    }
    return programs;
}

Words collector_flags(int jdk_version, const std::string& collector) {
    if (collector == "Z" && jdk_version <= 11) {
#ifdef __x86_64__
        return jdk_version == 8 ? Words{} : Words{"-XX:+UnlockExperimentalVMOptions", "-XX:+UseZGC"};
#else
        return {};
#endif
    }
    return {"-XX:+Use" + collector + "GC"};
}

Words signing_flags(int jdk_version) {
    const bool can_sign = jdk_version >= 21 && contains(read_file("/proc/cpuinfo"), " paca ");
    return can_sign ? Words{"-XX:UseBranchProtection=pac-ret"} : Words{};
}

double whole_share(const Folded& stacks, const std::string& main) {
    const auto is_main_thread = [](const std::string& stack) { return stack.starts_with("main;"); };
    return stacks.count_if([&](const std::string& stack) {
        // An unloading in the first moment of a recording leaves methods without a name, and the stack whole.
        return is_main_thread(stack) && !contains(stack, "[truncated]") &&
               (contains(stack, main) || contains(stack, "call_stub;[unknown Java method]"));
    }) / stacks.count_if(is_main_thread);
}

}  // namespace perf_java::test
