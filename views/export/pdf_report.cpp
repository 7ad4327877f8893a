#include "export/pdf_report.h"

#include "common/text.h"
#include "export/pdf_pieces.h"
#include "report/document/compose.h"

#include <QBuffer>
#include <QPainter>
#include <QPdfWriter>

namespace tfscope::views {
namespace {

constexpr double pageMargin = 72;
constexpr double pageWidth = report::Document::width + 2 * pageMargin;
constexpr double pageHeight = pageWidth * 297 / 210;
constexpr double bodyHeight = pageHeight - 2 * pageMargin;

std::vector<Pieces> paginate(const Pieces& pieces) {
    std::vector<Pieces> pages(1);
    double used = 0;
    for (size_t index = 0; index < pieces.size(); ++index) {
        const Piece& piece = pieces[index];
        double needed = piece.height;
        if (index == 0 || !pieces[index - 1].keepsNext) {
            double together = piece.height;
            for (size_t last = index; pieces[last].keepsNext && last + 1 < pieces.size(); ++last)
                together += pieces[last + 1].height;
            needed = together <= bodyHeight ? together : needed;
        }
        if (used > 0 && used + needed > bodyHeight) {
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

void paintFooter(QPainter& painter, const report::Document& document, size_t page, size_t pages) {
    const QRectF area(0, bodyHeight + 24, report::Document::width, 20);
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
        if (page > 0)
            writer.newPage();
        paintPieces(painter, pages[page]);
        paintFooter(painter, document, page, pages.size());
    }
    painter.end();
    return buffer.data().toStdString();
}

} // namespace tfscope::views
