#include "jit/stub_name.h"

#include <utility>

#include "jit/method.h"

namespace perf_java {
namespace {

/// The stubs of one part of HotSpot. JDK 24 to 26 put `start` before a name, and later ones put `end` after
/// it. The name itself may end in `kind_suffix`. The common name has its own start and end in place of all
/// these.
struct StubFamily {
    std::string_view start;
    std::string_view end;
    std::string_view kind_suffix;
    std::string_view common_start;
    std::string_view common_end;
};

constexpr StubFamily stub_families[] = {
    {"Stub Generator ", " (stub gen)", "_stub", "", ""},
    {"Shared Runtime ", " (shared runtime)", "_blob", "", ""},
    {"C1 Runtime ", " (C1 runtime)", "_blob", "", " Runtime1 stub"},
    {"C2 Runtime ", " (C2 runtime)", "_blob", "_", "_Java"},
};

/// What no rule covers, once the family's marks are gone.
constexpr std::pair<std::string_view, std::string_view> renamed_stubs[] = {
    {"StubRoutines (preuniverse stubs)", "StubRoutines (1)"},
    {"StubRoutines (initial stubs)", "StubRoutines (1)"},
    {"StubRoutines (initialstubs)", "StubRoutines (1)"},
    {"StubRoutines (continuation stubs)", "StubRoutines (2)"},
    {"StubRoutines (continuationstubs)", "StubRoutines (2)"},
    {"StubRoutines (compiler stubs)", "StubRoutines (2)"},
    {"StubRoutines (compilerstubs)", "StubRoutines (2)"},
    {"StubRoutines (final stubs)", "StubRoutines (2)"},
    {"StubRoutines (finalstubs)", "StubRoutines (2)"},
    {"ic_miss", "ic_miss_stub"},
    {"wrong_method", "wrong_method_stub"},
    {"wrong_method_abstract", "wrong_method_abstract_stub"},
    {"polling_page_return_handler", "SafepointBlob"},
    {"polling_page_safepoint_handler", "SafepointBlob"},
    {"polling_page_vectors_safepoint_handler", "SafepointBlob"},
    {"throw_AbstractMethodError", "AbstractMethodError throw_exception"},
    {"throw_IncompatibleClassChangeError", "IncompatibleClassChangeError throw_exception"},
    {"throw_NullPointerException_at_call", "NullPointerException at call throw_exception"},
    {"throw_StackOverflowError", "StackOverflowError throw_exception"},
    {"throw_delayed_StackOverflowError", "delayed StackOverflowError throw_exception"},
    {"forward_exception", "forward exception"},
    {"g1_pre_barrier_slow Runtime1 stub", "g1_pre_barrier_slow"},
    {"g1_post_barrier_slow Runtime1 stub", "g1_post_barrier_slow"},
    {"fence", "orderaccess_fence"},
    {"data_cache_writeback", "_data_cache_writeback"},
    {"data_cache_writeback_sync", "_data_cache_writeback_sync"},
    {"base64_encodeBlock", "implEncode"},
    {"base64_decodeBlock", "implDecode"},
    {"jbyte_conjoint_arraycopy", "jbyte_arraycopy"},
    {"jshort_conjoint_arraycopy", "jshort_arraycopy"},
    {"jint_conjoint_arraycopy", "jint_arraycopy"},
    {"jlong_conjoint_arraycopy", "jlong_arraycopy"},
    {"oop_conjoint_arraycopy", "oop_arraycopy"},
    {"oop_conjoint_arraycopy_uninit", "oop_arraycopy_uninit"},
    {"sin", "libmSin"},
    {"dsin", "libmSin"},
    {"cos", "libmCos"},
    {"dcos", "libmCos"},
    {"tan", "libmTan"},
    {"dtan", "libmTan"},
    {"exp", "libmExp"},
    {"dexp", "libmExp"},
    {"log", "libmLog"},
    {"dlog", "libmLog"},
    {"log10", "libmLog10"},
    {"dlog10", "libmLog10"},
    {"pow", "libmPow"},
    {"dpow", "libmPow"},
    // These are newer than JDK 17, and keep their first names.
    {"fmod", "libmFmod"},
    {"hf2f", "float16ToFloat"},
    {"f2hf", "floatToFloat16"},
    {"method_entry_barrier", "nmethod_entry_barrier"},
    {"_notify_jvmti_vthread_start_Java", "_notify_jvmti_vthread_start"},
    {"_notify_jvmti_vthread_end_Java", "_notify_jvmti_vthread_end"},
    {"_notify_jvmti_vthread_mount_Java", "_notify_jvmti_vthread_mount"},
    {"_notify_jvmti_vthread_unmount_Java", "_notify_jvmti_vthread_unmount"},
    {"cont_thaw", "Cont thaw"},
    {"cont_returnBarrier", "Cont thaw return barrier"},
    {"cont_returnBarrierExc", "Cont thaw return barrier exception"},
    // Only arm64 has these. Where x86-64 has the same stub, its name is taken.
    {"libmDsin", "libmSin"},
    {"libmDcos", "libmCos"},
    {"encodeBlock", "implEncode"},
    {"decodeBlock", "implDecode"},
    {"cont return barrier", "Cont thaw return barrier"},
    {"cont return barrier exception handler", "Cont thaw return barrier exception"},
    {"atomic_entry_points", "atomic entry points"},
    {"foward_copy_longs", "forward_copy_longs"},
    {"copy_byte_f", "forward_copy_longs"},
    {"copy_oop_f", "forward_copy_longs"},
    {"copy_oop_uninit_f", "forward_copy_longs"},
    {"copy_byte_b", "backward_copy_longs"},
    {"copy_oop_b", "backward_copy_longs"},
    {"copy_oop_uninit_b", "backward_copy_longs"},
    {"compare_long_string_LL", "compare_long_string_same_encoding LL"},
    {"compare_long_string_UU", "compare_long_string_same_encoding UU"},
    {"compare_long_string_LU", "compare_long_string_different_encoding LU"},
    {"compare_long_string_UL", "compare_long_string_different_encoding UL"},
    {"string_indexof_linear_ll", "indexof_linear_ll"},
    {"string_indexof_linear_ul", "indexof_linear_ul"},
    {"string_indexof_linear_uu", "indexof_linear_uu"},
    {"_large_arrays_hashcode_boolean", "large_arrays_hashcode_boolean"},
    {"_large_arrays_hashcode_byte", "large_arrays_hashcode_byte"},
    {"_large_arrays_hashcode_char", "large_arrays_hashcode_char"},
    {"_large_arrays_hashcode_short", "large_arrays_hashcode_short"},
    {"_large_arrays_hashcode_int", "large_arrays_hashcode_int"},
};

bool take_ending(std::string_view& name, std::string_view ending) {
    const bool has_it = name.ends_with(ending);
    name.remove_suffix(has_it ? ending.size() : 0);
    return has_it;
}

std::string without_family_marks(std::string_view name) {
    for (const StubFamily& family : stub_families) {
        if (name.starts_with(family.start)) {
            name.remove_prefix(family.start.size());
        } else if (!take_ending(name, family.end)) {
            continue;
        }
        take_ending(name, family.kind_suffix);
        return std::string{family.common_start}.append(name).append(family.common_end);
    }
    return std::string{name};
}

}  // namespace

std::string common_stub_name(std::string_view jvm_name) {
    std::string name = without_family_marks(jvm_name);
    constexpr std::string_view extension = "_avx3";
    if (const size_t at = name.find(extension); at != std::string::npos) {
        name.erase(at, extension.size());
    }
    for (const auto& [other, common] : renamed_stubs) {
        if (name == other) {
            return std::string{common};
        }
    }
    return clean_name(name);
}

}  // namespace perf_java
