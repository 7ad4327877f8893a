#include "overview/overview_view.h"

#include "common/text.h"
#include "common/widgets.h"
#include "overview/overview_sheet.h"

#include <QScrollArea>

namespace tfscope::views {

OverviewView::OverviewView(Workbench& bench)
    : StudyView(bench, StudySource::of(bench)), m_scroll(scrolled(new QWidget)),
      m_state(new EmptyState(m_scroll, "home")) {
    m_scroll->setAccessibleName(tr("Overview"));
    stacked({m_state}, this);
    connect(&bench, &Workbench::scriptChanged, this, &OverviewView::refresh);
    connect(&bench.runner(), &Runner::finished, this, &OverviewView::refresh);
}

void OverviewView::refresh() {
    const std::shared_ptr<const StudySource::Result>& result = source().result();
    if (!result->snapshot)
        explainAbsence();
    if (std::exchange(m_shown, result) == result)
        return;
    // A click on the old sheet may be what led here.
    m_scroll->takeWidget()->deleteLater();
    m_scroll->setWidget(result->snapshot ? new OverviewSheet(result, [this](const report::Lead& lead) { follow(lead); })
                                         : new QWidget);
    if (result->snapshot)
        m_state->showContent();
}

void OverviewView::explainAbsence() {
    const Snapshot& snapshot = bench().document().snapshot();
    if (bench().recording()) {
        const QString soFar = !snapshot ? QString()
                                        : tr("So far: %1, %2 and %3.\n")
                                              .arg(countText(snapshot.diagnosis->callCount(), "call"),
                                                   countText(snapshot.diagnosis->traceCount(), "trace"),
                                                   countText(std::ssize(snapshot.diagnosis->findings), "finding"));
        m_state->showMessage(tr("Running…"), soFar + tr("Findings, Graph, Timeline and Console fill in as it runs."));
    } else if (!snapshot && bench().document().path().isEmpty() && !bench().script().isEmpty()) {
        m_state->showMessage(tr("Not run yet"), tr("Run the script to see what a step costs, and what is wrong."),
                             tr("Run the Script"), [this] { bench().run(); });
    } else {
        m_state->showMessage(tr("Overview"), source().absence());
    }
}

void OverviewView::follow(const report::Lead& lead) {
    Selection& selection = bench().selection();
    if (lead.finding >= 0) {
        selection.selectFinding(lead.finding);
    } else if (lead.layer) {
        selection.selectLayer(lead.trace, lead.layer, placeOf(lead));
    } else if (!lead.node.empty()) {
        selection.selectNode(lead.trace, qs(lead.node), placeOf(lead));
    } else {
        if (lead.function)
            selection.selectFunction(lead.function);
        if (lead.line)
            selection.selectLine(placeOf(lead));
    }
    bench().showView(titleOfPage(lead.page).toLower());
}

void installOverview(Workbench& bench) {
    bench.addView({"overview", QObject::tr("Overview"), new OverviewView(bench), Area::Page, 0});
}

} // namespace tfscope::views
