#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "hotspot/layout.h"
#include "hotspot/memory.h"
#include "jit/method.h"

namespace perf_java::hotspot {

struct LineStart {
    uint32_t bytecode_index = 0;
    uint32_t line = 0;

    bool operator==(const LineStart&) const = default;
};

/// A copy of what profiles need from one Method*.
struct JavaMethod {
    Method names;
    /// Its Klass*.
    uint64_t holder = 0;
    /// Where its bytecodes lie. A native method has none.
    uint64_t bytecodes = 0;
    uint32_t bytecode_count = 0;
    std::vector<LineStart> lines;

    /// 0 if it is not known. A negative index stands for the method's entry.
    uint32_t line_at(int32_t bytecode_index) const;

    bool operator==(const JavaMethod&) const = default;
};

using JavaMethodRef = std::shared_ptr<const JavaMethod>;

/// Decodes the table that follows a method's bytecodes (ConstMethod::compressed_linenumber_table).
///
/// A byte holds a step of the bytecode index in five bits and of the line in three. 0xff announces two longer
/// steps, and 0 ends the table (CompressedLineNumberReadStream::read_pair in oops/method.cpp).
std::vector<LineStart> decode_lines(std::string_view bytes, bool numbers_skip_zero);

/// The bytes of the Symbol at `address`. Empty if it cannot be read.
std::string read_symbol(const Memory& memory, const MethodLayout& layout, uint64_t address);

/// "Lcom/ex/F;" for the name that a Klass has. Empty for an empty one.
std::string class_signature_of(std::string_view name);

struct ClassNames {
    std::string signature;
    std::string source_file;
};

/// By the class's address. It must be emptied when classes are unloaded.
using KnownClasses = std::unordered_map<uint64_t, ClassNames>;

/// Reads methods. It keeps the names of the last class, which the next method often shares. That class may be
/// unloaded, so do not keep a reader for long.
class MethodReader {
public:
    MethodReader(const Memory& memory, const Layout& layout, KnownClasses* known = nullptr)
        : memory_{memory}, layout_{layout}, known_{known} {}

    /// False unless all that `address` leads to looks like a method.
    bool read(uint64_t address, JavaMethod& method);

private:
    bool read_class(uint64_t pool);
    std::string pool_symbol(uint64_t index) const;

    const Memory& memory_;
    const Layout& layout_;
    KnownClasses* known_;
    std::string header_;
    uint64_t pool_ = 0;
    uint64_t pool_length_ = 0;
    uint64_t holder_ = 0;
    std::string pool_start_;
    ClassNames class_;
};

}  // namespace perf_java::hotspot
