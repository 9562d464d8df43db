#include "formats/jfr/chunk_stacks.h"

#include <fmt/core.h>

#include <algorithm>

#include "formats/jfr/layout.h"
#include "formats/jfr/varint_runs.h"
#include "os/error.h"
#include "os/text.h"
#include "protocol/lock_names.h"

namespace perf_java::jfr {
namespace {

constexpr size_t most_stack_nodes = 50'000'000;

const Type* constant_type(const Metadata& metadata, std::string_view name) {
    const auto found = std::ranges::find_if(metadata.constants,
                                            [&](const auto& entry) { return entry.second->name == name; });
    return found != metadata.constants.end() ? found->second : nullptr;
}

/// JFR has every park. By custom the synchronizer of a lock is a nested class whose name ends with `Sync`.
std::optional<std::string> lock_parked_on(const std::string& signature) {
    return signature.ends_with("Sync;") || signature.ends_with("Lock;") || signature.ends_with("Mutex;")
               ? lock_of_synchronizer(signature)
               : std::nullopt;
}

}  // namespace

void NameBudget::spend(size_t size) {
    if (size > bytes) {
        throw Error{fmt::format("The names in {} come to over 1 GiB", input_name),
                    "Cut it up with `jfr disassemble`, and read the parts one at a time."};
    }
    bytes -= size;
}

ChunkStacks::ChunkStacks(const Metadata& metadata, const Constants& constants, TrackSet& tracks, int32_t pid,
                         NameBudget& budget)
    : constants_{constants},
      tracks_{tracks},
      tables_{tracks.tables()},
      pid_{pid},
      budget_{budget},
      stack_type_{constant_type(metadata, "jdk.types.StackTrace")},
      method_type_{constant_type(metadata, "jdk.types.Method")},
      class_type_{constant_type(metadata, "java.lang.Class")},
      thread_type_{constant_type(metadata, "java.lang.Thread")},
      unknown_frame_{tables_.intern_frame("[unknown]", FrameKind::label)} {
    if (method_type_ != nullptr) {
        method_fields_ = {method_type_->field_named("type"), method_type_->field_named("name"),
                          method_type_->field_named("descriptor")};
    }
    frames_index_ = stack_type_ != nullptr ? stack_type_->field_named("frames") : most_fields;
    const Field* frames = frames_index_ != most_fields ? &stack_type_->fields[frames_index_] : nullptr;
    if (frames != nullptr && frames->is_array && frames->type != nullptr &&
        (frames->storage == Storage::record || frames->is_constant)) {
        frames_field_ = frames;
        truncated_index_ = stack_type_->field_named("truncated");
        method_index_ = frames->type->field_named("method");
        line_index_ = frames->type->field_named("lineNumber");
        bytecode_index_ = frames->type->field_named("bytecodeIndex");
        kind_index_ = frames->type->field_named("type");
        has_usual_frames_ =
            !frames->is_constant && frames->type->varints == 4 && method_index_ == 0 && kind_index_ == 3;
        if (!tracks.keeps_lines()) {
            line_index_ = bytecode_index_ = most_fields;
        }
    }
}

ChunkStacks::Stack ChunkStacks::read_stack(uint64_t key) {
    if (frames_field_ == nullptr || !constants_.read(stack_type_, key, stack_values_)) {
        return {tables_.push(empty_stack, tables_.intern_frame(no_stack_frame_name, FrameKind::label))};
    }
    Cursor cursor{stack_values_[frames_index_].bytes};
    const size_t depth = cursor.count(constants_.reader().integer(cursor));
    if (tables_.stacks().size() + depth > most_stack_nodes) {
        throw Error{fmt::format("The distinct stacks of {} have over 50 million frames", budget_.input_name),
                    "Cut it up with `jfr disassemble`, and read the parts one at a time."};
    }
    leaf_first_.resize(depth);
    if (has_usual_frames_) {
        read_usual_frames(cursor.position());
    } else {
        std::ranges::generate(leaf_first_, [&] { return decode_frame(cursor); });
    }
    Stack stack{.is_cut = stack_values_[truncated_index_].number != 0,
                .unnamed_frames = static_cast<uint32_t>(std::ranges::count(leaf_first_, unknown_frame_))};
    if (stack.is_cut) {
        leaf_first_.push_back(tables_.intern_frame(truncated_frame_name, FrameKind::label));
    }
    for (auto frame = leaf_first_.rbegin(); frame != leaf_first_.rend(); ++frame) {
        stack.id = tables_.push(stack.id, *frame);
    }
    return stack;
}

void ChunkStacks::read_usual_frames(const char* start) {
    const bool has_lines = line_index_ != most_fields || bytecode_index_ != most_fields;
    VarintRun run{start};
    for (FrameId& frame : leaf_first_) {
        const char* method = run.position();
        const char* line = run.next();
        run.next();
        const char* kind = run.next();
        const char* end = run.next();
        const char* rest = has_lines ? line : kind;
        const auto decode = [&] {
            Cursor cursor{{method, end}};
            return decode_frame(cursor);
        };
        if (line - method > 8 || end - rest > 8) [[unlikely]] {
            frame = decode();
            continue;
        }
        // A varint's bytes say where it ends, so zeros after them make no two alike.
        const std::pair key{first_bytes_at(method, line - method), first_bytes_at(rest, end - rest)};
        const auto known = frames_.find(key);
        frame = known != frames_.end() ? known->second : frames_.emplace(key, decode()).first->second;
    }
}

FrameId ChunkStacks::decode_frame(Cursor& cursor) {
    if (!frames_field_->is_constant) {
        constants_.reader().fields(cursor, *frames_field_->type, frame_values_);
    } else if (!constants_.read(frames_field_->type,
                                constants_.reader().number(cursor, frames_field_->storage), frame_values_)) {
        return unknown_frame_;
    }
    auto [frame, is_java, name_size] =
        cached(methods_, frame_values_[method_index_].number, &ChunkStacks::read_method);
    if (name_size == 0) {
        return unknown_frame_;
    }
    frame.line = std::max(static_cast<int32_t>(frame_values_[line_index_].number), 0);
    if (is_java) {
        frame.kind = cached(kinds_, frame_values_[kind_index_].number, &ChunkStacks::read_frame_kind);
        frame.bytecode_index =
            bytecode_index_ == most_fields
                ? -1
                : std::max(static_cast<int32_t>(frame_values_[bytecode_index_].number), -1);
    }
    const size_t known = tables_.frames().size();
    const FrameId id = tables_.intern(frame);
    // Each frame is spelled, and takes room in the tables.
    budget_.spend(id == known ? name_size + 3 * sizeof frame : 0);
    return id;
}

ChunkStacks::NamedMethod ChunkStacks::read_method(uint64_t key) {
    Values& values = method_values_;
    if (!constants_.read(method_type_, key, values)) {
        return {};
    }
    const TextId name = interned(*method_type_, values, method_fields_.name);
    const TextId descriptor = interned(*method_type_, values, method_fields_.descriptor);
    const uint64_t holder = values[method_fields_.holder].number;
    const TextId signature = cached(signatures_, holder, &ChunkStacks::read_signature);
    const size_t name_size =
        name == empty_text ? 0 : tables_.text(signature).size() + tables_.text(name).size();
    const auto* other = std::ranges::find(other_frames, tables_.text(descriptor), &OtherFrame::descriptor);
    if (other == std::end(other_frames) && signature != empty_text) {
        const TextId known = tables_.text(descriptor) == unknown_descriptor ? empty_text : descriptor;
        return {{.class_signature = signature, .method = name, .descriptor = known}, true, name_size};
    }
    const std::string_view module = tables_.text(signature);
    return {
        {.name = name,
         .kind = other != std::end(other_frames) ? other->kind : FrameKind::native,
         .module = tables_.intern(module.starts_with('L') ? module.substr(1, module.size() - 2) : module)},
        false,
        name_size};
}

FrameKind ChunkStacks::read_frame_kind(uint64_t key) {
    const std::string name =
        kind_index_ == most_fields
            ? ""
            : constants_.text_of_constant(frames_field_->type->fields[kind_index_].type, key);
    // The frame of a native method is Java's too, as it is in our own recordings.
    return name == "Interpreted" ? FrameKind::interpreted
           : name == "Inlined"   ? FrameKind::inlined
                                 : FrameKind::compiled;
}

ThreadId ChunkStacks::read_thread(uint64_t key) {
    Values values;
    if (!constants_.read(thread_type_, key, values)) {
        return tables_.intern(Thread{.pid = pid_});
    }
    const auto number = [&](std::string_view field) {
        return static_cast<int64_t>(values[thread_type_->field_named(field)].number);
    };
    std::string name;
    for (const std::string_view field : {"javaName", "osName", "name"}) {
        name = name.empty() ? text(*thread_type_, values, field) : name;
    }
    // JDK 19 called the flag `isVirtual`. In version 0.9 the key is the kernel's id.
    const bool is_virtual = number("virtual") != 0 || number("isVirtual") != 0;
    const int64_t id = is_virtual                                               ? number("javaThreadId")
                       : thread_type_->field_named("osThreadId") != most_fields ? number("osThreadId")
                                                                                : static_cast<int64_t>(key);
    const size_t known = tables_.threads().size();
    const ThreadId thread = tracks_.intern(pid_, id > 0 ? id : -1, name, is_virtual);
    budget_.spend(thread == known ? 3 * sizeof(Thread) : 0);
    return thread;
}

std::optional<ChunkStacks::Class> ChunkStacks::read_class(uint64_t key) {
    const std::string signature{tables_.text(cached(signatures_, key, &ChunkStacks::read_signature))};
    if (signature.empty()) {
        return std::nullopt;
    }
    const auto frame_of = [&](const std::string& leaf) {
        return tables_.intern(Frame{.class_signature = tables_.intern(leaf)});
    };
    const std::optional<std::string> lock = lock_parked_on(signature);
    return Class{frame_of(signature), lock ? std::optional{frame_of(*lock)} : std::nullopt};
}

TextId ChunkStacks::read_signature(uint64_t key) {
    const std::string name =
        constants_.read(class_type_, key, class_values_) ? text(*class_type_, class_values_, "name") : "";
    // "java/lang/String", or "[I".
    return tables_.intern(name.empty() || name.starts_with('[') ? name : 'L' + name + ';');
}

TextId ChunkStacks::interned(const Type& type, const Values& values, size_t field) {
    const auto intern = [&] { return tables_.intern(clean_name(constants_.text(type, values, field))); };
    if (field == most_fields || !type.fields[field].is_constant || type.fields[field].type == nullptr) {
        return intern();
    }
    const auto [entry, is_new] = symbols_.try_emplace({type.fields[field].type->id, values[field].number});
    if (is_new) {
        entry.value() = intern();
    }
    return entry->second;
}

std::string ChunkStacks::text(const Type& type, const Values& values, std::string_view field) {
    return clean_name(constants_.text(type, values, type.field_named(field)));
}

}  // namespace perf_java::jfr
