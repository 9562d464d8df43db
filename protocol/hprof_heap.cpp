#include "protocol/hprof_heap.h"

namespace perf_java::hprof {
namespace {

/// Both ends are of one build, so a record's type is the message's place in HeapMessage, after this.
constexpr size_t first_heap_type = 128;

/// Gives `field` the fields of a message, in their order in its record.
template <typename Message, typename Field>
void for_heap_fields(Message& message, Field& field) {
    using Plain = std::remove_const_t<Message>;
    if constexpr (std::is_same_v<Plain, SiteMethod>) {
        auto& method = message.method;
        field(message.id, method.class_signature, method.name, method.signature, method.source_file,
              message.is_native, message.lines);
    } else if constexpr (std::is_same_v<Plain, NewSite>) {
        field(message.class_signature, message.thread, message.calls);
    } else if constexpr (std::is_same_v<Plain, SiteTally>) {
        field(message.site, message.live_bytes, message.live_objects, message.allocated_bytes,
              message.allocated_objects);
    } else if constexpr (std::is_same_v<Plain, FolderWanted>) {
        field(message.jdk_version);
    } else if constexpr (std::is_same_v<Plain, FolderGiven>) {
        field(message.path);
    } else if constexpr (std::is_same_v<Plain, Pin>) {
        field(message.address, message.number, message.is_thread);
    } else if constexpr (std::is_same_v<Plain, HeapWarning>) {
        field(message.text);
    } else {
        field(message.has_counts, message.has_dump);
    }
}

struct HeapFieldWriter {
    Fields fields;

    void operator()(const auto&... values) { (put(values), ...); }
    void put(uint64_t number) { fields.number(number); }
    void put(const std::string& text) { fields.text(text); }
    template <typename Pair>
    void put(const std::vector<Pair>& pairs) {
        put(pairs.size());
        for (const auto& [first, second] : pairs) {
            (*this)(first, second);
        }
    }
};

struct HeapFieldReader {
    FieldReader fields;

    void operator()(auto&... values) { (get(values), ...); }
    void get(bool& flag) { flag = fields.number(1) != 0; }
    void get(uint32_t& number) { number = fields.number(UINT32_MAX); }
    void get(uint64_t& number) { number = fields.number(); }
    void get(std::string& text) { text = fields.text(); }
    template <typename Pair>
    void get(std::vector<Pair>& pairs) {
        pairs.resize(fields.count());
        for (auto& [first, second] : pairs) {
            (*this)(first, second);
        }
    }
};

template <size_t Place = 0>
std::optional<HeapMessage> decode_from_place(const Record& record) {
    if constexpr (Place == std::variant_size_v<HeapMessage>) {
        return std::nullopt;
    } else {
        if (static_cast<size_t>(record.type) != first_heap_type + Place) {
            return decode_from_place<Place + 1>(record);
        }
        std::variant_alternative_t<Place, HeapMessage> message;
        HeapFieldReader reader{record.fields};
        for_heap_fields(message, reader);
        return reader.fields.ok() ? std::optional<HeapMessage>{std::move(message)} : std::nullopt;
    }
}

}  // namespace

std::string encode_heap_message(const HeapMessage& message) {
    HeapFieldWriter writer;
    std::visit([&](const auto& one) { for_heap_fields(one, writer); }, message);
    return writer.fields.as(static_cast<RecordType>(first_heap_type + message.index()));
}

std::optional<HeapMessage> decode_heap_message(Record record) {
    return decode_from_place(record);
}

}  // namespace perf_java::hprof
