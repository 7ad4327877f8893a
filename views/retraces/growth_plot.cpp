#include "retraces/growth_plot.h"

#include "common/text.h"
#include "common/theme.h"

#include <QHelpEvent>
#include <QPainter>
#include <QToolTip>

namespace tfscope::views {
namespace {

using analysis::GrowthPoint;

// Memory often grows in step with traces. Its scale is taller, so that one curve does not hide the other.
constexpr double memoryHeight = 0.6;

QPen tracesPen() {
    return {theme::colour(Colour::Tracing), 2};
}

QPen compilationsPen() {
    return {theme::colour(Colour::Compiling), 2, Qt::DotLine};
}

/// The top of the scale that traces and compilations share.
int64_t mostEntries(const GrowthPoint& end) {
    return std::max(end.traces, end.compilations);
}

QPen memoryPen() {
    return {theme::colour(Colour::Graph), 1.5, Qt::DashLine};
}

} // namespace

GrowthPlot::GrowthPlot() {
    setMinimumHeight(90);
    setAccessibleName(tr("Traces and retained memory against calls"));
}

void GrowthPlot::setPoints(std::vector<GrowthPoint> points) {
    m_points = std::move(points);
    m_mostBytes = 0;
    for (const GrowthPoint& point : m_points)
        m_mostBytes = std::max(m_mostBytes, point.retainedBytes);
    setAccessibleDescription(verdict());
    update();
}

void GrowthPlot::setSelected(session::Id trace) {
    m_selected = trace;
    update();
}

QString GrowthPlot::verdict() const {
    if (m_points.empty())
        return {};
    const GrowthPoint& end = m_points.back();
    const auto entries = [](const GrowthPoint& point) { return point.traces + point.compilations; };
    const int64_t quiet = end.calls - std::ranges::find(m_points, entries(end), entries)->calls;
    const QString nothing = end.compilations ? tr("nothing new in the last %1") : tr("no new trace in the last %1");
    return quiet > 0 && quiet * 3 >= end.calls ? nothing.arg(countText(quiet, "call")) : tr("still growing at the end");
}

QRectF GrowthPlot::area() const {
    const QFontMetrics metrics = fontMetrics();
    const int left = metrics.horizontalAdvance(countText(mostEntries(m_points.back()))) + 16;
    const int right = metrics.horizontalAdvance(bytesText(m_mostBytes)) + 16;
    return QRectF(rect()).adjusted(left, metrics.height() + 12, -right, -metrics.height() - 8);
}

QPointF GrowthPlot::position(int64_t calls, double share) const {
    const QRectF plot = area();
    const double along = static_cast<double>(calls) / static_cast<double>(std::max<int64_t>(m_points.back().calls, 1));
    return {plot.left() + along * plot.width(), plot.bottom() - share * plot.height()};
}

const GrowthPoint* GrowthPlot::pointAt(double x) const {
    if (m_points.empty())
        return nullptr;
    const double calls = (x - area().left()) / area().width() * static_cast<double>(m_points.back().calls);
    const auto next = std::ranges::upper_bound(m_points, std::llround(calls), {}, &GrowthPoint::calls);
    return next == m_points.begin() ? &m_points.front() : &*std::prev(next);
}

void GrowthPlot::drawCurve(QPainter& painter, int64_t GrowthPoint::*figure, int64_t most, const QPen& pen) const {
    const QPointF origin = position(0, 0);
    const QPointF unit = position(1, 1.0 / static_cast<double>(std::max<int64_t>(most, 1))) - origin;
    QPolygonF line{origin};
    for (const GrowthPoint& point : m_points) {
        const QPointF next = origin + QPointF(unit.x() * point.calls, unit.y() * (point.*figure));
        if ((next - line.back()).manhattanLength() >= 1 || &point == &m_points.back())
            line << QPointF(next.x(), line.back().y()) << next;
    }
    painter.setPen(pen);
    painter.drawPolyline(line);
}

void GrowthPlot::drawAxes(QPainter& painter) const {
    const QRectF plot = area();
    const GrowthPoint& end = m_points.back();
    const double lineHeight = fontMetrics().height();
    painter.setPen(theme::colour(Colour::Border));
    painter.drawLine(plot.bottomLeft(), plot.bottomRight());
    painter.drawLine(plot.bottomLeft(), plot.topLeft());

    painter.setPen(theme::colour(Colour::Muted));
    const QRectF below(plot.left(), plot.bottom() + 3, plot.width(), lineHeight);
    painter.drawText(below, Qt::AlignLeft, "0");
    painter.drawText(below, Qt::AlignRight, countText(end.calls, "call"));
    painter.drawText(QRectF(0, plot.top() - lineHeight / 2, plot.left() - 6, lineHeight), Qt::AlignRight,
                     countText(mostEntries(end)));
    painter.drawText(QRectF(plot.right() + 6, position(0, memoryHeight).y() - lineHeight / 2, width(), lineHeight),
                     Qt::AlignLeft, bytesText(m_mostBytes));

    double x = plot.left();
    std::vector legend{std::pair(tracesPen(), tr("Traces")), std::pair(memoryPen(), tr("Retained memory"))};
    if (end.compilations)
        legend.emplace(legend.begin() + 1, compilationsPen(), tr("Compilations"));
    for (const auto& [pen, name] : legend) {
        painter.setPen(pen);
        painter.drawLine(QPointF(x, 4 + lineHeight / 2), QPointF(x + 18, 4 + lineHeight / 2));
        painter.setPen(theme::colour(Colour::Muted));
        painter.drawText(QRectF(x + 24, 4, width(), lineHeight), Qt::AlignLeft, name);
        x += 40 + fontMetrics().horizontalAdvance(name);
    }
}

void GrowthPlot::paintEvent(QPaintEvent*) {
    QPainter painter(this);
    painter.fillRect(rect(), theme::colour(Colour::Base));
    if (m_points.empty())
        return;
    painter.setRenderHint(QPainter::Antialiasing);
    drawAxes(painter);
    const int64_t traces = mostEntries(m_points.back());
    drawCurve(painter, &GrowthPoint::retainedBytes, std::llround(static_cast<double>(m_mostBytes) / memoryHeight),
              memoryPen());
    if (m_points.back().compilations)
        drawCurve(painter, &GrowthPoint::compilations, traces, compilationsPen());
    drawCurve(painter, &GrowthPoint::traces, traces, tracesPen());
    if (const auto chosen = std::ranges::find(m_points, m_selected, &GrowthPoint::trace);
        m_selected && chosen != m_points.end()) {
        painter.setBrush(theme::colour(Colour::Base));
        painter.drawEllipse(position(chosen->calls, static_cast<double>(chosen->traces) / static_cast<double>(traces)),
                            4, 4);
    }
}

void GrowthPlot::mousePressEvent(QMouseEvent* event) {
    if (const GrowthPoint* point = pointAt(event->position().x()); point && point->trace)
        emit traceChosen(point->trace);
}

bool GrowthPlot::event(QEvent* event) {
    if (event->type() != QEvent::ToolTip)
        return QWidget::event(event);
    const auto* help = static_cast<QHelpEvent*>(event);
    if (const GrowthPoint* point = pointAt(help->pos().x())) {
        QToolTip::showText(help->globalPos(),
                           tr("After %1: %2, %3 retained")
                               .arg(countText(point->calls, "call"), countText(point->traces, "trace"),
                                    bytesText(point->retainedBytes)),
                           this);
    }
    return true;
}

} // namespace tfscope::views
