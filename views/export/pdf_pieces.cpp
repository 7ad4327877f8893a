#include "export/pdf_pieces.h"

#include "charts/chart_painter.h"
#include "common/text.h"

#include <QFontMetricsF>
#include <QPainter>
#include <QRegularExpression>
#include <QSvgRenderer>
#include <QTextLayout>

#include <algorithm>
#include <numeric>

namespace tfscope::views {
namespace {

using support::Colour;

QColor printed(Colour ink, double opacity = 1) {
    QColor colour(rgbOf(ink, false));
    colour.setAlphaF(float(opacity));
    return colour;
}

struct TextRun {
    QString text;
    QFont font;
    Colour ink = Colour::Text;
};

Piece gapOf(double height, bool keepsNext = false) {
    return {.height = height, .keepsNext = keepsNext};
}

double heightOf(const Pieces& pieces) {
    return std::accumulate(pieces.begin(), pieces.end(), 0.0,
                           [](double sum, const Piece& piece) { return sum + piece.height; });
}

Pieces& operator+=(Pieces& pieces, const Pieces& more) {
    pieces.insert(pieces.end(), more.begin(), more.end());
    return pieces;
}

Pieces keptTogether(Pieces pieces, bool withNext = false) {
    for (Piece& piece : pieces)
        piece.keepsNext = withNext || &piece != &pieces.back();
    return pieces;
}

/// A piece for each line.
Pieces linesOf(const std::vector<TextRun>& runs, double width, Qt::Alignment alignment = Qt::AlignLeft) {
    QString text;
    QList<QTextLayout::FormatRange> formats;
    for (const TextRun& run : runs) {
        QTextCharFormat format;
        format.setFont(run.font);
        format.setForeground(printed(run.ink));
        formats << QTextLayout::FormatRange{int(text.size()), int(run.text.size()), format};
        text += run.text;
    }
    auto layout = std::make_shared<QTextLayout>(text.replace('\n', QChar::LineSeparator).replace('\t', "    "),
                                                runs.front().font);
    QTextOption option(alignment);
    option.setWrapMode(QTextOption::WrapAtWordBoundaryOrAnywhere);
    option.setUseDesignMetrics(true);
    layout->setTextOption(option);
    layout->setFormats(formats);
    layout->setCacheEnabled(true);
    Pieces lines;
    const double size = runs.front().font.pixelSize();
    layout->beginLayout();
    for (QTextLine line = layout->createLine(); line.isValid(); line = layout->createLine()) {
        line.setLineWidth(width);
        lines.push_back({size * 1.5, [layout, line, size](QPainter& painter) {
                             line.draw(&painter, {0, size * 1.1 - line.ascent()});
                         }});
    }
    layout->endLayout();
    return keptTogether(std::move(lines));
}

/// Columns that start at the given offsets, as one piece.
Piece sideBySide(std::vector<std::pair<double, Pieces>> columns) {
    double height = 0;
    for (const auto& [left, pieces] : columns)
        height = std::max(height, heightOf(pieces));
    return {height, [columns = std::move(columns)](QPainter& painter) {
                for (const auto& [left, pieces] : columns) {
                    painter.translate(left, 0);
                    paintPieces(painter, pieces);
                    painter.translate(-left, 0);
                }
            }};
}

/// Moves a piece to the right, over a background that is painted for its height.
Piece backed(Piece piece, double indent, std::function<void(QPainter&, double height)> background) {
    piece.paint = [paint = piece.paint, height = piece.height, indent,
                   background = std::move(background)](QPainter& painter) {
        background(painter, height);
        painter.translate(indent, 0);
        if (paint)
            paint(painter);
    };
    return piece;
}

/// The pieces of each kind of block.
struct PiecesOf {
    double width;
    double pageHeight;
    Colour accent = Colour::Muted;

    template <class Parts>
    Pieces all(const Parts& parts, double gap) const {
        Pieces pieces;
        for (const auto& part : parts) {
            pieces += std::visit(*this, part);
            pieces.push_back(gapOf(gap, !pieces.empty() && pieces.back().keepsNext));
        }
        return pieces;
    }

    Pieces operator()(const report::Subheading& heading) const {
        Pieces pieces{gapOf(6)};
        pieces += linesOf(
            {{qs(heading.text), pdfFont(16, true)}, {"   " + qs(heading.detail), pdfFont(13), Colour::Muted}}, width);
        return keptTogether(std::move(pieces), true);
    }

    Pieces operator()(const report::Paragraph& paragraph) const {
        const int size = paragraph.muted ? 13 : 15;
        const Colour ink = paragraph.muted ? Colour::Muted : Colour::Text;
        std::vector<TextRun> runs;
        if (!paragraph.lead.empty())
            runs.push_back({qs(paragraph.lead) + " ", pdfFont(size, true)});
        bool code = false;
        for (const std::string_view piece : report::splitAtBackticks(paragraph.text)) {
            runs.push_back({qs(piece), pdfFont(size - (code ? 1 : 0), false, code), ink});
            code = !code;
        }
        return linesOf(runs, width);
    }

    Pieces operator()(const report::Excerpt& excerpt) const {
        const auto ground = [width = width](QColor colour) {
            return
                [=](QPainter& painter, double height) { painter.fillRect(QRectF(0, 0, width, height + 0.4), colour); };
        };
        const Piece padding = backed(gapOf(6), 0, ground(printed(Colour::Raised)));
        Pieces pieces{padding};
        int number = excerpt.firstLine;
        for (const std::string& line : excerpt.lines) {
            const bool marked = number == excerpt.markedLine;
            const Pieces margin =
                linesOf({{QString::number(number++), pdfFont(13, marked, true), marked ? accent : Colour::Muted}}, 46,
                        Qt::AlignRight);
            const Piece row =
                sideBySide({{0, margin}, {62, linesOf({{qs(line), pdfFont(13, false, true)}}, width - 70)}});
            pieces.push_back(backed(row, 0, ground(marked ? printed(accent, 0.14) : printed(Colour::Raised))));
        }
        pieces.push_back(padding);
        return keptTogether(std::move(pieces));
    }

    Pieces operator()(const report::Tiles& row) const {
        std::vector<double> widths;
        for (const report::Tile& tile : row.tiles)
            widths.push_back(2 + std::max(QFontMetricsF(pdfFont(20, true)).horizontalAdvance(qs(tile.value)),
                                          QFontMetricsF(pdfFont(12)).horizontalAdvance(qs(tile.label))));
        const double gap =
            (width - std::accumulate(widths.begin(), widths.end(), 0.0)) / std::max(1.0, double(widths.size()) - 1);
        std::vector<std::pair<double, Pieces>> columns;
        double left = 0;
        for (size_t index = 0; index < widths.size(); left += widths[index++] + gap) {
            columns.emplace_back(left, linesOf({{qs(row.tiles[index].value), pdfFont(20, true)}}, widths[index]));
            columns.back().second += linesOf({{qs(row.tiles[index].label), pdfFont(12), Colour::Muted}}, widths[index]);
        }
        return {sideBySide(std::move(columns))};
    }

    static QFont cellFont(const report::Table& table, size_t row, size_t column) {
        const bool code = row > 0 && table.columns[column] == 'c';
        return pdfFont((code ? 12 : 13) - (table.columns.size() > 9 ? 2 : 0),
                       row == 0 || std::ranges::count(table.marked, std::pair(row, column)), code);
    }

    /// Each as wide as its text, with spare room shared out. If that is too much, the widest wrap: first those that
    /// can do so between words or scopes.
    std::vector<double> columnWidths(const report::Table& table, double gap) const {
        static const QRegularExpression joints("(?<=[ /])");
        std::vector<double> widths(table.columns.size());
        std::vector<double> least(table.columns.size());
        for (size_t row = 0; row < table.rows.size(); ++row) {
            for (size_t column = 0; column < widths.size(); ++column) {
                const QFontMetricsF metrics(cellFont(table, row, column));
                const QString text = qs(table.rows[row][column]);
                widths[column] = std::max(widths[column], metrics.horizontalAdvance(text) + 2);
                for (const QString& part :
                     row > 0 && table.columns[column] == 'r' ? QStringList{text} : text.split(joints))
                    least[column] = std::max(least[column], metrics.horizontalAdvance(part) + 2);
            }
        }
        const double room = width - gap * double(widths.size() - 1);
        const auto total = [&] { return std::accumulate(widths.begin(), widths.end(), 0.0); };
        while (total() > room) {
            size_t widest = 0;
            const auto rank = [&](size_t column) {
                return std::pair(widths[column] * 0.97 >= least[column], widths[column]);
            };
            for (size_t column = 1; column < widths.size(); ++column)
                widest = rank(column) > rank(widest) ? column : widest;
            widths[widest] *= 0.97;
        }
        const double stretch = room / total();
        for (double& columnWidth : widths)
            columnWidth *= stretch;
        return widths;
    }

    Pieces operator()(const report::Table& table) const {
        constexpr double gap = 12;
        const std::vector<double> widths = columnWidths(table, gap);
        Pieces pieces;
        std::shared_ptr<const Piece> heading;
        for (size_t row = table.rows[0][0].empty() ? 1 : 0; row < table.rows.size(); ++row) {
            std::vector<std::pair<double, Pieces>> cells;
            double left = 0;
            for (size_t column = 0; column < widths.size(); left += widths[column++] + gap) {
                const QFont font = cellFont(table, row, column);
                const Colour ink = row == 0 ? Colour::Muted : font.bold() ? Colour::Tracing : Colour::Text;
                cells.emplace_back(left, Pieces{gapOf(table.columns[column] == 'c' && row > 0 ? 4 : 3)});
                cells.back().second += linesOf({{qs(table.rows[row][column]), font, ink}}, widths[column],
                                               table.columns[column] == 'r' ? Qt::AlignRight : Qt::AlignLeft);
                cells.back().second.push_back(gapOf(3));
            }
            pieces.push_back(backed(sideBySide(std::move(cells)), 0, [width = width](QPainter& painter, double height) {
                painter.fillRect(QRectF(0, height - 0.7, width, 0.7), printed(Colour::Border));
            }));
            pieces.back().heading = heading;
            pieces.back().keepsNext = row + 1 < table.rows.size() && (row < 3 || row + 3 >= table.rows.size());
            if (row == 0)
                heading = std::make_shared<Piece>(pieces.back());
        }
        return pieces;
    }

    Pieces operator()(const report::Figure& figure) const {
        Pieces pieces;
        if (!figure.caption.empty())
            (pieces += linesOf({{qs(figure.caption), pdfFont(13), Colour::Muted}}, width)).push_back(gapOf(6));
        pieces.push_back({figure.chart.height, [&figure](QPainter& painter) {
                              painter.setFont(pdfFont(12));
                              paintChart(painter, figure.chart, false);
                          }});
        if (!figure.footnote.empty())
            pieces += linesOf({{qs(figure.footnote), pdfFont(12), Colour::Muted}}, width);
        return keptTogether(std::move(pieces));
    }

    Pieces operator()(const report::Columns& row) const {
        const double pitch = (width + report::Document::gap) / double(row.parts.size());
        std::vector<std::pair<double, Pieces>> columns;
        for (const auto& part : row.parts)
            columns.emplace_back(pitch * double(columns.size()),
                                 std::visit(PiecesOf{pitch - report::Document::gap, pageHeight}, part));
        return {sideBySide(std::move(columns))};
    }

    /// Shrunk to one page while its text stays legible. A larger one is never cut: its page grows.
    Pieces operator()(const report::Picture& picture) const {
        constexpr double smallestLegible = 0.78;
        constexpr double longestSide = 23000; // Readers of PDF open pages of up to 200 inches.
        const double fitting = std::min({1.0, width / picture.width, (pageHeight - 150) / picture.height});
        const double scale =
            std::min(std::max(fitting, smallestLegible), longestSide / std::max(picture.width, picture.height));
        const QSizeF size(picture.width * scale, picture.height * scale);
        const auto renderer = std::make_shared<QSvgRenderer>(QByteArray::fromStdString(picture.svg));
        const QRectF area(QPointF(std::max(0.0, (width - size.width()) / 2), 0), size);
        return {{.height = size.height(),
                 .paint = [renderer, area](QPainter& painter) { renderer->render(&painter, area); },
                 .overhang = std::max(0.0, size.width() - width)}};
    }

    Pieces operator()(const report::Card& card) const {
        constexpr double indent = 20;
        const PiecesOf inner{width - indent, pageHeight, card.ink};
        Pieces pieces = linesOf({{qs(card.title), pdfFont(16, true)},
                                 {"   " + qs(card.badge).toUpper(), pdfFont(12, true), card.ink},
                                 {"   " + qs(card.detail), pdfFont(13), Colour::Muted}},
                                inner.width);
        pieces.push_back(gapOf(4));
        pieces += inner.all(card.parts, 8);
        pieces.pop_back();
        for (Piece& piece : pieces)
            piece = backed(piece, indent, [ink = card.ink](QPainter& painter, double height) {
                painter.fillRect(QRectF(0, 0, 4, height + 0.6), printed(ink));
            });
        pieces.push_back(gapOf(10));
        return keptTogether(std::move(pieces));
    }
};

} // namespace

QFont pdfFont(int pixels, bool bold, bool code) {
    QFont font(code ? "monospace" : "sans-serif");
    font.setStyleHint(code ? QFont::Monospace : QFont::SansSerif);
    font.setHintingPreference(QFont::PreferNoHinting);
    font.setPixelSize(pixels);
    font.setBold(bold);
    return font;
}

void paintPieces(QPainter& painter, const Pieces& pieces) {
    double top = 0;
    for (const Piece& piece : pieces) {
        if (piece.paint) {
            painter.save();
            painter.translate(0, top);
            piece.paint(painter);
            painter.restore();
        }
        top += piece.height;
    }
}

Pieces layOutDocument(const report::Document& document, double pageHeight) {
    const PiecesOf piecesOf{report::Document::width, pageHeight};
    Pieces pieces = linesOf({{"TFSCOPE REPORT", pdfFont(12, true), Colour::Graph}}, piecesOf.width);
    pieces += linesOf({{qs(document.title), pdfFont(30, true)}}, piecesOf.width);
    pieces += linesOf({{qs(document.subtitle), pdfFont(14), Colour::Muted}}, piecesOf.width);
    pieces.push_back(gapOf(18));
    pieces += piecesOf.all(document.summary, 12);
    for (const report::Section& section : document.sections) {
        pieces.push_back(gapOf(20));
        pieces += keptTogether(linesOf({{qs(section.title), pdfFont(21, true)}}, piecesOf.width), true);
        pieces.push_back(gapOf(8, true));
        pieces += piecesOf.all(section.blocks, 12);
    }
    return pieces;
}

} // namespace tfscope::views
