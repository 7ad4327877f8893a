#include "analysis/fixes/lost_retraces.h"

#include "session/facts.h"

#include <fmt/core.h>

#include <algorithm>

namespace tfscope::analysis {
namespace {

std::optional<Hazard> effectOfTracing(Evidence& evidence) {
    const session::Run& run = evidence.run;
    for (const facts::Effect& fact : session::factsOf<facts::Effect>(evidence.session, run.id)) {
        // The bound is for a damaged session, whose parents may go round in a circle.
        for (Id id = fact.trace, previous = id + 1; id && id < previous; previous = id, id = run.trace(id).parent) {
            if (!std::ranges::binary_search(evidence.function.traces, id) || run.trace(id).createdVariables)
                continue;
            const session::Site& site = run.site(fact.site);
            const bool isCall = isAmong(fact.effect, "print random clock");
            return Hazard{fmt::format("{} {} `{}` in Python in each trace, which would then happen only once",
                                      run.place(site.file, site.line), isCall ? "calls" : "changes", fact.name),
                          "Do that with TensorFlow's ops, or outside the function."};
        }
    }
    return std::nullopt;
}

/// Tells whether a statement outside the function may run between two of its traces.
class Interleaving {
public:
    explicit Interleaving(Evidence& evidence) : m_evidence(evidence) {
        std::set<Id> sites;
        for (const Id trace : evidence.function.traces)
            sites.insert(evidence.run.trace(trace).site);
        for (const Id id : sites) {
            for (const session::Site* site : evidence.run.stack(id)) {
                const SyntaxTree& tree = evidence.program.tree(site->file);
                const Syntax& function = tree.functionAt(site->line);
                m_callLines[function ? &function : tree.nodes().data()].insert(site->line);
            }
        }
    }

    /// `isSetUp`: in a function that leads to no call, the store is taken to come first.
    bool mayComeBetween(const Syntax& store, bool isSetUp) const {
        const Syntax& function = store.function();
        if (m_evidence.reachedFunctions().contains(&function) || m_evidence.definition().contains(store))
            return false;
        const auto found = m_callLines.find(&function);
        if (found == m_callLines.end())
            return !isSetUp && function.above;
        const std::set<int>& lines = found->second;
        for (const Syntax* loop = &store; function.contains(*loop); loop = &loop->parent()) {
            const auto call = lines.lower_bound(loop->line);
            if (loop->is("For While") && call != lines.end() && *call <= loop->endLine &&
                !loop->contains(m_evidence.definition()))
                return true;
        }
        return *lines.begin() < store.line && store.line <= *lines.rbegin();
    }

private:
    Evidence& m_evidence;
    std::map<const Syntax*, std::set<int>> m_callLines; ///< By the function or module that they are in.
};

/// Whether it is the `x` of `x[key] = value` or of `x.append(value)`.
bool isChangedInPlace(const Syntax& node) {
    const Syntax& user = node.parent();
    return node.role == "value" && ((user.is("Subscript") && (user.stored || isChangedInPlace(user))) ||
                                    (user.role == "func" && isAmong(user.text, "append extend update pop insert")));
}

std::optional<Hazard> changingRead(Evidence& evidence) {
    // What the traced code reads from outside itself.
    std::set<std::string> attributes;
    std::set<const std::vector<const Syntax*>*> variables;
    std::set<const SyntaxTree*> trees{&evidence.program.tree(evidence.run.script)};
    for (const Syntax* function : evidence.reachedFunctions()) {
        trees.insert(function->tree);
        for (const Syntax& node : function->subtree()) {
            if (node.is("Attribute") && node.role != "func" && tensorflowName(node).empty()) {
                attributes.insert(node.text);
            } else if (node.is("Name") && function->contains(node.function())) {
                const std::vector<const Syntax*>& bindings = node.tree->bindings(node.text, node);
                if (!bindings.empty() && !function->contains(bindings.front()->function()))
                    variables.insert(&bindings);
            }
        }
    }

    const Interleaving interleaving(evidence);
    for (const SyntaxTree* tree : trees) {
        for (const Syntax& node : tree->nodes()) {
            if (!node.stored && !isChangedInPlace(node))
                continue;
            const bool isRead = node.is("Name") ? variables.contains(&tree->bindings(node.text, node))
                                                : node.is("Attribute") && attributes.contains(node.text);
            if (!isRead)
                continue;
            const bool isSetUp = node.function().contains(evidence.definition()) ||
                                 isAmong(node.function().text, "__init__ __post_init__ build");
            if (interleaving.mayComeBetween(node, isSetUp)) {
                return evidence.obstacleAt(
                    node, fmt::format("can change `{}` between calls, which only a new trace would see", node.code()),
                    fmt::format("Pass `{}` in as an argument, or keep it in a `tf.Variable`.", node.code()));
            }
        }
    }
    return std::nullopt;
}

} // namespace

Hazard seededDrawAt(const Evidence& evidence, const TracedNode& node) {
    const session::Site& site = evidence.run.site(node.site);
    return {fmt::format("{} draws seeded random numbers, and would draw other ones",
                        site.line ? evidence.run.place(site.file, site.line) : "the function"),
            "Accept other numbers, or draw from a `tf.random.Generator`."};
}

std::optional<Hazard> needOfRetracing(Evidence& evidence) {
    for (const Id id : evidence.function.traces) {
        if (const std::optional<session::ScriptError>& error = evidence.run.trace(id).error)
            return Hazard{fmt::format("one of its traces raised {}", error->type)};
    }
    if (!evidence.definition())
        return Hazard{"its source was not recorded"};
    if (evidence.samples().empty() || evidence.samples().front().nodes.empty())
        return Hazard{"its graphs were not recorded"};
    if (auto effect = effectOfTracing(evidence))
        return effect;
    for (const Evidence::Sample& sample : evidence.samples()) {
        if (const auto draw = std::ranges::find_if(sample.nodes, &TracedNode::seeded); draw != sample.nodes.end())
            return seededDrawAt(evidence, *draw);
    }
    return changingRead(evidence);
}

} // namespace tfscope::analysis
