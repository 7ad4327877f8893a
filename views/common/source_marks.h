#pragma once

#include "common/selection.h"
#include "common/theme.h"

#include <QMap>

namespace tfscope::views {

struct LineMark {
    Place place;
    QString icon; ///< Of theme::icon. A line's margin shows the mark with the highest priority.
    Colour colour = Colour::Accent;
    QString note;    ///< Optional: a few words drawn after the end of the line.
    QString tooltip; ///< Plain text.
    int priority = 0;
    bool tintsLine = false;
    std::function<void()> activate; ///< Optional: what a click on the mark does.
};

struct LineHeat {
    Place place;
    double share = 0; ///< Of the hottest line, from 0 to 1.
    QString label;
    QString tooltip;
};

/// What the source editor draws in its margin.
class SourceMarks : public QObject {
    Q_OBJECT

public:
    /// Replaces the marks of one layer, such as "findings". Traces have priority 10, and the script's error 90.
    void setMarks(const QString& layer, std::vector<LineMark> marks);
    const QMap<QString, std::vector<LineMark>>& layers() const { return m_layers; }

    void setHeat(std::vector<LineHeat> heat);
    const std::vector<LineHeat>& heat() const { return m_heat; }

    /// Where a paused script is. The editor scrolls to it; an empty place clears it.
    void setExecutionPoint(const Place& place);
    const Place& executionPoint() const { return m_executionPoint; }

    /// The editor toggles them with F9 or a click on a line number, and moves them with their lines.
    void setBreakpoints(std::vector<Place> places);
    void toggleBreakpoint(const Place& place);
    const std::vector<Place>& breakpoints() const { return m_breakpoints; }

signals:
    void marksChanged();
    void executionPointChanged();
    void breakpointsChanged();

private:
    QMap<QString, std::vector<LineMark>> m_layers;
    std::vector<LineHeat> m_heat;
    Place m_executionPoint;
    std::vector<Place> m_breakpoints;
};

} // namespace tfscope::views
