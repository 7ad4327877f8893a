#pragma once

#include "common/job.h"
#include "common/workbench.h"

#include <QWidget>

class QLabel;
class QSlider;
class QTreeView;

namespace tfscope::analysis {
struct FunctionDiagnosis;
}

namespace tfscope::views {

class CacheModel;
class EmptyState;
class TracePicker;

/// The selected function's cache, at the end of the run, at the slider's moment, or as the selected call met it.
class CacheView : public QWidget {
    Q_OBJECT

public:
    explicit CacheView(Workbench& bench);

private:
    struct Result;

    const analysis::FunctionDiagnosis* function() const;
    std::optional<int64_t> sliderMoment(const analysis::FunctionDiagnosis& function) const;
    void follow(const Selected& now, const Selected& before);
    void refresh();
    void show(Result result);
    void showSelection();
    void stepCall(int direction);

    Workbench& m_bench;
    CacheModel* m_model;
    QTreeView* m_table;
    TracePicker* m_picker;
    EmptyState* m_state;
    QSlider* m_slider;
    QLabel* m_caption;
    QLabel* m_callLine;
    Id m_call = 0; ///< Stays while the user looks through the entries that did not serve it.
    bool m_updating = false;
    Job m_job;
    Job m_stepJob;
};

void installCache(Workbench& bench);

} // namespace tfscope::views
