#include "protocol/hprof_messages.h"

#include <concepts>

namespace perf_java::hprof {
namespace {

/// Calls `visit` with the fields of `value`, which may be const, in their order on the wire.
template <typename Value, typename Visit>
void visit_wire_fields(Value& value, Visit& visit) {
    using Type = std::remove_const_t<Value>;
    const auto all = [&](auto&... fields) { (visit(fields), ...); };
    if constexpr (std::same_as<Type, ThreadStart>) {
        all(value.number, value.java_id, value.name, value.group, value.parent_group, value.tid);
    } else if constexpr (std::same_as<Type, ThreadEnd>) {
        all(value.number);
    } else if constexpr (std::same_as<Type, WaitLine>) {
        all(value.thread, value.class_signature, value.has_ended, value.milliseconds);
    } else if constexpr (std::same_as<Type, TraceFrame>) {
        all(value.method.class_signature, value.method.name, value.method.signature, value.method.source_file,
            value.line);
    } else if constexpr (std::same_as<Type, ThreadStack>) {
        all(value.number, value.state, value.frames);
    } else if constexpr (std::same_as<Type, MonitorUse>) {
        all(value.class_signature, value.owner, value.entry_count, value.entering, value.awaiting_notice);
    } else if constexpr (std::same_as<Type, DumpRequest>) {
        all(value.is_last, value.dropped);
    } else if constexpr (std::same_as<Type, Settings>) {
        all(value.heap_sites, value.heap_dump, value.cpu_samples, value.cpu_times, value.monitor,
            value.lineno, value.thread, value.dumps_on_exit, value.depth, value.shared_descriptor);
    } else if constexpr (std::same_as<Type, Reply>) {
        all(value.exit_status, value.out, value.err, value.settings, value.agent_path);
    } else {
        static_assert(std::same_as<Type, Pulse>);
    }
}

struct WireWriter {
    Fields fields;

    void operator()(const std::string& text) { fields.text(text); }

    void operator()(const std::optional<uint32_t>& number) { fields.number(number ? *number + 1 : 0); }

    template <typename Element>
    void operator()(const std::vector<Element>& list) {
        fields.number(list.size());
        for (const Element& element : list) {
            (*this)(element);
        }
    }

    template <typename Value>
    void operator()(const Value& value) {
        if constexpr (std::integral<Value>) {
            fields.number(static_cast<uint64_t>(value));
        } else {
            visit_wire_fields(value, *this);
        }
    }
};

struct WireReader {
    FieldReader fields;

    void operator()(std::string& text) { text = fields.text(); }

    void operator()(std::optional<uint32_t>& number) {
        if (const uint64_t above = fields.number(UINT32_MAX); above != 0) {
            number = above - 1;
        }
    }

    template <typename Element>
    void operator()(std::vector<Element>& list) {
        list.resize(fields.count());
        for (Element& element : list) {
            (*this)(element);
        }
    }

    template <typename Value>
    void operator()(Value& value) {
        if constexpr (std::integral<Value>) {
            value = static_cast<Value>(fields.number());
        } else {
            visit_wire_fields(value, *this);
        }
    }
};

/// A record's type is the index of its message in the variant.
template <size_t index = 0>
std::optional<Message> read_alternative(size_t type, WireReader& reader) {
    if constexpr (index == std::variant_size_v<Message>) {
        return std::nullopt;
    } else if (type != index) {
        return read_alternative<index + 1>(type, reader);
    } else {
        std::variant_alternative_t<index, Message> message;
        reader(message);
        return reader.fields.ok() ? std::optional<Message>{std::move(message)} : std::nullopt;
    }
}

}  // namespace

std::string encode(const Message& message) {
    WireWriter writer;
    std::visit(writer, message);
    return writer.fields.as(static_cast<RecordType>(message.index()));
}

std::optional<Message> decode(Record record) {
    WireReader reader{record.fields};
    return read_alternative(static_cast<size_t>(record.type), reader);
}

}  // namespace perf_java::hprof
