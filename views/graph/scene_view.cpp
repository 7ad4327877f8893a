#include "graph/scene_view.h"

#include "common/text.h"
#include "common/theme.h"
#include "layout/card.h"

#include <QHelpEvent>
#include <QPainter>
#include <QToolTip>

#include <cmath>

namespace tfscope::views {
namespace {

constexpr double maxZoom = 3;
constexpr double readableZoom = 0.7;
constexpr double zoomStep = 1.25;
constexpr double viewMargin = 12;

} // namespace

SceneView::SceneView(QWidget* parent) : QWidget(parent) {
    setAttribute(Qt::WA_OpaquePaintEvent);
    setFocusPolicy(Qt::StrongFocus);
    setMouseTracking(true);
    setMinimumSize(120, 80);
    connect(&Theme::instance(), &Theme::changed, this, [this] {
        m_minimap = {};
        update();
    });
}

void SceneView::setScene(std::shared_ptr<const layout::Scene> scene) {
    m_scene = std::move(scene);
    m_options = {};
    setHeat(nullptr, {});
}

void SceneView::setEmphasis(layout::PaintOptions options) {
    options.hovered = m_options.hovered;
    options.heat = m_heat.get();
    m_options = std::move(options);
    update();
}

void SceneView::setHeat(std::shared_ptr<const layout::Heat> heat, std::string caption) {
    m_heat = std::move(heat);
    m_options.heat = m_heat.get();
    m_caption = std::move(caption);
    m_minimap = {};
    update();
}

layout::Point SceneView::pointAt(QPointF position) const {
    const QPointF point = (position - m_origin) / m_scale;
    return {point.x(), point.y()};
}

double SceneView::fittingScale() const {
    const layout::Rect bounds = m_scene->bounds();
    return std::min({(width() - viewMargin) / (bounds.width + 1), (height() - viewMargin) / (bounds.height + 1), 1.0});
}

void SceneView::moveTo(QPointF origin) {
    // Some of the scene always stays in sight.
    const QSizeF size = QSizeF(m_scene->bounds().width, m_scene->bounds().height) * m_scale;
    const double keep = 40;
    m_origin = {std::clamp(origin.x(), keep - size.width(), width() - keep),
                std::clamp(origin.y(), keep - size.height(), height() - keep)};
    m_overview = false;
    update();
}

void SceneView::pin(layout::Point point, QPointF position) {
    moveTo(position - QPointF(point.x, point.y) * m_scale);
}

void SceneView::fit() {
    m_scale = fittingScale();
    pin(m_scene->bounds().centre(), QRectF(rect()).center());
}

void SceneView::showOverview() {
    fit();
    if (m_scale < readableZoom && m_scene->boxes.size() > 1) {
        const layout::Rect bounds = m_scene->bounds();
        m_scale = std::clamp((width() - viewMargin) / bounds.width, readableZoom, 0.9);
        const bool wide = bounds.width * m_scale > width();
        const double half = width() / m_scale / 2;
        const double x =
            wide ? std::clamp(m_scene->boxes[1].rect.centre().x, half, bounds.width - half) : bounds.width / 2;
        pin({x, 0}, {width() / 2.0, std::max(0.0, (height() - bounds.height * m_scale) / 2)});
    }
    m_overview = true;
}

void SceneView::reveal(const layout::Rect& area) {
    const layout::Rect wanted = area.grown(24);
    const double closest = std::min({readableZoom, width() / wanted.width, height() / wanted.height});
    if (m_scale < closest * 0.8) {
        m_scale = closest;
        return pin(area.centre(), QRectF(rect()).center());
    }
    const QPointF first = positionOf({wanted.x, wanted.y});
    const QPointF last = positionOf({wanted.right(), wanted.bottom()});
    if (!QRectF(first, last).intersects(rect()) && last.y() - first.y() < height())
        return pin(area.centre(), QRectF(rect()).center());
    const auto shift = [](double from, double to, double room) { return std::max(-from, std::min(0.0, room - to)); };
    const QPointF by(shift(first.x(), last.x(), width()), shift(first.y(), last.y(), height()));
    if (!by.isNull())
        moveTo(m_origin + by);
}

void SceneView::zoomBy(double factor, QPointF anchor) {
    const layout::Point point = pointAt(anchor);
    m_scale = std::clamp(m_scale * factor, std::min(0.3, fittingScale()), maxZoom);
    pin(point, anchor);
}

QRect SceneView::minimapRect() const {
    const layout::Rect bounds = m_scene->bounds();
    const QRectF shown(m_origin, positionOf({bounds.right(), bounds.bottom()}));
    if (QRectF(rect()).adjusted(-16, -16, 16, 16).contains(shown) || m_scene->boxes.empty() || height() < 160)
        return {};
    // A long thin graph is drawn wider than it is.
    const QSizeF room(std::min(150, width() / 4), std::min(220, height() / 2));
    const QSize size =
        QSizeF(bounds.width, bounds.height).scaled(room, Qt::KeepAspectRatio).toSize().expandedTo({36, 28});
    return {QPoint(width() - size.width() - 10, height() - size.height() - 10), size};
}

void SceneView::paintMinimap(QPainter& painter) {
    const QRect frame = minimapRect();
    if (frame.isEmpty())
        return;
    const layout::Rect bounds = m_scene->bounds();
    const layout::SceneColours& colours = m_options.colours;
    const auto mapped = [&](const layout::Rect& area, QSizeF size) {
        const double x = size.width() / bounds.width;
        const double y = size.height() / bounds.height;
        return QRectF(area.x * x, area.y * y, std::max(1.0, area.width * x), std::max(1.0, area.height * y));
    };
    if (const QSize pixels = frame.size() * devicePixelRatioF(); m_minimap.size() != pixels) {
        m_minimap = QImage(pixels, QImage::Format_RGB32);
        m_minimap.fill(colours.card);
        QPainter small(&m_minimap);
        for (size_t index = 1; index < m_scene->boxes.size(); ++index) {
            const layout::Box& box = m_scene->boxes[index];
            const bool diff = m_scene->boxes[0].change != layout::Change::Same;
            const support::Rgb accent =
                diff ? colours.accent(box.change) : colours.accent(m_heat ? layout::Look::Group : box.look);
            const bool hot = m_heat && !box.open && m_heat->shares[index] > 0.1;
            small.fillRect(mapped(box.rect, pixels).toRect(),
                           QColor(hot ? colours.heat(m_heat->shares[index])
                                      : support::mix(colours.card, accent, box.open ? 0.12 : 0.6)));
        }
    }
    painter.drawImage(frame, m_minimap);
    const QRectF seen = mapped(*m_options.visible, frame.size()).translated(frame.topLeft()) & QRectF(frame);
    QColor wash(colours.selection);
    wash.setAlpha(36);
    painter.setPen(QColor(colours.selection));
    painter.setBrush(wash);
    painter.drawRect(seen.toRect().adjusted(0, 0, -1, -1));
    painter.setPen(theme::colour(Colour::Border));
    painter.setBrush(Qt::NoBrush);
    painter.drawRect(frame.adjusted(-1, -1, 0, 0));
}

void SceneView::paintEvent(QPaintEvent*) {
    QPainter painter(this);
    const layout::Point corner = pointAt({0, 0});
    m_options.colours = layout::SceneColours::of(theme::dark());
    m_options.scale = m_scale;
    m_options.visible = layout::Rect{corner.x, corner.y, width() / m_scale, height() / m_scale};
    painter.fillRect(rect(), QColor(m_options.colours.canvas));
    painter.save();
    m_canvas.begin(painter, m_origin, m_scale, size());
    layout::paintScene(*m_scene, m_options, m_canvas);
    if (m_heat) {
        m_canvas.begin(painter, QPointF(8, height() - 8),
                       std::min(1.0, (width() - 16) / layout::heatLegendWidth(m_caption)), size());
        layout::paintHeatLegend(*m_heat, m_caption, {0, -layout::heatLegendHeight}, m_options.colours, m_canvas);
    }
    painter.restore();
    paintMinimap(painter);
}

void SceneView::resizeEvent(QResizeEvent*) {
    if (m_overview)
        showOverview();
}

std::pair<int, int> SceneView::hitAt(QPointF position) const {
    const layout::Point point = pointAt(position);
    const int index = m_scene->boxAt(point);
    if (index == layout::none)
        return {index, index};
    const layout::Box& box = m_scene->boxes[index];
    if (box.open && point.y > box.rect.y + std::max(box.header.y, 16 / m_scale))
        return {layout::none, layout::none};
    for (int chip = 0; chip < std::ssize(box.chips); ++chip)
        if (m_scale > 0.5 && box.chips[chip].rect.moved({box.rect.x, box.rect.y}).contains(point))
            return {index, chip};
    return {index, layout::none};
}

bool SceneView::onFoldMark(int index, QPointF position) const {
    if (index == layout::none || !m_scene->boxes[index].group)
        return false;
    const layout::Rect& box = m_scene->boxes[index].rect;
    return layout::Rect{box.x, box.y, layout::cardPadding + layout::foldMarkWidth - 2, 26}.contains(pointAt(position));
}

bool SceneView::event(QEvent* event) {
    if (event->type() == QEvent::NativeGesture) {
        const auto* gesture = static_cast<QNativeGestureEvent*>(event);
        if (gesture->gestureType() == Qt::ZoomNativeGesture)
            zoomBy(1 + gesture->value(), gesture->position());
        return true;
    }
    if (event->type() != QEvent::ToolTip || !m_tooltip)
        return QWidget::event(event);
    const auto* help = static_cast<QHelpEvent*>(event);
    const auto [box, chip] = hitAt(help->pos());
    QToolTip::showText(help->globalPos(), box == layout::none ? QString() : plainTooltip(m_tooltip(box, chip)), this);
    return true;
}

void SceneView::wheelEvent(QWheelEvent* event) {
    QPointF delta = event->pixelDelta().isNull() ? QPointF(event->angleDelta()) * 0.7 : QPointF(event->pixelDelta());
    if (event->modifiers() & Qt::ControlModifier)
        return zoomBy(std::pow(zoomStep, event->angleDelta().y() / 120.0), event->position());
    if (event->modifiers() & Qt::ShiftModifier && delta.x() == 0)
        delta = delta.transposed();
    moveTo(m_origin + delta);
}

void SceneView::keyPressEvent(QKeyEvent* event) {
    const QPointF middle = QRectF(rect()).center();
    switch (event->key()) {
    case Qt::Key_F: return fit();
    case Qt::Key_Plus:
    case Qt::Key_Equal: return zoomBy(zoomStep, middle);
    case Qt::Key_Minus: return zoomBy(1 / zoomStep, middle);
    case Qt::Key_0: return zoomBy(1 / m_scale, middle);
    case Qt::Key_PageUp: return moveTo(m_origin + QPointF(0, height() * 0.9));
    case Qt::Key_PageDown: return moveTo(m_origin - QPointF(0, height() * 0.9));
    default: QWidget::keyPressEvent(event);
    }
}

void SceneView::mousePressEvent(QMouseEvent* event) {
    m_lastMouse = event->position();
    if (event->button() == Qt::RightButton) {
        emit clicked(hitAt(m_lastMouse).first, layout::none);
        return;
    }
    m_drag = minimapRect().contains(event->pos()) ? Drag::Minimap : Drag::Pressed;
    mouseMoveEvent(event);
}

void SceneView::mouseMoveEvent(QMouseEvent* event) {
    const QPointF position = event->position();
    if (const QRect frame = minimapRect(); m_drag == Drag::Minimap && !frame.isEmpty()) {
        const QPointF inside = position - frame.topLeft();
        pin({inside.x() / frame.width() * m_scene->bounds().width,
             inside.y() / frame.height() * m_scene->bounds().height},
            QRectF(rect()).center());
    } else if (m_drag == Drag::Panning || (m_drag == Drag::Pressed && (position - m_lastMouse).manhattanLength() > 4)) {
        m_drag = Drag::Panning;
        setCursor(Qt::ClosedHandCursor);
        moveTo(m_origin + position - std::exchange(m_lastMouse, position));
    } else if (m_drag == Drag::None) {
        const auto [box, chip] = hitAt(position);
        setCursor(chip != layout::none || onFoldMark(box, position) ? Qt::PointingHandCursor : Qt::ArrowCursor);
        if (box != std::exchange(m_options.hovered, box))
            update();
    }
}

void SceneView::mouseReleaseEvent(QMouseEvent* event) {
    unsetCursor();
    if (std::exchange(m_drag, Drag::None) != Drag::Pressed || event->button() != Qt::LeftButton)
        return;
    const auto [box, chip] = hitAt(event->position());
    const bool toggles = onFoldMark(box, event->position());
    emit clicked(box, chip);
    if (toggles)
        emit activated(box);
}

void SceneView::mouseDoubleClickEvent(QMouseEvent* event) {
    const int box = hitAt(event->position()).first;
    if (box != layout::none && !onFoldMark(box, event->position()) && !minimapRect().contains(event->pos()))
        emit activated(box);
}

void SceneView::leaveEvent(QEvent*) {
    m_options.hovered = layout::none;
    update();
}

} // namespace tfscope::views
