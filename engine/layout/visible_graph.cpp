#include "layout/visible_graph.h"

#include "layout/card.h"
#include "layout/node_text.h"
#include "support/format.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

namespace tfscope::layout {
namespace {

constexpr size_t maxChipText = 24;

std::string portText(Chip::Kind kind, std::string_view name) {
    const char* sign = kind == Chip::Kind::From      ? "←"
                       : kind == Chip::Kind::To      ? "→"
                       : kind == Chip::Kind::Carried ? "↻"
                                                     : "after";
    return fmt::format("{} {}", sign, shortened(name, maxChipText, true));
}

class VisibilityWalk {
public:
    VisibilityWalk(const Graph& graph, const Hierarchy& hierarchy, const Folding& folding, const SceneOptions& options)
        : m_graph(graph), m_hierarchy(hierarchy), m_folding(folding), m_options(options),
          m_pass(hierarchy.items.size()) {}

    VisibleGraph run() {
        m_scene.boxOfItem.resize(m_hierarchy.items.size(), none);
        addBox(m_options.root == none ? m_hierarchy.root() : m_options.root, none);
        for (int node = 0; node < std::ssize(m_graph.nodes); ++node)
            if (!m_hierarchy.isBadge[node])
                addEdgesOf(node);
        for (size_t i = 0; i < m_scene.links.size(); ++i) {
            std::ranges::sort(m_tensors[i]);
            const auto count = std::unique(m_tensors[i].begin(), m_tensors[i].end()) - m_tensors[i].begin();
            if (count > 1 && !m_scene.links[i].control)
                m_scene.links[i].label = support::countOf(count, "tensor");
        }
        return {std::move(m_scene), std::move(m_carried)};
    }

private:
    void addBox(int index, int parent) {
        const Item& item = m_hierarchy.items[index];
        const int box = static_cast<int>(m_scene.boxes.size());
        const bool open = parent == none || (m_folding[index] != Fold::Closed && !item.children.empty());
        describeItem(m_scene.boxes.emplace_back(Box{.item = index, .parent = parent, .open = open}), m_graph,
                     m_hierarchy, m_folding[index]);
        if (!open)
            return hideIn(index, box);
        m_scene.boxOfItem[index] = box;
        const size_t shown = showsOnePass(box) ? item.period : item.children.size();
        for (size_t i = 0; i < item.children.size(); ++i) {
            if (i < shown)
                addBox(item.children[i], box);
            else
                mirror(item.children[i], item.children[i % shown]);
        }
    }

    bool showsOnePass(int index) const {
        const Box& box = m_scene.boxes[index];
        return box.open && m_hierarchy.items[box.item].period && m_folding[box.item] != Fold::Unrolled;
    }

    void hideIn(int item, int box) {
        m_scene.boxOfItem[item] = box;
        for (const int child : m_hierarchy.items[item].children)
            hideIn(child, box);
    }

    void mirror(int item, int twin) {
        const auto& children = m_hierarchy.items[item].children;
        const auto& twins = m_hierarchy.items[twin].children;
        if (children.size() != twins.size())
            return hideIn(item, m_scene.boxOfItem[twin]);
        m_scene.boxOfItem[item] = m_scene.boxOfItem[twin];
        for (size_t i = 0; i < children.size(); ++i)
            mirror(children[i], twins[i]);
    }

    /// 0, like `none`, means outside the picture: the root's own node is.
    int boxOf(int node) const { return std::max(0, m_scene.boxOfItem[m_hierarchy.itemOf[node]]); }

    bool isCarried(int fromNode, int toNode) {
        int a = m_hierarchy.itemOf[fromNode];
        int b = m_hierarchy.itemOf[toNode];
        if (a == b)
            return false;
        const auto& items = m_hierarchy.items;
        // Parents come after their children, so the one with the earlier parent is the one to climb.
        while (items[a].parent != items[b].parent) {
            int& lower = items[a].parent < items[b].parent ? a : b;
            lower = items[lower].parent;
        }
        const Item& common = items[items[a].parent];
        const int box = m_scene.boxOfItem[items[a].parent];
        if (!common.period || box == none || !showsOnePass(box))
            return false;
        if (!m_pass[common.children.back()])
            for (int i = 0; i < std::ssize(common.children); ++i)
                m_pass[common.children[i]] = i / common.period;
        return m_pass[a] != m_pass[b];
    }

    void addEdgesOf(int index) {
        const Node& node = m_graph.nodes[index];
        const int box = boxOf(index);
        const bool ownBox = box && m_scene.boxes[box].item == m_hierarchy.itemOf[index];
        if (ownBox && node.role == Role::Constant)
            addBadge(box, {.node = index});
        if (ownBox && node.binding.node != none)
            addPort(box, Chip::Kind::From, node.binding.node);
        for (const Input& input : node.inputs) {
            if (!m_hierarchy.isBadge[input.node]) {
                addEdge(input, index);
                continue;
            }
            const Node& badge = m_graph.nodes[input.node];
            if (ownBox || (box && m_scene.boxes[box].group && badge.role != Role::Constant && !input.control))
                addBadge(box, input);
            // What a badge must wait for, its consumer must too.
            if (!input.control)
                for (const Input& earlier : badge.inputs)
                    if (!m_hierarchy.isBadge[earlier.node])
                        addEdge(earlier, index);
        }
    }

    void addBadge(int box, const Input& input) {
        const Node& node = m_graph.nodes[input.node];
        Chip chip{.nodes = {input.node}, .change = node.change};
        if (node.role == Role::Constant) {
            chip.text = shortened(constantSummary(node, m_options.values), maxChipText);
        } else {
            chip.kind = Chip::Kind::Variable;
            chip.text = node.variable.empty() ? "variable" : shortened(node.variable, maxChipText, true);
            const bool inGroup = m_scene.boxes[box].group;
            if (inGroup && node.role == Role::VariableRead)
                chip.nodes = {node.inputs[0].node};
        }
        if (input.control) {
            chip.kind = Chip::Kind::After;
            chip.text = portText(chip.kind, node.role == Role::VariableRead ? "read of " + chip.text : chip.text);
        }
        m_scene.boxes[box].chips.push_back(std::move(chip));
    }

    void addPort(int box, Chip::Kind kind, int node) {
        const Node& far = m_graph.nodes[node];
        const std::string name = far.role == Role::Constant ? constantSummary(far, m_options.values)
                                 : !far.variable.empty()    ? far.variable
                                 : far.role == Role::Input  ? itemTitle(m_graph, m_hierarchy, m_hierarchy.itemOf[node])
                                                            : far.name();
        m_scene.boxes[box].chips.push_back({kind, portText(kind, name), {node}});
    }

    void addEdge(const Input& input, int consumer) {
        const int from = boxOf(input.node);
        const int to = boxOf(consumer);
        if (!from || !to) {
            if (from)
                addPort(from, Chip::Kind::To, consumer);
            if (to)
                addPort(to, input.control ? Chip::Kind::After : Chip::Kind::From, input.node);
            return;
        }
        const bool carried = isCarried(input.node, consumer);
        if (from == to && !carried && input.node != consumer)
            return;
        const uint64_t key = uint64_t(from) << 34 | uint64_t(to) << 4 | static_cast<uint64_t>(input.change) << 2 |
                             uint64_t{carried} << 1 | uint64_t{input.control};
        const auto [found, isNew] = m_linkOf.try_emplace(key, m_scene.links.size());
        if (isNew) {
            const std::string label = input.control ? "" : shapeText(m_graph.nodes[input.node], input.output);
            m_scene.links.push_back(
                {from, to, input.control, input.change, input.node, consumer, shortened(label, 40)});
            m_carried.push_back(carried);
            m_tensors.emplace_back();
        }
        // The passes of a repeat count as one.
        const bool mirrored = m_scene.boxes[from].item != m_hierarchy.itemOf[input.node] && !m_scene.boxes[from].group;
        if (isNew || !mirrored)
            m_tensors[found->second].emplace_back(input.node, input.output);
    }

    const Graph& m_graph;
    const Hierarchy& m_hierarchy;
    const Folding& m_folding;
    const SceneOptions& m_options;
    Scene m_scene;
    std::vector<int> m_pass; ///< For the children of repeats, filled in on demand.
    std::vector<bool> m_carried;
    std::vector<std::vector<std::pair<int, int>>> m_tensors;
    std::unordered_map<uint64_t, size_t> m_linkOf;
};

/// Keeps the first few chips of each kind, and lets one stand for the rest.
void limitChips(Box& box) {
    std::map<Chip::Kind, std::vector<Chip>> byKind;
    std::unordered_set<uint64_t> seen;
    for (Chip& chip : box.chips)
        if (seen.emplace(uint64_t(chip.nodes[0]) << 8 | static_cast<uint64_t>(chip.kind)).second)
            byKind[chip.kind].push_back(std::move(chip));
    box.chips.clear();
    for (auto& [kind, chips] : byKind) {
        const bool badges = kind == Chip::Kind::Constant || kind == Chip::Kind::Variable;
        const size_t limit = kind == Chip::Kind::Constant ? 4 : 2;
        const bool nameless = chips.size() > 1 && chips[0].text.ends_with("variable");
        const size_t kept = chips.size() <= limit && !nameless ? chips.size() : kind == Chip::Kind::Constant ? 3 : 0;
        std::move(chips.begin(), chips.begin() + static_cast<ptrdiff_t>(kept), std::back_inserter(box.chips));
        if (kept == chips.size())
            continue;
        const auto count = static_cast<int64_t>(chips.size() - kept);
        Chip rest{.kind = kind};
        if (kind == Chip::Kind::Constant)
            rest.text = fmt::format("{} more", count);
        else if (badges)
            rest.text = support::countOf(count, "variable");
        else if (kind == Chip::Kind::After)
            rest.text = portText(kind, support::countOf(count, "node"));
        else
            rest.text = chips[0].text + fmt::format(" +{}", count - 1);
        for (size_t i = kept; i < chips.size(); ++i) {
            rest.nodes.push_back(chips[i].nodes[0]);
            if (chips[i].change != Change::Same)
                rest.change = Change::Changed;
        }
        box.chips.push_back(std::move(rest));
    }
}

} // namespace

VisibleGraph findVisible(const Graph& graph, const Hierarchy& hierarchy, const Folding& folding,
                         const SceneOptions& options) {
    return VisibilityWalk(graph, hierarchy, folding, options).run();
}

void addPorts(VisibleGraph& visible, const std::vector<bool>& drawn, const Graph& graph, const Hierarchy& hierarchy) {
    auto& boxes = visible.scene.boxes;
    for (size_t i = 0; i < drawn.size(); ++i) {
        if (drawn[i])
            continue;
        const Link& link = visible.scene.links[i];
        const std::string source = itemTitle(graph, hierarchy, boxes[link.from].item);
        const std::string target = itemTitle(graph, hierarchy, boxes[link.to].item);
        const Chip::Kind kind = link.control         ? Chip::Kind::After
                                : visible.carried[i] ? Chip::Kind::Carried
                                                     : Chip::Kind::From;
        const std::string earlier = visible.carried[i] ? source + ", pass before" : source;
        boxes[link.to].chips.push_back({kind, portText(kind, earlier), {link.fromNode}, link.change});
        boxes[link.from].chips.push_back({Chip::Kind::To,
                                          portText(Chip::Kind::To, visible.carried[i] ? "next pass" : target),
                                          {link.toNode},
                                          link.change});
    }
    for (Box& box : boxes)
        limitChips(box);
}

} // namespace tfscope::layout
