#include "inspector/inspector_view.h"

#include "common/widgets.h"
#include "inspector/fact_pages.h"

#include <QScrollArea>
#include <QScrollBar>
#include <QVBoxLayout>

namespace tfscope::views {

InspectorView::InspectorView(Workbench& bench)
    : m_bench(bench), m_scroll(new QScrollArea), m_state(new EmptyState(m_scroll, "info")) {
    auto* column = new QWidget;
    column->setProperty("surface", "base");
    m_pages = new QVBoxLayout(column);
    m_pages->setContentsMargins(12, 10, 10, 10);
    m_pages->setSpacing(20);
    m_pages->addStretch();
    m_scroll->setWidget(column);
    m_scroll->setWidgetResizable(true);
    m_scroll->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    stacked({m_state}, this);

    connect(&bench.document(), &Document::changed, this, &InspectorView::refresh);
    connect(&bench.document(), &Document::loaded, this, &InspectorView::refresh);
    connect(&bench.selection(), &Selection::changed, this, [this](const Selected& now, const Selected& before) {
        refresh();
        if (now.focus != before.focus)
            m_scroll->verticalScrollBar()->setValue(0);
    });
    refresh();
}

void InspectorView::refresh() {
    bool any = false;
    int position = 0;
    for (const InspectorPage& page : m_bench.inspectorPages()) {
        if (m_pages->indexOf(page.widget) < 0)
            m_pages->insertWidget(position, page.widget);
        ++position;
        const bool shown = page.fill(m_bench.selection().current());
        page.widget->setVisible(shown);
        any |= shown;
    }
    if (any)
        m_state->showContent();
    else
        m_state->showMessage(tr("Nothing selected"), tr("Choose a function, trace, call or node to see its details."));
}

void installInspector(Workbench& bench) {
    auto* selection = new SelectionPage(bench);
    bench.addInspectorPage({selection, 50, [selection](const Selected& now) { return selection->fill(now); }});
    auto* run = new RunPage(bench);
    bench.addInspectorPage({run, 900, [run](const Selected& now) { return run->fill(now); }});
    bench.addView({"inspector", QObject::tr("Inspector"), new InspectorView(bench), Area::Details, 10});
}

} // namespace tfscope::views
