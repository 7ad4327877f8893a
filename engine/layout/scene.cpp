// buildScene. Each open group is laid out by itself, from the inside out, and a link is pieced together from its
// wires in each group that it passes through. Links that would be long, run upwards or crowd a node become ports:
// those are what makes layered layout slow, and its pictures unreadable.

#include "layout/scene.h"

#include "layout/card.h"
#include "layout/level.h"
#include "layout/placer.h"
#include "layout/ranks.h"
#include "layout/visible_graph.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <unordered_map>

namespace tfscope::layout {
namespace {

constexpr int maxDataSpan = 14;
constexpr int maxControlSpan = 5;
constexpr int maxDataFan = 12;
constexpr int maxControlFan = 5;
constexpr size_t maxLanes = 10; ///< Nets that may pass a row, or enter or leave a group.
constexpr double framePadding = 16;

/// A link's stretch within one open box, between two of its child boxes or its edge (`none`).
struct Leg {
    int level = 0;
    int from = none;
    int to = none;
    int wire = none;
};

class SceneBuilder {
public:
    SceneBuilder(VisibleGraph visible, const Hierarchy& hierarchy)
        : m_visible(std::move(visible)), m_boxes(m_visible.scene.boxes), m_links(m_visible.scene.links),
          m_hierarchy(hierarchy), m_children(m_boxes.size()), m_position(m_boxes.size()), m_rank(m_boxes.size()),
          m_component(m_boxes.size()), m_lastRank(m_boxes.size()), m_legs(m_links.size()), m_drawn(m_links.size()) {
        for (int box = 1; box < std::ssize(m_boxes); ++box) {
            m_position[box] = static_cast<int>(m_children[m_boxes[box].parent].size());
            m_children[m_boxes[box].parent].push_back(box);
        }
    }

    Scene build(const Graph& graph, Placer& placer, const std::atomic<bool>& stop) {
        for (size_t link = 0; link < m_links.size(); ++link) {
            m_drawn[link] = !m_visible.carried[link] && m_links[link].from != m_links[link].to;
            if (m_drawn[link])
                m_legs[link] = legsOf(m_links[link]);
        }
        cutHubs();
        rankLevels();
        cutLongLinks();
        addPorts(m_visible, m_drawn, graph, m_hierarchy);
        arrangeLevels(placer, stop);
        assemble();
        placeLabels();
        m_visible.scene.warning = placer.takeFailure();
        return std::move(m_visible.scene);
    }

private:
    std::vector<Leg> legsOf(const Link& link) const {
        std::vector<Leg> legs;
        std::vector<Leg> entering;
        int from = link.from;
        int to = link.to;
        // Parents come before their children, so the one with the later parent is the one to climb.
        while (m_boxes[from].parent != m_boxes[to].parent) {
            if (m_boxes[from].parent > m_boxes[to].parent) {
                legs.push_back({m_boxes[from].parent, from, none});
                from = m_boxes[from].parent;
            } else {
                entering.push_back({m_boxes[to].parent, none, to});
                to = m_boxes[to].parent;
            }
        }
        legs.push_back({m_boxes[from].parent, from, to});
        legs.insert(legs.end(), entering.rbegin(), entering.rend());
        return legs;
    }

    /// A box with too many links on one side keeps only its nearest, which holds it in its place.
    void cutHubs() {
        const auto sideOf = [](const Link& link, bool leaving) {
            return 4 * (leaving ? link.from : link.to) + 2 * leaving + link.control;
        };
        std::vector<int> fan(4 * m_boxes.size());
        std::vector<int> nearest(fan.size(), none);
        for (int index = 0; index < std::ssize(m_links); ++index) {
            const Link& link = m_links[index];
            for (const bool leaving : {true, false}) {
                if (!m_drawn[index])
                    continue;
                ++fan[sideOf(link, leaving)];
                int& best = nearest[sideOf(link, leaving)];
                const auto distance = [](const Link& other) {
                    return std::pair(other.to < other.from, std::abs(other.to - other.from));
                };
                if (best == none || distance(link) < distance(m_links[best]))
                    best = index;
            }
        }
        for (int index = 0; index < std::ssize(m_links); ++index) {
            for (const bool leaving : {true, false}) {
                const int side = sideOf(m_links[index], leaving);
                if (fan[side] > (m_links[index].control ? maxControlFan : maxDataFan) && nearest[side] != index)
                    m_drawn[index] = false;
            }
        }
    }

    void rankLevels() {
        std::vector<std::vector<Arc>> arcs(m_boxes.size());
        for (size_t link = 0; link < m_links.size(); ++link)
            for (const Leg& leg : m_legs[link])
                if (m_drawn[link] && leg.from != none && leg.to != none)
                    arcs[leg.level].emplace_back(m_position[leg.from], m_position[leg.to]);
        for (size_t level = 0; level < m_boxes.size(); ++level) {
            const auto& children = m_children[level];
            if (children.empty())
                continue;
            std::ranges::sort(arcs[level]);
            arcs[level].erase(std::unique(arcs[level].begin(), arcs[level].end()), arcs[level].end());
            const std::vector<int> components = componentsOf(static_cast<int>(children.size()), arcs[level]);
            const std::vector<int> ranks = rankVertices(components, arcs[level]);
            for (size_t i = 0; i < children.size(); ++i) {
                m_rank[children[i]] = ranks[i];
                m_component[children[i]] = components[i];
                m_lastRank[level] = std::max(m_lastRank[level], ranks[i]);
            }
        }
    }

    static int netOf(const Link& link) { return 2 * link.from + link.control; }
    int firstRank(const Leg& leg) const { return leg.from == none ? -1 : m_rank[leg.from]; }
    int lastRank(const Leg& leg) const { return leg.to == none ? m_lastRank[leg.level] + 1 : m_rank[leg.to]; }

    /// Short links get the room first.
    void cutLongLinks() {
        std::vector<std::pair<int, size_t>> bySpan;
        for (size_t link = 0; link < m_links.size(); ++link) {
            int longest = 0;
            for (const Leg& leg : m_legs[link]) {
                const int span = lastRank(leg) - firstRank(leg);
                longest = std::max(longest, span > 0 ? span : maxDataSpan + 1);
            }
            if (longest > (m_links[link].control ? maxControlSpan : maxDataSpan))
                m_drawn[link] = false;
            if (m_drawn[link])
                bySpan.emplace_back(longest, link);
        }
        std::ranges::sort(bySpan);
        std::map<std::tuple<int, int, int>, std::set<int>> lanes;
        for (const auto& [span, link] : bySpan) {
            std::vector<std::set<int>*> needed;
            for (const Leg& leg : m_legs[link]) {
                const int component = m_component[leg.from == none ? leg.to : leg.from];
                if (leg.from == none || leg.to == none)
                    needed.push_back(&lanes[{leg.level, none, leg.from == none}]);
                for (int rank = firstRank(leg) + 1; rank < lastRank(leg); ++rank)
                    needed.push_back(&lanes[{leg.level, component, rank}]);
            }
            const int net = netOf(m_links[link]);
            m_drawn[link] = std::ranges::all_of(
                needed, [&](const std::set<int>* nets) { return nets->size() < maxLanes || nets->contains(net); });
            if (m_drawn[link])
                for (std::set<int>* nets : needed)
                    nets->insert(net);
        }
    }

    const std::vector<Point>& routeOf(const Leg& leg) const { return m_arranged[leg.level].routes[leg.wire]; }

    void arrangeLevels(Placer& placer, const std::atomic<bool>& stop) {
        std::vector<std::vector<std::pair<size_t, size_t>>> legsIn(m_boxes.size());
        for (size_t link = 0; link < m_links.size(); ++link)
            for (size_t leg = 0; m_drawn[link] && leg < m_legs[link].size(); ++leg)
                legsIn[m_legs[link][leg].level].emplace_back(link, leg);
        m_arranged.resize(m_boxes.size());
        m_inset.resize(m_boxes.size());

        for (int index = static_cast<int>(m_boxes.size()) - 1; index >= 0; --index) {
            Box& box = m_boxes[index];
            measure(box);
            if (!box.open)
                continue;
            const Item& item = m_hierarchy.items[box.item];
            Level level{.oneRow = !item.children.empty() && m_hierarchy.items[item.children[0]].kind == ItemKind::Body};
            for (const int child : m_children[index])
                level.children.push_back({{m_boxes[child].rect.width, m_boxes[child].rect.height}, m_rank[child]});
            for (const auto& [link, at] : legsIn[index]) {
                std::vector<Leg>& legs = m_legs[link];
                Leg& leg = legs[at];
                Level::Wire wire{.net = netOf(m_links[link])};
                if (leg.from != none) {
                    wire.from = m_position[leg.from];
                    if (at > 0)
                        wire.fromX = m_inset[leg.from].x + routeOf(legs[at - 1]).back().x;
                }
                if (leg.to != none) {
                    wire.to = m_position[leg.to];
                    if (at + 1 < legs.size())
                        wire.toX = m_inset[leg.to].x + routeOf(legs[at + 1]).front().x;
                }
                leg.wire = static_cast<int>(level.wires.size());
                level.wires.push_back(wire);
            }
            m_arranged[index] = arrange(level, placer, stop);

            const Point content = m_arranged[index].size;
            const Point header = index ? box.header : Point{0, framePadding - 4};
            box.rect.width = 2 * std::ceil(std::max(header.x, content.x + 2 * framePadding) / 2);
            box.rect.height = header.y + 4 + content.y + framePadding;
            m_inset[index] = {std::floor((box.rect.width - content.x) / 2), header.y + 4};
        }
    }

    Point originOf(int level) const {
        return {m_boxes[level].rect.x + m_inset[level].x, m_boxes[level].rect.y + m_inset[level].y};
    }

    void assemble() {
        for (size_t box = 1; box < m_boxes.size(); ++box) {
            const int level = m_boxes[box].parent;
            m_boxes[box].rect =
                m_boxes[box].rect.moved(m_arranged[level].corners[m_position[box]]).moved(originOf(level));
        }
        for (size_t index = 0; index < m_links.size(); ++index) {
            if (!m_drawn[index])
                continue;
            Link& link = m_links[index];
            const auto extend = [&](Point point) {
                auto& route = link.route;
                if (route.size() > 1 && route.back().x == point.x && route.end()[-2].x == point.x)
                    route.pop_back();
                route.push_back(point);
            };
            const double startY = m_boxes[link.from].rect.bottom();
            for (const Leg& leg : m_legs[index]) {
                const Point origin = originOf(leg.level);
                for (const Point& point : routeOf(leg)) {
                    if (link.route.empty())
                        extend({origin.x + point.x, startY});
                    // Curves start below the label and end above the arrowhead.
                    extend({origin.x + point.x, std::max(origin.y + point.y, startY + labelHeight)});
                }
            }
            const Point end{link.route.back().x, m_boxes[link.to].rect.y};
            link.route.back().y = std::min(link.route.back().y, end.y - 6);
            extend(end);
            link.bounds = boundsOf(link.route).grown(6);
        }
    }

    /// One label under a box whose links agree. Otherwise each has its own, near its end, if there is room.
    void placeLabels() {
        std::vector<std::vector<Link*>> leaving(m_boxes.size());
        for (Link& link : m_links)
            if (!link.route.empty() && !link.label.empty())
                leaving[link.from].push_back(&link);
        std::unordered_map<int64_t, std::vector<Rect>> taken;
        const auto rowOf = [](double y) { return static_cast<int64_t>(y / labelHeight); };
        const auto take = [&](const Rect& rect) {
            for (int64_t row = rowOf(rect.y); row <= rowOf(rect.bottom()); ++row)
                taken[row].push_back(rect);
        };
        const auto place = [&](Link& link, Point centre) {
            const Rect rect = labelAround(centre, link.label);
            for (int64_t row = rowOf(rect.y); row <= rowOf(rect.bottom()); ++row)
                if (std::ranges::any_of(taken[row], [&](const Rect& other) { return other.meets(rect); }))
                    return false;
            take(link.labelRect = rect);
            return true;
        };
        for (const Box& box : m_boxes)
            if (box.open && box.parent != none)
                take({box.rect.x, box.rect.y, box.header.x, box.header.y});
        for (const auto& links : leaving) {
            const bool agree =
                std::ranges::all_of(links, [&](const Link* link) { return link->label == links[0]->label; });
            if (links.empty() || (agree && place(*links[0], {links[0]->route[0].x, links[0]->route[0].y + 12})))
                continue;
            for (Link* link : links) {
                const auto& route = link->route;
                for (size_t i = route.size() - 1; i > 0; --i)
                    if (route[i].y - route[i - 1].y > labelHeight + 4 &&
                        place(*link, {(route[i].x + route[i - 1].x) / 2, (route[i].y + route[i - 1].y) / 2 - 2}))
                        break;
            }
        }
    }

    VisibleGraph m_visible;
    std::vector<Box>& m_boxes;
    std::vector<Link>& m_links;
    const Hierarchy& m_hierarchy;
    // By box:
    std::vector<std::vector<int>> m_children;
    std::vector<int> m_position;
    std::vector<int> m_rank;
    std::vector<int> m_component;
    std::vector<int> m_lastRank;
    std::vector<ArrangedLevel> m_arranged;
    std::vector<Point> m_inset;
    // By link:
    std::vector<std::vector<Leg>> m_legs;
    std::vector<bool> m_drawn;
};

} // namespace

Scene buildScene(const Graph& graph, const Hierarchy& hierarchy, const Folding& folding, Placer& placer,
                 const SceneOptions& options, const std::atomic<bool>& stop) {
    return SceneBuilder(findVisible(graph, hierarchy, folding, options), hierarchy).build(graph, placer, stop);
}

int Scene::boxAt(Point point) const {
    for (int box = static_cast<int>(boxes.size()) - 1; box > 0; --box)
        if (boxes[box].rect.contains(point))
            return box;
    return none;
}

Rect boundsOf(const std::vector<Point>& points) {
    const auto [left, right] = std::ranges::minmax(points, {}, &Point::x);
    const auto [top, bottom] = std::ranges::minmax(points, {}, &Point::y);
    return {left.x, top.y, right.x - left.x, bottom.y - top.y};
}

} // namespace tfscope::layout
