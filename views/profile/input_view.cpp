#include "profile/input_view.h"

#include "common/text.h"
#include "common/widgets.h"
#include "profile/placed_tree.h"

#include <QLabel>

namespace tfscope::views {

InputView::InputView(Workbench& bench, StudySource& source)
    : StudyView(bench, source), m_tree(new PlacedTree(bench.selection(), tr("Loops and their stages"))) {
    auto* bar = new ViewBar;
    m_caption = bar->addCaption();
    m_state = new EmptyState(stacked({bar, m_tree}), "table");
    stacked({m_state}, this);
    InputView::refresh();
}

void InputView::refresh() {
    m_tree->setTable(report::inputTable(run(), study().loops));
    m_caption->setText(qs(report::inputCaption(run())));
    if (!study().loops.empty())
        m_state->showContent();
    else if (const QString absence = source().absence(); !absence.isEmpty())
        m_state->showMessage(tr("Input"), absence);
    else
        m_state->showMessage(tr("No wait for input was seen"),
                             tr("Python iterated over no dataset, and no loop spent time in a generator."));
}

} // namespace tfscope::views
