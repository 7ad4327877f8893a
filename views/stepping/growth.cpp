#include "stepping/growth.h"

#include "formats/op_traits.h"
#include "layout/card.h"
#include "layout/node_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace tfscope::views {
namespace {

constexpr double cardHeight = 42;
constexpr double rowPitch = 80;
constexpr double frameIndent = 14;
constexpr double frameHeader = 40;
constexpr double nodeGap = 16;
constexpr size_t maxPerRow = 5;
constexpr int maxRowsPassed = 6;

layout::Box boxOfNode(const Step& step, bool inBody) {
    const formats::OpKind kind = formats::opKind(step.op);
    const bool placeholder = kind == formats::OpKind::Argument;
    const layout::Role role = kind == formats::OpKind::Constant       ? layout::Role::Constant
                              : kind == formats::OpKind::VariableRead ? layout::Role::VariableRead
                              : !placeholder                          ? layout::Role::Op
                              : step.dtype == "resource"              ? layout::Role::Variable
                                                                      : layout::Role::Input;
    layout::Box box;
    constexpr size_t nameLength = 18;
    const std::string name =
        inBody && step.name.size() > nameLength ? step.name.substr(step.name.rfind('/') + 1) : step.name;
    layout::describeNode(box, role, false, step.op, layout::shortened(name, nameLength, true), step.dtype);
    if (placeholder)
        box.subtitle = role == layout::Role::Variable ? "captured" : "input";
    if (role == layout::Role::Constant && !step.text.empty())
        box.title = layout::shortened(step.text, nameLength);
    return box;
}

} // namespace

void Growth::add(const Step& step, int index) {
    if (m_boxes.empty()) {
        openFrame({}, layout::none, index);
        m_graphs[step.graph] = {};
    } else if ((step.kind == Step::Kind::Trace || step.kind == Step::Kind::Body) && m_graphs.contains(step.parent) &&
               !m_graphs.contains(step.graph)) {
        reachBottom(step.parent, index);
        const bool trace = step.kind == Step::Kind::Trace;
        const bool branch = step.name == "then" || step.name == "else" || step.name.starts_with("branch ");
        layout::Box frame{.look = trace ? layout::Look::Group : layout::Look::Control,
                          .title = layout::shortened(step.name, 32) + (trace ? "()" : ""),
                          .tag = trace    ? "a trace of its own"
                                 : branch ? "every branch is traced"
                                          : "traced once"};
        m_graphs[step.graph] = {.frame = openFrame(std::move(frame), m_graphs[step.parent].frame, index),
                                .parent = step.parent};
        addRow(step.graph, index);
    } else if (step.kind == Step::Kind::Node && m_graphs.contains(step.graph)) {
        addNode(step, index);
    }
}

int Growth::depthOf(int frame) const {
    int depth = 0;
    for (; frame > 0; frame = m_boxes[frame].parent)
        ++depth;
    return depth;
}

int Growth::openFrame(layout::Box box, int parent, int index) {
    box.item = index;
    box.parent = parent;
    box.open = true;
    layout::measure(box);
    if (parent != layout::none) {
        m_bottom += frameIndent * (depthOf(m_bottomFrame) - depthOf(parent)) - (m_boxes.back().open ? 0 : 20);
        box.rect.x = frameIndent * (depthOf(parent) + 1);
        box.rect.y = m_bottom;
    }
    m_bottom += parent == layout::none ? frameIndent : frameHeader - 6;
    m_boxes.push_back(std::move(box));
    m_rowOf.push_back(layout::none);
    m_names.emplace_back();
    m_shape.emplace_back();
    return m_bottomFrame = static_cast<int>(m_boxes.size()) - 1;
}

void Growth::reachBottom(int graph, int index) {
    PlacedGraph& placed = m_graphs[graph];
    for (int frame = m_bottomFrame; frame != layout::none; frame = m_boxes[frame].parent)
        if (frame == placed.frame)
            return;
    reachBottom(placed.parent, index);
    const layout::Box& earlier = m_boxes[placed.frame];
    placed.frame = openFrame({.look = earlier.look, .title = earlier.title, .tag = "continued"},
                             m_graphs[placed.parent].frame, index);
}

int Growth::addRow(int graph, int index) {
    reachBottom(graph, index);
    PlacedGraph& placed = m_graphs[graph];
    m_bottom += frameIndent * (depthOf(m_bottomFrame) - depthOf(placed.frame));
    m_bottomFrame = placed.frame;
    m_rows.push_back({placed.frame, m_bottom});
    m_bottom += rowPitch;
    return placed.lastRow = static_cast<int>(m_rows.size()) - 1;
}

/// The free place in the row that is nearest to `centre`. Returns its centre.
double Growth::claim(int row, double centre, double width) {
    auto& taken = m_rows[row].taken;
    double best = HUGE_VAL;
    double from = frameIndent * (depthOf(m_rows[row].frame) + 1);
    for (size_t i = 0; i <= taken.size(); ++i) {
        const double to = i < taken.size() ? taken[i].first - nodeGap : HUGE_VAL;
        if (to - from >= width) {
            const double x = std::clamp(centre, from + width / 2, to - width / 2);
            best = std::abs(x - centre) < std::abs(best - centre) ? x : best;
        }
        from = i < taken.size() ? taken[i].second + nodeGap : from;
    }
    const std::pair span{best - width / 2, best + width / 2};
    taken.insert(std::ranges::upper_bound(taken, span), span);
    return best;
}

bool Growth::canLink(int source, int row) const {
    const int first = m_rowOf[source];
    if (first >= row || row - first > maxRowsPassed)
        return false;
    return std::all_of(m_rows.begin() + first, m_rows.begin() + row,
                       [&](const Row& passed) { return passed.frame == m_rows[row].frame; });
}

void Growth::addNode(const Step& step, int index) {
    PlacedGraph& placed = m_graphs[step.graph];
    layout::Box box = boxOfNode(step, placed.frame > 0);
    std::vector<std::pair<int, bool>> sources;
    int lowest = layout::none;
    for (const bool control : {false, true}) {
        for (const std::string& name : control ? step.after : step.inputs) {
            if (const auto found = placed.nodes.find(name); found != placed.nodes.end()) {
                sources.emplace_back(found->second, control);
                lowest = std::max(lowest, m_rowOf[found->second]);
            }
        }
    }
    // Captures, and the results of a body, can be added to a graph long after its rows were made.
    int row = placed.lastRow;
    const bool atBottom = row + 1 == std::ssize(m_rows);
    const formats::OpKind kind = formats::opKind(step.op);
    const bool late = !atBottom && (kind == formats::OpKind::Argument || kind == formats::OpKind::Identity);
    if (row == layout::none || (!late && (!atBottom || lowest == row || m_rows[row].taken.size() >= maxPerRow)))
        row = addRow(step.graph, index);

    std::vector<std::string> unlinked;
    double pull = 0;
    std::erase_if(sources, [&](const auto& source) {
        if (!canLink(source.first, row))
            unlinked.push_back(m_names[source.first]);
        return !canLink(source.first, row);
    });
    if (!unlinked.empty())
        box.subtitle += fmt::format("  ← {}{}", layout::shortened(unlinked[0], 12, true),
                                    unlinked.size() > 1 ? fmt::format(" +{}", unlinked.size() - 1) : "");
    std::ranges::sort(sources, {}, [&](const auto& source) { return m_boxes[source.first].rect.centre().x; });
    // Following the leftmost input, not their middle, keeps a long chain from drifting away to the right.
    if (!sources.empty())
        pull = m_boxes[sources[0].first].rect.centre().x;
    layout::measure(box);
    box.item = index;
    box.parent = m_rows[row].frame;
    box.rect.x = claim(row, std::min(pull, 240.0), box.rect.width) - box.rect.width / 2;
    box.rect.y = m_rows[row].y;

    const int target = static_cast<int>(m_boxes.size());
    const double spacing = std::min(22.0, (box.rect.width - 24) / static_cast<double>(sources.size() + 1));
    placed.nodes[step.name] = target;
    m_boxes.push_back(std::move(box));
    m_rowOf.push_back(row);
    m_names.push_back(step.name);
    m_shape.push_back(step.dtype == "resource" ? "" : layout::shortened(step.shape, 24));
    for (size_t i = 0; i < sources.size(); ++i)
        addLink(sources[i].first, target, sources[i].second, spacing * (2.0 * i + 1 - sources.size()) / 2);
}

void Growth::addLink(int source, int target, bool control, double offset) {
    const layout::Rect& from = m_boxes[source].rect;
    const layout::Rect& to = m_boxes[target].rect;
    layout::Link link{.from = source, .to = target, .control = control};
    double x = from.centre().x;
    link.route = {{x, from.bottom()}, {x, from.bottom() + 8}};
    for (int row = m_rowOf[source] + 1; row < m_rowOf[target]; ++row) {
        x = claim(row, x, 0);
        link.route.insert(link.route.end(), {{x, m_rows[row].y}, {x, m_rows[row].y + cardHeight}});
    }
    link.route.insert(link.route.end(), {{to.centre().x + offset, to.y - 6}, {to.centre().x + offset, to.y}});
    link.bounds = layout::boundsOf(link.route).grown(6);
    if (!control)
        link.label = std::exchange(m_shape[source], {});
    if (!link.label.empty())
        link.labelRect = layout::labelAround({from.centre().x, from.bottom() + 9}, link.label);
    m_links.push_back(std::move(link));
}

layout::Scene Growth::scene(int position) const {
    layout::Scene scene;
    scene.boxes.assign(m_boxes.begin(), std::ranges::upper_bound(m_boxes, position, {}, &layout::Box::item));
    const int count = static_cast<int>(scene.boxes.size());
    scene.links.assign(m_links.begin(), std::ranges::lower_bound(m_links, count, {}, &layout::Link::to));
    const auto include = [&](int frame, const layout::Rect& inner) {
        layout::Rect& outer = scene.boxes[frame].rect;
        outer.width = std::max(outer.width, inner.right() + frameIndent - outer.x);
        outer.height = std::max(outer.height, inner.bottom() + frameIndent - outer.y);
    };
    for (const layout::Link& link : scene.links)
        include(scene.boxes[link.to].parent, link.bounds);
    for (int box = count - 1; box > 0; --box)
        include(scene.boxes[box].parent, scene.boxes[box].rect);
    return scene;
}

} // namespace tfscope::views
