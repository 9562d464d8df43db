#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "profile/text_index.h"
#include "stacks/symbols/symbol_frames.h"

namespace perf_java {

/// The distinct rows of `perf script` text, and their frames.
///
/// A recording has millions of rows but few distinct ones, and most functions have one usual caller. So each
/// row is parsed once, and remembers the row that came after it, which one comparison can confirm.
class PerfRows {
public:
    using RowId = uint32_t;

    PerfRows(const StackTables& tables, const std::optional<ScriptStyle>& script)
        : symbol_frames_{tables, script} {}

    /// The row that is this line, as it stands in the input. Nothing if the line is no row.
    std::optional<RowId> find_or_add(std::string_view raw_line);
    /// The same row with the source position that `-F +srcline` prints under it.
    RowId with_source(RowId row, std::string_view source);

    std::string_view raw_line(RowId row) const { return rows_[row].raw_line; }
    RowId likely_caller(RowId row) const { return rows_[row].likely_caller; }
    void set_likely_caller(RowId row, RowId caller) { rows_[row].likely_caller = caller; }
    bool has_module(RowId row) const { return rows_[row].has_module; }
    bool is_unnamed(RowId row) const { return rows_[row].is_unnamed; }

    /// Outermost first.
    std::span<const FrameId> frames(RowId row) const {
        return std::span{frames_}.subspan(rows_[row].frames.first, rows_[row].frames.count);
    }

private:
    struct FrameSpan {
        uint32_t first = 0;
        uint32_t count = 0;
    };
    struct Row {
        std::string_view raw_line;
        FrameSpan frames;
        RowId likely_caller = 0;
        bool has_module = false;
        bool is_unnamed = false;
    };

    void add(size_t line_length, SymbolText text);

    SymbolFrames symbol_frames_;
    /// A RowId is an id in here. A line that is no row has one too, with no text in `rows_`.
    TextIndex keys_;
    std::vector<Row> rows_;
    /// Rows that differ only in their address share their frames.
    TextIndex symbols_;
    std::vector<FrameSpan> frames_of_symbol_;
    std::string symbol_key_;
    std::vector<FrameId> frames_;
};

}  // namespace perf_java
