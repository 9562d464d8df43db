// What newer perfs and JDKs spell differently means the same.
#include "os/output_file.h"
#include "profile/events.h"
#include "profile/spelling.h"
#include "tests/text/commands.h"

namespace perf_java::test {
namespace {

std::string two_samples_of(const std::string& event) {
    return repeated("java 7 1.000000: 500 " + event + ":\n\t1000 work (/lib/x.so)\n\n", 2);
}

TEST(EventNames, CyclesAreCountedInSamplesAndMergeHoweverPerfSpellsThem) {
    const TempFolder folder;
    Words report{"report", "--format=folded"};
    for (const char* event :
         {"cycles:u", "cycles:uD", "cpu/cycles/P", "cpu/cycles/Pu", "cpu_core/cycles/P",
          "armv8_pmuv3_0/cycles/P", "cpu/cpu-cycles,period=500/u", "cycles/period=500/"}) {
        EXPECT_EQ(folded_report(two_samples_of(event)), "work 2\n") << event;
        report.push_back(folder / std::to_string(report.size()));
        write_file(report.back(), two_samples_of(event));
    }
    EXPECT_EQ(output_of(report), "work 16\n");
}

TEST(EventNames, LoseOnlyTheirModifiers) {
    EXPECT_EQ(bare_event("page-faults:uW"), "page-faults");
    EXPECT_EQ(bare_event("sched:sched_switch"), "sched:sched_switch");
    EXPECT_EQ(bare_event("sched:sched_switch:k"), "sched:sched_switch");
    EXPECT_EQ(bare_event("msr/tsc/u"), "msr/tsc/");
    EXPECT_NE(bare_event("cpu/event=0x3c,umask=1/"), bare_event("cpu/event=0x3c,umask=2/"));
}

TEST(EventNames, AreGivenOnce) {
    EXPECT_THAT(misuse_of({"report", "-e", "cycles", "-e", "page-faults"}), HasSubstr("takes one event"));
}

TEST(DeferredFramesInText, AreNotSilentlyMissing) {
    const std::string sample =
        "java 7 1.000000: 500 cycles:\n\tffffffff81000130 schedule ([kernel.kallsyms])\n\t300000001 (cookie) "
        "([unknown])\n\n";
    EXPECT_EQ(folded_report(sample), "[truncated];schedule 1\n");
    EXPECT_THAT(
        refusal_of(
            {"report"},
            sample + "java 7 1.000001: DEFERRED CALLCHAIN [cookie: 300000001]\n\t1000 work (/lib/x.so)\n"),
        HasSubstr("without --no-merge-callchains"));
}

TEST(JvmThreadNames, AreTheSameHoweverTheJdkCutsThem) {
    for (const auto& [old_cut, new_cut, name] :
         {std::tuple{"VM Periodic Tas", "VM Peri..Thread", "VM Periodic Task Thread"},
          {"G1 Refine#12", "G1 Refi..ers#12", "G1 Refine#12"},
          {"C2 CompilerThre", "C2 Comp..hread0", "C2 CompilerThread"},
          {"Shenandoah GC T", "Shenand..eads#3", "Shenandoah GC Threads"},
          {"Shenandoah GC T", "ShenWorker#3", "Shenandoah GC Threads"}}) {
        EXPECT_EQ(jvm_thread_name(old_cut), name);
        EXPECT_EQ(jvm_thread_name(new_cut), name);
    }
    EXPECT_EQ(jvm_thread_name("pool-1-thread-1"), "pool-1-thread-1");
    const std::string sample = "VM Peri..Thread 7 1.000000: 1 cycles:\n\t1000 work (/lib/x.so)\n\n";
    EXPECT_EQ(folded_report(sample, {"--threads"}), "VM Periodic Task Thread;work 1\n");
    EXPECT_EQ(output_of({"stackcollapse"}, sample), "VM_Peri..Thread;work 1\n");
    EXPECT_THAT(output_of({"report"}, "C2 Comp..hread0 7 1.000000: 500 cycles:\n\t1000 work (/lib/x.so)\n\n"),
                testing::ContainsRegex("100.0% +1 +JIT"));
}

}  // namespace
}  // namespace perf_java::test
