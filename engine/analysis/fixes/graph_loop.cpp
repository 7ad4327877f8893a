#include "analysis/fixes/graph_loop.h"

#include "analysis/fixes/lost_retraces.h"
#include "analysis/fixes/value_flow.h"
#include "session/facts.h"

#include <fmt/core.h>

#include <algorithm>

namespace tfscope::analysis {
namespace {

class LoopJudge {
public:
    LoopJudge(Evidence& evidence, const Finding& finding, const Syntax& loop)
        : m_evidence(evidence), m_trace(evidence.run.trace(finding.trace)), m_loop(loop),
          m_nodes(tracedNodes(evidence.session, evidence.run.id, finding.trace)) {}

    std::optional<Hazard> judge() {
        for (const auto check : {&LoopJudge::setting, &LoopJudge::statements, &LoopJudge::counter, &LoopJudge::state,
                                 &LoopJudge::rounds}) {
            if (std::optional<Hazard> obstacle = (this->*check)())
                return obstacle;
        }
        return std::nullopt;
    }

private:
    bool isInLoop(Id site) const {
        return std::ranges::any_of(m_evidence.run.stack(site), [&](const session::Site* each) {
            return m_loop.line <= each->line && each->line <= m_loop.endLine && each->file == m_loop.tree->file();
        });
    }

    /// AutoGraph must see the loop, and the trace must allow one.
    std::optional<Hazard> setting() {
        const Syntax& function = m_loop.function();
        const bool isReached =
            m_evidence.calledFunctions().contains(&function) || m_evidence.definition().contains(function);
        const bool mayBeOff = std::ranges::any_of(m_loop.tree->nodes(), [](const Syntax& node) {
            return node.is("keyword") && node.text == "autograph" && node.child("value").text != "True";
        });
        if (!isReached || mayBeOff || foreignDecorator(function))
            return m_evidence.obstacleAt(m_loop, "is not known to be converted by AutoGraph");
        if (m_evidence.run.object(m_trace.object).jitCompile)
            return m_evidence.obstacleAt(m_loop, "is compiled by XLA, which cannot differentiate every graph loop");
        if (std::ranges::any_of(m_evidence.function.traces,
                                [&](Id id) { return m_evidence.run.trace(id).createdVariables; }))
            return Hazard{"the trace creates variables, which it cannot do in a graph loop", "Create them beforehand."};
        if (!m_loop.child("target").is("Name") || m_loop.child("orelse") || m_loop.child("iter").unpacksArguments())
            return m_evidence.obstacleAt(m_loop, "is not a plain count");
        return std::nullopt;
    }

    /// The body's Python would run once.
    std::optional<Hazard> statements() {
        for (const Syntax& node : m_loop.subtree()) {
            const Syntax& callee = node.is("Call") ? node.child("func") : Syntax::none();
            if (callee.is("Attribute") && isAmong(callee.text, "append extend insert")) {
                return m_evidence.obstacleAt(node,
                                             fmt::format("adds to the Python list `{}`, which a graph loop cannot",
                                                         callee.child("value").code()),
                                             "Collect the values in a `tf.TensorArray`.");
            }
            if (node.stored && node.is("Attribute Subscript"))
                return m_evidence.obstacleAt(node, fmt::format("stores into `{}` in Python", node.code()));
            if (node.is("Break Continue Return Yield YieldFrom Try") && &node.function() == &m_loop.function())
                return m_evidence.obstacleAt(node, fmt::format("steers the loop in Python, with `{}`", node.code()));
        }
        for (const facts::Effect& fact : session::factsOf<facts::Effect>(m_evidence.session, m_evidence.run.id)) {
            if (isInLoop(fact.site)) {
                const session::Site& site = m_evidence.run.site(fact.site);
                return Hazard{fmt::format("{} uses `{}` in Python in each round, which would then happen only once",
                                          m_evidence.run.place(site.file, site.line), fact.name)};
            }
        }
        return std::nullopt;
    }

    /// The loop's own variable becomes an int32 tensor.
    std::optional<Hazard> counter() {
        const Syntax& target = m_loop.child("target");
        const auto noOp = [](const Syntax&, std::string_view, bool) { return false; };
        ValueFlow flow = followValue(m_evidence, {.binding = &target, .name = target.text, .fedOp = noOp});
        if (flow.obstacle)
            return flow.obstacle;
        for (const ValueUse& use : flow.uses) {
            if (!m_loop.contains(*use.at) && use.at->function().contains(m_loop))
                return m_evidence.obstacleAt(*use.at, fmt::format("reads `{}` after the loop", target.text));
        }
        if (!flow.constants.empty())
            return m_evidence.obstacleAt(*flow.constants.front(),
                                         "gives the count to `tf.constant`, which takes no tensor");
        m_counterUses = std::move(flow.uses);
        return std::nullopt;
    }

    /// What one round hands to the next, or to the code after the loop, must be a tensor all along.
    std::optional<Hazard> state() {
        for (const Syntax& read : m_loop.function().subtree()) {
            if (!read.is("Name") || (read.stored && !read.parent().is("AugAssign")))
                continue;
            std::vector<const Syntax*> inside = read.tree->reaching(read);
            std::vector<const Syntax*> before = inside;
            std::erase_if(inside,
                          [&](const Syntax* each) { return !m_loop.contains(*each) || each->parent().is("For"); });
            std::erase_if(before, [&](const Syntax* each) { return each >= &m_loop; });
            if (inside.empty() || (m_loop.contains(read) && before.empty() && inside.back() < &read))
                continue;
            if (m_loop.contains(read))
                m_carried.insert(read.text);
            if (before.empty() || !m_carried.contains(read.text)) {
                return m_evidence.obstacleAt(read,
                                             fmt::format("reads `{}`, which only the loop's body makes", read.text),
                                             "Give it a tensor of the same shape before the loop.");
            }
            for (const Syntax* binding : before) {
                const Syntax& value = assignedValue(*binding);
                if (constantNumber(value) && value.is("Constant"))
                    m_startsAs.insert(value.text.find_first_of(".e") == std::string::npos ? "int32" : "float32");
                else if (!value.is("Call") && !binding->is("arg") && !wasTensor(m_evidence, value) &&
                         !value.is("Tuple"))
                    return m_evidence.obstacleAt(*binding, fmt::format("may not start `{}` as a tensor", read.text));
                else if (binding->is("arg") && &binding->scope() == &m_evidence.definition() &&
                         !wasTensor(m_evidence, *binding))
                    return m_evidence.obstacleAt(*binding, fmt::format("may not start `{}` as a tensor", read.text));
            }
            for (const Syntax* binding : inside) {
                if (std::ranges::none_of(m_nodes,
                                         [&](const TracedNode& node) { return m_evidence.madeBy(node, *binding); }))
                    return m_evidence.obstacleAt(*binding,
                                                 fmt::format("keeps the Python value `{}` between rounds", read.text));
            }
        }
        return std::nullopt;
    }

    /// Every round must have added the same ops, on the same shapes.
    std::optional<Hazard> rounds() {
        std::vector<const TracedNode*> ops;
        for (const TracedNode& node : m_nodes) {
            if (!node.inBody && !node.isConstant() && node.op != "Placeholder" && isInLoop(node.site))
                ops.push_back(&node);
        }
        size_t copies = 0;
        for (const auto& fact : session::factsOf<facts::PythonLoop>(m_evidence.session, m_evidence.run.id)) {
            const session::Site& site = m_evidence.run.site(fact.site);
            if (fact.trace == m_trace.id && site.line == m_loop.line && site.file == m_loop.tree->file())
                copies = std::max<int64_t>(fact.copies, 0);
        }
        const Hazard unlike = m_evidence.obstacleAt(m_loop, "has rounds that differ in their ops or shapes",
                                                    "Give what the loop carries one shape and dtype from the start.");
        if (copies < 2 || ops.empty() || ops.size() % copies != 0)
            return unlike;
        const size_t period = ops.size() / copies;
        for (size_t index = period; index < ops.size(); ++index) {
            const TracedNode& earlier = *ops[index - period];
            const TracedNode& node = *ops[index];
            if (node.seeded)
                return seededDrawAt(m_evidence, node);
            if (node.op != earlier.op || node.attributes != earlier.attributes || node.shapes != earlier.shapes ||
                node.inputs.size() != earlier.inputs.size())
                return unlike;
            for (size_t input = 0; input < node.inputs.size(); ++input) {
                const TracedNode& was = m_nodes[earlier.inputs[input]];
                const TracedNode& now = m_nodes[node.inputs[input]];
                if (was.shapes.size() == 1 && now.shapes.size() == 1 && was.shapes != now.shapes)
                    return unlike;
                if (was.isConstant() && !now.isConstant() && isInLoop(was.site) && m_startsAs != std::set{was.dtype})
                    return unlike;
                if (auto obstacle =
                        now.isConstant() && was.content != now.content ? changingConstant(now) : std::nullopt)
                    return obstacle;
            }
        }
        return std::nullopt;
    }

    std::optional<Hazard> changingConstant(const TracedNode& constant) const {
        const auto use = std::ranges::find_if(
            m_counterUses, [&](const ValueUse& each) { return m_evidence.madeBy(constant, *each.at); });
        if (use == m_counterUses.end())
            return m_evidence.obstacleAt(m_loop, "puts another Python value in the graph in each round");
        if (constant.dtype == "int32")
            return std::nullopt;
        const std::string& name = m_loop.child("target").text;
        return m_evidence.obstacleAt(
            *use->at, fmt::format("needs `{}` as {}, and `tf.range` counts in int32", name, constant.dtype),
            fmt::format("Write `tf.cast({}, tf.{})` there.", name, constant.dtype));
    }

    Evidence& m_evidence;
    const session::Trace& m_trace;
    const Syntax& m_loop;
    std::vector<TracedNode> m_nodes;
    std::vector<ValueUse> m_counterUses;
    std::set<std::string> m_carried;
    std::set<std::string> m_startsAs; ///< The dtypes that AutoGraph gives to the Python numbers among those.
};

} // namespace

const Syntax& rangeLoopOf(Evidence& evidence, const Finding& finding) {
    for (const Syntax& node : evidence.program.tree(finding.file).nodes()) {
        if (node.line == finding.line && node.is("For") &&
            node.tree->qualified(node.child("iter").child("func")) == "builtins.range")
            return node;
    }
    return Syntax::none();
}

std::optional<Hazard> obstacleToGraphLoop(Evidence& evidence, const Finding& finding, const Syntax& loop) {
    return LoopJudge(evidence, finding, loop).judge();
}

} // namespace tfscope::analysis
