#include "compare/link_band.h"

#include "common/theme.h"
#include "timeline/timeline_canvas.h"

#include <QPainter>

namespace tfscope::views {

LinkBand::LinkBand(const TimelineCanvas& graph, const TimelineCanvas& eager) : m_graph(graph), m_eager(eager) {
    setMinimumHeight(40);
    setMaximumHeight(110);
}

void LinkBand::setPair(std::shared_ptr<const analysis::CallPair> pair) {
    m_pair = std::move(pair);
    setVisible(m_pair != nullptr);
    mark(std::nullopt);
}

void LinkBand::mark(std::optional<size_t> graphOp) {
    m_marked = graphOp;
    update();
}

void LinkBand::paintEvent(QPaintEvent*) {
    constexpr size_t mostRibbons = 120;
    const TimelinePicture& above = m_graph.picture();
    const TimelinePicture& below = m_eager.picture();
    QPainter painter(this);
    painter.fillRect(rect(), theme::colour(Colour::Base));
    painter.setPen(theme::colour(Colour::Muted));
    painter.setFont(above.font);
    painter.drawText(rect().adjusted(8, 0, 0, 0), Qt::AlignVCenter, tr("Matching ops"));
    if (!m_pair || !above.data)
        return;

    // Cut far enough out that a ribbon's slope does not visibly change.
    const auto edgeOf = [this](const TimelinePicture& picture, const session::Op& op) {
        const double left = std::clamp(picture.xOf(double(op.startNs)), -20.0 * width(), 20.0 * width());
        return std::pair(left, std::clamp(picture.xOf(double(op.endNs)), left + 1, 20.0 * width() + 1));
    };
    const auto inSight = [&](const std::pair<double, double>& edge) {
        return edge.second >= above.headerWidth() && edge.first <= width();
    };
    std::vector<std::pair<size_t, QPolygonF>> ribbons;
    for (const auto& [graphOp, eagerOp] : m_pair->links) {
        const auto top = edgeOf(above, m_pair->graph.ops[graphOp].op);
        const auto bottom = edgeOf(below, m_pair->eager.ops[eagerOp].op);
        if (inSight(top) || inSight(bottom))
            ribbons.emplace_back(graphOp, QList<QPointF>{{top.first, 0},
                                                         {top.second, 0},
                                                         {bottom.second, double(height())},
                                                         {bottom.first, double(height())}});
    }
    painter.setClipRect(rect().adjusted(above.headerWidth(), 0, 0, 0));
    painter.setRenderHint(QPainter::Antialiasing);
    const size_t stride = ribbons.size() / mostRibbons + 1;
    for (const bool marked : {false, true}) {
        for (size_t index = 0; index < ribbons.size(); index += marked ? 1 : stride) {
            const auto& [graphOp, shape] = ribbons[index];
            if ((graphOp == m_marked) != marked)
                continue;
            const Slice slice{.kind = Slice::Kind::Op, .source = m_pair->graph.ops[graphOp].op};
            QColor fill = marked ? theme::colour(Colour::Accent) : fillOf(slice, above.data->run());
            painter.setPen(QPen(fill, 0));
            fill.setAlphaF(marked ? 1 : 0.6F);
            painter.setBrush(fill);
            painter.drawPolygon(shape);
        }
    }
}

} // namespace tfscope::views
