#pragma once

// What a scene view draws besides the scene.

#include "layout/painting.h"

#include <QImage>

class QPainter;

namespace tfscope::views {

/// The whole scene in small, with the part that is in sight.
class Minimap {
public:
    /// After the scene, its heat or the theme has changed.
    void invalidate() { m_image = {}; }

    /// The first corner of the stage in which it covers none of `keepClear`. Empty if there is none.
    static QRect place(QSize stage, const layout::Rect& bounds, const std::vector<QRectF>& keepClear);
    void paint(QPainter& painter, const QRect& frame, const layout::Scene& scene, const layout::PaintOptions& options);

private:
    QImage m_image;
};

/// The scale of the colours and what they measure, in one line that fills the strip.
void paintLegendStrip(QPainter& painter, const QRect& strip, const layout::Heat& heat, const QString& caption);

} // namespace tfscope::views
