#include "agent/bytecode/stack_map.h"

namespace perf_java::bytecode {
namespace {

/// The first of each range of kinds. Up to the reserved ones, the kind holds the distance from the last
/// frame.
enum FrameForm : uint8_t {
    one_value_form = 64,
    reserved_form = 128,
    far_one_value_form = 247,
    /// Those below it drop locals, and those above it add some.
    far_same_form = 251,
    full_form = 255,
};

constexpr size_t most_types_in_frames = 1 << 20;

ValueType type_of_parameter(std::string_view type, ConstantPool& pool) {
    switch (type.front()) {
        case 'F':
            return {ValueType::single};
        case 'D':
            return {ValueType::twofold};
        case 'J':
            return {ValueType::long_integer};
        case 'L':
            return {ValueType::object, pool.add_class(type.substr(1, type.size() - 2))};
        case '[':
            return {ValueType::object, pool.add_class(type)};
        default:
            return {ValueType::integer};
    }
}

bool read_types(Reader& reader, uint32_t count, std::vector<ValueType>& types) {
    for (; count > 0 && reader.ok(); --count) {
        const auto tag = ValueType::Tag{reader.u1()};
        if (tag > ValueType::unconstructed) {
            return false;
        }
        types.push_back({tag, tag >= ValueType::object ? reader.u2() : uint16_t{}});
    }
    return reader.ok();
}

/// Turns the frame before into the next.
bool read_frame(Reader& reader, TypeFrame& frame) {
    const uint8_t form = reader.u1();
    frame.offset += 1 + (form < reserved_form ? form % one_value_form : reader.u2());
    frame.stack.clear();
    if (form < reserved_form || form == far_one_value_form) {
        return read_types(reader, form < one_value_form ? 0 : 1, frame.stack);
    }
    if (form == full_form) {
        frame.locals.clear();
        return read_types(reader, reader.u2(), frame.locals) && read_types(reader, reader.u2(), frame.stack);
    }
    if (form >= far_same_form) {
        return read_types(reader, form - far_same_form, frame.locals);
    }
    const size_t dropped = far_same_form - form;
    if (form < far_one_value_form || dropped > frame.locals.size()) {
        return false;
    }
    frame.locals.resize(frame.locals.size() - dropped);
    return reader.ok();
}

void write_types(Writer& writer, std::span<const ValueType> types) {
    for (const ValueType type : types) {
        writer.u1(type.tag);
        if (type.tag >= ValueType::object) {
            writer.u2(type.detail);
        }
    }
}

}  // namespace

std::optional<std::vector<TypeFrame>> read_stack_map(std::string_view attribute_body,
                                                     const MethodInfo& method, ClassFile& file) {
    const auto parameters = parameters_of(method.descriptor);
    if (!parameters) {
        return std::nullopt;
    }
    // The first frame's distance counts from just before the code.
    TypeFrame frame{.offset = UINT32_MAX};
    frame.locals.reserve(parameters->size() + 1);
    if (method.name == "<init>") {
        frame.locals.push_back({ValueType::unconstructed_this});
    } else if ((method.flags & static_flag) == 0 && method.name != "<clinit>") {
        frame.locals.push_back({ValueType::object, file.this_class});
    }
    for (const std::string_view type : *parameters) {
        frame.locals.push_back(type_of_parameter(type, file.pool));
    }
    Reader reader{attribute_body};
    std::vector<TypeFrame> frames;
    for (size_t left = reader.u2(), types = 0; left > 0; --left) {
        const bool is_read = read_frame(reader, frame);
        types += frame.locals.size() + frame.stack.size();
        if (!is_read || frame.offset > UINT16_MAX || types > most_types_in_frames) {
            return std::nullopt;
        }
        frames.push_back(frame);
    }
    return reader.is_at_end() ? std::optional{std::move(frames)} : std::nullopt;
}

std::string write_stack_map(std::span<const TypeFrame> frames) {
    Writer writer;
    writer.u2(frames.size());
    const TypeFrame* before = nullptr;
    for (const TypeFrame& frame : frames) {
        const uint32_t distance = before != nullptr ? frame.offset - before->offset - 1 : frame.offset;
        if (before == nullptr || before->locals != frame.locals || frame.stack.size() > 1) {
            write_types(writer.u1(full_form).u2(distance).u2(frame.locals.size()), frame.locals);
            writer.u2(frame.stack.size());
        } else if (distance < one_value_form) {
            writer.u1(distance + (frame.stack.empty() ? 0 : one_value_form));
        } else {
            writer.u1(frame.stack.empty() ? far_same_form : far_one_value_form).u2(distance);
        }
        write_types(writer, frame.stack);
        before = &frame;
    }
    return std::move(writer.bytes);
}

}  // namespace perf_java::bytecode
