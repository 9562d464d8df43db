#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "profile/sample_queue.h"
#include "profile/text_index.h"
#include "stacks/symbols/symbol_frames.h"

namespace perf_java {

/// The distinct rows of `perf script` text, and their frames.
///
/// A recording has millions of rows but few distinct ones, so each is parsed once.
class PerfRows {
public:
    using RowId = uint32_t;

    /// It defines the steps of `queue`.
    PerfRows(const StackTables& tables, const std::optional<ScriptStyle>& script, SampleQueue& queue)
        : symbol_frames_{tables, script}, queue_{queue} {}

    /// The row that is this line, as it stands in the input. Nothing if the line is no row.
    std::optional<RowId> find_or_add(std::string_view raw_line);
    /// Learns the lines with the next numbers of a NumberedText. They must last.
    void add_numbered(std::span<const std::string_view> raw_lines);
    /// Appends the rows of the lines with these numbers. If one is no row, it appends none and gives false.
    bool append_numbered(std::span<const uint32_t> numbers, std::vector<RowId>& rows) const;
    /// The same row with the source position that `-F +srcline` prints under it.
    RowId with_source(RowId row, std::string_view source);

    bool has_module(RowId row) const { return rows_[row].has_module; }
    /// Sets the steps of a stack whose leaf is first, and gives the number of its rows that have no name.
    size_t take_steps(std::span<const RowId> stack, std::vector<SampleQueue::Step>& steps) const;

private:
    static constexpr RowId no_row = UINT32_MAX;

    struct RowStep {
        SampleQueue::Step step : 31;
        uint32_t is_unnamed : 1;
    };
    struct Row {
        std::string_view raw_line;
        bool has_module = false;
    };

    /// A row that is parsed, but has no step yet.
    struct Parsed {
        Parsed(std::string_view raw_line, SymbolText given);
        /// Appends what it has in common with the rows that differ only in their address.
        void append_symbol_key(std::string& keys) const;

        Row row;
        SymbolText text;
        bool is_unnamed;
    };

    RowId add(const Parsed& parsed);
    RowId add(const Parsed& parsed, uint32_t symbol);

    SymbolFrames symbol_frames_;
    SampleQueue& queue_;
    /// The row of each numbered line, and of each line in `keys_`.
    std::vector<RowId> numbered_;
    std::vector<RowId> keyed_;
    TextIndex keys_;
    std::vector<Row> rows_;
    /// What each sample needs of its rows lies apart from the rest, so that it stays in the processor's
    /// cache.
    std::vector<RowStep> step_of_row_;
    /// Rows that differ only in their address share their step.
    TextIndex symbols_;
    std::vector<SampleQueue::Step> step_of_symbol_;
    std::string symbol_keys_;
    std::vector<FrameId> frames_;
};

}  // namespace perf_java
