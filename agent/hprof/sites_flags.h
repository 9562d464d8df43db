#pragma once

/// The flags of HotSpot that bear on counting objects. Those functions that set one are only for
/// Agent_OnLoad, when the JVM has neither a heap nor a compiler.
namespace perf_java::agent {

/// ZGC and Shenandoah, or a JVM whose flags cannot be read.
bool may_collect_concurrently();

/// Without buffers, the older collectors of a JVM before JDK 21 let Java code allocate straight from the
/// heap, past heap sampling.
bool allocates_without_buffers_inline();

/// For a JVM before JDK 17. False if the flag was not found.
///
/// When an object does not fit in its thread's buffer (TLAB), and much of that is free, the object goes
/// elsewhere and the buffer is kept. Those versions then leave the buffer open to its end, and report nothing
/// that fits in it (MemAllocator::allocate_inside_tlab_slow). Beside large arrays, that is half of all
/// objects. With -XX:TLABRefillWasteFraction=1 such a buffer is always given up.
bool give_up_allocation_buffers();

/// Has the JIT keep the objects that it could do without, as it had to under the original's probes. Otherwise
/// a count would depend on when its method was compiled. A flag that the user has set stays as it is.
void keep_removable_allocations();

}  // namespace perf_java::agent
