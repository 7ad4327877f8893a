#include "layout/hierarchy.h"

#include "layout/node_text.h"
#include "layout/repeats.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <span>
#include <unordered_map>

namespace tfscope::layout {
namespace {

constexpr int maxScopeDepth = 24;
constexpr int minRepeatPasses = 4;
constexpr int minRepeatNodes = 16;
constexpr size_t maxChildren = 400;
constexpr size_t partSize = 100;

uint64_t hashOfText(std::string_view text) {
    return std::hash<std::string_view>()(text);
}

std::string_view withoutCounter(std::string_view name) {
    const size_t end = name.find_last_not_of("0123456789");
    return end != std::string_view::npos && name[end] == '_' ? name.substr(0, end) : name;
}

class HierarchyBuilder {
public:
    HierarchyBuilder(const Graph& graph, bool badges) : m_graph(graph) {
        m_result.isBadge.resize(graph.nodes.size());
        m_result.itemOf.resize(graph.nodes.size(), none);
        m_host.resize(graph.nodes.size(), none);
        m_badgeCount.resize(graph.nodes.size());
        m_badgeChange.resize(graph.nodes.size());
        m_fusionOf.resize(graph.nodes.size(), none);
        if (badges)
            findBadges();
        for (int fusion = 0; fusion < std::ssize(graph.fusions); ++fusion)
            for (const int node : graph.fusions[fusion])
                m_fusionOf[node] = fusion;
    }

    Hierarchy build() {
        add({.kind = ItemKind::Root, .children = contentOf(0)}, 0);
        for (size_t node = 0; node < m_host.size(); ++node)
            if (m_host[node] != none)
                m_result.itemOf[node] = m_result.itemOf[m_host[node]];
        return std::move(m_result);
    }

private:
    struct Entry {
        std::string_view name; ///< What is left of it below the current scope.
        int item = none;
    };

    static bool canBeBadge(const Node& node) {
        return (node.role == Role::Constant || node.role == Role::Variable || node.role == Role::VariableRead) &&
               (!node.isOutput || node.role == Role::Variable) && node.bodies.empty();
    }

    /// Reads first, since a variable sits wherever its first read does.
    void findBadges() {
        for (const bool variables : {false, true}) {
            for (int index = 0; index < std::ssize(m_graph.nodes); ++index) {
                const Node& node = m_graph.nodes[index];
                if (!canBeBadge(node) || (node.role == Role::Variable) != variables)
                    continue;
                for (const int consumer : node.consumers) {
                    const Node& user = m_graph.nodes[consumer];
                    if (m_host[index] == none && !canBeBadge(user))
                        m_host[index] = consumer;
                    else if (m_host[index] == none && variables && user.role == Role::VariableRead)
                        m_host[index] = m_host[consumer] == none ? consumer : m_host[consumer];
                    if (node.change != Change::Same)
                        m_badgeChange[consumer] = true;
                }
                m_result.isBadge[index] = m_host[index] != none;
                if (m_result.isBadge[index])
                    ++m_badgeCount[m_host[index]];
            }
        }
    }

    /// `signature` covers what is the item's own. Items with equal signatures have the same structure.
    int add(Item item, uint64_t signature) {
        const int index = static_cast<int>(m_result.items.size());
        item.size = 0;
        if (item.node != none) {
            m_result.itemOf[item.node] = index;
            item.size = 1 + m_badgeCount[item.node];
            item.change = m_graph.nodes[item.node].change;
            if (item.change == Change::Same && m_badgeChange[item.node])
                item.change = Change::Changed;
        } else if (!item.children.empty()) {
            item.change = m_result.items[item.children[0]].change;
        }
        signature = mixHash(signature, static_cast<uint64_t>(item.kind));
        for (const int child : item.children) {
            Item& inner = m_result.items[child];
            inner.parent = index;
            item.size += inner.size;
            if (inner.change != item.change)
                item.change = Change::Changed;
            signature = mixHash(signature, m_signatures[child]);
        }
        m_signatures.push_back(mixHash(signature, static_cast<uint64_t>(item.change)));
        m_result.items.push_back(std::move(item));
        return index;
    }

    int addNode(int index) {
        const Node& node = m_graph.nodes[index];
        Item item{.kind = node.bodies.empty() ? ItemKind::Node : ItemKind::Call, .node = index, .name = node.name()};
        item.fusion = m_graph.isFusion(index);
        if (node.bodies.size() == 1)
            item.children = contentOf(node.bodies[0]);
        else
            for (const int body : node.bodies)
                item.children.push_back(
                    add({.kind = ItemKind::Body, .name = m_graph.bodies[body].label, .children = contentOf(body)}, 0));
        return add(std::move(item), mixHash(mixHash(hashOfText(node.op()), node.site), node.isOutput));
    }

    std::vector<int> contentOf(int body) {
        std::vector<int> members;
        std::unordered_map<int, std::vector<int>> fused;
        for (const int index : m_graph.bodies[body].nodes) {
            if (m_result.isBadge[index])
                continue;
            members.push_back(index);
            if (m_fusionOf[index] != none)
                fused[m_fusionOf[index]].push_back(index);
        }

        std::vector<int> inputs;
        std::vector<int> unused;
        std::vector<int> outputs;
        std::vector<Entry> entries;
        for (const int index : members) {
            const Node& node = m_graph.nodes[index];
            const auto fusion = fused.find(m_fusionOf[index]);
            if (fusion != fused.end() && fusion->second.size() > 1) {
                if (index == fusion->second.back())
                    entries.push_back({node.path.empty() ? node.name() : node.path, addFusion(fusion->second)});
            } else if (node.role == Role::Input || node.role == Role::Capture || node.role == Role::Variable) {
                (body != 0 && node.consumers.empty() ? unused : inputs).push_back(addNode(index));
            } else if (node.isOutput) {
                outputs.push_back(addNode(index));
            } else {
                entries.push_back({node.path.empty() ? node.name() : node.path, addNode(index)});
            }
        }
        // A body's nodes all repeat the name of the op that holds it.
        while (body != 0 && !dropScope(entries).empty()) {
        }
        if (unused.size() > 1)
            unused = {add({.kind = ItemKind::Unused, .name = "unused", .children = compact(std::move(unused))}, 0)};
        std::vector<int> children = compact(std::move(inputs));
        const std::vector<int> scopes = groupByScope(entries, 0);
        for (const int scope : m_graph.bodies[body].hasParts ? scopes : std::vector<int>()) {
            Item& part = m_result.items[scope];
            part.aside = !part.name.starts_with("model");
            if (part.aside && part.kind == ItemKind::Scope)
                part.name = std::string(headOf(part.name));
            for (const int layer : part.aside || part.children.size() == 1 ? std::vector<int>() : part.children)
                m_result.items[layer].aside = m_result.items[layer].kind == ItemKind::Scope;
        }
        for (const auto& more : {compact(scopes), compact(std::move(outputs)), unused})
            children.insert(children.end(), more.begin(), more.end());
        return children;
    }

    int addFusion(const std::vector<int>& nodes) {
        Item item{.kind = ItemKind::Fused, .name = m_graph.nodes[nodes.back()].name()};
        for (const int node : nodes)
            item.children.push_back(addNode(node));
        return add(std::move(item), 0);
    }

    static std::string_view headOf(std::string_view name) { return name.substr(0, name.find('/')); }

    /// Returns the scope that it dropped, with its slash.
    static std::string_view dropScope(std::vector<Entry>& entries) {
        if (entries.empty())
            return {};
        const std::string_view scope = entries[0].name.substr(0, entries[0].name.find('/') + 1);
        if (!std::ranges::all_of(entries, [&](const Entry& entry) { return entry.name.starts_with(scope); }))
            return {};
        for (Entry& entry : entries)
            entry.name.remove_prefix(scope.size());
        return scope;
    }

    /// A node that is named like a scope belongs in it: TensorFlow names an op's helpers "NAME/...".
    std::vector<int> groupByScope(const std::vector<Entry>& entries, int depth) {
        std::vector<std::vector<Entry>> buckets;
        std::unordered_map<std::string_view, size_t> bucketOf;
        for (const Entry& entry : entries) {
            const auto [found, isNew] = bucketOf.try_emplace(headOf(entry.name), buckets.size());
            if (isNew)
                buckets.emplace_back();
            buckets[found->second].push_back(entry);
        }
        std::vector<int> children;
        for (auto& bucket : buckets) {
            const std::string_view scope = headOf(bucket[0].name);
            const auto speaksForScope = [&](const Entry& entry) {
                return entry.name.ends_with(scope) &&
                       (bucket.size() == 2 || m_result.items[entry.item].kind == ItemKind::Call);
            };
            if (bucket.size() == 1 || depth >= maxScopeDepth || std::ranges::any_of(bucket, speaksForScope)) {
                for (const Entry& entry : bucket) {
                    m_result.items[entry.item].name = entry.name;
                    children.push_back(entry.item);
                }
                continue;
            }
            for (Entry& entry : bucket)
                if (entry.name.size() > scope.size())
                    entry.name.remove_prefix(scope.size() + 1);
            std::string name(scope);
            for (std::string_view inner; !(inner = dropScope(bucket)).empty();)
                name.append("/").append(inner.substr(0, inner.size() - 1));
            const uint64_t signature = hashOfText(withoutCounter(name));
            children.push_back(
                add({.kind = ItemKind::Scope, .name = name, .children = compact(groupByScope(bucket, depth + 1))},
                    signature));
        }
        return children;
    }

    std::vector<int> compact(std::vector<int> children) {
        children = foldRepeats(children);
        while (children.size() > maxChildren) {
            std::vector<int> parts;
            for (size_t start = 0; start < children.size(); start += partSize) {
                const auto slice = std::span(children).subspan(start, std::min(partSize, children.size() - start));
                parts.push_back(add({.kind = ItemKind::Part,
                                     .name = fmt::format("part {}", parts.size() + 1),
                                     .children = {slice.begin(), slice.end()}},
                                    0));
            }
            children = std::move(parts);
        }
        return children;
    }

    std::vector<int> foldRepeats(std::span<const int> children) {
        std::vector<uint64_t> signatures;
        signatures.reserve(children.size());
        for (const int child : children)
            signatures.push_back(m_signatures[child]);
        std::vector<int> result;
        auto done = children.begin();
        for (const Repeat& repeat : findRepeats(signatures, minRepeatPasses)) {
            const auto stretch = children.subspan(repeat.start, static_cast<size_t>(repeat.period) * repeat.passes);
            int size = 0;
            for (const int child : stretch)
                size += m_result.items[child].size;
            if (size < minRepeatNodes)
                continue;
            result.insert(result.end(), done, stretch.begin());
            done = stretch.end();
            result.push_back(addRepeat(stretch, repeat));
        }
        result.insert(result.end(), done, children.end());
        return result;
    }

    /// Inner repeats are found in the first pass and folded alike in all, so that the passes keep one structure.
    int addRepeat(std::span<const int> stretch, const Repeat& repeat) {
        Item item{.kind = ItemKind::Repeat, .name = m_result.items[stretch[0]].name};
        std::vector<uint64_t> pattern;
        for (const int child : stretch.first(repeat.period))
            pattern.push_back(m_signatures[child]);
        std::vector<Repeat> inner = findRepeats(pattern, minRepeatPasses);
        std::erase_if(inner, [](const Repeat& found) { return found.period * found.passes < minRepeatNodes / 2; });
        for (int pass = 0; pass < repeat.passes; ++pass) {
            const auto children = stretch.subspan(static_cast<size_t>(pass) * repeat.period, repeat.period);
            auto done = children.begin();
            for (const Repeat& found : inner) {
                const auto nested = children.subspan(found.start, static_cast<size_t>(found.period) * found.passes);
                item.children.insert(item.children.end(), done, nested.begin());
                item.children.push_back(addRepeat(nested, found));
                done = nested.end();
            }
            item.children.insert(item.children.end(), done, children.end());
        }
        item.period = static_cast<int>(item.children.size()) / repeat.passes;
        return add(std::move(item), repeat.passes);
    }

    const Graph& m_graph;
    Hierarchy m_result;
    std::vector<uint64_t> m_signatures;
    std::vector<int> m_host;
    std::vector<int> m_badgeCount;
    std::vector<bool> m_badgeChange;
    std::vector<int> m_fusionOf;
};

} // namespace

Hierarchy buildHierarchy(const Graph& graph, bool badges) {
    return HierarchyBuilder(graph, badges).build();
}

std::vector<int> Hierarchy::nodesIn(int item) const {
    std::vector<int> nodes;
    for (std::vector<int> pending{item}; !pending.empty();) {
        const Item& next = items[pending.back()];
        pending.pop_back();
        if (next.node != none)
            nodes.push_back(next.node);
        pending.insert(pending.end(), next.children.rbegin(), next.children.rend());
    }
    return nodes;
}

std::string Hierarchy::path(int item) const {
    std::string text;
    for (; item != root(); item = items[item].parent)
        text += fmt::format("{}{}\n", static_cast<int>(items[item].kind), items[item].name);
    return text;
}

Folding readableFolding(const Hierarchy& hierarchy, int root, int mostBoxes) {
    Folding folding(hierarchy.items.size(), Fold::Closed);
    const bool changesOnly = hierarchy.items[root].change != Change::Same && hierarchy.items[root].size > readableBoxes;
    int boxes = 1;
    for (std::deque<int> pending{root}; !pending.empty(); pending.pop_front()) {
        const Item& item = hierarchy.items[pending.front()];
        const auto shown = std::span(item.children).first(item.period ? item.period : item.children.size());
        // An open Call with every branch closed would show nothing more.
        int added = 0;
        for (const int child : shown) {
            const Item& inner = hierarchy.items[child];
            added += inner.kind == ItemKind::Body ? static_cast<int>(inner.children.size()) : 1;
        }
        const bool wanted = boxes + added - 1 <= mostBoxes && item.kind != ItemKind::Unused && !item.fusion &&
                            !item.aside && !(changesOnly && item.change == Change::Same);
        if (shown.empty() || !(wanted || pending.front() == root || item.kind == ItemKind::Body))
            continue;
        folding[pending.front()] = Fold::Open;
        if (item.kind != ItemKind::Body)
            boxes += added - 1;
        pending.insert(pending.end(), shown.begin(), shown.end());
    }
    return folding;
}

Folding openFolding(const Hierarchy& hierarchy) {
    Folding folding;
    folding.reserve(hierarchy.items.size());
    for (const Item& item : hierarchy.items)
        folding.push_back(item.children.empty() ? Fold::Closed : item.period ? Fold::Unrolled : Fold::Open);
    return folding;
}

bool unfoldTo(const Hierarchy& hierarchy, int item, Folding& folding) {
    std::vector<size_t> positions;
    for (; item != hierarchy.root(); item = hierarchy.items[item].parent) {
        const auto& siblings = hierarchy.items[hierarchy.items[item].parent].children;
        positions.push_back(std::ranges::find(siblings, item) - siblings.begin());
    }
    bool changed = false;
    for (auto position = positions.rbegin(); position != positions.rend(); ++position) {
        const Item& group = hierarchy.items[item];
        if (*position >= group.children.size())
            break;
        changed = changed || (folding[item] == Fold::Closed && item != hierarchy.root());
        folding[item] = std::max(folding[item], Fold::Open);
        // Where one pass stands for all, it is that one which must open.
        item = group.children[group.period && folding[item] == Fold::Open ? *position % group.period : *position];
    }
    return changed;
}

} // namespace tfscope::layout
