#include "graph/node_page.h"

#include "common/property_sheet.h"
#include "common/text.h"
#include "common/workbench.h"
#include "graph/graph_view.h"
#include "layout/card.h"
#include "layout/compiled_graph.h"
#include "layout/node_text.h"
#include "support/format.h"

#include <QCoreApplication>

namespace tfscope::views {
namespace {

constexpr size_t maxListed = 24;

QString tensorLabel(const layout::Node& node, int output) {
    return (qs(layout::dtypeText(node, output)) + ' ' + qs(layout::shapeText(node, output))).trimmed();
}

class NodePage {
    Q_DECLARE_TR_FUNCTIONS(NodePage)

public:
    NodePage(PropertySheet& sheet, Workbench& bench, GraphView& view)
        : m_sheet(sheet), m_bench(bench), m_view(view), m_model(view.model()), m_graph(m_model.graph()),
          m_cursor(view.graphCursor()) {}

    void addNode(int index) {
        const layout::Node& node = m_graph.nodes[index];
        const QString kinds[] = {m_graph.isFusion(index) ? tr("Fusion")
                                 : m_graph.program       ? tr("Instruction")
                                                         : tr("Node"),
                                 tr("Input"),
                                 tr("Captured tensor"),
                                 tr("Variable"),
                                 tr("Variable read"),
                                 tr("Constant"),
                                 tr("Missing node")};
        m_sheet.addTitle(node.isOutput ? tr("Output") : kinds[static_cast<int>(node.role)], qs(node.name()));
        m_sheet.addRow(tr("Op"), qs(node.op()));
        m_sheet.addRow(node.role == layout::Role::Capture ? tr("Captures")
                       : node.role == layout::Role::Input ? tr("Argument")
                                                          : tr("Variable"),
                       qs(node.variable));
        const int outputs = std::clamp(layout::outputCount(node), 1, static_cast<int>(maxListed));
        for (int output = 0; output < outputs; ++output)
            m_sheet.addRow(outputs > 1 ? tr("Gives %1").arg(output) : tr("Gives"), tensorLabel(node, output));
        if (m_graph.program)
            addBuffer(node);
        m_sheet.addRow(tr("Device"), qs(layout::deviceText(node)));
        m_sheet.addRow(tr("In"), qs(m_graph.bodies[node.body].function));
        addSource(node);
        addTimes(node.bodies.empty() ? std::vector{index} : m_model.hierarchy().nodesIn(m_cursor.item()));
        const QString changes[] = {{}, tr("Added"), tr("Removed"), qs(node.changes)};
        m_sheet.addRow(tr("Diff"), changes[static_cast<int>(node.change)]);
        if (node.role == layout::Role::Constant) {
            m_sheet.addHeading(tr("Value"));
            m_sheet.addCode(qs(layout::constantText(node, 200)));
        }
        if (m_graph.program)
            addOrigins(index);
        addEdges(node);
        if (const auto attributes = layout::attributeTexts(node); !attributes.empty()) {
            m_sheet.addHeading(tr("Attributes"));
            for (const auto& [name, value] : attributes)
                m_sheet.addRow(qs(name), qs(layout::shortened(value, 400)));
        }
        if (m_graph.program)
            return;
        m_sheet.addHeading(tr("GraphDef"));
        m_sheet.addCode(qs(layout::definitionText(node)).trimmed());
    }

    void addGroup(int index) {
        const layout::Item& item = m_model.hierarchy().items[index];
        const std::vector<int> nodes = m_model.hierarchy().nodesIn(index);
        const QString kind = item.kind == layout::ItemKind::Scope    ? tr("Name scope")
                             : item.kind == layout::ItemKind::Repeat ? tr("Repeated block")
                             : item.kind == layout::ItemKind::Fused  ? tr("Ran as one op")
                             : item.kind == layout::ItemKind::Body   ? tr("Body")
                                                                     : tr("Group");
        m_sheet.addTitle(kind, qs(layout::itemTitle(m_graph, m_model.hierarchy(), index)));
        m_sheet.addRow(tr("Nodes"), countText(item.size));
        if (!nodes.empty())
            addSource(m_graph.nodes[nodes[0]]);
        addTimes(nodes);
        std::map<std::string, int> counts;
        for (const int node : nodes)
            ++counts[m_graph.nodes[node].op()];
        std::vector<std::pair<std::string, int>> ops(counts.begin(), counts.end());
        std::ranges::stable_sort(ops, std::greater(), &std::pair<std::string, int>::second);
        ops.resize(std::min(ops.size(), maxListed));
        m_sheet.addHeading(tr("Ops"));
        for (const auto& [op, count] : ops)
            m_sheet.addRow(qs(op), countText(count));
    }

private:
    void addSource(const layout::Node& node) {
        const session::Run& run = m_bench.document().run();
        QString label = tr("Source");
        for (const session::Site* site : run.stack(node.site))
            m_sheet.addRow(std::exchange(label, tr("from")), qs(run.place(site->file, site->line)),
                           [&bench = m_bench, place = placeOf(*site)] { bench.selection().selectLine(place); });
    }

    void addBuffer(const layout::Node& node) {
        const int caller = m_graph.bodies[node.body].caller;
        if (node.bytes)
            m_sheet.addRow(tr("Buffer"), qs(support::formatBytes(node.bytes)));
        else if (caller != layout::none && m_graph.isFusion(caller))
            m_sheet.addRow(tr("Buffer"), tr("none of its own, as it is fused"));
    }

    void addOrigins(int index) {
        const session::Run& run = m_bench.document().run();
        const std::vector<int> parts = layout::instructionsWithOrigins(m_graph, index);
        if (!parts.empty())
            m_sheet.addHeading(tr("Compiled from"));
        for (size_t i = 0; i < std::min(parts.size(), maxListed); ++i) {
            const layout::Node& part = m_graph.nodes[parts[i]];
            const session::Site& site = run.site(part.site);
            m_sheet.addRow(site.line ? qs(run.place(site.file, site.line)) : tr("node"),
                           qs(part.origin).section("::", -1),
                           [&view = m_view, address = qs(part.origin), site] { view.showTracedNode(address, site); });
        }
        addRemainder(parts.size());
    }

    void addTimes(const std::vector<int>& nodes) {
        const layout::NodeTimes* times = m_model.times();
        double totalNs = 0;
        int64_t runs = 0;
        for (const int node : nodes) {
            totalNs += times ? times->totalNs[node] : 0;
            runs += times ? times->counts[node] : 0;
        }
        if (runs)
            m_sheet.addRow(tr("Time"), tr("%1 in %2 (%3)")
                                           .arg(durationText(totalNs), countText(runs, "timed op run"),
                                                qs(m_bench.document().run().label())));
    }

    void addLink(const QString& label, int node, const QString& detail = {}) {
        const auto go = [&model = m_model, &cursor = m_cursor, loaded = std::weak_ptr(m_model.loaded()), node] {
            if (model.loaded() && model.loaded() == loaded.lock())
                cursor.goToNode(node);
        };
        m_sheet.addRow(label, qs(m_graph.nodes[node].name()) + (detail.isEmpty() ? "" : "  (" + detail + ')'), go);
    }

    void addEdges(const layout::Node& node) {
        if (!node.inputs.empty() || node.binding.node != layout::none)
            m_sheet.addHeading(tr("Inputs"));
        if (node.binding.node != layout::none)
            addLink(tr("passed"), node.binding.node);
        for (size_t i = 0; i < std::min(node.inputs.size(), maxListed); ++i) {
            const layout::Input& input = node.inputs[i];
            const QString label = input.change == layout::Change::Removed ? tr("was")
                                  : input.control                         ? tr("after")
                                                                          : QString::number(i);
            addLink(label, input.node, input.control ? "" : tensorLabel(m_graph.nodes[input.node], input.output));
        }
        addRemainder(node.inputs.size());
        if (!node.consumers.empty())
            m_sheet.addHeading(tr("Used by"));
        for (size_t i = 0; i < std::min(node.consumers.size(), maxListed); ++i)
            addLink(qs(m_graph.nodes[node.consumers[i]].op()), node.consumers[i]);
        addRemainder(node.consumers.size());
    }

    void addRemainder(size_t count) {
        if (count > maxListed)
            m_sheet.addNote(tr("and %L1 more").arg(count - maxListed));
    }

    PropertySheet& m_sheet;
    Workbench& m_bench;
    GraphView& m_view;
    const GraphModel& m_model;
    const layout::Graph& m_graph;
    GraphCursor& m_cursor;
};

} // namespace

bool fillNodePage(PropertySheet& sheet, Workbench& bench, GraphView& view) {
    const GraphCursor& cursor = view.graphCursor();
    if (!view.model().loaded() || cursor.item() == layout::none)
        return false;
    NodePage page(sheet, bench, view);
    sheet.begin();
    if (cursor.node() != layout::none)
        page.addNode(cursor.node());
    else
        page.addGroup(cursor.item());
    sheet.end();
    return true;
}

QString boxTooltip(const GraphModel& model, int index, int chip) {
    const layout::Box& box = model.scene()->boxes[index];
    const int own = model.hierarchy().items[box.item].node;
    const std::vector<int> nodes =
        chip != layout::none ? box.chips[chip].nodes : std::vector<int>(own != layout::none, own);
    QStringList lines;
    for (size_t i = 0; i < std::min<size_t>(nodes.size(), 12); ++i) {
        const layout::Node& node = model.graph().nodes[nodes[i]];
        lines << QString("%1  %2  %3").arg(qs(node.name()), qs(node.op()), tensorLabel(node, 0));
        if (nodes.size() == 1 && node.role == layout::Role::Constant)
            lines << qs(layout::constantText(node, 16));
        if (nodes.size() == 1 && !node.changes.empty())
            lines << qs(node.changes);
    }
    if (nodes.size() > 12)
        lines << NodePage::tr("and %L1 more").arg(nodes.size() - 12);
    if (chip == layout::none && box.group)
        lines << (box.open ? NodePage::tr("Double-click to fold") : NodePage::tr("Double-click to open"));
    return lines.join('\n');
}

} // namespace tfscope::views
