#include "profile/layers_view.h"

#include "charts/chart_widget.h"
#include "common/text.h"
#include "common/widgets.h"
#include "profile/placed_tree.h"
#include "report/charts/step_charts.h"

#include <QAction>
#include <QComboBox>
#include <QLabel>
#include <QToolButton>
#include <QVBoxLayout>

namespace tfscope::views {

LayersView::LayersView(Workbench& bench, StudySource& source)
    : StudyView(bench, source), m_models(new QComboBox), m_measure(new QAction(tr("Run with Roofline"), this)),
      m_tree(new PlacedTree(bench.selection(), tr("Layers"))), m_rooflinePane(new QWidget),
      m_roofline(new ChartWidget) {
    m_models->setAccessibleName(tr("Function"));
    m_models->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    m_measure->setToolTip(
        tr("Runs the script again, and then measures this machine's peak to plot the layers against."));
    auto* bar = new ViewBar;
    bar->add(m_models);
    bar->addStretch();
    auto* slowest = new QAction(tr("Go to the Slowest"), this);
    bar->add(slowest);
    m_caption = footnoteLabel();
    m_measureButton = bar->add(m_measure);
    auto* beside = new QVBoxLayout(m_rooflinePane);
    beside->addWidget(m_roofline);
    m_rooflinePane->setProperty("surface", "below");
    QWidget* content = stacked({bar, m_tree});
    content->layout()->addWidget(m_rooflinePane);
    content->layout()->addWidget(m_caption);
    m_state = new EmptyState(content, "table");
    stacked({m_state}, this);

    m_roofline->setDrawing([this](double width) {
        return shown() && study().peak ? report::rooflineChart(*shown(), study().peak.value_or(facts::Peak()), width)
                                       : report::Chart();
    });
    connect(m_roofline, &ChartWidget::itemClicked, m_tree, &PlacedTree::chooseRow);
    m_tree->onChoice([this](int row, const Place& place) {
        const Id layer = row < std::ssize(shown()->layers) ? shown()->layers[row].layer.layer : 0;
        if (layer && layer != this->bench().selection().current().layer)
            this->bench().selection().selectLayer(shown()->trace, layer, place);
    });
    connect(slowest, &QAction::triggered, this, [this] {
        for (const analysis::LayerRow* row : shown()->dearest(1))
            m_tree->chooseRow(int(row - shown()->layers.data()));
        m_tree->setFocus();
    });
    connect(&bench.selection(), &Selection::changed, this, [this] {
        if (isVisible())
            showSelection();
    });
    connect(m_models, &QComboBox::currentIndexChanged, this, &LayersView::showModel);
    connect(m_measure, &QAction::triggered, this,
            [&bench] { bench.run({.options = {"--measure-peak"}, .view = "layers"}); });
    LayersView::refresh();
}

const analysis::ModelStep* LayersView::shown() const {
    const int index = m_models->currentIndex();
    return index < 0 || index >= std::ssize(study().models) ? nullptr : &study().models[index];
}

void LayersView::refresh() {
    m_models->clear();
    for (const analysis::ModelStep& step : study().models)
        m_models->addItem(qs(report::titleOf(run(), step)));
    showSelection();
    m_rooflinePane->setVisible(study().peak.has_value());
    m_measureButton->setVisible(!study().peak && !bench().script().isEmpty());
    if (!study().models.empty())
        m_state->showContent();
    else if (const QString absence = source().absence(); !absence.isEmpty())
        m_state->showMessage(tr("Layers"), absence);
    else if (run().backend == "embedded")
        m_state->showMessage(tr("No layers"), tr("Layers are recorded on the tensorflow backend."));
    else
        m_state->showMessage(tr("No layers were timed"),
                             tr("That takes a Keras layer, a tf.Module or a name scope in a graph, and three calls "
                                "of it with op timing on."));
}

void LayersView::showEvent(QShowEvent* event) {
    StudyView::showEvent(event);
    showSelection();
}

void LayersView::showSelection() {
    const Selected now = bench().selection().current();
    const auto model = std::ranges::find(study().models, now.trace, &analysis::ModelStep::trace);
    if (!now.layer || model == study().models.end())
        return;
    m_models->setCurrentIndex(int(model - study().models.begin()));
    const auto row = std::ranges::find(model->layers, now.layer, [](const auto& each) { return each.layer.layer; });
    if (row != model->layers.end())
        m_tree->chooseRow(int(row - model->layers.begin()));
}

void LayersView::showModel() {
    const analysis::ModelStep* step = shown();
    m_tree->setTable(step ? report::layerTable(run(), *step, true) : report::PlacedTable());
    m_caption->setText(step ? inWindowTerms(qs(report::layerCaption(run(), *step))) : QString());
    m_roofline->redraw();
}

} // namespace tfscope::views
