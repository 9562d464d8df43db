# embed_file(NAME PATH)
#
# Makes the library embedded_NAME, whose `std::string_view perf_java::embedded::NAME()` gives the bytes of a file
# that the build makes. Its user declares that function. The bytes cost no memory and no time until they are read.
function(embed_file name path)
  set(source "${PROJECT_BINARY_DIR}/generated/${name}.cpp")
  file(CONFIGURE OUTPUT "${source}" @ONLY CONTENT [=[
#include <string_view>

asm(R"(.section .rodata.@name@, "a"
.balign 8
embedded_@name@: .incbin "@path@"
embedded_@name@_end:
.previous)");
extern "C" [[gnu::visibility("hidden")]] const char embedded_@name@[], embedded_@name@_end[];

namespace perf_java::embedded {

std::string_view @name@() {
    return {embedded_@name@, embedded_@name@_end};
}

}  // namespace perf_java::embedded
]=])
  add_library(embedded_${name} STATIC "${source}")
  set_source_files_properties("${source}" PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON OBJECT_DEPENDS "${path}")
endfunction()
