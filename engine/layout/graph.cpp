#include "layout/graph.h"

#include "graph.pb.h"

#include <algorithm>
#include <unordered_set>

namespace tfscope::layout {

const std::string& Node::name() const {
    return def->name();
}

const std::string& Node::op() const {
    return def->op();
}

std::string Graph::address(int node) const {
    const std::string& function = bodies[nodes[node].body].function;
    return function.empty() || program ? nodes[node].name() : function + "::" + nodes[node].name();
}

int Graph::find(const std::string& address) const {
    for (const Body& body : bodies) {
        const std::string prefix = body.function.empty() || program ? "" : body.function + "::";
        if (!address.starts_with(prefix))
            continue;
        const std::string_view name = std::string_view(address).substr(prefix.size());
        for (const int node : body.nodes)
            if (nodes[node].name() == name)
                return node;
    }
    const auto found = std::ranges::find(nodes, address, &Node::origin);
    return address.empty() || found == nodes.end() ? none : static_cast<int>(found - nodes.begin());
}

std::vector<int> Graph::sorted(int body) const {
    std::vector<int> order;
    std::unordered_set<int> seen;
    std::vector<std::pair<int, size_t>> path;
    for (const int root : bodies[body].nodes) {
        if (seen.insert(root).second)
            path.emplace_back(root, 0);
        while (!path.empty()) {
            auto& [node, next] = path.back();
            if (next == nodes[node].inputs.size()) {
                order.push_back(node);
                path.pop_back();
                continue;
            }
            // Lowered loops close through NextIteration: leaving that edge out keeps the rest in order.
            const int input = nodes[node].inputs[next++].node;
            if (!nodes[input].op().ends_with("NextIteration") && seen.insert(input).second)
                path.emplace_back(input, 0);
        }
    }
    return order;
}

std::vector<bool> Graph::reach(const std::vector<int>& from, bool upstream) const {
    std::vector<bool> reached(nodes.size());
    std::vector<int> pending;
    const auto visit = [&](int node) {
        if (node != none && !reached[node]) {
            reached[node] = true;
            pending.push_back(node);
        }
    };
    for (const int node : from)
        visit(node);
    while (!pending.empty()) {
        const int index = pending.back();
        const Node& node = nodes[index];
        pending.pop_back();
        if (upstream) {
            for (const Input& input : node.inputs)
                visit(input.node);
            visit(node.binding.node);
            for (const int body : node.bodies)
                for (const int inner : bodies[body].nodes)
                    if (nodes[inner].isOutput)
                        visit(inner);
            continue;
        }
        for (const int consumer : node.consumers) {
            visit(consumer);
            for (const int body : nodes[consumer].bodies)
                for (const int inner : bodies[body].nodes)
                    if (nodes[inner].binding.node == index)
                        visit(inner);
        }
        if (node.isOutput)
            visit(bodies[node.body].caller);
    }
    return reached;
}

void Graph::linkConsumers() {
    for (Node& node : nodes)
        node.consumers.clear();
    for (int index = 0; index < std::ssize(nodes); ++index) {
        for (const Input& input : nodes[index].inputs) {
            auto& consumers = nodes[input.node].consumers;
            if (consumers.empty() || consumers.back() != index)
                consumers.push_back(index);
        }
    }
}

} // namespace tfscope::layout
