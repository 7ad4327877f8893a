#include "layout/ranks.h"

#include <algorithm>
#include <climits>
#include <numeric>
#include <queue>

namespace tfscope::layout {
namespace {

constexpr int maxRowLength = 16;

std::vector<int> topologicalOrder(const std::vector<std::vector<int>>& successors) {
    const int count = static_cast<int>(successors.size());
    std::vector<int> waiting(count);
    for (const auto& heads : successors)
        for (const int head : heads)
            ++waiting[head];
    std::priority_queue<int, std::vector<int>, std::greater<>> ready;
    for (int vertex = 0; vertex < count; ++vertex)
        if (!waiting[vertex])
            ready.push(vertex);
    std::vector<int> order;
    for (int earliest = 0; std::ssize(order) < count;) {
        if (ready.empty()) {
            while (waiting[earliest] <= 0)
                ++earliest;
            waiting[earliest] = 0;
            ready.push(earliest);
        }
        order.push_back(ready.top());
        ready.pop();
        for (const int head : successors[order.back()])
            if (--waiting[head] == 0)
                ready.push(head);
    }
    return order;
}

} // namespace

std::vector<int> componentsOf(int count, const std::vector<Arc>& arcs) {
    std::vector<int> leader(count);
    std::iota(leader.begin(), leader.end(), 0);
    const auto find = [&](int vertex) {
        while (leader[vertex] != vertex)
            vertex = leader[vertex] = leader[leader[vertex]];
        return vertex;
    };
    for (const auto& [tail, head] : arcs) {
        const int a = find(tail);
        const int b = find(head);
        leader[std::max(a, b)] = std::min(a, b);
    }
    std::vector<int> components(count);
    for (int vertex = 0, next = 0; vertex < count; ++vertex)
        components[vertex] = find(vertex) == vertex ? next++ : components[find(vertex)];
    return components;
}

std::vector<int> rankVertices(const std::vector<int>& components, const std::vector<Arc>& arcs) {
    const size_t count = components.size();
    std::vector<std::vector<int>> successors(count);
    std::vector<size_t> inDegree(count);
    for (const auto& [tail, head] : arcs) {
        successors[tail].push_back(head);
        ++inDegree[head];
    }
    const std::vector<int> order = topologicalOrder(successors);

    std::vector<int> ranks(count);
    std::vector<bool> done(count);
    for (const int vertex : order) {
        done[vertex] = true;
        std::erase_if(successors[vertex], [&](int head) { return done[head]; });
        for (const int head : successors[vertex])
            ranks[head] = std::max(ranks[head], ranks[vertex] + 1);
    }
    // Sink each vertex to just above its consumers, unless that lengthens more arcs than it shortens.
    for (auto vertex = order.rbegin(); vertex != order.rend(); ++vertex) {
        if (successors[*vertex].empty() || successors[*vertex].size() < inDegree[*vertex])
            continue;
        int lowest = INT_MAX;
        for (const int head : successors[*vertex])
            lowest = std::min(lowest, ranks[head] - 1);
        ranks[*vertex] = lowest;
    }
    // Wrap crowded rows, and push down what follows from them.
    std::vector<std::vector<int>> lengths(count);
    for (const int vertex : order) {
        auto& rows = lengths[components[vertex]];
        int& rank = ranks[vertex];
        while (rank < std::ssize(rows) && rows[rank] >= maxRowLength)
            ++rank;
        rows.resize(std::max<size_t>(rows.size(), rank + 1));
        ++rows[rank];
        for (const int head : successors[vertex])
            ranks[head] = std::max(ranks[head], rank + 1);
    }
    return ranks;
}

} // namespace tfscope::layout
