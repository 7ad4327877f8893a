#pragma once

#include "graph/painter_canvas.h"
#include "graph/scene_overlays.h"

#include <QWidget>

#include <functional>

namespace tfscope::views {

/// Shows a scene, with panning, zooming and a minimap. It knows boxes, and nothing of the graph behind them.
class SceneView : public QWidget {
    Q_OBJECT

public:
    explicit SceneView(QWidget* parent = nullptr);

    /// The view stays where it is.
    void setScene(std::shared_ptr<const layout::Scene> scene);
    const layout::Scene& scene() const { return *m_scene; }
    /// The view fills in the palette, the scale and what is visible or hovered.
    void setEmphasis(layout::PaintOptions options);
    const layout::PaintOptions& emphasis() const { return m_options; }
    void setHeat(std::shared_ptr<const layout::Heat> heat, std::string caption);
    const std::string& heatCaption() const { return m_caption; }
    /// Returns plain text for a box, and for one of its chips if that is not `none`.
    void setTooltips(std::function<QString(int box, int chip)> tooltip) { m_tooltip = std::move(tooltip); }

    /// This and `reveal` hold through resizes until the user moves, since a page has no size until it is shown.
    void fit();
    /// Moves as little as it takes to make the rectangle visible and readable.
    void reveal(const layout::Rect& rect);
    /// Moves so that a point of the scene is at a point of the widget.
    void pin(layout::Point point, QPointF position);
    void zoomBy(double factor, QPointF anchor);
    /// Where the scene is drawn: all of the widget but the legend's strip.
    QRect stage() const;
    /// Empty while all of the scene is in sight. It never covers a box that is selected, found or the hottest.
    QRect minimapRect() const;

    double zoom() const { return m_scale; }
    QPointF positionOf(layout::Point point) const { return m_origin + QPointF(point.x, point.y) * m_scale; }

signals:
    /// With `none` for the background, or for no chip.
    void clicked(int box, int chip);
    /// A double click on a box, or a click on a group's fold mark.
    void activated(int box);

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void leaveEvent(QEvent* event) override;

private:
    enum class Drag { None, Pressed, Panning, Minimap };

    layout::Point pointAt(QPointF position) const;
    /// An open group is hit on its header only, so that its inside is background.
    std::pair<int, int> hitAt(QPointF position) const;
    bool onFoldMark(int box, QPointF position) const;
    double fittingScale() const;
    void moveTo(QPointF origin);
    void moveToShow(const layout::Rect& area);

    std::shared_ptr<const layout::Scene> m_scene = std::make_shared<layout::Scene>();
    std::shared_ptr<const layout::Heat> m_heat;
    std::string m_caption;
    layout::PaintOptions m_options;
    std::function<QString(int, int)> m_tooltip;
    PainterCanvas m_canvas;
    Minimap m_minimap;
    QRect m_draggedMinimap;
    std::vector<int> m_keptClear;
    QPointF m_origin;
    double m_scale = 1;
    bool m_fitted = false;
    std::optional<layout::Rect> m_revealed;
    Drag m_drag = Drag::None;
    QPointF m_lastMouse;
};

} // namespace tfscope::views
