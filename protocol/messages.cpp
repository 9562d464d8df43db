#include "protocol/messages.h"

namespace perf_java {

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
        .as(RecordType::request);
}

std::optional<AgentRequest> decode_request(Record record) {
    FieldReader& fields = record.fields;
    if (record.type != RecordType::request || fields.number() != protocol_version) {
        return std::nullopt;
    }
    AgentRequest request;
    request.verb = static_cast<Verb>(fields.number(static_cast<uint64_t>(Verb::lend_memory)));
    request.options = fields.text();
    request.topics.bits = fields.index(1U << topic_count);
    request.interval = fields.number(INT32_MAX);
    request.live = fields.number() != 0;
    request.hold_at_exit = fields.number() != 0;
    request.since = fields.time();
    request.may_thin = fields.number() != 0;
    for (bool* optional : {&request.takes_loads, &request.only_new_code}) {
        *optional = !fields.rest().empty() && fields.number() != 0;
    }
    return fields.ok() ? std::optional{request} : std::nullopt;
}

std::string encode_sample(const StackSample& sample) {
    Fields fields;
    fields.time(sample.time).number(sample.id).number(sample.tid).text(sample.thread_name);
    fields.text(sample.class_signature).number(sample.size).number(sample.interval).number(sample.is_cut);
    fields.number(sample.calls.size());
    for (const StackSample::Call& call : sample.calls) {
        fields.number(call.method).number(call.bytecode_index);
    }
    return fields.as(RecordType::sample);
}

std::optional<StackSample> decode_sample(FieldReader fields) {
    StackSample sample;
    sample.time = fields.time();
    sample.id = fields.number();
    sample.tid = fields.number(INT32_MAX);
    sample.thread_name = fields.text();
    sample.class_signature = fields.text();
    sample.size = fields.number(uint64_t{1} << 40);
    sample.interval = fields.number(INT32_MAX);
    sample.is_cut = fields.number() != 0;
    sample.calls.resize(fields.count());
    for (StackSample::Call& call : sample.calls) {
        call.method = fields.number();
        call.bytecode_index = fields.number(UINT32_MAX);
    }
    return fields.ok() ? std::optional{std::move(sample)} : std::nullopt;
}

}  // namespace perf_java
