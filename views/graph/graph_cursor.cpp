#include "graph/graph_cursor.h"

#include "graph/scene_view.h"

#include <algorithm>

namespace tfscope::views {
namespace {

bool containsFolded(std::string_view text, std::string_view lowered) {
    const auto same = [](char c, char lower) { return (c >= 'A' && c <= 'Z' ? c + 32 : c) == lower; };
    return std::search(text.begin(), text.end(), lowered.begin(), lowered.end(), same) != text.end();
}

} // namespace

GraphCursor::GraphCursor(GraphModel& model, SceneView& view) : m_model(model), m_view(view) {
    connect(&model, &GraphModel::graphChanged, this, [this] {
        m_item = m_node = layout::none;
        m_shown.clear();
        m_anchor.reset();
        m_arrival = Arrival::Overview;
        m_view.setScene(m_model.scene() ? m_model.scene() : std::make_shared<layout::Scene>());
        search(m_query);
    });
    connect(&model, &GraphModel::sceneChanged, this, &GraphCursor::adoptScene);
    connect(&model, &GraphModel::timesChanged, this, &GraphCursor::refresh);
    connect(&view, &SceneView::clicked, this, &GraphCursor::click);
    connect(&view, &SceneView::activated, this, [this](int box) {
        click(box, layout::none);
        toggle();
    });
}

int GraphCursor::boxOf(int item) const {
    return item == layout::none ? item : m_model.scene()->boxOfItem[item];
}

void GraphCursor::adoptScene() {
    m_view.setScene(m_model.scene());
    m_alternatives.clear();
    const Arrival arrival = std::exchange(m_arrival, Arrival::Overview);
    const auto anchor = std::exchange(m_anchor, std::nullopt);
    if (arrival == Arrival::Overview || boxOf(m_item) <= 0) {
        m_view.fit();
    } else {
        const layout::Box& box = m_model.scene()->boxes[boxOf(m_item)];
        if (anchor)
            m_view.pin({box.rect.x, box.rect.y}, *anchor);
        if (arrival == Arrival::Reveal || box.rect.width * m_view.zoom() < m_view.width())
            revealCurrent(false);
    }
    refresh();
}

void GraphCursor::setCurrent(int item, int node) {
    m_item = item;
    m_node = node;
    m_shown.clear();
    refresh();
}

void GraphCursor::click(int box, int chip) {
    m_alternatives.clear();
    if (box == layout::none)
        return chooseItem(layout::none);
    const layout::Box& hit = m_model.scene()->boxes[box];
    if (chip == layout::none)
        return chooseItem(hit.item);
    const auto& nodes = hit.chips[chip].nodes;
    const auto at = std::ranges::find(nodes, m_node);
    const int node = at == nodes.end() || at + 1 == nodes.end() ? nodes.front() : at[1];
    if (!m_model.hierarchy().isBadge[node])
        return goToNode(node);
    setCurrent(hit.item, node);
    emit chosen();
}

void GraphCursor::chooseItem(int item) {
    if (!m_model.loaded())
        return;
    setCurrent(item, item == layout::none ? item : m_model.hierarchy().items[item].node);
    emit chosen();
}

void GraphCursor::goToNode(int node) {
    setCurrent(m_model.hierarchy().itemOf[node], node);
    revealCurrent(true);
    emit chosen();
}

void GraphCursor::show(const std::vector<int>& nodes) {
    if (nodes.empty())
        return setCurrent(layout::none, layout::none);
    const auto& hierarchy = m_model.hierarchy();
    const auto own = std::ranges::find_if(nodes, [&](int node) { return !hierarchy.isBadge[node]; });
    const int first = own == nodes.end() ? nodes[0] : *own;
    m_item = hierarchy.itemOf[first];
    m_node = first;
    m_shown = nodes;
    // A line that made a whole model is better shown by the groups that it is in.
    constexpr size_t fewNodes = 40;
    revealCurrent(nodes.size() <= fewNodes);
    refresh();
}

void GraphCursor::revealCurrent(bool unfold) {
    if (unfold && m_model.unfoldTo(m_item)) {
        m_arrival = Arrival::Reveal;
        return;
    }
    if (boxOf(m_item) > 0) {
        layout::Rect area = m_model.scene()->boxes[boxOf(m_item)].rect;
        area.height = std::min(area.height, m_view.height() * 0.8);
        m_view.reveal(area);
    }
}

void GraphCursor::clear() {
    m_highlight = Highlight::Nothing;
    chooseItem(layout::none);
}

void GraphCursor::toggle() {
    if (boxOf(m_item) > 0)
        setFold(m_model.scene()->boxes[boxOf(m_item)].open ? layout::Fold::Closed : layout::Fold::Open);
}

void GraphCursor::setFold(layout::Fold fold) {
    if (boxOf(m_item) <= 0 || !m_model.scene()->boxes[boxOf(m_item)].group)
        return;
    const layout::Box& box = m_model.scene()->boxes[boxOf(m_item)];
    m_anchor = m_view.positionOf({box.rect.x, box.rect.y});
    m_arrival = Arrival::Stay;
    m_model.setFold(box.item, fold);
}

void GraphCursor::enter(int item) {
    m_arrival = Arrival::Overview;
    m_model.setRoot(item);
}

void GraphCursor::goUp() {
    if (!m_model.loaded())
        return;
    const auto& boxes = m_model.scene()->boxes;
    const int outer = m_model.hierarchy().items[m_model.root()].parent;
    if (const int box = boxOf(m_item); box > 0 && boxes[box].parent > 0) {
        chooseItem(boxes[boxes[box].parent].item);
        setFold(layout::Fold::Closed);
    } else if (outer != layout::none) {
        chooseItem(m_model.root());
        m_model.setRoot(outer);
        m_arrival = Arrival::Reveal;
    }
}

void GraphCursor::walk(int dx, int dy) {
    if (!m_model.loaded() || m_model.scene()->boxes.size() < 2)
        return;
    const layout::Scene& scene = *m_model.scene();
    const int here = boxOf(m_item);
    int next = here > 0 ? layout::none : 1;
    const auto xOf = [&](int box) { return scene.boxes[box].rect.centre().x; };
    const auto consider = [&](int box) {
        const auto cost = [&](int other) {
            return std::abs(xOf(other) - xOf(here)) +
                   2 * std::abs(scene.boxes[other].rect.y - scene.boxes[here].rect.y);
        };
        if (next == layout::none || cost(box) < cost(next))
            next = box;
    };
    if (here > 0 && dy) {
        m_alternatives.clear();
        for (const layout::Link& link : scene.links)
            if ((dy > 0 ? link.from : link.to) == here && link.from != link.to)
                m_alternatives.push_back(dy > 0 ? link.to : link.from);
        std::ranges::for_each(m_alternatives, consider);
        // An open group's first child is below it, and a group is above whatever starts it.
        if (dy > 0 && scene.boxes[here].open)
            next = here + 1;
        else if (dy < 0 && next == layout::none && scene.boxes[here].parent > 0)
            next = scene.boxes[here].parent;
    } else if (here > 0) {
        const auto beyond = [&](int box) {
            return std::pair(xOf(box) * dx, box * dx) > std::pair(xOf(here) * dx, here * dx);
        };
        for (const int box : m_alternatives)
            if (beyond(box))
                consider(box);
        const bool sideways = next == layout::none;
        for (int box = 1; sideways && box < std::ssize(scene.boxes); ++box)
            if (scene.boxes[box].parent == scene.boxes[here].parent && (xOf(box) - xOf(here)) * dx > 1)
                consider(box);
    }
    if (next == layout::none)
        return;
    chooseItem(scene.boxes[next].item);
    revealCurrent(false);
}

void GraphCursor::setHighlight(Highlight highlight) {
    m_highlight = highlight;
    refresh();
}

void GraphCursor::search(const QString& text) {
    m_query = text;
    m_matches.clear();
    m_match = layout::none;
    const std::string wanted = text.trimmed().toUtf8().toLower().toStdString();
    if (m_model.loaded() && !wanted.empty()) {
        const auto& nodes = m_model.graph().nodes;
        for (int index = 0; index < std::ssize(nodes); ++index) {
            const layout::Node& node = nodes[index];
            if (containsFolded(node.name(), wanted) || containsFolded(node.op(), wanted) ||
                containsFolded(node.variable, wanted))
                m_matches.push_back(index);
        }
        std::stable_partition(m_matches.begin(), m_matches.end(),
                              [&](int node) { return !m_model.hierarchy().isBadge[node]; });
    }
    refresh();
}

void GraphCursor::nextMatch(int step) {
    const int count = static_cast<int>(m_matches.size());
    if (!count)
        return;
    m_match = m_match == layout::none && step < 0 ? count - 1 : (m_match + step + count) % count;
    goToNode(m_matches[m_match]);
}

QString GraphCursor::searchStatus() const {
    if (m_query.trimmed().isEmpty())
        return {};
    if (m_match != layout::none)
        return tr("%L1 of %L2").arg(m_match + 1).arg(m_matches.size());
    return m_matches.empty() ? tr("no match") : tr("%L1 found").arg(m_matches.size());
}

std::vector<bool> GraphCursor::boxesOf(const std::vector<bool>& nodes) const {
    const auto& boxes = m_model.scene()->boxes;
    std::vector<bool> marked(boxes.size());
    for (size_t node = 0; node < nodes.size(); ++node) {
        // A badge that many nodes share does not bring in the one that it happens to be filed under.
        if (!nodes[node] || m_model.hierarchy().isBadge[node])
            continue;
        for (int box = boxOf(m_model.hierarchy().itemOf[node]); box > 0 && !marked[box]; box = boxes[box].parent)
            marked[box] = true;
    }
    return marked;
}

void GraphCursor::refresh() {
    layout::PaintOptions options;
    if (m_model.loaded()) {
        const layout::Hierarchy& hierarchy = m_model.hierarchy();
        if (m_shown.size() <= 1)
            options.selected = {boxOf(m_item)};
        else
            for (const int node : m_shown)
                options.selected.push_back(boxOf(hierarchy.itemOf[node]));
        std::erase_if(options.selected, [](int box) { return box <= 0; });
        std::ranges::sort(options.selected);
        options.selected.erase(std::unique(options.selected.begin(), options.selected.end()), options.selected.end());

        options.found.resize(m_matches.empty() ? 0 : m_model.scene()->boxes.size());
        for (const int node : m_matches)
            if (const int box = boxOf(hierarchy.itemOf[node]); box > 0)
                options.found[box] = true;

        if (m_highlight == Highlight::CriticalPath) {
            if (m_model.times() && !m_model.times()->empty())
                options.lit = boxesOf(layout::criticalPath(m_model.graph(), *m_model.times()));
        } else if (m_highlight != Highlight::Nothing && m_item != layout::none) {
            const std::vector<int> from = m_node == layout::none ? hierarchy.nodesIn(m_item) : std::vector{m_node};
            options.lit = boxesOf(m_model.graph().reach(from, m_highlight == Highlight::Upstream));
        }
    }
    m_view.setEmphasis(std::move(options));
    emit changed();
}

} // namespace tfscope::views
