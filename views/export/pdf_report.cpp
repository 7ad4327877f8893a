#include "export/pdf_report.h"

#include "common/text.h"
#include "export/pdf_pieces.h"
#include "report/document/compose.h"

#include <QBuffer>
#include <QPainter>
#include <QPdfWriter>

#include <cmath>

namespace tfscope::views {
namespace {

constexpr double pageMargin = 72;
constexpr double pageWidth = report::Document::width + 2 * pageMargin;
constexpr double pageHeight = pageWidth * 297 / 210;
constexpr double bodyHeight = pageHeight - 2 * pageMargin;

constexpr double headingsHeight = 149;

/// A4, unless a picture needs more.
QSizeF bodyOf(const Pieces& page) {
    QSizeF body(report::Document::width, 0);
    for (const Piece& piece : page)
        body = {std::max(body.width(), report::Document::width + piece.overhang), body.height() + piece.height};
    return {body.width(), std::max(body.height(), bodyHeight)};
}

std::vector<Pieces> paginate(const Pieces& pieces) {
    std::vector<Pieces> pages(1);
    double used = 0;
    bool grows = false;
    for (size_t index = 0; index < pieces.size(); ++index) {
        const Piece& piece = pieces[index];
        double needed = piece.height;
        if (index == 0 || !pieces[index - 1].keepsNext) {
            double together = piece.height;
            size_t last = index;
            for (; pieces[last].keepsNext && last + 1 < pieces.size(); ++last)
                together += pieces[last + 1].height;
            needed = together <= bodyHeight ? together : needed;
            // A picture that no page holds has one to itself and its headings.
            if (const Piece& end = pieces[last]; end.height > bodyHeight - headingsHeight || end.overhang > 0)
                needed = HUGE_VAL;
            grows = std::isinf(needed);
        }
        if (used > 0 && used + needed > bodyHeight && (!grows || std::isinf(needed))) {
            pages.emplace_back();
            used = 0;
            if (piece.heading) {
                pages.back().push_back(*piece.heading);
                used = piece.heading->height;
            }
        }
        if (used > 0 || piece.paint) {
            pages.back().push_back(piece);
            used += piece.height;
        }
    }
    if (pages.size() > 1 && pages.back().empty())
        pages.pop_back();
    return pages;
}

void paintFooter(QPainter& painter, const report::Document& document, QSizeF body, size_t page, size_t pages) {
    const QRectF area(0, body.height() + 24, body.width(), 20);
    painter.setFont(pdfFont(12));
    painter.setPen(QColor(rgbOf(support::Colour::Muted, false)));
    painter.drawText(area, Qt::AlignLeft | Qt::TextSingleLine,
                     qs(report::elided(document.title + " · " + document.subtitle, 760)));
    painter.drawText(area, Qt::AlignRight, QString("%1 of %2").arg(page + 1).arg(pages));
}

} // namespace

std::string pdfReport(const report::ReportData& data) {
    const report::Document document = composeDocument(data);
    const std::vector<Pieces> pages = paginate(layOutDocument(document, bodyHeight));

    QBuffer buffer;
    buffer.open(QIODevice::WriteOnly);
    QPdfWriter writer(&buffer);
    writer.setPageLayout(QPageLayout(QPageSize(QPageSize::A4), QPageLayout::Portrait, QMarginsF()));
    writer.setResolution(96);
    writer.setTitle(qs(document.title));
    writer.setCreator("tfscope");
    QPainter painter(&writer);
    painter.scale(writer.width() / pageWidth, writer.width() / pageWidth);
    painter.translate(pageMargin, pageMargin);
    for (size_t page = 0; page < pages.size(); ++page) {
        const QSizeF body = bodyOf(pages[page]);
        if (page > 0) {
            constexpr double millimetres = 210 / pageWidth;
            const QPageSize size((body + QSizeF(2 * pageMargin, 2 * pageMargin)) * millimetres, QPageSize::Millimeter);
            writer.setPageLayout(QPageLayout(size, QPageLayout::Portrait, QMarginsF()));
            writer.newPage();
        }
        paintPieces(painter, pages[page]);
        paintFooter(painter, document, body, page, pages.size());
    }
    painter.end();
    return buffer.data().toStdString();
}

} // namespace tfscope::views
