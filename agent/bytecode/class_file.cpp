#include "agent/bytecode/class_file.h"

#include <algorithm>

namespace perf_java::bytecode {

std::vector<Attribute> read_attributes(Reader& reader) {
    std::vector<Attribute> attributes;
    for (uint32_t left = reader.u2(); left > 0 && reader.ok(); --left) {
        attributes.push_back({reader.u2(), reader.take(reader.u4())});
    }
    return attributes;
}

std::optional<ClassFile> read_class(std::string_view bytes) {
    Reader reader{bytes};
    ClassFile file;
    const uint32_t magic = reader.u4();
    file.major_version = reader.u4() & 0xffff;
    file.head = reader.since(bytes);
    if (magic != 0xcafebabe || !file.pool.read(reader, reader.u2())) {
        return std::nullopt;
    }
    file.tail = reader.rest();
    reader.u2();  // flags
    file.this_class = reader.u2();
    reader.u2();                   // superclass
    reader.take(2 * reader.u2());  // interfaces
    for (uint32_t fields = reader.u2(); fields > 0 && reader.ok(); --fields) {
        reader.take(6);
        read_attributes(reader);
    }
    for (uint32_t methods = reader.u2(); methods > 0 && reader.ok(); --methods) {
        MethodInfo& method = file.methods.emplace_back(
            MethodInfo{reader.u2(), file.pool.text(reader.u2()), file.pool.text(reader.u2())});
        const std::string_view start = reader.rest();
        method.attributes = read_attributes(reader);
        method.attribute_bytes = reader.since(start);
    }
    file.attributes = read_attributes(reader);
    if (!reader.is_at_end() || file.name().empty()) {
        return std::nullopt;
    }
    return file;
}

const Attribute* ClassFile::find(const std::vector<Attribute>& among, std::string_view name) const {
    const auto found =
        std::ranges::find(among, name, [&](const Attribute& one) { return pool.text(one.name); });
    return found != among.end() ? &*found : nullptr;
}

std::string_view ClassFile::source_file() const {
    const Attribute* attribute = find(attributes, "SourceFile");
    return attribute != nullptr ? pool.text(Reader{attribute->body}.u2()) : "";
}

bool ClassFile::is_annotated(const MethodInfo& method, std::string_view ending) const {
    // Such an annotation is its type and a count of 0. Other annotations' elements need not be understood.
    const Attribute* annotations = find(method.attributes, "RuntimeVisibleAnnotations");
    for (size_t at = 2; annotations != nullptr && at + 4 <= annotations->body.size(); ++at) {
        Reader reader{annotations->body.substr(at)};
        if (pool.text(reader.u2()).ends_with(ending) && reader.u2() == 0) {
            return true;
        }
    }
    return false;
}

std::optional<std::vector<std::string_view>> parameters_of(std::string_view descriptor) {
    if (!descriptor.starts_with('(')) {
        return std::nullopt;
    }
    std::vector<std::string_view> parameters;
    for (descriptor.remove_prefix(1); !descriptor.starts_with(')');) {
        size_t last = descriptor.find_first_not_of('[');
        if (last < descriptor.size() && descriptor[last] == 'L') {
            last = descriptor.find(';', last);
        }
        if (last >= descriptor.size()) {
            return std::nullopt;
        }
        parameters.push_back(descriptor.substr(0, last + 1));
        descriptor.remove_prefix(last + 1);
    }
    return parameters;
}

}  // namespace perf_java::bytecode
