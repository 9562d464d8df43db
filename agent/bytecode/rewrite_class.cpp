#include "agent/bytecode/rewrite_class.h"

#include "agent/bytecode/rewrite_method.h"

namespace perf_java::bytecode {

RewrittenClass rewrite_class(ClassFile& file, std::string_view probe_class, const MethodChoice& choose) {
    RewrittenClass result;
    std::vector<const MethodInfo*> changed;
    Writer tail;
    const char* copied_up_to = file.tail.data();
    for (const MethodInfo& method : file.methods) {
        const Attribute* code = file.find(method.attributes, "Code");
        const std::optional<uint32_t> number = code != nullptr ? choose(method) : std::nullopt;
        if (!number) {
            continue;
        }
        const RewrittenCode rewritten = rewrite_method(file, method, code->body, probe_class, *number);
        if (rewritten.body.empty()) {
            result.refusals.push_back({&method, rewritten.refusal});
            continue;
        }
        const char* length_field = code->body.data() - 4;
        tail.put({copied_up_to, length_field}).u4(rewritten.body.size()).put(rewritten.body);
        copied_up_to = code->body.data() + code->body.size();
        changed.push_back(&method);
    }
    if (file.pool.has_overflowed()) {
        for (const MethodInfo* method : changed) {
            result.refusals.push_back({method, "its class has no room for more constants"});
        }
    } else if (!changed.empty()) {
        Writer whole;
        file.pool.write(whole.put(file.head));
        whole.put(tail.bytes).put({copied_up_to, file.tail.data() + file.tail.size()});
        result.bytes = std::move(whole.bytes);
    }
    return result;
}

}  // namespace perf_java::bytecode
