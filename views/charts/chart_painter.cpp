#include "charts/chart_painter.h"

#include "common/text.h"

#include <QPainter>

#include <array>

namespace tfscope::views {
namespace {

void paintLabel(QPainter& painter, const report::Shape& shape, const QColor& colour) {
    QFont font = painter.font();
    font.setBold(shape.bold);
    painter.setFont(font);
    painter.setPen(colour);
    constexpr double reach = 2000;
    const report::Point& at = shape.points[0];
    const auto anchor = static_cast<size_t>(shape.anchor);
    const Qt::Alignment alignment = std::array{Qt::AlignLeft, Qt::AlignHCenter, Qt::AlignRight}.at(anchor);
    painter.drawText(QRectF(at.x - reach / 2 * double(anchor), at.y - 20, reach, 40),
                     int(alignment | Qt::AlignVCenter) | Qt::TextSingleLine | Qt::TextDontClip, qs(shape.text));
}

} // namespace

void paintChart(QPainter& painter, const report::Chart& chart, bool dark) {
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setClipRect(QRectF(-1, -1, chart.width + 2, chart.height + 2), Qt::IntersectClip);
    QFont font = painter.font();
    font.setPixelSize(int(report::Chart::fontSize));
    painter.setFont(font);
    for (const report::Shape& shape : chart.shapes) {
        QColor colour(rgbOf(shape.ink, dark));
        colour.setAlphaF(float(shape.opacity));
        QPolygonF points;
        for (const report::Point& point : shape.points)
            points << QPointF(point.x, point.y);
        switch (shape.kind) {
        case report::Shape::Kind::Box: painter.fillRect(QRectF(points[0], points[1]), colour); break;
        case report::Shape::Kind::Label: paintLabel(painter, shape, colour); break;
        case report::Shape::Kind::Line:
            painter.setPen(
                QPen(colour, shape.weight, shape.dashed ? Qt::DashLine : Qt::SolidLine, Qt::FlatCap, Qt::RoundJoin));
            painter.drawPolyline(points);
            break;
        case report::Shape::Kind::Ring:
            painter.setPen(QPen(colour, 1.6));
            painter.setBrush(QColor(rgbOf(support::Colour::Base, dark)));
            painter.drawEllipse(points[0], shape.weight, shape.weight);
            break;
        }
    }
    painter.restore();
}

} // namespace tfscope::views
