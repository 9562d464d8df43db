#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

struct Dwfl_Module;

namespace perf_java {

/// A function, and the place in it.
struct NativeCall {
    std::string function;
    std::string file;
    uint32_t line = 0;
};

/// Finds the inlined calls at a native address, in the debug information of the files on this machine.
class NativeInlines {
public:
    /// Outermost first, and none without debug information. `address` is what `perf script` prints.
    std::vector<NativeCall> calls_at(const std::string& module, uint64_t address);

private:
    std::map<std::string, std::shared_ptr<Dwfl_Module>> modules_;
};

}  // namespace perf_java
