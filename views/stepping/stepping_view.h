#pragma once

#include "stepping/growth.h"

#include <QWidget>

class QLabel;
class QSlider;

namespace tfscope::views {

class EmptyState;
class SceneView;
class Stepper;

/// The Stepping tab: the graph as far as it has grown, what the step does, and a slider over all the steps.
class SteppingView : public QWidget {
    Q_OBJECT

public:
    SteppingView(Stepper& stepper, const QList<QAction*>& actions);

    Stepper& stepper() { return m_stepper; }
    SceneView& sceneView() { return *m_scene; }

protected:
    void showEvent(QShowEvent* event) override;

private:
    void showStep();
    void grow();

    Stepper& m_stepper;
    SceneView* m_scene;
    EmptyState* m_state;
    QSlider* m_slider;
    QLabel* m_count;
    QLabel* m_narration;
    Growth m_growth;
    int m_root = 0;
    int m_grown = 0; ///< How many of the steps the growth has been offered.
    int m_shown = -1;
};

} // namespace tfscope::views
