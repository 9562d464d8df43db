#pragma once

#include <functional>

#include "tests/end_to_end/record/recording.h"

namespace perf_java::test {

enum class Verdict : uint8_t { not_scored, right, unnamed, wrong };

/// A stack of folded text that was written with --threads and --annotate.
struct JudgedStack {
    explicit JudgedStack(const std::string& folded);

    std::string text;
    std::string thread;
    /// Root first and with `;`, without the JDK's glue for lambdas and for starting threads. The JVM may call
    /// Java code from there, as to load a class, and that is left out too.
    std::string java;

    /// Whether it says that a frame or its root is not known.
    bool has_gap() const;
    /// Whether `path` has those of its named Java frames that begin with `prefix`, in their order.
    bool names_lie_on(const std::string& path, std::string_view prefix = {}) const;
    /// Right if the Java frames are one of the `paths` or its start. Time in the JVM's own start and end of a
    /// thread is not scored.
    Verdict along(const Words& paths) const;
};

using Judge = std::function<Verdict(const JudgedStack&)>;

/// Prints the score, and expects 0.1% wrong and 2% unnamed at most.
void expect_true(const std::string& what, const Folded& stacks, const Judge& judge);

/// The three, or without root the two that are left.
Words all_samplers();

/// Records in each of these ways at once, for this much of the JVM's processor time, and scores each.
void expect_true_in_each_way(pid_t jvm, const std::vector<Words>& ways, double cpu_seconds,
                             const Judge& judge);
void expect_true_under_each_sampler(pid_t jvm, double cpu_seconds, const Judge& judge);

/// A program of tests/workloads/uncompiled.
std::string source_of(const std::string& name);

}  // namespace perf_java::test
