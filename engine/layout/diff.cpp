#include "layout/diff.h"

#include "graph.pb.h"
#include "layout/node_text.h"
#include "layout/repeats.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <unordered_map>

namespace tfscope::layout {
namespace {

uint64_t hashOfBytes(const std::string& bytes) {
    return std::hash<std::string>()(bytes);
}

/// Each trace names its functions anew, so attributes that name one do not count. Their bodies are compared.
bool namesFunction(const proto::AttrValue& value) {
    return value.has_func() || value.list().func_size() > 0;
}

std::string tensorBytes(const Node& node) {
    const auto value = node.def->attr().find("value");
    return value == node.def->attr().end() ? "" : value->second.tensor().SerializeAsString();
}

std::map<std::string, std::string> comparableFacts(const Node& node) {
    std::map<std::string, std::string> facts;
    for (auto& [name, text] : attributeTexts(node))
        if (!name.starts_with('_') && !namesFunction(node.def->attr().at(name)))
            facts[name] = std::move(text);
    for (int output = 0; output < outputCount(node); ++output)
        facts[output ? fmt::format("shape of output {}", output) : "shape"] = shapeText(node, output);
    return facts;
}

class GraphDiffer {
public:
    GraphDiffer(const Graph& before, Graph after)
        : m_before(before), m_after(std::move(after)), m_newOf(before.nodes.size(), none),
          m_oldOf(m_after.nodes.size(), none), m_newBodyOf(before.bodies.size(), none) {}

    Graph run() {
        m_newBodyOf[0] = 0;
        for (int body = 0; body < std::ssize(m_before.bodies); ++body)
            if (m_newBodyOf[body] != none)
                matchBody(body, m_newBodyOf[body]);
        const int kept = static_cast<int>(m_after.nodes.size());
        restoreRemoved();
        for (int node = 0; node < kept; ++node)
            compare(node);
        m_after.storage.insert(m_after.storage.end(), m_before.storage.begin(), m_before.storage.end());
        m_after.fusions.clear();
        m_after.linkConsumers();
        return std::move(m_after);
    }

private:
    /// For each node, a hash of the whole computation that ends in it. Shapes are left out.
    static std::unordered_map<int, uint64_t> fingerprints(const Graph& graph, int body) {
        std::unordered_map<int, uint64_t> prints;
        for (const int index : graph.sorted(body)) {
            const Node& node = graph.nodes[index];
            uint64_t print = mixHash(hashOfBytes(node.op()), node.site);
            if (node.inputs.empty())
                print = mixHash(print, hashOfBytes(node.role == Role::Constant ? tensorBytes(node) : node.name()));
            for (const Input& input : node.inputs)
                print = mixHash(mixHash(print, prints[input.node]), input.output);
            prints[index] = print;
        }
        return prints;
    }

    void pair(int old, int now) {
        m_newOf[old] = now;
        m_oldOf[now] = old;
        const auto& oldBodies = m_before.nodes[old].bodies;
        const auto& newBodies = m_after.nodes[now].bodies;
        for (size_t i = 0; i < std::min(oldBodies.size(), newBodies.size()); ++i)
            m_newBodyOf[oldBodies[i]] = newBodies[i];
    }

    /// Pairs, in order, the unmatched nodes whose keys are equal. A key of 0 matches nothing.
    template <typename Key>
    void matchBy(int oldBody, int newBody, const Key& key) {
        std::unordered_map<uint64_t, std::deque<int>> waiting;
        for (const int old : m_before.bodies[oldBody].nodes)
            if (m_newOf[old] == none)
                waiting[key(m_before, old)].push_back(old);
        waiting.erase(0);
        for (const int now : m_after.bodies[newBody].nodes) {
            const auto found = m_oldOf[now] == none ? waiting.find(key(m_after, now)) : waiting.end();
            if (found == waiting.end() || found->second.empty())
                continue;
            pair(found->second.front(), now);
            found->second.pop_front();
        }
    }

    void matchBody(int oldBody, int newBody) {
        auto oldPrints = fingerprints(m_before, oldBody);
        auto newPrints = fingerprints(m_after, newBody);
        const auto isConstant = [](const Graph& graph, int node) { return graph.nodes[node].role == Role::Constant; };
        // Equal constants abound, so they follow their consumers.
        matchBy(oldBody, newBody, [&](const Graph& graph, int node) {
            return isConstant(graph, node) ? 0 : (&graph == &m_before ? oldPrints : newPrints)[node];
        });
        matchBy(oldBody, newBody, [&](const Graph& graph, int index) -> uint64_t {
            const Node& node = graph.nodes[index];
            return node.site && !node.inputs.empty() ? mixHash(hashOfBytes(node.op()), node.site) : 0;
        });
        const auto byName = [&](const Graph& graph, int node) {
            return mixHash(hashOfBytes(graph.nodes[node].op()), hashOfBytes(graph.nodes[node].name()));
        };
        matchBy(oldBody, newBody,
                [&](const Graph& graph, int node) { return isConstant(graph, node) ? 0 : byName(graph, node); });
        const auto& nodes = m_after.bodies[newBody].nodes;
        for (auto now = nodes.rbegin(); now != nodes.rend(); ++now)
            if (m_oldOf[*now] != none)
                matchInputs(m_before.nodes[m_oldOf[*now]], m_after.nodes[*now]);
        matchBy(oldBody, newBody, byName);
        // The names that TensorFlow makes up for arguments can hold a serial number.
        matchBy(oldBody, newBody, [](const Graph& graph, int index) -> uint64_t {
            const Node& node = graph.nodes[index];
            return node.binding.node == none ? 0 : 1 + index - graph.bodies[node.body].nodes[0];
        });
    }

    void matchInputs(const Node& old, const Node& now) {
        for (size_t i = 0; i < std::min(old.inputs.size(), now.inputs.size()); ++i) {
            const int a = old.inputs[i].node;
            const int b = now.inputs[i].node;
            if (m_newOf[a] == none && m_oldOf[b] == none && m_before.nodes[a].op() == m_after.nodes[b].op())
                pair(a, b);
        }
    }

    Input asRemoved(Input input) const {
        return input.node == none ? input : Input{m_newOf[input.node], input.output, input.control, Change::Removed};
    }

    void restoreRemoved() {
        const size_t kept = m_after.nodes.size();
        for (int old = 0; old < std::ssize(m_before.nodes); ++old) {
            if (m_newOf[old] != none)
                continue;
            Node node = m_before.nodes[old];
            int& body = m_newBodyOf[node.body];
            if (body == none) {
                const Body& lost = m_before.bodies[node.body];
                body = static_cast<int>(m_after.bodies.size());
                m_after.bodies.push_back({lost.function, lost.label, m_newOf[lost.caller]});
                m_after.nodes[m_newOf[lost.caller]].bodies.push_back(body);
            }
            node.body = body;
            node.change = Change::Removed;
            node.bodies.clear();
            m_newOf[old] = static_cast<int>(m_after.nodes.size());
            m_after.bodies[body].nodes.push_back(m_newOf[old]);
            m_after.nodes.push_back(std::move(node));
        }
        for (size_t index = kept; index < m_after.nodes.size(); ++index) {
            Node& node = m_after.nodes[index];
            node.binding = asRemoved(node.binding);
            for (Input& input : node.inputs)
                input = asRemoved(input);
        }
    }

    void compare(int index) {
        Node& node = m_after.nodes[index];
        if (m_oldOf[index] == none) {
            node.change = Change::Added;
            for (Input& input : node.inputs)
                input.change = Change::Added;
            return;
        }
        const Node& old = m_before.nodes[m_oldOf[index]];
        auto was = comparableFacts(old);
        auto now = comparableFacts(node);
        for (const auto& fact : was)
            now.try_emplace(fact.first, "unset");
        for (const auto& [name, text] : now)
            if (const std::string& earlier = was.try_emplace(name, "unset").first->second; earlier != text)
                node.changes += fmt::format("{}: {} → {}\n", name, earlier, text);
        if (node.changes.empty() && tensorBytes(old) != tensorBytes(node))
            node.changes = "value: later elements differ\n";

        bool rewired = false;
        const size_t count = node.inputs.size();
        for (size_t i = 0; i < std::max(count, old.inputs.size()); ++i) {
            const Input earlier = i < old.inputs.size() ? asRemoved(old.inputs[i]) : Input();
            if (i < count && earlier.node == node.inputs[i].node && earlier.output == node.inputs[i].output)
                continue;
            rewired = true;
            if (i < count)
                node.inputs[i].change = Change::Added;
            if (earlier.node != none)
                node.inputs.push_back(earlier);
        }
        if (rewired)
            node.changes += "its inputs differ\n";
        if (!node.changes.empty()) {
            node.changes.pop_back();
            node.change = Change::Changed;
        }
    }

    const Graph& m_before;
    Graph m_after;
    std::vector<int> m_newOf;
    std::vector<int> m_oldOf;
    std::vector<int> m_newBodyOf;
};

} // namespace

Graph diffGraphs(const Graph& before, Graph after) {
    return GraphDiffer(before, std::move(after)).run();
}

std::string diffSummary(const Graph& diff) {
    std::vector<std::string> parts;
    for (const auto& [change, word] :
         {std::pair{Change::Added, "added"}, {Change::Removed, "removed"}, {Change::Changed, "changed"}})
        if (const auto count = std::ranges::count(diff.nodes, change, &Node::change))
            parts.push_back(fmt::format("{} {}", count, word));
    return parts.empty() ? "no differences" : fmt::format("{}", fmt::join(parts, ", "));
}

} // namespace tfscope::layout
