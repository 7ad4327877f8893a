#include "compare/run_timelines.h"

#include "common/text.h"
#include "common/theme.h"
#include "common/widgets.h"
#include "compare/link_band.h"
#include "timeline/timeline_canvas.h"

#include <QAction>
#include <QComboBox>
#include <QLabel>
#include <QScopedValueRollback>
#include <QVBoxLayout>

namespace tfscope::views {

using analysis::Mode;

namespace {

enum ComparedStretch { TypicalCall, WholeRun };
enum ComparedScale { OneScale, FullWidth };

Slice sliceOfOp(const session::Op& op) {
    return {.kind = Slice::Kind::Op, .startNs = op.startNs, .endNs = op.endNs, .source = op};
}

std::optional<size_t> indexOfOp(const analysis::CallPicture& call, const session::Op& op) {
    const auto found = std::ranges::find_if(call.ops, [&](const analysis::PlacedOp& placed) {
        return placed.op.startNs == op.startNs && placed.op.name == op.name && placed.op.track == op.track;
    });
    return found == call.ops.end() ? std::nullopt : std::optional<size_t>(found - call.ops.begin());
}

double lengthOfRange(session::TimeRange range) {
    return double(std::max<int64_t>(1, range.endNs - range.startNs));
}

} // namespace

/// Ids belong to a run, so each has a document and a selection of its own.
struct RunTimelines::Row {
    Mode mode = Mode::Graph;
    Document document;
    Selection selection{document};
    std::shared_ptr<const TimelineData> data;
    std::optional<session::Call> call;
    session::TimeRange home;
    QLabel* title = nullptr;
    TimelineCanvas* canvas = nullptr;
    std::unique_ptr<QWidget> widget;
};

struct RunTimelines::Loaded {
    struct Run {
        Mode mode = Mode::Graph;
        Snapshot snapshot;
        std::shared_ptr<const TimelineData> data;
        std::optional<session::Call> call;
    };

    std::vector<Run> runs;
    std::shared_ptr<const analysis::CallPair> pair;
};

RunTimelines::RunTimelines(Workbench& bench) : m_bench(bench), m_stretch(new QComboBox), m_scale(new QComboBox) {
    auto* rows = new QWidget;
    rows->setProperty("surface", "base");
    m_column = new QVBoxLayout(rows);
    m_column->setContentsMargins({});
    m_column->setSpacing(0);
    stacked({makeBar(), rows}, this);
    setFocusProxy(nullptr);
    connect(&m_job, &Job::failed, this, &RunTimelines::failed);
    connect(&bench.selection(), &Selection::changed, this, &RunTimelines::follow);
}

RunTimelines::~RunTimelines() = default;

QWidget* RunTimelines::makeBar() {
    auto* bar = new ViewBar;
    m_stretch->addItems({tr("A typical call"), tr("The whole run")});
    m_stretch->setObjectName("stretch");
    m_stretch->setAccessibleName(tr("What is shown"));
    m_scale->addItems({tr("One scale"), tr("Each at full width")});
    m_scale->setObjectName("scale");
    m_scale->setAccessibleName(tr("Scale"));
    for (QComboBox* choice : {m_stretch, m_scale}) {
        bar->add(choice);
        connect(choice, &QComboBox::currentIndexChanged, this, &RunTimelines::frame);
    }
    m_caption = bar->addCaption();
    for (const auto& [icon, text, factor] : {std::tuple{"minus", tr("Zoom out (S)"), 0.5},
                                             {"plus", tr("Zoom in (W). A and D pan"), 2.0},
                                             {"fit", tr("Fit (Home)"), 0.0}}) {
        auto* action = new QAction(theme::icon(icon), text, this);
        connect(action, &QAction::triggered, this, [this, by = factor] {
            if (!m_rows.empty())
                by > 0 ? m_rows.back()->canvas->zoom(by) : m_rows.back()->canvas->fitAll();
        });
        bar->add(action);
    }
    return bar;
}

RunTimelines::Row* RunTimelines::rowOf(Mode mode) const {
    const auto found = std::ranges::find(m_rows, mode, &Row::mode);
    return found == m_rows.end() ? nullptr : found->get();
}

TimelineCanvas* RunTimelines::canvas(Mode mode) const {
    return rowOf(mode) ? rowOf(mode)->canvas : nullptr;
}

void RunTimelines::clear() {
    m_job.cancel();
    setFocusProxy(nullptr);
    delete std::exchange(m_links, nullptr);
    m_rows.clear();
    m_pair = nullptr;
}

void RunTimelines::showFunction(const std::shared_ptr<const analysis::Comparison>& comparison, size_t index) {
    if (std::exchange(m_comparison, comparison) != comparison)
        clear();
    if (!comparison)
        return;
    Loaded known;
    known.runs.reserve(m_rows.size());
    for (const auto& row : m_rows)
        known.runs.push_back({row->mode, row->document.snapshot(), row->data});
    const auto load = [loaded = known, shown = m_bench.document().snapshot(), comparison,
                       index](const Cancelled&) mutable {
        const bool isNew = loaded.runs.empty();
        // The graph is next to the eager run, with which its ops are linked.
        for (const auto& [mode, run] : {std::pair{Mode::Xla, comparison->xlaRun},
                                        {Mode::Graph, comparison->graphRun},
                                        {Mode::Eager, comparison->eagerRun}}) {
            if (!isNew || !run)
                continue;
            const Snapshot snapshot = readSnapshot(shown, run);
            loaded.runs.push_back({mode, snapshot,
                                   std::make_shared<TimelineData>(snapshot.session, snapshot.run, nullptr,
                                                                  TimelineData::Lanes::OnlyWork)});
        }
        const analysis::FunctionComparison& function = comparison->functions.at(index);
        for (Loaded::Run& run : loaded.runs) {
            if (const Id call = function.times(run.mode).timedCall)
                run.call = shown.session->call(run.snapshot.run->id, call);
        }
        if (auto pair = pairCalls(*shown.session, *comparison, function))
            loaded.pair = std::make_shared<const analysis::CallPair>(std::move(*pair));
        return loaded;
    };
    m_job.start(load, [this](Loaded loaded) { adopt(std::move(loaded)); });
}

void RunTimelines::addRows(const Loaded& loaded) {
    for (const Loaded::Run& run : loaded.runs) {
        Row& row = *m_rows.emplace_back(std::make_unique<Row>());
        row.mode = run.mode;
        row.data = run.data;
        row.document.adopt(run.snapshot);
        row.canvas = new TimelineCanvas(row.selection);
        row.canvas->setAccessibleName(tr("Timeline of the %1").arg(qs(runTitle(run.mode))));
        row.canvas->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
        // With one in each, the timelines are equally wide, as one scale needs.
        row.canvas->setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOn);
        row.canvas->setData(run.snapshot, run.data);
        row.title = elidedLabel(TextStyle::Heading);
        row.title->setProperty("surface", "header");
        row.title->setContentsMargins(8, 2, 8, 3);
        row.widget.reset(stacked({row.title, row.canvas}));
        if (run.mode == Mode::Eager && rowOf(Mode::Graph))
            m_column->addWidget(m_links = new LinkBand(*rowOf(Mode::Graph)->canvas, *row.canvas), 1);
        m_column->addWidget(row.widget.get(), 4);
        connect(row.canvas, &TimelineCanvas::failed, this, &RunTimelines::failed);
        connect(row.canvas, &TimelineCanvas::windowChanged, this, [this, &row] { moveWith(row); });
        // Empty room between two timelines would part the ribbons from their ops.
        if (&run != &loaded.runs.back())
            connect(row.canvas, &TimelineCanvas::frameShown, this, [&row] {
                row.widget->setMaximumHeight(row.title->sizeHint().height() + row.canvas->picture().greatestHeight());
            });
        connect(&row.selection, &Selection::changed, this, [this, &row] { publish(row); });
    }
    const bool hadFocus = hasFocus();
    setFocusProxy(m_rows.back()->canvas);
    if (hadFocus)
        setFocus();
}

void RunTimelines::adopt(Loaded loaded) {
    if (m_rows.empty())
        addRows(loaded);
    const QScopedValueRollback choosing(m_choosing, true);
    for (size_t index = 0; index < m_rows.size(); ++index) {
        m_rows[index]->call = loaded.runs[index].call;
        m_rows[index]->selection.clear();
    }
    m_pair = std::move(loaded.pair);
    frame();
}

void RunTimelines::frame() {
    const bool hasCalls = std::ranges::all_of(m_rows, [](const auto& row) { return row->call.has_value(); });
    const bool oneCall = hasCalls && m_stretch->currentIndex() == TypicalCall;
    int64_t longestNs = 0;
    for (const auto& row : m_rows) {
        const session::Call call = row->call.value_or(session::Call());
        // What stands before an eager body is not there once the decorator is gone.
        row->home = oneCall ? session::TimeRange{row->mode == Mode::Eager ? call.executeNs : call.startNs, call.endNs}
                            : row->data->activity();
        longestNs = std::max(longestNs, row->home.endNs - row->home.startNs);
        const QString what =
            oneCall ? tr("call %1, with its ops timed").arg(countText(call.id)) : tr("from its first call to its last");
        row->title->setText(
            tr("%1 · %2 · %3").arg(qs(modeTitle(row->mode)), durationText(lengthOfRange(row->home)), what));
    }
    for (const auto& row : m_rows) {
        if (m_scale->currentIndex() == OneScale)
            row->home.endNs = row->home.startNs + longestNs;
        row->canvas->setHome(row->home);
    }
    if (m_rows.empty())
        return;
    m_rows.back()->canvas->fitAll();
    if (m_links)
        m_links->setPair(oneCall ? m_pair : nullptr);
    m_stretch->setEnabled(hasCalls);
    m_caption->setText("  " + (!hasCalls
                                   ? tr("Not every run has a call with its ops timed, so these are the whole runs.")
                               : oneCall ? tr("Timing the ops slows the calls down. Click an op to see its match.")
                                         : QString()));
}

void RunTimelines::moveWith(const Row& leader) {
    const TimelinePicture& picture = leader.canvas->picture();
    for (const auto& row : m_rows) {
        const double stretch = lengthOfRange(row->home) / lengthOfRange(leader.home);
        if (row.get() != &leader)
            row->canvas->followWindow(double(row->home.startNs) +
                                          (picture.startNs - double(leader.home.startNs)) * stretch,
                                      picture.lengthNs * stretch);
    }
    if (m_links)
        m_links->update();
}

void RunTimelines::markOp(size_t graphOp, const Row* chosenIn) {
    m_links->mark(graphOp);
    if (chosenIn != rowOf(Mode::Graph))
        canvas(Mode::Graph)->choose(sliceOfOp(m_pair->graph.ops[graphOp].op));
    if (chosenIn == rowOf(Mode::Eager))
        return;
    const auto link = std::ranges::find(m_pair->links, graphOp, &std::pair<size_t, size_t>::first);
    if (link == m_pair->links.end())
        rowOf(Mode::Eager)->selection.clear();
    else
        canvas(Mode::Eager)->choose(sliceOfOp(m_pair->eager.ops[link->second].op));
}

void RunTimelines::publish(const Row& row) {
    if (m_choosing)
        return;
    const QScopedValueRollback choosing(m_choosing, true);
    const Selected chosen = row.selection.current();
    std::optional<size_t> graphOp;
    if (m_pair && chosen.op && row.mode == Mode::Graph)
        graphOp = indexOfOp(m_pair->graph, *chosen.op);
    if (m_pair && chosen.op && row.mode == Mode::Eager) {
        const std::optional<size_t> eagerOp = indexOfOp(m_pair->eager, *chosen.op);
        for (const auto& [above, below] : m_pair->links)
            graphOp = below == eagerOp ? above : graphOp;
    }
    for (const auto& other : m_rows) {
        if (other.get() != &row)
            other->selection.clear();
    }
    if (graphOp)
        markOp(*graphOp, &row);
    else if (m_links)
        m_links->mark(std::nullopt);

    // The shared selection can name things of one run only. Of the others, it takes the line.
    const auto shown = std::ranges::find(m_rows, m_bench.document().run().id,
                                         [](const auto& each) { return each->document.run().id; });
    if (shown != m_rows.end() && (shown->get() == &row || (*shown)->selection.current().op))
        m_bench.selection().set((*shown)->selection.current());
    else if (chosen.place)
        m_bench.selection().selectLine(chosen.place);
}

void RunTimelines::follow(const Selected& selected) {
    const session::Run& run = m_bench.document().run();
    if (m_choosing || !m_pair || selected.focus != Selected::Focus::Node || run.id != m_comparison->graphRun ||
        selected.trace != m_pair->graph.call.trace)
        return;
    const std::vector<analysis::PlacedOp>& ops = m_pair->graph.ops;
    const auto found =
        std::ranges::find_if(ops, [&, node = selected.node.toStdString()](const analysis::PlacedOp& placed) {
            return placed.node == node || std::ranges::count(run.opName(placed.op.name).nodes, node) > 0;
        });
    const QScopedValueRollback choosing(m_choosing, true);
    if (found != ops.end())
        markOp(found - ops.begin(), nullptr);
}

} // namespace tfscope::views
