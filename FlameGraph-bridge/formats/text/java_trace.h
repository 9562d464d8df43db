#pragma once

#include <map>
#include <string>
#include <vector>

#include "profile/code_origin.h"

namespace perf_java {

/// The stacks under a table of single waits or calls, whose rows refer to them by number.
class JavaTraces {
public:
    explicit JavaTraces(const StackTables& tables) : tables_{tables}, origins_{frame_origins(tables)} {}

    /// Stacks that read the same share a number.
    size_t number_of(StackId stack);
    /// Each as in a Java stack trace, from the last Java frame to some way past the application's.
    const std::string& text() const { return text_; }

private:
    std::string trace_text(StackId stack) const;

    const StackTables& tables_;
    std::vector<FrameOrigin> origins_;
    std::map<std::string, size_t> numbers_;
    std::string text_;
};

}  // namespace perf_java
