#pragma once

#include "record/recorder_group.h"

/// What the commands say about the samples that a recording has.
namespace perf_java {

/// The amount in a recording that is still running, such as "1,485 samples".
std::string describe_progress(RecorderGroup& recorders);

/// Such as "1,485 samples, 0 lost, 3 cut stacks, 0 unnamed frames".
std::string describe_counts(Tracks tracks);

/// Says so if a recording with `--live` has found nothing that is still in use.
void note_lack_of_leaks(Tracks tracks, pid_t pid);

/// Why a recording of `subject`, such as "JVM 42", has no samples, and what to do.
Error no_samples_error(Tracks tracks, const std::string& subject);

}  // namespace perf_java
