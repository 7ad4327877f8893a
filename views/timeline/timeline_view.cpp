#include "timeline/timeline_view.h"

#include "common/find_bar.h"
#include "common/property_sheet.h"
#include "common/text.h"
#include "common/theme.h"
#include "timeline/timeline_canvas.h"

#include <QAction>
#include <QKeyEvent>
#include <QLabel>
#include <QLineEdit>

namespace tfscope::views {

TimelineView::TimelineView(Workbench& bench)
    : m_bench(bench), m_canvas(new TimelineCanvas(bench.selection())), m_rangePage(new PropertySheet) {
    auto* bar = new ViewBar;
    m_search = bar->addSearch(tr("Find a function or op"));
    m_caption = bar->addCaption();
    m_caption->setObjectName("caption");
    const auto addButton = [&](const QString& icon, const QString& text, auto slot) {
        auto* action = new QAction(theme::icon(icon), text, this);
        connect(action, &QAction::triggered, this, slot);
        bar->add(action);
    };
    addButton("measure", tr("Measure the selected span (M). Drag to measure any range"),
              [this] { m_canvas->measure(); });
    addButton("minus", tr("Zoom out (S, or Ctrl+wheel)"), [this] { m_canvas->zoom(0.5); });
    addButton("plus", tr("Zoom in (W, or Ctrl+wheel). A and D pan"), [this] { m_canvas->zoom(2); });
    addButton("fit", tr("Fit the selection, and then everything (F)"), [this] { m_canvas->fitSelection(); });
    m_state = new EmptyState(stacked({bar, m_canvas}), "timeline");
    stacked({m_state}, this);
    onFind(this, [this] { m_search->setFocus(Qt::ShortcutFocusReason); });
    bench.addInspectorPage({m_rangePage, 60, [this](const Selected& selected) { return fillRangePage(selected); }});

    const auto showFailure = [this](const QString& message) {
        m_state->showMessage(tr("The timeline cannot be read"), message);
    };
    connect(&m_loading, &Job::failed, this, showFailure);
    connect(m_canvas, &TimelineCanvas::failed, this, showFailure);
    connect(m_search, &QLineEdit::textChanged, this, [this] {
        m_lastMatchNs.reset();
        search();
    });
    connect(&bench.document(), &Document::reset, this, [this] {
        m_loading.cancel();
        m_searching.cancel();
        showData({}, nullptr);
    });
    connect(&bench, &Workbench::opened, m_search, &QLineEdit::clear);
    connect(&bench.document(), &Document::changed, this, &TimelineView::load);
    connect(&bench.selection(), &Selection::changed, this, [this](const Selected& now, const Selected& before) {
        if (now.focus == Selected::Focus::Range || now.range.has_value() != before.range.has_value()) {
            m_totals.reset();
            m_adding.cancel();
            addUpRange();
        }
    });
    showData({}, nullptr);
}

void TimelineView::load() {
    const Snapshot& snapshot = m_bench.document().snapshot();
    if (snapshot)
        m_loading.refresh(
            [snapshot, earlier = m_data](const Cancelled&) {
                return std::make_shared<TimelineData>(snapshot.session, snapshot.run, earlier.get());
            },
            [this, snapshot](std::shared_ptr<const TimelineData> data) { showData(snapshot, std::move(data)); });
}

void TimelineView::showData(const Snapshot& snapshot, std::shared_ptr<const TimelineData> data) {
    m_data = std::move(data);
    m_canvas->setData(snapshot, m_data);
    if (m_data && !m_data->lanes().empty())
        m_state->showContent();
    else if (snapshot && !snapshot.live())
        m_state->showMessage(tr("Nothing to time"), snapshot.run->error ? qs(snapshot.run->outcome())
                                                                        : tr("The script called no tf.function."));
    else
        m_state->showMessage(tr("No timeline yet"), tr("Calls, traces and ops will appear here as the script runs."));
    if (!m_search->text().isEmpty())
        search();
    addUpRange();
}

void TimelineView::search() {
    const QString text = m_search->text().trimmed();
    m_matches = text.isEmpty() || !m_data ? nullptr : std::make_shared<Matches>(m_data->run(), text);
    m_canvas->setMatches(m_matches);
    updateCaption();
}

void TimelineView::keyPressEvent(QKeyEvent* event) {
    if (event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter) {
        goToMatch(!(event->modifiers() & Qt::ShiftModifier));
    } else if (event->key() == Qt::Key_Escape) {
        m_search->clear();
        m_canvas->setFocus();
    } else {
        QWidget::keyPressEvent(event);
    }
}

void TimelineView::goToMatch(bool forwards, bool wrapped) {
    if (!m_matches || !m_data)
        return;
    const int64_t edge = forwards ? -1 : m_data->endNs() + 1;
    const int64_t from = wrapped ? edge : m_lastMatchNs.value_or(int64_t(m_canvas->picture().startNs));
    m_searching.start([data = m_data, matches = m_matches, from, forwards](
                          const Cancelled& cancelled) { return nextMatch(*data, *matches, from, forwards, cancelled); },
                      [this, forwards, wrapped](const std::optional<Slice>& found) {
                          if (found) {
                              m_lastMatchNs = found->startNs;
                              m_canvas->choose(*found);
                              m_canvas->reveal({found->startNs, found->endNs});
                          } else if (!wrapped) {
                              goToMatch(forwards, true);
                          }
                      });
}

void TimelineView::addUpRange() {
    updateCaption();
    const std::optional<session::TimeRange> range = m_bench.selection().current().range;
    if (!range || !m_data)
        return;
    m_adding.refresh(
        [data = m_data, range = *range](const Cancelled& cancelled) { return totalsOf(*data, range, cancelled); },
        [this](const RangeTotals& totals) {
            m_totals = totals;
            updateCaption();
            fillRangePage(m_bench.selection().current());
        });
}

void TimelineView::updateCaption() {
    if (!m_data)
        return;
    const session::Run& run = m_data->run();
    const std::optional<session::TimeRange> range = m_bench.selection().current().range;
    QStringList parts;
    if (range && m_totals) {
        parts << tr("%1 selected").arg(durationText(double(range->endNs - range->startNs)));
        const std::pair<RangeTotals::Sum, const char*> sums[] = {{m_totals->calls, "call"},
                                                                 {m_totals->traces, "trace"},
                                                                 {m_totals->cpuOps, "op"},
                                                                 {m_totals->gpuOps, "GPU op"}};
        for (const auto& [sum, noun] : sums) {
            if (sum.count > 0)
                parts << tr("%1, %2").arg(countText(sum.count, noun), durationText(double(sum.ns)));
        }
    } else if (m_matches) {
        const bool none = m_matches->objects.empty() && m_matches->opNames.empty();
        parts << (none ? tr("No match") : tr("Enter goes to the next match, and Shift+Enter back"));
    } else {
        int64_t calls = 0;
        int64_t timed = 0;
        for (const session::CallTotal& total : run.callTotals) {
            calls += total.flags & protocol::CallNested ? 0 : total.count;
            timed += total.flags & protocol::CallOpsTimed ? total.count : 0;
        }
        parts << tr("Ops timed in %1 of %2").arg(countText(timed), countText(calls, "call"));
        if (run.droppedEvents() > 0)
            parts << tr("%1 dropped").arg(countText(run.droppedEvents(), "event"));
    }
    m_caption->setText("  " + (parts << qs(run.label())).join(" · "));
}

bool TimelineView::fillRangePage(const Selected& selected) {
    if (!selected.range)
        return false;
    const auto length = double(selected.range->endNs - selected.range->startNs);
    m_rangePage->begin();
    m_rangePage->addTitle(tr("Range"), durationText(length));
    m_rangePage->addRow(tr("Start"), durationText(double(selected.range->startNs)));
    const auto addSum = [&](const QString& name, const RangeTotals::Sum& sum) {
        if (sum.count > 0)
            m_rangePage->addRow(name, tr("%1 in %2").arg(countText(sum.count), durationText(double(sum.ns))));
    };
    if (m_totals) {
        addSum(tr("Calls"), m_totals->calls);
        addSum(tr("Traces"), m_totals->traces);
        addSum(tr("Timed ops"), m_totals->cpuOps);
        addSum(tr("On the GPU"), m_totals->gpuOps);
    }
    m_rangePage->addParagraph(tr("Show its ops"), [this] { m_bench.showView("ops"); });
    m_rangePage->addParagraph(tr("Clear the range"), [this] { m_bench.selection().selectRange(std::nullopt); });
    m_rangePage->end();
    return true;
}

void installTimeline(Workbench& bench) {
    bench.addKeys({QObject::tr("In a timeline"),
                   {{"W  S", QObject::tr("Zoom in, out")},
                    {"A  D", QObject::tr("Pan")},
                    {"F", QObject::tr("Fit the selection, then everything")},
                    {"Home", QObject::tr("Fit everything")},
                    {"M", QObject::tr("Measure the selected span")},
                    {"Esc", QObject::tr("Clear the range or the selection")},
                    {QObject::tr("Arrows"), QObject::tr("Walk the spans")}}});
    bench.addView({"timeline", QObject::tr("Timeline"), new TimelineView(bench), Area::Page, 130});
}

} // namespace tfscope::views
