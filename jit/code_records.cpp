#include "jit/code_records.h"

#include <utility>

namespace perf_java {
namespace {

constexpr uint32_t deepest_inline_chain = 1024;

template <typename Entry>
bool define_entry(std::vector<Entry>& table, size_t id, Entry entry) {
    if (id == table.size()) {
        table.push_back(std::move(entry));
    } else {
        table[id] = std::move(entry);
    }
    return true;
}

bool read_inline_frames(FieldReader& fields, Code& code) {
    code.frames.resize(fields.count());
    std::vector<uint32_t> depths(code.frames.size());
    for (uint32_t i = 0; i < code.frames.size(); ++i) {
        InlineFrame& frame = code.frames[i];
        frame.position.method = fields.index(code.methods.size());
        frame.position.line = fields.number(UINT32_MAX);
        if (const uint32_t distance = fields.number(i); distance != 0) {
            frame.caller = i - distance;
            depths[i] = depths[frame.caller] + 1;
        }
        if (depths[i] > deepest_inline_chain) {
            return false;
        }
    }
    return fields.ok();
}

bool read_inline_ranges(FieldReader& fields, Code& code) {
    code.ranges.resize(fields.count());
    uint32_t end = 0;
    for (InlineRange& range : code.ranges) {
        const uint32_t size = fields.number(code.size - end);
        if (size == 0) {
            return false;
        }
        end += size;
        range = {end, fields.index(code.frames.size())};
    }
    return fields.ok() && (code.ranges.empty() || end == code.size);
}

}  // namespace

uint32_t CodeEncoder::text_id(const std::string& text, std::string& stream) {
    const auto [entry, is_new] = texts_.try_emplace(text, texts_.size());
    if (is_new) {
        Fields{}.number(entry->second).text(text).append_as(RecordType::text, stream);
    }
    return entry->second;
}

uint32_t CodeEncoder::method_id(const Method& method, std::string& stream) {
    const std::array<uint32_t, 5> parts{text_id(method.class_signature, stream), text_id(method.name, stream),
                                        text_id(method.signature, stream),
                                        text_id(method.source_file, stream), method.first_line};
    const auto [entry, is_new] = methods_.try_emplace(parts, methods_.size());
    if (is_new) {
        Fields fields;
        fields.number(entry->second);
        for (const uint32_t part : parts) {
            fields.number(part);
        }
        fields.append_as(RecordType::method, stream);
    }
    return entry->second;
}

void CodeEncoder::load(std::chrono::nanoseconds time, const Code& code, std::string& stream) {
    if (texts_.size() + methods_.size() > most_entries_) {
        *this = CodeEncoder{most_entries_};
    }
    Fields fields;
    fields.time(time).number(code.start).number(code.size).number(code.methods.size());
    if (code.is_stub()) {
        fields.number(text_id(code.stub_name, stream)).append_as(RecordType::load, stream);
        return;
    }
    for (const MethodRef& method : code.methods) {
        fields.number(method_id(*method, stream));
    }
    fields.number(code.frames.size());
    for (uint32_t i = 0; i < code.frames.size(); ++i) {
        const auto& [position, caller] = code.frames[i];
        fields.number(position.method).number(position.line);
        fields.number(caller == InlineFrame::no_caller ? 0 : i - caller);
    }
    fields.number(code.ranges.size());
    uint32_t end = 0;
    for (const InlineRange& range : code.ranges) {
        fields.number(range.end - std::exchange(end, range.end)).number(range.frame);
    }
    fields.append_as(RecordType::load, stream);
}

void CodeEncoder::unload(std::chrono::nanoseconds time, uint64_t start, std::string& stream) {
    Fields{}.time(time).number(start).append_as(RecordType::unload, stream);
}

bool CodeDecoder::apply(Record record, CodeTimeline& timeline) {
    FieldReader& fields = record.fields;
    allowance_ += 64 * static_cast<int64_t>(fields.rest().size());
    switch (record.type) {
        case RecordType::text:
            return read_text(fields);
        case RecordType::method:
            return read_method(fields);
        case RecordType::load:
            return read_load(fields, timeline);
        case RecordType::unload: {
            const auto time = fields.time();
            const uint64_t start = fields.number();
            if (fields.ok()) {
                timeline.unload(time, start);
            }
            return fields.ok();
        }
        default:
            return true;
    }
}

bool CodeDecoder::read_text(FieldReader& fields) {
    const size_t id = fields.number(texts_.size());
    std::string text = clean_name(fields.text());
    return fields.ok() && define_entry(texts_, id, std::move(text));
}

std::string CodeDecoder::copy_of_text(FieldReader& fields) {
    const uint32_t id = fields.index(texts_.size());
    if (!fields.ok()) {
        return {};
    }
    allowance_ -= static_cast<int64_t>(texts_[id].size());
    return texts_[id];
}

bool CodeDecoder::read_method(FieldReader& fields) {
    const size_t id = fields.number(methods_.size());
    Method method{copy_of_text(fields), copy_of_text(fields), copy_of_text(fields), copy_of_text(fields),
                  static_cast<uint32_t>(fields.number(UINT32_MAX))};
    return fields.ok() && allowance_ >= 0 &&
           define_entry(methods_, id, std::make_shared<const Method>(std::move(method)));
}

bool CodeDecoder::read_load(FieldReader& fields, CodeTimeline& timeline) {
    const auto time = fields.time();
    Code code;
    code.start = fields.number();
    code.size = fields.number(UINT32_MAX);
    code.methods.resize(fields.count());
    for (MethodRef& method : code.methods) {
        const uint32_t id = fields.index(methods_.size());
        if (!fields.ok()) {
            return false;
        }
        method = methods_[id];
    }
    if (code.is_stub()) {
        code.stub_name = copy_of_text(fields);
    } else if (!read_inline_frames(fields, code) || !read_inline_ranges(fields, code)) {
        return false;
    }
    if (!fields.ok() || allowance_ < 0) {
        return false;
    }
    timeline.load(time, std::move(code));
    return true;
}

}  // namespace perf_java
