#pragma once

#include "formats/jfr/settings.h"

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
    explicit Surveys(Input& input) : name_{input.name()}, source_{input} {}
    Surveys(std::string folder, std::vector<std::string> paths)
        : name_{std::move(folder)}, paths_{std::move(paths)} {}

    const std::string& name() const { return name_; }
    /// Null at the end.
    std::unique_ptr<Survey> next();
    /// What was cut or damaged, for the end of a sentence. Empty if nothing was.
    std::string faults() const;

private:
    bool open_next_file();
    void add_fault(const std::string& fault);

    std::string name_;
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
