#include "graph/scene_view.h"

#include "common/text.h"
#include "common/theme.h"
#include "layout/card.h"
#include "layout/group_names.h"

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
        m_minimap.invalidate();
        update();
    });
}

void SceneView::setScene(std::shared_ptr<const layout::Scene> scene) {
    m_scene = std::move(scene);
    m_options = {};
    m_revealed.reset();
    setHeat(nullptr, {});
}

void SceneView::setEmphasis(layout::PaintOptions options) {
    options.hovered = m_options.hovered;
    options.heat = m_heat.get();
    m_options = std::move(options);
    m_keptClear = layout::boxesOfInterest(*m_scene, m_options);
    update();
}

void SceneView::setHeat(std::shared_ptr<const layout::Heat> heat, std::string caption) {
    const QRect before = stage();
    m_heat = std::move(heat);
    m_options.heat = m_heat.get();
    m_caption = std::move(caption);
    m_keptClear = layout::boxesOfInterest(*m_scene, m_options);
    if (stage() != before)
        resizeEvent(nullptr);
    m_minimap.invalidate();
    update();
}

layout::Point SceneView::pointAt(QPointF position) const {
    const QPointF point = (position - m_origin) / m_scale;
    return {point.x(), point.y()};
}

double SceneView::fittingScale() const {
    const layout::Rect bounds = m_scene->bounds();
    return std::min(
        {(width() - viewMargin) / (bounds.width + 1), (stage().height() - viewMargin) / (bounds.height + 1), 1.0});
}

void SceneView::moveTo(QPointF origin) {
    // Some of the scene always stays in sight.
    const QSizeF size = QSizeF(m_scene->bounds().width, m_scene->bounds().height) * m_scale;
    const double keep = 40;
    m_origin = {std::clamp(origin.x(), keep - size.width(), width() - keep),
                std::clamp(origin.y(), keep - size.height(), stage().height() - keep)};
    m_fitted = false;
    m_revealed.reset();
    update();
}

void SceneView::pin(layout::Point point, QPointF position) {
    moveTo(position - QPointF(point.x, point.y) * m_scale);
}

void SceneView::fit() {
    m_scale = fittingScale();
    pin(m_scene->bounds().centre(), QRectF(stage()).center());
    m_fitted = true;
}

void SceneView::reveal(const layout::Rect& area) {
    const bool fitted = m_fitted;
    moveToShow(area);
    // A choice made on another page is revealed anew, from the fitted scene, once this one has its size.
    m_fitted = m_fitted || (fitted && !isVisible());
    m_revealed = area;
}

void SceneView::moveToShow(const layout::Rect& area) {
    const layout::Rect wanted = area.grown(24);
    const double closest = std::min({readableZoom, width() / wanted.width, stage().height() / wanted.height});
    if (m_scale < closest * 0.8) {
        m_scale = closest;
        return pin(area.centre(), QRectF(stage()).center());
    }
    const QPointF first = positionOf({wanted.x, wanted.y});
    const QPointF last = positionOf({wanted.right(), wanted.bottom()});
    if (!QRectF(first, last).intersects(stage()) && last.y() - first.y() < stage().height())
        return pin(area.centre(), QRectF(stage()).center());
    const auto shift = [](double from, double to, double room) { return std::max(-from, std::min(0.0, room - to)); };
    const QPointF by(shift(first.x(), last.x(), width()), shift(first.y(), last.y(), stage().height()));
    if (!by.isNull())
        moveTo(m_origin + by);
}

void SceneView::zoomBy(double factor, QPointF anchor) {
    const layout::Point point = pointAt(anchor);
    m_scale = std::clamp(m_scale * factor, std::min(0.3, fittingScale()), maxZoom);
    pin(point, anchor);
}

QRect SceneView::stage() const {
    return rect().adjusted(0, 0, 0, m_heat ? -fontMetrics().height() - 12 : 0);
}

QRect SceneView::minimapRect() const {
    if (m_drag == Drag::Minimap)
        return m_draggedMinimap;
    const auto onScreen = [this](const layout::Rect& area) {
        return QRectF(positionOf({area.x, area.y}), positionOf({area.right(), area.bottom()}));
    };
    const QRectF room = stage();
    if (m_scene->boxes.empty() || room.adjusted(-16, -16, 16, 16).contains(onScreen(m_scene->bounds())) ||
        room.height() < 160)
        return {};
    std::vector<QRectF> keepClear;
    for (const int box : m_keptClear)
        if (const QRectF area = onScreen(m_scene->boxes[box].rect); area.intersects(room))
            keepClear.push_back(area);
    return Minimap::place(stage().size(), m_scene->bounds(), keepClear);
}

void SceneView::paintEvent(QPaintEvent*) {
    QPainter painter(this);
    const layout::Point corner = pointAt({0, 0});
    m_options.colours = layout::SceneColours::of(theme::dark());
    m_options.scale = m_scale;
    m_options.visible = layout::Rect{corner.x, corner.y, width() / m_scale, stage().height() / m_scale};
    painter.fillRect(rect(), QColor(m_options.colours.canvas));
    painter.save();
    m_canvas.begin(painter, m_origin, m_scale, size());
    layout::paintScene(*m_scene, m_options, m_canvas);
    painter.restore();
    if (const QRect frame = minimapRect(); !frame.isEmpty())
        m_minimap.paint(painter, frame, *m_scene, m_options);
    if (m_heat)
        paintLegendStrip(painter, rect().adjusted(0, stage().height(), 0, 0), *m_heat, qs(m_caption));
}

void SceneView::resizeEvent(QResizeEvent*) {
    const std::optional<layout::Rect> revealed = m_revealed;
    if (m_fitted)
        fit();
    if (revealed)
        reveal(*revealed);
}

std::pair<int, int> SceneView::hitAt(QPointF position) const {
    const layout::Point point = pointAt(position);
    const int index = m_scene->boxAt(point);
    if (index == layout::none || !stage().contains(position.toPoint()))
        return {layout::none, layout::none};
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
    const QPointF middle = QRectF(stage()).center();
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
    m_draggedMinimap = minimapRect();
    m_drag = m_draggedMinimap.contains(event->pos()) ? Drag::Minimap : Drag::Pressed;
    mouseMoveEvent(event);
}

void SceneView::mouseMoveEvent(QMouseEvent* event) {
    const QPointF position = event->position();
    if (const QRect frame = minimapRect(); m_drag == Drag::Minimap && !frame.isEmpty()) {
        const QPointF inside = position - frame.topLeft();
        pin({inside.x() / frame.width() * m_scene->bounds().width,
             inside.y() / frame.height() * m_scene->bounds().height},
            QRectF(stage()).center());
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
    update();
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
