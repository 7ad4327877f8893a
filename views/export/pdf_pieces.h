#pragma once

// A report cut into the strips between which a page may end. QTextDocument is no substitute: it cannot keep a heading
// with its picture, and it ends a page in the middle of a table's row.

#include "report/document/document.h"

#include <QFont>

#include <functional>
#include <memory>

class QPainter;

namespace tfscope::views {

struct Piece {
    double height = 0;
    std::function<void(QPainter&)> paint; ///< At the painter's origin. Empty for a gap.
    bool keepsNext = false;               ///< On the same page, if they fit on one.
    double overhang = 0;                  ///< How much wider than the text it is.
    std::shared_ptr<const Piece> heading; ///< Repeated above it when it starts a page.
};

using Pieces = std::vector<Piece>;

Pieces layOutDocument(const report::Document& document, double pageHeight);
/// One under another, from the painter's origin.
void paintPieces(QPainter& painter, const Pieces& pieces);

QFont pdfFont(int pixels, bool bold = false, bool code = false);

} // namespace tfscope::views
