#include "stepping/values_view.h"

#include "common/text.h"
#include "common/theme.h"
#include "common/widgets.h"
#include "layout/trace_graph.h"
#include "session/facts.h"

#include <QHeaderView>
#include <QJsonDocument>
#include <QJsonObject>
#include <QPlainTextEdit>
#include <QSplitter>
#include <QTreeWidget>

namespace tfscope::views {
namespace {

enum ValueRole { TraceRole = Qt::UserRole, NodeRole, SiteRole, ElementsRole };

} // namespace

struct ValuesView::Value {
    facts::NodeValue fact;
    Id site = 0;
    std::string node; ///< The fact's own, or for an input the node that gave it.
    std::string op;
    int64_t output = 0;
};

ValuesView::ValuesView(Workbench& bench) : m_bench(bench), m_table(new QTreeWidget), m_elements(new QPlainTextEdit) {
    styleAsTable(m_table);
    m_table->setIndentation(18);
    m_table->setHeaderLabels({tr("What"), tr("Call"), tr("Node"), tr("Source"), tr("Tensor"), tr("Min"), tr("Mean"),
                              tr("Max"), tr("NaN"), tr("Inf")});
    m_table->setAccessibleName(tr("Values of nodes"));
    m_elements->setReadOnly(true);
    m_elements->setFrameShape(QFrame::NoFrame);
    m_elements->setFont(theme::monospace());
    auto* splitter = new QSplitter(Qt::Vertical);
    splitter->addWidget(m_table);
    splitter->addWidget(m_elements);
    splitter->setSizes({1000, 1000});
    m_state = new EmptyState(splitter, "eye");
    stacked({m_state}, this);

    connect(m_table, &QTreeWidget::currentItemChanged, this, [this](const QTreeWidgetItem* row) {
        m_elements->setPlainText(row ? row->data(0, ElementsRole).toString() : QString());
        if (row)
            m_bench.selection().selectNode(row->data(0, TraceRole).toLongLong(), row->data(0, NodeRole).toString(),
                                           placeOf(m_bench.document().run().site(row->data(0, SiteRole).toLongLong())));
    });
    connect(&bench.document(), &Document::loaded, this, &ValuesView::read);
    connect(&bench.document(), &Document::reset, this, [this] {
        m_job.cancel();
        present({});
    });
    present({});
}

void ValuesView::watch(Id trace, const QString& node, Id call) {
    const session::Run& run = m_bench.document().run();
    ask({{"watch", QJsonObject{{"function", qs(run.functionOf(run.trace(trace)).name)},
                               {"node", node},
                               {"call", qint64{call}}}}});
}

void ValuesView::findFirstNan() {
    ask({{"find_nan", true}});
}

void ValuesView::ask(const QJsonObject& settings) {
    const QString feature = "stepping=" + QJsonDocument(settings).toJson(QJsonDocument::Compact);
    if (!m_bench.run({.options = {"--feature", feature}, .view = "values"}))
        return;
    m_state->showMessage(tr("Running the script again"), tr("Its graphs run one node at a time, which is slower."));
    m_bench.showView("values");
}

void ValuesView::read() {
    m_job.start(
        [snapshot = m_bench.document().snapshot()](const Cancelled&) {
            std::vector<Value> values;
            std::map<Id, std::optional<layout::Graph>> graphs;
            for (const auto& fact : session::factsOf<facts::NodeValue>(*snapshot.session, snapshot.run->id)) {
                const auto [known, isNew] = graphs.try_emplace(fact.trace);
                if (isNew)
                    known->second = layout::loadTraceGraph(*snapshot.session, *snapshot.run, fact.trace);
                const std::optional<layout::Graph>& graph = known->second;
                Value& value = values.emplace_back(Value{fact, 0, fact.node, fact.op, fact.output});
                const int node = graph ? graph->find(fact.node) : layout::none;
                if (node == layout::none)
                    continue;
                value.site = graph->nodes[node].site;
                if (fact.reason == "input" && fact.output >= 0 && fact.output < std::ssize(graph->nodes[node].inputs)) {
                    const layout::Input& input = graph->nodes[node].inputs[fact.output];
                    const layout::Node& giver = graph->nodes[input.node];
                    value = {fact, giver.site, graph->address(input.node), giver.op(), std::max(0, input.output)};
                }
            }
            return values;
        },
        [this](const std::vector<Value>& values) { present(values); });
}

void ValuesView::present(const std::vector<Value>& values) {
    const session::Run& run = m_bench.document().run();
    m_table->clear();
    for (const Value& value : values) {
        const facts::NodeValue& fact = value.fact;
        const session::Site& site = run.site(value.site);
        const int64_t output = value.output;
        const bool isInput = fact.reason == "input" && m_table->topLevelItemCount() > 0;
        const QString what = fact.reason == "nan"        ? tr("First NaN")
                             : fact.reason == "infinity" ? tr("First infinity")
                             : isInput                   ? tr("Input %1").arg(fact.output)
                                                         : tr("Watched");
        auto* row = new QTreeWidgetItem(
            isInput ? m_table->topLevelItem(m_table->topLevelItemCount() - 1) : m_table->invisibleRootItem(),
            {what, QString::number(fact.call),
             QString("%1%2 (%3)")
                 .arg(qs(value.node).section("::", -1), output ? ':' + QString::number(output) : "", qs(value.op)),
             site.line ? qs(run.place(site.file, site.line)) : QString(), qs(fact.dtype) + ' ' + qs(fact.shape),
             qs(fact.min), qs(fact.mean), qs(fact.max), countText(fact.nans), countText(fact.infinities)});
        if (fact.reason != "watch" && !isInput)
            row->setIcon(0, theme::icon("warning", Colour::Warning));
        row->setData(0, TraceRole, qlonglong{fact.trace});
        row->setData(0, NodeRole, qs(value.node));
        row->setData(0, SiteRole, qlonglong{value.site});
        row->setData(0, ElementsRole, qs(fact.text));
    }
    if (!values.empty()) {
        m_table->expandAll();
        m_table->header()->resizeSections(QHeaderView::ResizeToContents);
        for (int column = 0; column < m_table->columnCount(); ++column)
            m_table->setColumnWidth(column, m_table->columnWidth(column) + 14);
        m_state->showContent();
        m_bench.showView("values");
        m_table->setCurrentItem(m_table->topLevelItem(0));
        return;
    }
    const support::Json options = support::parseJson(run.options);
    const support::Json& asked = support::member(support::member(options, "features"), "stepping");
    if (support::integerMember(asked, "find_nan"))
        m_state->showMessage(tr("No NaN or infinity"),
                             tr("No node of any graph that Python called gave one. Eager ops, "
                                "tf.data functions and infinite constants are not looked at."));
    else if (support::member(asked, "watch").is_object())
        m_state->showMessage(tr("The node gave no value"),
                             tr("It did not run, as in a branch not taken or a result not "
                                "used, or it gives no numbers."));
    else
        m_state->showMessage(tr("See inside a graph run"), tr("Right-click a node of the graph to watch its values."),
                             tr("Find the First NaN"), [this] { findFirstNan(); });
}

} // namespace tfscope::views
