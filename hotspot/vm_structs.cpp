#include "hotspot/vm_structs.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <vector>

#include "hotspot/cached_memory.h"
#include "os/error.h"

namespace perf_java::hotspot {
namespace {

/// One of the arrays gHotSpotVM{Structs,Types,IntConstants}. The size of a row and the offset of each column
/// are exported too, as in gHotSpotVMTypeEntryArrayStride and gHotSpotVMTypeEntrySizeOffset.
class ExportedTable {
public:
    ExportedTable(const CachedMemory& memory, const ElfSymbols& libjvm, std::string_view row_type)
        : memory_{memory}, libjvm_{libjvm}, prefix_{fmt::format("gHotSpotVM{}", row_type)} {}

    uint64_t column(std::string_view name) const { return variable(fmt::format("Entry{}Offset", name)); }

    /// The addresses of the rows before the one whose first text is null. `texts` are the columns that point
    /// to texts, which lie all over libjvm and are fetched together.
    std::vector<uint64_t> rows(std::initializer_list<uint64_t> texts) const {
        constexpr size_t most_rows = 20'000;
        const uint64_t stride = variable("EntryArrayStride");
        std::vector<uint64_t> rows;
        for (uint64_t row = variable("s"); rows.size() < most_rows && memory_.word(row + *texts.begin()) != 0;
             row += stride) {
            rows.push_back(row);
        }
        std::vector<uint64_t> addresses(rows.size());
        for (const uint64_t column : texts) {
            std::ranges::transform(rows, addresses.begin(),
                                   [&](uint64_t row) { return memory_.word(row + column); });
            memory_.prefetch(addresses, 1);
        }
        return rows;
    }

private:
    uint64_t variable(std::string_view suffix) const {
        const std::string name = prefix_ + std::string{suffix};
        const uint64_t address = libjvm_.find(name);
        if (address == 0) {
            throw Error{
                fmt::format("this JVM's libjvm.so does not export {}, so its memory cannot be read", name),
                "Run the program on a standard build of HotSpot."};
        }
        return memory_.word(address);
    }

    const CachedMemory& memory_;
    const ElfSymbols& libjvm_;
    std::string prefix_;
};

std::string_view without_qualifiers(std::string_view type) {
    for (const std::string_view qualifier : {"const ", "volatile "}) {
        if (type.starts_with(qualifier)) {
            type.remove_prefix(qualifier.size());
        }
    }
    return type;
}

}  // namespace

uint64_t Field::read(const Memory& memory, uint64_t address) const {
    std::array<char, 8> bytes{};
    if (size > bytes.size() || !memory.read(address + offset, {bytes.data(), size})) {
        return 0;
    }
    return Field{0, size, is_signed}.from({bytes.data(), bytes.size()});
}

VmStructs VmStructs::read(const Memory& process, const ElfSymbols& libjvm) {
    const CachedMemory memory{process};
    // Each text lasts only until the next read.
    const auto text_at = [&](uint64_t pointer) { return memory.text_view(memory.word(pointer)); };
    VmStructs structs;

    const ExportedTable types{memory, libjvm, "Type"};
    const uint64_t type_name = types.column("TypeName");
    const uint64_t type_size = types.column("Size");
    const std::vector<uint64_t> type_rows = types.rows({type_name});
    structs.type_sizes.reserve(type_rows.size());
    for (const uint64_t row : type_rows) {
        const uint64_t size = memory.word(row + type_size);
        structs.type_sizes.emplace(text_at(row + type_name), size);
    }

    const ExportedTable fields{memory, libjvm, "Struct"};
    const uint64_t owner = fields.column("TypeName");
    const uint64_t field_name = fields.column("FieldName");
    const uint64_t field_type = fields.column("TypeString");
    const uint64_t is_static = fields.column("IsStatic");
    const uint64_t offset = fields.column("Offset");
    const uint64_t address = fields.column("Address");
    const std::vector<uint64_t> field_rows = fields.rows({owner, field_name, field_type});
    structs.fields.reserve(field_rows.size());
    std::string type;
    std::string name;
    for (const uint64_t row : field_rows) {
        type = without_qualifiers(text_at(row + field_type));
        name = text_at(row + owner);
        name.append("::").append(text_at(row + field_name));
        // What the type table lacks is a pointer, or a structure of which only the offset matters.
        const auto size = structs.type_sizes.find(type);
        structs.fields.emplace(
            name,
            Field{
                .offset = memory.word(row + (memory.value<int32_t>(row + is_static) != 0 ? address : offset)),
                .size = uint8_t(size != structs.type_sizes.end() && size->second < 8 ? size->second : 8),
                .is_signed = type == "int" || type == "jint" || type == "int16_t",
                .is_handle = type == "OopHandle"});
    }

    const ExportedTable constants{memory, libjvm, "IntConstant"};
    const uint64_t constant_name = constants.column("Name");
    const uint64_t constant_value = constants.column("Value");
    for (const uint64_t row : constants.rows({constant_name})) {
        const auto value = memory.value<int32_t>(row + constant_value);
        structs.constants.emplace(text_at(row + constant_name), value);
    }
    return structs;
}

}  // namespace perf_java::hotspot
