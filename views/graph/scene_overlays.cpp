#include "graph/scene_overlays.h"

#include "common/text.h"
#include "common/theme.h"

#include <QPainter>

namespace tfscope::views {

QRect Minimap::place(QSize stage, const layout::Rect& bounds, const std::vector<QRectF>& keepClear) {
    constexpr int margin = 10;
    // A long thin graph is drawn wider than it is.
    const QSizeF room(std::min(150, stage.width() / 4), std::min(220, stage.height() / 2 - 2 * margin));
    const QSize size =
        QSizeF(bounds.width, bounds.height).scaled(room, Qt::KeepAspectRatio).toSize().expandedTo({36, 28});
    for (const int x : {stage.width() - size.width() - margin, margin}) {
        for (const int y : {stage.height() - size.height() - margin, margin}) {
            const QRect frame(QPoint(x, y), size);
            const QRectF around = frame.adjusted(-margin, -margin, margin, margin);
            if (std::ranges::none_of(keepClear, [&](const QRectF& box) { return box.intersects(around); }))
                return frame;
        }
    }
    return {};
}

void Minimap::paint(QPainter& painter, const QRect& frame, const layout::Scene& scene,
                    const layout::PaintOptions& options) {
    const layout::Rect bounds = scene.bounds();
    const layout::SceneColours& colours = options.colours;
    const auto mapped = [&](const layout::Rect& area, QSizeF size) {
        const double x = size.width() / bounds.width;
        const double y = size.height() / bounds.height;
        return QRectF(area.x * x, area.y * y, std::max(1.0, area.width * x), std::max(1.0, area.height * y));
    };
    if (const QSize pixels = frame.size() * painter.device()->devicePixelRatioF(); m_image.size() != pixels) {
        m_image = QImage(pixels, QImage::Format_RGB32);
        m_image.fill(colours.card);
        QPainter small(&m_image);
        const layout::Heat* heat = options.heat;
        for (size_t index = 1; index < scene.boxes.size(); ++index) {
            const layout::Box& box = scene.boxes[index];
            const bool diff = scene.boxes[0].change != layout::Change::Same;
            const support::Rgb accent =
                diff ? colours.accent(box.change) : colours.accent(heat ? layout::Look::Group : box.look);
            const bool hot = heat && !box.open && heat->shares[index] > 0.1;
            small.fillRect(mapped(box.rect, pixels).toRect(),
                           QColor(hot ? colours.heat(heat->shares[index])
                                      : support::mix(colours.card, accent, box.open ? 0.12 : 0.6)));
        }
    }
    painter.drawImage(frame, m_image);
    const QRectF seen =
        mapped(options.visible.value_or(bounds), frame.size()).translated(frame.topLeft()) & QRectF(frame);
    QColor wash(colours.selection);
    wash.setAlpha(36);
    painter.setPen(QColor(colours.selection));
    painter.setBrush(wash);
    painter.drawRect(seen.toRect().adjusted(0, 0, -1, -1));
    painter.setPen(theme::colour(Colour::Border));
    painter.setBrush(Qt::NoBrush);
    painter.drawRect(frame.adjusted(-1, -1, 0, 0));
}

void paintLegendStrip(QPainter& painter, const QRect& strip, const layout::Heat& heat, const QString& caption) {
    constexpr int steps = 24;
    constexpr int step = 4;
    const layout::SceneColours colours = layout::SceneColours::of(theme::dark());
    painter.fillRect(strip, theme::colour(Colour::Base));
    painter.fillRect(strip.x(), strip.y(), strip.width(), 1, theme::colour(Colour::Border));
    painter.setPen(theme::colour(Colour::Muted));
    QRect room = strip.adjusted(10, 0, -10, 0);
    const auto write = [&](const QString& text, int gap) {
        painter.drawText(room, Qt::AlignVCenter | Qt::TextSingleLine,
                         painter.fontMetrics().elidedText(text, Qt::ElideRight, room.width()));
        room.setLeft(room.left() + painter.fontMetrics().horizontalAdvance(text) + gap);
    };
    write("0", 5);
    for (int index = 0; index < steps; ++index)
        painter.fillRect(room.left() + index * step, room.center().y() - 4, step, 10,
                         QColor(colours.heat(index / (steps - 1.0))));
    room.setLeft(room.left() + steps * step + 5);
    write(qs(heat.hottest), 18);
    write(caption, 0);
}

} // namespace tfscope::views
