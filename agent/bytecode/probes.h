#pragma once

#include <array>

#include "agent/bytecode/constant_pool.h"

/// The static methods that rewritten code calls, and the class that has them.
namespace perf_java::bytecode {

/// Each takes two ints.
enum class Probe : uint8_t {
    /// Takes the halves of the method's number, and gives the call's token.
    enter,
    /// Takes the token, and 1 if the call throws.
    exit,
    /// Takes the token, and the `method_hash` of a constructor's `super(...)`, or 0 once that has
    /// returned.
    super_call,
};

struct ProbeNames {
    const char* name;
    const char* descriptor;
    /// The native method that it calls. That takes whether the thread is virtual, whether it is a carrier,
    /// its id, its name with the name's identity hash, and then the probe's own arguments.
    const char* native_name;
    const char* native_descriptor;
};

constexpr std::array<ProbeNames, 3> probe_names{
    {{"enter", "(II)I", "enter0", "(IIJLjava/lang/String;III)I"},
     {"exit", "(II)V", "exit0", "(IIJLjava/lang/String;III)V"},
     {"superCall", "(II)V", "superCall0", "(IIJLjava/lang/String;III)V"}}};

/// Tells methods apart, nearly always. It is from 1 to 32,767.
uint16_t method_hash(const MemberName& method);

/// The class file. `name` must be in java/lang. Without virtual threads, the natives' first three arguments
/// are 0.
std::string make_probe_class(std::string_view name, bool has_virtual_threads);

}  // namespace perf_java::bytecode
