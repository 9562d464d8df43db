#include "protocol/messages.h"

#include <algorithm>
#include <limits>
#include <tuple>

namespace perf_java {

namespace {

/// The fields of each message and of its parts, in the order in which they are sent.
template <typename M>
constexpr auto fields_of() {
    using std::is_same_v, std::tuple;
    if constexpr (is_same_v<M, AgentFailure>) {
        return tuple{&M::status, &M::cause, &M::fix};
    } else if constexpr (is_same_v<M, Answer>) {
        return tuple{&M::texts};
    } else if constexpr (std::is_base_of_v<Tick, M>) {
        return tuple{&M::time};
    } else if constexpr (is_same_v<M, Dropped>) {
        return tuple{&M::topic, &M::count, &M::warning};
    } else if constexpr (std::is_base_of_v<ThreadName, M>) {
        return tuple{&M::time, &M::tid, &M::name};
    } else if constexpr (is_same_v<M, GcPause>) {
        return tuple{&M::start, &M::length};
    } else if constexpr (is_same_v<M, ClassLoad>) {
        return tuple{&M::time, &M::tid, &M::class_signature};
    } else if constexpr (is_same_v<M, Compilation>) {
        return tuple{&M::time, &M::address,   &M::size,         &M::class_signature,
                     &M::name, &M::signature, &M::inlined_count};
    } else if constexpr (is_same_v<M, StackMethod>) {
        return tuple{&M::id, &M::method, &M::lines};
    } else if constexpr (is_same_v<M, Method>) {
        return tuple{&M::class_signature, &M::name, &M::signature, &M::source_file};
    } else if constexpr (is_same_v<M, std::pair<uint32_t, uint32_t>>) {
        return tuple{&M::first, &M::second};
    } else if constexpr (is_same_v<M, StackSample>) {
        return tuple{&M::time,   &M::id,           &M::tid,       &M::thread_name, &M::class_signature,
                     &M::size,   &M::interval,     &M::is_cut,    &M::calls,       &M::virtual_id,
                     &M::weight, &M::resumes_wait, &M::timed_call};
    } else if constexpr (is_same_v<M, StackSample::Call>) {
        return tuple{&M::method, &M::bytecode_index};
    } else if constexpr (is_same_v<M, CallTotals>) {
        return tuple{&M::context, &M::calls, &M::self_time, &M::total_time, &M::latency, &M::longest};
    } else if constexpr (is_same_v<M, TimedCall>) {
        return tuple{&M::totals, &M::odds, &M::is_slow, &M::has_stack};
    } else if constexpr (is_same_v<M, CallMethods>) {
        return tuple{&M::methods};
    } else if constexpr (is_same_v<M, CallContexts>) {
        return tuple{&M::contexts};
    } else if constexpr (is_same_v<M, CallCounts>) {
        return tuple{&M::since,      &M::time,     &M::tid,           &M::thread_name,
                     &M::virtual_id, &M::are_open, &M::are_by_method, &M::rows};
    } else if constexpr (is_same_v<M, LeftAlone>) {
        return tuple{&M::method, &M::reason};
    } else if constexpr (is_same_v<M, Release>) {
        return tuple{&M::time, &M::id};
    } else {
        static_assert(std::is_empty_v<M>);
        return tuple{};
    }
}

template <typename Value>
void put_field(Fields& fields, const Value& value) {
    if constexpr (std::is_scalar_v<Value>) {
        fields.number(static_cast<uint64_t>(value));
    } else if constexpr (std::is_same_v<Value, std::chrono::nanoseconds>) {
        fields.time(value);
    } else if constexpr (std::is_same_v<Value, std::string>) {
        fields.text(value);
    } else if constexpr (requires { value.has_value(); }) {
        put_field(fields, value.value_or(typename Value::value_type{}));
    } else if constexpr (std::ranges::range<Value>) {
        fields.number(value.size());
        std::ranges::for_each(value, [&](const auto& item) { put_field(fields, item); });
    } else {
        std::apply([&](auto... member) { (put_field(fields, value.*member), ...); }, fields_of<Value>());
    }
}

template <typename Value>
void take_field(FieldReader& fields, Value& value) {
    constexpr size_t longest_list = 1 << 20;
    if constexpr (std::is_enum_v<Value>) {
        value = static_cast<Value>(fields.index(std::is_same_v<Value, Topic> ? topic_count : 256));
    } else if constexpr (std::is_scalar_v<Value>) {
        value = fields.number(std::numeric_limits<Value>::max());
    } else if constexpr (std::is_same_v<Value, std::chrono::nanoseconds>) {
        value = fields.time();
    } else if constexpr (std::is_same_v<Value, std::string>) {
        value = fields.text();
    } else if constexpr (requires { value.has_value(); }) {
        // An optional field comes last, and an older agent does not send it.
        if (!fields.rest().empty()) {
            take_field(fields, value.emplace());
        }
    } else if constexpr (std::is_same_v<Value, Method>) {
        std::apply([&](auto... text) { ((value.*text = clean_name(fields.text())), ...); },
                   fields_of<Method>());
    } else if constexpr (std::ranges::range<Value>) {
        value.resize(fields.number(std::min(fields.rest().size(), longest_list)));
        std::ranges::for_each(value, [&](auto& item) { take_field(fields, item); });
    } else {
        std::apply([&](auto... member) { (take_field(fields, value.*member), ...); }, fields_of<Value>());
    }
}

constexpr RecordType type_at(size_t index) {
    return static_cast<RecordType>(static_cast<size_t>(RecordType::error) + index);
}

template <size_t index>
constexpr bool is_past_last_type =
    std::is_same_v<std::variant_alternative_t<index, AgentMessage>, DamagedRecord>;

template <size_t index>
std::string encode_from(const AgentMessage& message) {
    if constexpr (is_past_last_type<index>) {
        return {};
    } else if (const auto* content = std::get_if<index>(&message)) {
        Fields fields;
        put_field(fields, *content);
        return fields.as(type_at(index));
    } else {
        return encode_from<index + 1>(message);
    }
}

template <size_t index>
AgentMessage decode_from(Record& record) {
    if constexpr (is_past_last_type<index>) {
        return record;
    } else if (record.type == type_at(index)) {
        std::variant_alternative_t<index, AgentMessage> content;
        take_field(record.fields, content);
        return record.fields.ok() ? AgentMessage{std::move(content)} : DamagedRecord{record.type};
    } else {
        return decode_from<index + 1>(record);
    }
}

}  // namespace

std::string encode_request(const AgentRequest& request) {
    Fields fields;
    fields.number(protocol_version).number(static_cast<uint64_t>(request.verb)).text(request.options);
    fields.number(request.topics.bits).number(request.interval);
    return fields.number(request.live)
        .number(request.hold_at_exit)
        .time(request.since)
        .number(request.may_thin)
        .number(request.takes_loads)
        .number(request.only_new_code)
        .number(request.must_match)
        .time(request.slower_than)
        .number(request.call_depth)
        .as(RecordType::request);
}

std::optional<AgentRequest> decode_request(Record record) {
    FieldReader& fields = record.fields;
    if (record.type != RecordType::request || fields.number() != protocol_version) {
        return std::nullopt;
    }
    AgentRequest request;
    request.verb = static_cast<Verb>(fields.number(static_cast<uint64_t>(Verb::restore)));
    request.options = fields.text();
    request.topics.bits = fields.index(1U << topic_count);
    request.interval = fields.number(INT32_MAX);
    request.live = fields.number() != 0;
    request.hold_at_exit = fields.number() != 0;
    request.since = fields.time();
    request.may_thin = fields.number() != 0;
    for (bool* optional : {&request.takes_loads, &request.only_new_code, &request.must_match}) {
        *optional = !fields.rest().empty() && fields.number() != 0;
    }
    if (!fields.rest().empty()) {
        request.slower_than = fields.time();
        request.call_depth = fields.number(INT32_MAX);
    }
    return fields.ok() ? std::optional{request} : std::nullopt;
}

std::string encode_message(const AgentMessage& message) {
    return encode_from<0>(message);
}

AgentMessage decode_message(Record record) {
    return decode_from<0>(record);
}

}  // namespace perf_java
