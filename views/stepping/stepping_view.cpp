#include "stepping/stepping_view.h"

#include "common/text.h"
#include "common/widgets.h"
#include "graph/scene_view.h"
#include "stepping/stepper.h"

#include <QLabel>
#include <QSlider>
#include <QToolButton>

#include <mutex>

namespace tfscope::views {

/// A cancelled job can still be running when the next one starts.
struct SteppingView::SharedPlacer {
    std::mutex mutex;
    layout::Placer placer;
};

SteppingView::SteppingView(Stepper& stepper, const QList<QAction*>& actions)
    : m_stepper(stepper), m_scene(new SceneView), m_state(new EmptyState(m_scene, "step")),
      m_slider(new QSlider(Qt::Horizontal)), m_count(plainLabel({}, TextStyle::Muted)), m_narration(plainLabel()),
      m_placer(std::make_shared<SharedPlacer>()) {
    auto* bar = new ViewBar;
    for (QAction* action : actions)
        bar->add(action)->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    bar->addStretch();
    auto* progress = new ViewBar;
    m_slider->setAccessibleName(tr("Step"));
    progress->add(m_slider, 1);
    m_count->setWordWrap(false);
    progress->add(m_count);
    m_narration->setObjectName("narration");
    m_narration->setContentsMargins(12, 0, 12, 0);
    // Its height is fixed so that the graph below does not move from step to step.
    m_narration->setFixedHeight(2 * fontMetrics().lineSpacing() + 10);
    stacked({bar, progress, m_narration, m_state}, this);
    setFocusProxy(m_scene);
    m_scene->setAccessibleName(tr("The graph so far"));

    m_scene->setTooltips([this](int box, int) {
        return m_stepOfBox[box] < 0 ? QString()
                                    : qs(narrate(m_stepper.log().steps[m_stepOfBox[box]])) + '\n' +
                                          tr("Double-click to go to this step");
    });

    connect(m_scene, &SceneView::activated, this, [this](int box) {
        if (m_stepOfBox[box] >= 0)
            m_stepper.goTo(m_stepOfBox[box]);
    });
    connect(m_slider, &QSlider::valueChanged, &stepper, &Stepper::goTo);
    connect(&stepper, &Stepper::logReplaced, this, [this] {
        m_job.cancel();
        m_shown = -1;
        m_scene->setScene(std::make_shared<layout::Scene>());
    });
    connect(&m_job, &Job::failed, this,
            [this](const QString& why) { m_state->showMessage(tr("Cannot show this graph"), why); });
    connect(&stepper, &Stepper::moved, this, &SteppingView::showStep);
    showStep();
}

void SteppingView::showStep() {
    const int count = static_cast<int>(m_stepper.log().steps.size());
    const QSignalBlocker blocker(m_slider);
    m_slider->setRange(0, std::max(0, count - 1));
    m_slider->setValue(m_stepper.position());
    m_slider->setEnabled(count > 1 && !m_stepper.running());
    m_count->setText(count ? tr("%L1 of %L2").arg(m_stepper.position() + 1).arg(count) : QString());
    const Step* step = m_stepper.current();
    m_narration->setText(m_stepper.running() ? tr("Running to the next stop…") : step ? qs(narrate(*step)) : QString());
    if (!step && m_stepper.running())
        m_state->showMessage(tr("Waiting for a trace"), tr("The script stops only inside code that is being traced."));
    else if (!step)
        m_state->showMessage(tr("Watch Python become a graph"), tr("Press F11 to run the script a step at a time."));
    else if (m_stepper.position() != m_shown)
        grow();
}

void SteppingView::grow() {
    const int position = m_stepper.position();
    const int since = m_shown < 0 || m_shown > position ? position - 1 : m_shown;
    m_shown = position;
    m_job.refresh(
        [sketch = sketchUpTo(m_stepper.log().steps, position), shared = m_placer](const Cancelled& cancelled) mutable {
            const std::lock_guard lock(shared->mutex);
            return layOutGrowth(std::move(sketch), shared->placer, cancelled);
        },
        [this, since](GrownGraph grown) { showGrown(std::move(grown), since); });
}

void SteppingView::showGrown(GrownGraph grown, int since) {
    constexpr size_t fewNodes = 12;
    m_stepOfBox = std::move(grown.stepOfBox);
    layout::PaintOptions emphasis;
    for (int box = 1; box < std::ssize(m_stepOfBox); ++box)
        if (m_stepOfBox[box] > since)
            emphasis.selected.push_back(box);
    if (emphasis.selected.size() > fewNodes)
        emphasis.selected.clear();
    m_state->showContent();
    m_scene->setScene(grown.scene);
    m_scene->setEmphasis(std::move(emphasis));
    m_scene->fit();
    if (const auto newest = std::ranges::max_element(m_stepOfBox); newest != m_stepOfBox.end()) {
        layout::Rect area = grown.scene->boxes[newest - m_stepOfBox.begin()].rect;
        // Of a frame, only the end, at which it grows.
        const double height = std::min(area.height, 300.0);
        m_scene->reveal({area.x, area.bottom() - height, area.width, height});
    }
}

} // namespace tfscope::views
