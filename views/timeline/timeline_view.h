#pragma once

#include "common/workbench.h"
#include "timeline/span_search.h"

#include <QWidget>

class QLabel;
class QLineEdit;

namespace tfscope::views {

class EmptyState;
class PropertySheet;
class TimelineCanvas;

class TimelineView : public QWidget {
public:
    explicit TimelineView(Workbench& bench);

    TimelineCanvas* canvas() const { return m_canvas; }

protected:
    void keyPressEvent(QKeyEvent* event) override;

private:
    void load();
    void showData(const Snapshot& snapshot, std::shared_ptr<const TimelineData> data);
    void search();
    void goToMatch(bool forwards, bool wrapped = false);
    void addUpRange();
    void updateCaption();
    bool fillRangePage(const Selected& selected);

    Workbench& m_bench;
    TimelineCanvas* m_canvas;
    EmptyState* m_state;
    QLineEdit* m_search;
    QLabel* m_caption;
    PropertySheet* m_rangePage;
    std::shared_ptr<const TimelineData> m_data;
    std::shared_ptr<const Matches> m_matches;
    std::optional<int64_t> m_lastMatchNs;
    std::optional<RangeTotals> m_totals;
    Job m_loading;
    Job m_searching;
    Job m_adding;
};

void installTimeline(Workbench& bench);

} // namespace tfscope::views
