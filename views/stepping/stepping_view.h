#pragma once

#include "common/job.h"
#include "stepping/growth.h"

#include <QWidget>

class QLabel;
class QSlider;

namespace tfscope::views {

class EmptyState;
class SceneView;
class Stepper;

/// The Stepping page: the graph as far as it has grown, what the step does, and a slider over all the steps.
class SteppingView : public QWidget {
    Q_OBJECT

public:
    SteppingView(Stepper& stepper, const QList<QAction*>& actions);

    Stepper& stepper() { return m_stepper; }
    SceneView& sceneView() { return *m_scene; }

private:
    struct SharedPlacer;

    void showStep();
    void grow();
    /// What was added after the step `since` stands out.
    void showGrown(GrownGraph grown, int since);

    Stepper& m_stepper;
    SceneView* m_scene;
    EmptyState* m_state;
    QSlider* m_slider;
    QLabel* m_count;
    QLabel* m_narration;
    std::shared_ptr<SharedPlacer> m_placer;
    std::vector<int> m_stepOfBox;
    Job m_job;
    int m_shown = -1;
};

} // namespace tfscope::views
