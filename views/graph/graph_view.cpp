#include "graph/graph_view.h"

#include "analysis/diagnosis.h"
#include "common/find_bar.h"
#include "common/property_sheet.h"
#include "common/text.h"
#include "common/theme.h"
#include "common/trace_picker.h"
#include "common/workbench.h"
#include "formats/graph_file.h"
#include "graph/graph_bar.h"
#include "graph/graph_export.h"
#include "graph/node_page.h"
#include "graph/scene_view.h"
#include "layout/card.h"
#include "layout/compiled_graph.h"
#include "layout/diff.h"
#include "layout/node_text.h"

#include <QApplication>
#include <QFileDialog>
#include <QHBoxLayout>
#include <QLabel>
#include <QLineEdit>
#include <QMenu>
#include <QScopedValueRollback>
#include <QShortcut>

namespace tfscope::views {

namespace {

/// The first figure is the trace's own, as the Inspector and the reports give it.
QString nodeCountText(const layout::Graph& graph) {
    const auto own = std::ranges::count_if(graph.bodies[0].nodes,
                                           [&](int node) { return graph.nodes[node].role != layout::Role::Missing; });
    const auto called = std::ssize(graph.nodes) - std::ssize(graph.bodies[0].nodes);
    return called ? GraphView::tr("%1, and %2 in what they call").arg(countText(own, "node"), countText(called))
                  : countText(own, "node");
}

} // namespace

GraphView::GraphView(Workbench& bench)
    : m_bench(bench), m_scene(new SceneView), m_cursor(m_model, *m_scene), m_menu(new QMenu(this)),
      m_picker(new TracePicker(bench, TracePicker::Depth::Trace)), m_bar(new GraphBar(m_picker, m_menu)),
      m_trail(new QLabel), m_status(plainLabel({}, TextStyle::Muted)) {
    m_trail->setObjectName("graphTrail");
    m_trail->setTextFormat(Qt::RichText);
    m_trail->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    m_status->setObjectName("graphStatus");
    m_status->setWordWrap(false);
    auto* strip = new QWidget;
    auto* row = new QHBoxLayout(strip);
    row->setContentsMargins(10, 4, 10, 4);
    row->addWidget(m_trail, 1);
    row->addWidget(m_status);
    strip->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    m_state = new EmptyState(stacked({strip, m_scene}), "graph");
    stacked({m_bar, m_state}, this);
    setFocusProxy(m_scene);
    m_scene->setAccessibleName(tr("Graph"));
    m_scene->setContextMenuPolicy(Qt::CustomContextMenu);
    m_scene->setTooltips([this](int box, int chip) { return boxTooltip(m_model, box, chip); });
    addActions();
    listKeys();

    connect(m_scene, &QWidget::customContextMenuRequested, this, &GraphView::showContextMenu);
    connect(m_trail, &QLabel::linkActivated, this, &GraphView::followCrumb);
    connect(m_bar, &GraphBar::sourceChanged, this, &GraphView::updateSource);
    connect(m_bar, &GraphBar::timingChanged, this, &GraphView::requestTimes);
    connect(m_bar->search(), &QLineEdit::textChanged, &m_cursor, &GraphCursor::search);
    connect(m_bar->search(), &QLineEdit::returnPressed, this,
            [this] { m_cursor.nextMatch(QApplication::keyboardModifiers() & Qt::ShiftModifier ? -1 : 1); });
    connect(&m_cursor, &GraphCursor::chosen, this, &GraphView::publish);
    connect(&m_cursor, &GraphCursor::changed, this, &GraphView::updateTrail);
    connect(&Theme::instance(), &Theme::changed, this, &GraphView::updateTrail);
    connect(&m_model, &GraphModel::graphChanged, this, &GraphView::adoptGraph, Qt::QueuedConnection);
    connect(&m_model, &GraphModel::sceneChanged, this, &GraphView::showHeat);
    connect(&m_model, &GraphModel::timesChanged, this, &GraphView::showHeat);
    connect(&m_model, &GraphModel::missing, this, &GraphView::explainMissing);
    connect(&m_model, &GraphModel::failed, this,
            [this](const QString& message) { m_state->showMessage(tr("Cannot show this graph"), message); });
    connect(&bench.document(), &Document::reset, &m_model, &GraphModel::clear);
    connect(&bench.document(), &Document::changed, this, [this] {
        updateSource();
        if (m_model.loaded())
            m_bar->offerLoaded(*m_model.loaded(), m_bench.document().run());
        requestTimes();
    });
    connect(&bench, &Workbench::opened, this, [this] {
        m_model.clear();
        m_bar->reset();
        m_cursor.setHighlight(GraphCursor::Highlight::Nothing);
        updateSource();
    });
    connect(&bench.selection(), &Selection::changed, this, [this](const Selected& now, const Selected& before) {
        m_followedProgram = now.op && !m_publishing ? m_bench.document().run().opName(now.op->name).program : 0;
        updateSource();
        if (!m_publishing && !m_model.loading())
            follow(now);
        if (now.call != before.call || now.range || before.range)
            requestTimes();
    });
    updateSource();
}

void GraphView::addActions() {
    using Highlight = GraphCursor::Highlight;
    const auto bind = [this](const QKeySequence& key, const std::function<void()>& act) {
        new QShortcut(key, m_scene, act, Qt::WidgetShortcut);
    };
    const auto add = [this](const QString& text, const QKeySequence& key, const std::function<void()>& act) {
        QAction* action = m_menu->addAction(text, this, [this, act] {
            if (m_model.loaded())
                act();
        });
        action->setShortcut(key);
        action->setShortcutContext(Qt::WidgetShortcut);
        action->setShortcutVisibleInContextMenu(true);
        m_scene->addAction(action);
        return action;
    };
    const auto addHighlight = [&](QAction* action, Highlight highlight) {
        action->setCheckable(true);
        connect(action, &QAction::triggered, this,
                [this, highlight](bool on) { m_cursor.setHighlight(on ? highlight : Highlight::Nothing); });
        connect(&m_cursor, &GraphCursor::changed, action,
                [=, this] { action->setChecked(m_cursor.highlight() == highlight); });
    };
    add(tr("Open or Fold"), Qt::Key_Return, [this] { m_cursor.toggle(); });
    add(tr("Show Every Pass"), Qt::SHIFT | Qt::Key_Return, [this] { m_cursor.setFold(layout::Fold::Unrolled); });
    add(tr("Show Only This Group"), Qt::CTRL | Qt::Key_Return, [this] {
        if (m_cursor.item() != layout::none && !m_model.hierarchy().items[m_cursor.item()].children.empty())
            m_cursor.enter(m_cursor.item());
    });
    add(tr("Go Up"), Qt::Key_Backspace, [this] { m_cursor.goUp(); });
    add(tr("Open Everything"), Qt::Key_E, [this] { m_model.openAll(); });
    add(tr("Fold Everything"), Qt::SHIFT | Qt::Key_E, [this] { m_model.closeAll(); });
    m_menu->addSeparator();
    addHighlight(add(tr("Highlight Upstream"), Qt::Key_U, [] {}), Highlight::Upstream);
    addHighlight(add(tr("Highlight Downstream"), Qt::Key_D, [] {}), Highlight::Downstream);
    addHighlight(m_bar->criticalPathAction(), Highlight::CriticalPath);
    m_menu->addSeparator();
    m_badges = add(tr("Constants and Variables as Badges"), Qt::Key_B, [this] { updateSource(); });
    m_badges->setCheckable(true);
    m_badges->setChecked(true);
    add(tr("Fit"), Qt::Key_F, [this] { m_scene->fit(); });
    add(tr("Export…"), {}, [this] { askToExport(); });

    bind(Qt::Key_Up, [this] { m_cursor.walk(0, -1); });
    bind(Qt::Key_Down, [this] { m_cursor.walk(0, 1); });
    bind(Qt::Key_Left, [this] { m_cursor.walk(-1, 0); });
    bind(Qt::Key_Right, [this] { m_cursor.walk(1, 0); });
    bind(Qt::Key_T, [this] { m_bar->timingAction()->toggle(); });
    bind(Qt::Key_C, [this] { m_bar->criticalPathAction()->trigger(); });
    onFind(this, [this] { m_bar->search()->setFocus(Qt::ShortcutFocusReason); });
    const auto clear = [this] {
        m_bar->search()->clear();
        m_cursor.clear();
        m_scene->setFocus();
    };
    new QShortcut(Qt::Key_Escape, this, clear, Qt::WidgetWithChildrenShortcut);
}

void GraphView::listKeys() {
    ViewKeys listed{tr("In the graph"),
                    {{tr("Arrows"), tr("Follow an edge")},
                     {"T", tr("Colour Nodes by Time")},
                     {"C", tr("Highlight the Critical Path")},
                     {"+  −  0", tr("Zoom in, out, to 100%")},
                     {"Esc", tr("Clear the search and the selection")}}};
    for (const QAction* action : m_menu->actions()) {
        if (!action->shortcut().isEmpty())
            listed.keys.emplace_back(action->shortcut().toString(QKeySequence::NativeText), action->text());
    }
    m_bench.addKeys(listed);
}

void GraphView::showContextMenu(const QPoint& position) {
    QMenu menu;
    menu.addActions(m_menu->actions());
    if (const Selected& selected = m_bench.selection().current(); selected.trace && !selected.node.isEmpty()) {
        menu.addSeparator();
        emit nodeMenuOpening(&menu, selected.trace, selected.node);
    }
    menu.exec(m_scene->mapToGlobal(position));
}

void GraphView::openFile(const QString& path) {
    m_state->showMessage(tr("Reading the graph…"));
    m_model.load({.file = path, .badges = m_badges->isChecked()}, {});
    m_bench.showView("graph");
}

void GraphView::updateSource() {
    const Snapshot& snapshot = m_bench.document().snapshot();
    GraphSource source = m_model.source();
    if (source.file.isEmpty()) {
        const auto& traces = snapshot.run->traces;
        const bool keep = m_bench.selection().current().focus != Selected::Focus::Function;
        if (const Id selected = m_bench.selection().current().trace; selected || !keep)
            source.trace = selected;
        if (!source.trace && keep && !traces.empty())
            source.trace = traces.begin()->first;
        m_bar->offerTrace(snapshot, source.trace);
        m_picker->display(source.trace ? snapshot.run->functionOf(snapshot.run->trace(source.trace)).id
                                       : m_bench.selection().current().function,
                          source.trace);
        if (!snapshot.run->trace(source.trace).finished) {
            m_model.clear();
            if (source.trace && snapshot.live())
                m_state->showMessage(tr("Tracing…"), tr("The graph appears when its trace ends."));
            else if (source.trace)
                m_state->showMessage(tr("This trace has no graph"), tr("The recording ended before the trace did."));
            else if (snapshot && !snapshot.live())
                m_state->showMessage(tr("Nothing was traced"),
                                     snapshot.run->error
                                         ? qs(snapshot.run->outcome())
                                         : tr("A tf.function makes its graph when it is first called."));
            else
                m_state->showMessage(tr("No graph yet"), tr("Run the script, or open a GraphDef or a SavedModel."));
            return;
        }
    } else if (!m_model.loaded()) {
        return;
    }
    m_bar->apply(source);
    source.badges = m_badges->isChecked();
    // An op that was chosen elsewhere brings up its program, once.
    const Id program = std::exchange(m_followedProgram, 0);
    const bool shown = m_model.loaded() && m_model.graph().program == program;
    source.program = source.variant == session::GraphVariant::Compiled && !shown ? program : 0;
    // The graph as run or as compiled can arrive after the trace has.
    const bool awaited = !m_model.loaded() && !m_model.loading() && (snapshot.live() || m_wasLive);
    m_wasLive = snapshot.live();
    if (source != (m_model.loaded() && !m_model.loading() ? m_model.loaded()->source : m_model.source()) || awaited)
        m_model.load(source, snapshot);
}

void GraphView::showTracedNode(const QString& address, const session::Site& site) {
    const Id trace = m_model.source().trace;
    m_bar->showTraced();
    m_bench.selection().selectNode(trace, address, placeOf(site));
}

void GraphView::explainMissing() {
    if (m_model.source().variant == session::GraphVariant::Compiled)
        return m_state->showMessage(tr("No graph as compiled"), qs(layout::whyNotCompiled(m_bench.document().run())),
                                    tr("Show the Traced Graph"), [this] { m_bar->showTraced(); });
    const bool asRun = m_model.source().variant == session::GraphVariant::AsRun;
    if (!asRun && !m_model.source().diffWith)
        return m_state->showMessage(tr("This trace has no graph"), tr("It failed before it made any node."));
    m_state->showMessage(asRun ? tr("No graph as run") : tr("Nothing to compare with"),
                         asRun
                             ? tr("A trace has one once Python has called it, unless XLA compiled it: see As compiled.")
                             : tr("One of the two traces has no graph."),
                         tr("Show the Traced Graph"), [this] { m_bar->showTraced(); });
}

void GraphView::adoptGraph() {
    if (!m_model.loaded())
        return;
    if (m_model.loaded()->fileGraph)
        m_bar->offerFile(*m_model.loaded());
    m_bar->offerLoaded(*m_model.loaded(), m_bench.document().run());
    m_bar->chooseCompilation(m_model.loaded()->source.compilation);
    if (m_model.graph().nodes.empty())
        m_state->showMessage(tr("This graph is empty"), tr("The function made no op and returned no tensor."));
    else
        m_state->showContent();
    QStringList problems;
    for (const std::string& problem : m_model.graph().problems)
        problems << qs(layout::shortened(problem, 300));
    if (!m_model.scene()->warning.empty())
        problems << qs(m_model.scene()->warning);
    // A failed trace is cut short, which is no news.
    if (!problems.isEmpty() && !m_bench.document().run().trace(m_model.source().trace).error)
        m_bench.notify({Notice::Level::Warning, problems.join(' ')});
    requestTimes();
    const Selected selected = m_bench.selection().current();
    follow(selected);
    if (m_cursor.item() != layout::none) {
        // The inspector asked for the node before its graph was here.
        const QScopedValueRollback guard(m_publishing, true);
        m_bench.selection().set(selected);
    }
}

std::vector<int> GraphView::nodesOf(const Selected& selected) const {
    const layout::Graph& graph = m_model.graph();
    if (selected.isAboutNode()) {
        if (graph.program && !selected.op)
            return layout::instructionsFrom(graph, selected.node.toStdString());
        const bool asRun = m_model.source().variant != session::GraphVariant::Traced;
        const int node = graph.find(asRun && selected.op ? m_bench.document().run().opName(selected.op->name).node
                                                         : selected.node.toStdString());
        return std::vector<int>(node != layout::none, node);
    }
    if (selected.focus != Selected::Focus::Line && selected.focus != Selected::Focus::Finding)
        return {};
    const session::Run& run = m_bench.document().run();
    const std::string file = selected.place.file.toStdString();
    // Every node has the call that traced it among its callers, which says nothing.
    const auto outer = run.stack(run.trace(m_model.source().trace).site);
    const auto isHere = [&](const session::Site* site) {
        return site->line == selected.place.line && site->file == file;
    };
    if (std::ranges::any_of(outer, isHere))
        return {};
    std::map<Id, bool> onLine;
    std::vector<int> nodes;
    for (int node = 0; node < std::ssize(graph.nodes); ++node) {
        const auto [known, isNew] = onLine.try_emplace(graph.nodes[node].site);
        if (isNew)
            known->second = std::ranges::any_of(run.stack(known->first), isHere);
        if (known->second)
            nodes.push_back(node);
    }
    return nodes;
}

void GraphView::follow(const Selected& selected) {
    if (!m_model.loaded() || selected.focus == Selected::Focus::Range)
        return;
    const std::vector<int> nodes = nodesOf(selected);
    m_cursor.show(nodes);
    if (!nodes.empty() || selected.focus != Selected::Focus::Line)
        return;
    // The line may be in another tf.function: then show that one's graph.
    const session::Run& run = m_bench.document().run();
    const session::Function* owner = nullptr;
    for (const auto& [siteId, site] : run.sites)
        if (site.line == selected.place.line && placeOf(site) == selected.place)
            for (const auto& [id, function] : run.functions)
                if (function.file == site.file && function.name == site.function && function.line <= site.line)
                    owner = owner && owner->line > function.line ? owner : &function;
    const auto* diagnosed = owner ? m_bench.document().snapshot().diagnosis->function(owner->id) : nullptr;
    if (diagnosed && !diagnosed->traces.empty() && owner->id != run.functionOf(run.trace(m_model.source().trace)).id) {
        const Selected next{.focus = selected.focus,
                            .function = owner->id,
                            .trace = diagnosed->traces[0],
                            .place = selected.place,
                            .range = selected.range};
        QMetaObject::invokeMethod(
            this, [this, next] { m_bench.selection().set(next); }, Qt::QueuedConnection);
    }
}

void GraphView::publish() {
    const QScopedValueRollback guard(m_publishing, true);
    const Id trace = m_model.loaded()->source.trace;
    if (m_cursor.item() == layout::none) {
        Selected selected = m_bench.selection().current();
        if (selected.isAboutNode()) {
            selected.focus = selected.call ? Selected::Focus::Call
                             : trace       ? Selected::Focus::Trace
                                           : Selected::Focus::Nothing;
            selected.node.clear();
            selected.op.reset();
            m_bench.selection().set(selected);
        }
        return;
    }
    const layout::Graph& graph = m_model.graph();
    const int node = m_cursor.node();
    const std::vector<int> nodes =
        node == layout::none ? m_model.hierarchy().nodesIn(m_cursor.item()) : std::vector{node};
    const std::string address = node == layout::none               ? ""
                                : graph.nodes[node].origin.empty() ? graph.address(node)
                                                                   : graph.nodes[node].origin;
    m_bench.selection().selectNode(
        trace, qs(address), placeOf(m_bench.document().run().site(nodes.empty() ? 0 : graph.nodes[nodes[0]].site)));
}

void GraphView::requestTimes() {
    m_query = m_bar->timing();
    if (const Selected& selected = m_bench.selection().current(); m_query && m_bar->timesSelection()) {
        m_query->range = selected.range;
        m_query->call = selected.range ? 0 : selected.call;
    }
    if (m_query || m_model.times())
        m_model.time(m_query, m_bench.document().snapshot());
}

void GraphView::showHeat() {
    const layout::NodeTimes* times = m_model.times();
    if (!times || !m_query || times->empty())
        return m_scene->setHeat(nullptr, {});
    m_scene->setHeat(
        std::make_shared<layout::Heat>(layout::heatOf(*m_model.scene(), m_model.hierarchy(), *times, m_query->measure)),
        layout::timingCaption(m_bench.document().run(), *m_query, *times));
}

void GraphView::updateTrail() {
    if (!m_model.loaded())
        return;
    const layout::Hierarchy& hierarchy = m_model.hierarchy();
    const GraphSource& source = m_model.loaded()->source;
    const Snapshot& snapshot = m_bench.document().snapshot();
    QString top = QFileInfo(source.file).fileName();
    if (source.trace && snapshot.diagnosis)
        top = QString("%1 #%2")
                  .arg(qs(snapshot.run->functionOf(snapshot.run->trace(source.trace)).title()))
                  .arg(snapshot.diagnosis->trace(source.trace).number);
    QStringList crumbs;
    for (int item = m_cursor.item() == layout::none ? m_model.root() : m_cursor.item(); item != layout::none;
         item = hierarchy.items[item].parent) {
        const QString title = item == hierarchy.root() ? top : qs(layout::itemTitle(m_model.graph(), hierarchy, item));
        crumbs.prepend(QString(R"(<a href="%1" style="text-decoration:none; color:%2">%3</a>)")
                           .arg(QString::number(item),
                                theme::colour(crumbs.isEmpty() ? Colour::Text : Colour::Accent).name(),
                                title.toHtmlEscaped()));
    }
    m_trail->setText(crumbs.join(" › "));

    QString status = m_cursor.searchStatus();
    if (status.isEmpty() && m_model.times() && m_model.times()->empty())
        status = m_query && (m_query->call || m_query->range) ? tr("no op was timed in the selection")
                                                              : tr("no op was timed");
    if (status.isEmpty() && m_model.graph().program)
        status = qs(layout::programSummary(m_model.graph()));
    if (status.isEmpty())
        status = source.diffWith ? qs(layout::diffSummary(m_model.graph())) : nodeCountText(m_model.graph());
    m_status->setText(status);
}

void GraphView::followCrumb(const QString& link) {
    const int item = link.toInt();
    const int box = m_model.scene()->boxOfItem[item];
    m_cursor.chooseItem(item == m_model.hierarchy().root() ? layout::none : item);
    if (box == layout::none)
        m_cursor.enter(item);
    else if (box == 0)
        m_scene->fit();
    else
        m_scene->reveal(m_model.scene()->boxes[box].rect);
}

void GraphView::askToExport() {
    QString filter;
    QString path =
        QFileDialog::getSaveFileName(this, tr("Export the Graph"), QFileInfo(m_bench.path()).dir().filePath("graph"),
                                     tr("SVG (*.svg);;PNG (*.png);;Graphviz (*.dot);;") +
                                         (m_model.source().variant == session::GraphVariant::Compiled
                                              ? tr("HloProto (*.pb);;HLO listing (*.hlo)")
                                              : tr("GraphDef (*.pb);;GraphDef as text (*.pbtxt)")),
                                     &filter);
    if (path.isEmpty() || !m_model.loaded())
        return;
    try {
        if (QFileInfo(path).suffix().isEmpty()) {
            path += filter.section('*', -1).chopped(1);
            if (QFileInfo::exists(path))
                throw std::runtime_error("A file of that name exists. Choose it in the dialog to replace it.");
        }
        exportGraph(path, m_model, *m_scene, m_bench.document().snapshot());
        m_bench.showStatus(tr("Wrote %1").arg(path));
    } catch (const std::exception& error) {
        m_bench.notify({Notice::Level::Error, tr("Cannot export %1. %2").arg(path, qs(error.what()))});
    }
}

void installGraph(Workbench& bench) {
    auto* view = new GraphView(bench);
    bench.addView({"graph", GraphView::tr("Graph"), view, Area::Page, 100});
    bench.addFileOpener({GraphView::tr("Graphs (*.pb *.pbtxt *.meta)"),
                         [](const QString& path) { return formats::looksLikeGraphFile(path.toStdString()); },
                         [view](const QString& path) { view->openFile(path); }});

    auto* sheet = new PropertySheet;
    bench.addInspectorPage({sheet, 20, [&bench, view, sheet](const Selected& selected) {
                                return selected.isAboutNode() && fillNodePage(*sheet, bench, *view);
                            }});

    auto* save = new QAction(GraphView::tr("&Graph as SVG, PNG, DOT or GraphDef…"));
    save->setEnabled(false);
    QObject::connect(save, &QAction::triggered, view, &GraphView::askToExport);
    QObject::connect(&view->model(), &GraphModel::graphChanged, save,
                     [view, save] { save->setEnabled(view->model().loaded() != nullptr); });
    bench.addCommand({save, Menu::Export, 300});
}

} // namespace tfscope::views
