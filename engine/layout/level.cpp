#include "layout/level.h"

#include "layout/placer.h"
#include "layout/ranks.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace tfscope::layout {
namespace {

constexpr double rowGap = 40;
constexpr double edgeRowGap = 16;
constexpr double partGap = 28;
constexpr double laneWidth = 2;

/// A connected part of a level, laid out from its own origin.
class LevelPart {
public:
    std::vector<int> children;
    std::vector<int> wires;
    bool touchesEdges = false;
    Point size;

    void arrange(const Level& level, Placer& placer, const std::atomic<bool>& stop, ArrangedLevel& result) {
        buildLayers(level);
        m_xs = placer.place(m_layers, stop);
        double left = HUGE_VAL;
        double right = -HUGE_VAL;
        for (size_t i = 0; i < m_xs.size(); ++i) {
            left = std::min(left, m_xs[i] - m_layers.vertices[i].width / 2);
            right = std::max(right, m_xs[i] + m_layers.vertices[i].width / 2);
        }
        for (double& x : m_xs)
            x -= left;
        size.x = right - left;
        stackRows(level);
        for (size_t i = 0; i < children.size(); ++i) {
            const Point& child = level.children[children[i]].size;
            const int row = m_layers.vertices[i].rank;
            result.corners[children[i]] = {m_xs[i] - child.x / 2,
                                           m_tops[row] + std::floor((m_heights[row] - child.y) / 2)};
        }
        route(level, result);
        spreadArrivals(level, result);
    }

    void move(Point by, ArrangedLevel& result) const {
        for (const int child : children)
            result.corners[child] = {result.corners[child].x + by.x, result.corners[child].y + by.y};
        for (const int wire : wires)
            for (Point& point : result.routes[wire])
                point = {point.x + by.x, point.y + by.y};
    }

private:
    int vertexOf(int child) const {
        return static_cast<int>(std::ranges::lower_bound(children, child) - children.begin());
    }

    /// A vertex for each child, and a thin one wherever a net passes a row.
    void buildLayers(const Level& level) {
        std::map<int, int> rowOf;
        for (const int child : children)
            rowOf[level.children[child].rank];
        for (const int wire : wires) {
            m_hasTop = m_hasTop || level.wires[wire].from == none;
            m_hasBottom = m_hasBottom || level.wires[wire].to == none;
        }
        int rows = m_hasTop;
        for (auto& entry : rowOf)
            entry.second = rows++;
        m_heights.resize(rows + m_hasBottom);
        for (const int child : children)
            m_layers.vertices.push_back({rowOf[level.children[child].rank], level.children[child].size.x});

        std::map<Arc, int> lanes;
        std::set<Arc> joined;
        std::vector<bool> reached(m_heights.size());
        for (const int index : wires) {
            const Level::Wire& wire = level.wires[index];
            const int first = wire.from == none ? 0 : m_layers.vertices[vertexOf(wire.from)].rank;
            const int last = wire.to == none ? rows : m_layers.vertices[vertexOf(wire.to)].rank;
            std::vector<int>& chain = m_chains.emplace_back();
            for (int row = first; row <= last; ++row) {
                const int end = row == first ? wire.from : row == last ? wire.to : none;
                if (end == none && lanes.try_emplace({wire.net, row}, m_layers.vertices.size()).second)
                    m_layers.vertices.push_back({row, laneWidth});
                chain.push_back(end == none ? lanes[{wire.net, row}] : vertexOf(end));
                if (row == first || !joined.emplace(chain.end()[-2], chain.back()).second)
                    continue;
                const int thinEnds = isLane(chain.end()[-2]) + isLane(chain.back());
                m_layers.edges.push_back({chain.end()[-2], chain.back(), thinEnds == 2 ? 8 : thinEnds == 1 ? 1 : 3});
                reached[row] = true;
            }
        }
        // Parts that only the level's edges hold together can have rows with no wire between them.
        std::vector<int> sample(m_heights.size());
        for (int vertex = 0; vertex < std::ssize(m_layers.vertices); ++vertex)
            sample[m_layers.vertices[vertex].rank] = vertex;
        for (size_t row = 1; row < reached.size(); ++row)
            if (!reached[row])
                m_layers.edges.push_back({sample[row - 1], sample[row], 1});
    }

    bool isLane(int vertex) const { return vertex >= std::ssize(children); }

    void stackRows(const Level& level) {
        for (size_t i = 0; i < children.size(); ++i) {
            double& height = m_heights[m_layers.vertices[i].rank];
            height = std::max(height, level.children[children[i]].size.y);
        }
        std::vector<double> slant(m_heights.size());
        for (const auto& edge : m_layers.edges) {
            double& widest = slant[m_layers.vertices[edge.head].rank];
            widest = std::max(widest, std::abs(m_xs[edge.head] - m_xs[edge.tail]));
        }
        for (size_t row = 0; row < m_heights.size(); ++row) {
            const bool afterTop = m_hasTop && row == 1;
            const bool atBottom = m_hasBottom && row + 1 == m_heights.size();
            if (row > 0)
                size.y += (afterTop   ? edgeRowGap
                           : atBottom ? edgeRowGap + 10
                                      : rowGap) +
                          std::floor(std::min(slant[row] * 0.07, 70.0));
            m_tops.push_back(size.y);
            size.y += m_heights[row];
        }
    }

    void route(const Level& level, ArrangedLevel& result) const {
        for (size_t i = 0; i < wires.size(); ++i) {
            const Level::Wire& wire = level.wires[wires[i]];
            std::vector<Point>& points = result.routes[wires[i]];
            for (const int vertex : m_chains[i]) {
                const int row = m_layers.vertices[vertex].rank;
                if (vertex != m_chains[i].front())
                    points.push_back({m_xs[vertex], m_tops[row]});
                if (vertex != m_chains[i].back())
                    points.push_back({m_xs[vertex], m_tops[row] + m_heights[row]});
            }
            if (wire.fromX)
                points.front().x = result.corners[wire.from].x + *wire.fromX;
            if (wire.toX)
                points.back().x = result.corners[wire.to].x + *wire.toX;
        }
    }

    /// Each wire arrives as nearly upright as it can, and apart from the others.
    void spreadArrivals(const Level& level, ArrangedLevel& result) const {
        std::map<int, std::vector<int>> arrivals;
        for (const int wire : wires)
            if (level.wires[wire].to != none && !level.wires[wire].toX)
                arrivals[level.wires[wire].to].push_back(wire);
        for (auto& [child, arriving] : arrivals) {
            const auto origin = [&](int wire) { return result.routes[wire].end()[-2].x; };
            std::ranges::stable_sort(arriving, {}, origin);
            const double width = level.children[child].size.x;
            const double middle = result.corners[child].x + width / 2;
            const double reach = width / 2 - 22;
            const double step = std::min(20.0, 2 * reach / static_cast<double>(arriving.size()));
            double least = middle - reach;
            for (size_t i = 0; i < arriving.size(); ++i) {
                const double most = middle + reach - step * static_cast<double>(arriving.size() - 1 - i);
                const double offset = origin(arriving[i]) - middle;
                const double wanted = middle + (std::abs(offset) <= reach ? offset : std::copysign(reach / 2, offset));
                const double x = std::min(std::max(wanted, least), most);
                result.routes[arriving[i]].back().x = x;
                least = x + step;
            }
        }
    }

    Layers m_layers;
    std::vector<std::vector<int>> m_chains;
    std::vector<double> m_xs;
    std::vector<double> m_tops;
    std::vector<double> m_heights;
    bool m_hasTop = false;
    bool m_hasBottom = false;
};

std::vector<LevelPart> splitIntoParts(const Level& level) {
    const int outside = static_cast<int>(level.children.size());
    std::vector<Arc> arcs;
    arcs.reserve(level.wires.size());
    for (const auto& wire : level.wires)
        arcs.emplace_back(wire.from == none ? outside : wire.from, wire.to == none ? outside : wire.to);
    const std::vector<int> components = componentsOf(outside + 1, arcs);
    std::vector<LevelPart> parts(*std::ranges::max_element(components) + 1);
    for (int child = 0; child < outside; ++child)
        parts[components[child]].children.push_back(child);
    for (int wire = 0; wire < std::ssize(arcs); ++wire)
        parts[components[arcs[wire].first]].wires.push_back(wire);
    parts[components[outside]].touchesEdges = true;
    std::erase_if(parts, [](const LevelPart& part) { return part.children.empty(); });
    return parts;
}

} // namespace

ArrangedLevel arrange(const Level& level, Placer& placer, const std::atomic<bool>& stop) {
    ArrangedLevel result;
    result.corners.resize(level.children.size());
    result.routes.resize(level.wires.size());
    std::vector<LevelPart> parts = splitIntoParts(level);
    if (parts.empty())
        return result;
    for (LevelPart& part : parts) {
        if (stop)
            throw Interrupted();
        part.arrange(level, placer, stop, result);
    }

    // The main part stands alone on the left, so that nothing is in the way of its wires. The rest fill shelves.
    if (!level.oneRow) {
        const auto main = std::ranges::max_element(
            parts, {}, [](const LevelPart& part) { return std::pair(part.touchesEdges, part.children.size()); });
        std::rotate(parts.begin(), main, main + 1);
    }
    result.size = parts[0].size;
    double area = 0;
    for (size_t i = 1; i < parts.size(); ++i)
        area += (parts[i].size.x + partGap) * (parts[i].size.y + partGap);
    const double shelfWidth = level.oneRow ? HUGE_VAL : area / std::max(result.size.y, std::sqrt(area * 0.6));
    const double left = result.size.x + partGap;
    Point at{left, 0};
    double shelfHeight = 0;
    for (size_t i = 1; i < parts.size(); ++i) {
        if (at.x > left && at.x - left + parts[i].size.x / 2 > shelfWidth) {
            at = {left, at.y + shelfHeight + partGap};
            shelfHeight = 0;
        }
        parts[i].move(at, result);
        shelfHeight = std::max(shelfHeight, parts[i].size.y);
        result.size = {std::max(result.size.x, at.x + parts[i].size.x), std::max(result.size.y, at.y + shelfHeight)};
        at.x += parts[i].size.x + partGap;
    }
    return result;
}

} // namespace tfscope::layout
