#include "stacks/unwind/frame_table.h"

namespace perf_java::unwind {

JvmFrameId FrameTable::java(FrameKind kind, const Method* method, uint32_t line) {
    return method != nullptr ? intern(kind, *method, line)
                             : intern(kind, {.name = "[unknown Java method]"}, 0, true);
}

JvmFrameId FrameTable::stub(std::string_view name) {
    return intern(FrameKind::stub, {.name = std::string{name}}, 0);
}

JvmFrameId FrameTable::gap() {
    return intern(FrameKind::label, {.name = "[frames in the heap]"}, 0);
}

JvmFrameId FrameTable::intern(FrameKind kind, const Method& method, uint32_t line, bool is_unnamed) {
    key_.assign(1, char(kind));
    key_.append(reinterpret_cast<const char*>(&line), sizeof line);
    for (const std::string* part :
         {&method.class_signature, &method.name, &method.signature, &method.source_file}) {
        key_.append(*part).push_back('\0');
    }
    const auto [place, is_new] = ids_.try_emplace(key_, frames_.size());
    if (is_new) {
        frames_.push_back({kind, method.class_signature, method.name, method.signature, method.source_file,
                           line, method.first_line, is_unnamed});
    }
    return place->second;
}

}  // namespace perf_java::unwind
