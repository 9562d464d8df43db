#include "agent/bytecode/parameter_names.h"

#include <algorithm>

namespace perf_java::bytecode {

std::string with_parameter_names(std::string_view bytes, const ParameterNames& names) {
    const std::optional<ClassFile> file = names.empty() ? std::nullopt : read_class(bytes);
    if (!file) {
        return {};
    }
    // A parameter with no name has the number 0.
    std::map<std::string_view, uint16_t> numbers;
    for (uint32_t number = 0; number < file->pool.size(); ++number) {
        numbers.emplace(file->pool.text(number), number);
    }
    const auto is_there = [&](const Parameter& parameter) { return numbers.contains(parameter.name); };
    Writer result;
    const char* copied_up_to = bytes.data();
    for (const MethodInfo& method : file->methods) {
        const auto found = names.find(std::string{method.name}.append(method.descriptor));
        if (found == names.end() || file->find(method.attributes, parameters_attribute) != nullptr ||
            !numbers.contains(parameters_attribute) || !std::ranges::all_of(found->second, is_there)) {
            continue;
        }
        Writer body;
        body.u1(found->second.size());
        for (const Parameter& parameter : found->second) {
            body.u2(numbers[parameter.name]).u2(parameter.flags);
        }
        result.put({copied_up_to, method.attribute_bytes.data()}).u2(method.attributes.size() + 1);
        result.attribute(numbers[parameters_attribute], body.bytes);
        copied_up_to = method.attribute_bytes.data() + 2;
    }
    return result.bytes.empty() ? ""
                                : std::move(result.put({copied_up_to, bytes.data() + bytes.size()}).bytes);
}

}  // namespace perf_java::bytecode
