#pragma once

#include "charts/chart_widget.h"
#include "report/charts/timeline_charts.h"

namespace tfscope::views {

/// A call in each mode on one scale. It zooms and pans with the timeline's keys; the arrows step through the ops.
class CallPairWidget : public ChartWidget {
    Q_OBJECT

public:
    explicit CallPairWidget(QWidget* parent = nullptr);

    void setPair(std::shared_ptr<const analysis::CallPair> pair);
    /// Marks the first run of a traced node, or nothing if it has none.
    void markNode(const session::Run& graphRun, const std::string& node);
    const report::CallWindow& window() const { return m_window; }
    int marked() const { return m_marked; }

signals:
    /// The op that the user chose, and the one linked to it. Either is null when its mode has none.
    void opChosen(const tfscope::session::Op* graphOp, const tfscope::session::Op* eagerOp);

protected:
    void wheelEvent(QWheelEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    void choose(int item);
    void zoom(double factor, double fraction);
    void pan(double fraction);
    void setWindow(double startNs, double lengthNs);

    std::shared_ptr<const analysis::CallPair> m_pair;
    report::CallWindow m_window;
    int m_marked = -1;
};

} // namespace tfscope::views
