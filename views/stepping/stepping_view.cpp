#include "stepping/stepping_view.h"

#include "common/text.h"
#include "common/widgets.h"
#include "graph/scene_view.h"
#include "stepping/stepper.h"

#include <QLabel>
#include <QSlider>

namespace tfscope::views {

SteppingView::SteppingView(Stepper& stepper, const QList<QAction*>& actions)
    : m_stepper(stepper), m_scene(new SceneView), m_state(new EmptyState(m_scene, "step")),
      m_slider(new QSlider(Qt::Horizontal)), m_count(plainLabel({}, TextStyle::Muted)), m_narration(plainLabel()) {
    auto* bar = new ViewBar;
    for (QAction* action : actions)
        bar->add(action);
    m_slider->setAccessibleName(tr("Step"));
    bar->add(m_slider, 1);
    m_count->setWordWrap(false);
    bar->add(m_count);
    m_narration->setObjectName("narration");
    m_narration->setContentsMargins(12, 0, 12, 0);
    // Its height is fixed so that the graph below does not move from step to step.
    m_narration->setFixedHeight(2 * fontMetrics().lineSpacing() + 10);
    stacked({bar, m_narration, m_state}, this);
    setFocusProxy(m_scene);
    m_scene->setAccessibleName(tr("The graph so far"));

    m_scene->setTooltips([this](int box, int) {
        return qs(narrate(m_stepper.log().steps[m_scene->scene().boxes[box].item])) + '\n' +
               tr("Double-click to go to this step");
    });
    connect(m_scene, &SceneView::activated, this,
            [this](int box) { m_stepper.goTo(m_scene->scene().boxes[box].item); });
    connect(m_slider, &QSlider::valueChanged, &stepper, &Stepper::goTo);
    connect(&stepper, &Stepper::logReplaced, this, [this] {
        m_root = 0;
        m_shown = -1;
        m_scene->setScene(std::make_shared<layout::Scene>());
    });
    connect(&stepper, &Stepper::moved, this, &SteppingView::showStep);
    showStep();
}

void SteppingView::showEvent(QShowEvent*) {
    QMetaObject::invokeMethod(
        this,
        [this] {
            m_shown = -1;
            showStep();
        },
        Qt::QueuedConnection);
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
    const auto& steps = m_stepper.log().steps;
    const int position = m_stepper.position();
    const bool fresh = std::exchange(m_root, steps[position].root) != steps[position].root;
    if (fresh) {
        m_growth = {};
        m_grown = 0;
    }
    for (; m_grown <= position; ++m_grown)
        if (steps[m_grown].root == m_root)
            m_growth.add(steps[m_grown], m_grown);
    auto scene = std::make_shared<layout::Scene>(m_growth.scene(position));
    const int last = static_cast<int>(scene->boxes.size()) - 1;
    if (last < 0)
        return;

    // What a forward move added stands out.
    layout::PaintOptions emphasis;
    const int since = fresh || m_shown < 0 || m_shown > position ? position - 1 : m_shown;
    for (int box = 1; box <= last; ++box)
        if (scene->boxes[box].item > since && !scene->boxes[box].open)
            emphasis.selected.push_back(box);
    constexpr size_t fewNodes = 12;
    if (emphasis.selected.size() > fewNodes)
        emphasis.selected.clear();
    m_shown = position;
    m_state->showContent();
    m_scene->setScene(scene);
    m_scene->setEmphasis(std::move(emphasis));
    if (fresh)
        m_scene->zoomBy(0.85 / m_scene->zoom(), {});
    // The picture starts at the top left, and scrolls only as far as its newest box needs.
    const layout::Rect newest = scene->boxes[last].rect;
    const double margin = 28;
    m_scene->pin({0, 0}, {std::min(8.0, m_scene->width() - margin - newest.right() * m_scene->zoom()),
                          std::min(8.0, m_scene->height() - margin - newest.bottom() * m_scene->zoom())});
}

} // namespace tfscope::views
