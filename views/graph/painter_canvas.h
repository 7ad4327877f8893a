#pragma once

#include "layout/painting.h"

#include <QRect>

#include <memory>

class QPainter;

namespace tfscope::views {

/// Draws a scene with QPainter, fast enough to repaint a full window at every step of a pan or zoom. It snaps to whole
/// device pixels, builds rounded boxes from cached corners, and shapes each text once for all sizes.
class PainterCanvas : public layout::Canvas {
public:
    PainterCanvas();
    ~PainterCanvas() override;

    /// The scene's point p goes to `origin + p * scale` on the widget, which has `size`.
    void begin(QPainter& painter, QPointF origin, double scale, QSize size);

    void box(const layout::Rect& rect, double radius, std::optional<support::Rgb> fill,
             const layout::Stroke& stroke) override;
    void curve(std::span<const layout::Point> points, const layout::Stroke& stroke) override;
    void triangle(layout::Point a, layout::Point b, layout::Point c, support::Rgb fill) override;
    void text(layout::Point at, const std::string& text, const layout::TextStyle& style) override;

private:
    struct Caches;

    QPoint snapped(layout::Point point) const;
    void fill(const QRect& rect, support::Rgb colour);
    void drawCorners(const QRect& rect, int radius, int border, std::optional<support::Rgb> fill, support::Rgb line);

    std::unique_ptr<Caches> m_caches;
    QPainter* m_painter = nullptr;
    QPointF m_origin;
    double m_scale = 1;
    QRect m_device;
    QRect m_lastFill;
};

} // namespace tfscope::views
