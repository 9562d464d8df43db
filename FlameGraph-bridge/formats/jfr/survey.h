#pragma once

#include "formats/jfr/settings.h"
#include "formats/options.h"

namespace perf_java::jfr {

/// What the first pass over a chunk finds. It meets all damage that makes the chunk unreadable, and throws
/// Damage, so the second pass adds either all samples or none.
struct Survey {
    Survey(Chunk whole_chunk, LastMetadata& last);

    Chunk chunk;
    std::shared_ptr<const Metadata> metadata;
    Constants constants{*metadata};
    Settings settings;
    /// The types that it has events of.
    std::vector<const Type*> present;
};

/// The surveys of the whole chunks in one input, or in the files of a repository.
class Surveys {
public:
    Surveys(Input& input, SeenChunks& seen) : name_{input.name()}, seen_{seen}, source_{input} {
        ++seen_.last_file;
    }
    Surveys(std::string folder, std::vector<std::string> paths, SeenChunks& seen)
        : name_{std::move(folder)}, seen_{seen}, paths_{std::move(paths)} {}

    const std::string& name() const { return name_; }
    /// Null at the end.
    std::unique_ptr<Survey> next();
    /// What was cut or damaged, for the end of a sentence. Empty if nothing was.
    std::string faults() const;

    /// Chunks that an earlier file had too, which are left out.
    size_t shared_chunks = 0;
    /// Those that their own file had before. The JDK counts them again, and so do we.
    size_t repeated_chunks = 0;

private:
    std::optional<Chunk> next_chunk();
    bool is_in_earlier_file(const Survey& survey);
    bool open_next_file();
    void add_fault(const std::string& fault);

    std::string name_;
    SeenChunks& seen_;
    std::vector<std::string> paths_;
    size_t files_opened_ = 0;
    std::optional<Input> file_;
    std::optional<ChunkSource> source_;
    LastMetadata last_metadata_;
    Settings last_settings_;
    size_t fault_count_ = 0;
    std::vector<std::string> faults_;
};

}  // namespace perf_java::jfr
