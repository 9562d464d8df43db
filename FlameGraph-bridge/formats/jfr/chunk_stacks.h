#pragma once

#include "formats/jfr/constants.h"
#include "formats/jfr/track_set.h"

namespace perf_java::jfr {

/// The only frame of an event for which JFR took no stack, or whose stack is not in its chunk.
constexpr std::string_view no_stack_frame_name = "[no stack]";

/// What a file's names may still take, since a small file can use a long name many times.
struct NameBudget {
    std::string input_name;
    uint64_t bytes = uint64_t{1} << 30;

    /// Throws once it is used up.
    void spend(size_t size);
};

/// Turns one chunk's constants into stacks, frames and threads of the shared tables, each once.
class ChunkStacks {
public:
    struct Stack {
        StackId id = empty_stack;
        bool is_cut = false;
        uint32_t unnamed_frames = 0;
    };
    struct Class {
        /// Both are leaves. The second is set if a park on such an object is a wait for a lock.
        FrameId frame = 0;
        std::optional<FrameId> lock;
    };

    ChunkStacks(const Metadata& metadata, const Constants& constants, TrackSet& tracks, int32_t pid,
                NameBudget& budget);

    Stack stack(uint64_t key) { return cached(stacks_, key, &ChunkStacks::read_stack); }
    ThreadId thread(uint64_t key) { return cached(threads_, key, &ChunkStacks::read_thread); }
    /// Nothing if there is no such class.
    std::optional<Class> leaf_class(uint64_t key) { return cached(classes_, key, &ChunkStacks::read_class); }

private:
    template <typename Item>
    using Cache = tsl::robin_map<uint64_t, Item, IdHash>;

    template <typename Item>
    Item cached(Cache<Item>& cache, uint64_t key, Item (ChunkStacks::*read)(uint64_t)) {
        const auto found = cache.find(key);
        return found != cache.end() ? found->second : cache.emplace(key, (this->*read)(key)).first->second;
    }

    /// A method as a frame, without its line. A Java method's kind depends on the frame too.
    struct NamedMethod {
        Frame frame;
        bool is_java = false;
        size_t name_size = 0;
    };

    Stack read_stack(uint64_t key);
    /// Fills `leaf_first_` with frames that are a method, a line, a bytecode index and a kind.
    void read_usual_frames(const char* start);
    FrameId decode_frame(Cursor& cursor);
    NamedMethod read_method(uint64_t key);
    FrameKind read_frame_kind(uint64_t key);
    ThreadId read_thread(uint64_t key);
    std::optional<Class> read_class(uint64_t key);
    TextId read_signature(uint64_t key);
    TextId interned(const Type& type, const Values& values, size_t field);
    std::string text(const Type& type, const Values& values, std::string_view field);

    const Constants& constants_;
    TrackSet& tracks_;
    StackTables tables_;
    int32_t pid_;
    NameBudget& budget_;
    const Type* stack_type_;
    const Type* method_type_;
    const Type* class_type_;
    const Type* thread_type_;

    /// The field of a stack that has its frames, or null. The indexes are of a stack's and a frame's fields.
    const Field* frames_field_ = nullptr;
    size_t frames_index_ = most_fields;
    size_t truncated_index_ = most_fields;
    size_t method_index_ = most_fields;
    size_t line_index_ = most_fields;
    size_t bytecode_index_ = most_fields;
    size_t kind_index_ = most_fields;
    bool has_usual_frames_ = false;
    struct {
        size_t holder = most_fields;
        size_t name = most_fields;
        size_t descriptor = most_fields;
    } method_fields_;
    FrameId unknown_frame_;

    Cache<Stack> stacks_;
    Cache<ThreadId> threads_;
    Cache<std::optional<Class>> classes_;
    Cache<NamedMethod> methods_;
    Cache<FrameKind> kinds_;
    Cache<TextId> signatures_;
    /// By type and key.
    tsl::robin_map<std::pair<uint64_t, uint64_t>, TextId, IdHash> symbols_;
    /// By a frame's bytes.
    tsl::robin_map<std::pair<uint64_t, uint64_t>, FrameId, IdHash> frames_;
    std::vector<FrameId> leaf_first_;
    Values stack_values_;
    Values frame_values_;
    Values method_values_;
    Values class_values_;
};

}  // namespace perf_java::jfr
