#pragma once

#include "timeline/timeline_picture.h"

#include <QAbstractScrollArea>

namespace tfscope::views {

/// A timeline that the user zooms, pans and selects in. Painting never reads the session: frames are built in the
/// background, for somewhat more than is in sight.
class TimelineCanvas : public QAbstractScrollArea {
    Q_OBJECT

public:
    explicit TimelineCanvas(Selection& selection, QWidget* parent = nullptr);

    /// Null data clears it. Until the user moves the window, it follows the whole of the run's activity.
    void setData(const Snapshot& snapshot, std::shared_ptr<const TimelineData> data);
    const TimelinePicture& picture() const { return m_picture; }
    const Selected& selected() const { return m_selection.current(); }
    /// Dims what does not match; null for no search.
    void setMatches(std::shared_ptr<const Matches> matches);

    void setWindow(double startNs, double lengthNs);
    /// As `setWindow`, even beyond the run, and with no signal: for a timeline that moves with another.
    void followWindow(double startNs, double lengthNs);
    /// What counts as everything, in place of the run's activity. The ruler counts from its start.
    void setHome(session::TimeRange range);
    void fit(session::TimeRange range);
    void fitAll();
    /// The selected range or span; everything if there is none, or if it is fitted already.
    void fitSelection();
    void zoom(double factor);
    /// Moves or zooms as little as it takes to make the span easy to see.
    void reveal(session::TimeRange span);
    /// Selects the time of the selected span, or unselects it.
    void measure();
    void choose(const Slice& slice);

signals:
    void failed(const QString& message);
    void windowChanged();
    void frameShown();

protected:
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void scrollContentsBy(int dx, int dy) override;
    void keyPressEvent(QKeyEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    bool viewportEvent(QEvent* event) override;

private:
    enum class Drag { None, Undecided, Range, Pan };

    void requestFrame(bool always);
    void showFrame(const Snapshot& snapshot, std::shared_ptr<const TimelineData> data, Frame frame);
    void updateScrollBars();
    void zoomAt(double factor, double x);
    void pan(double pixels);
    void walk(int key);
    void followSelection(const Selected& now, const Selected& before);
    void revealSpanOfSelection(session::TimeRange span);
    session::TimeRange draggedRange(double x) const;

    Selection& m_selection;
    TimelinePicture m_picture;
    Snapshot m_snapshot; ///< With `m_data`: the latest, which the picture gets with its next frame.
    std::shared_ptr<const TimelineData> m_data;
    std::shared_ptr<const Matches> m_matches;
    session::TimeRange m_requested;
    double m_requestedScale = 0;
    std::optional<session::TimeRange> m_selectedSpan;
    std::optional<session::TimeRange> m_home;
    bool m_fitsAll = true;
    bool m_choosing = false;
    bool m_settingBars = false;
    Drag m_drag = Drag::None;
    QPointF m_pressed;
    double m_pressedNs = 0;
    std::optional<session::TimeRange> m_draggedRange;
    Job m_frames;
    Job m_callLookup;
};

} // namespace tfscope::views
