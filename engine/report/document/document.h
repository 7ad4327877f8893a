#pragma once

// The content of the report that people read, which HTML and PDF each lay out in their own way. All text is plain.

#include "report/charts/chart.h"
#include "report/timing_tables.h"

#include <variant>

namespace tfscope::report {

struct Subheading {
    std::string text;
    std::string detail;
};

struct Paragraph {
    std::string text; ///< With code between backticks.
    std::string lead; ///< Bold words before it.
    bool muted = false;
};

struct Excerpt {
    int firstLine = 0;
    int markedLine = 0;
    std::vector<std::string> lines;
};

struct Tiles {
    std::vector<Tile> tiles;
    std::vector<std::string> sections; ///< If any: for each tile, the title of the section that it leads to.
};

struct Table {
    TextRows rows;                                 ///< The first holds the titles.
    std::string columns;                           ///< A letter for each: 'l' for text, 'c' for code, 'r' for numbers.
    std::vector<std::pair<size_t, size_t>> marked; ///< Rows and columns of the cells that stand out.
};

struct Figure {
    std::string caption;
    Chart chart;
    std::string footnote;
};

/// Figures or tables of equal width, side by side.
struct Columns {
    std::vector<std::variant<Figure, Table>> parts;
};

struct Picture {
    std::string svg; ///< Drawn for a white ground.
    double width = 0;
    double height = 0;
};

/// A verdict or a finding.
struct Card {
    Colour ink = Colour::Muted;
    std::string badge;
    std::string title;
    std::string detail;
    std::vector<std::variant<Paragraph, Excerpt, Tiles>> parts;
};

using Block = std::variant<Subheading, Paragraph, Tiles, Table, Figure, Columns, Picture, Card>;

struct Section {
    std::string title;
    std::vector<Block> blocks;
};

struct Document {
    /// Charts are drawn for a page of this width, or a half of it less the gap.
    static constexpr double width = 860;
    static constexpr double gap = 28;

    std::string title;
    std::string subtitle;
    std::vector<Block> summary;
    std::vector<Section> sections;
};

/// The pieces of a paragraph's text: plain and code by turns, plain first. A backtick with no partner stays.
std::vector<std::string_view> splitAtBackticks(std::string_view text);

} // namespace tfscope::report
