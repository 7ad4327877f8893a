#include "stepping/steps.h"

#include "layout/node_text.h"
#include "support/json_fields.h"

#include <fmt/core.h>

#include <array>

namespace tfscope::views {
namespace {

constexpr std::array<std::string_view, 6> stepKindNames = {"trace", "body", "line", "node", "effect", "end"};

class StepInference {
public:
    StepInference(const layout::Graph& graph, const session::Run& run, session::Id trace)
        : m_graph(graph), m_run(run), m_trace(trace) {}

    StepLog infer() {
        const session::Trace& trace = m_run.trace(m_trace);
        const std::string& name = m_run.functionOf(trace).name;
        add({.kind = Step::Kind::Trace, .site = trace.site, .name = name}, 0, 1);
        addNodes(0, 1);
        add({.kind = Step::Kind::End, .site = trace.site, .failed = trace.error.has_value(), .name = name}, 0, 1);
        return std::move(m_log);
    }

private:
    void add(Step step, int body, int depth) {
        step.trace = m_trace;
        step.graph = body + 1;
        step.depth = depth;
        m_log.add(std::move(step));
    }

    void addNodes(int body, int depth) {
        const session::Id call = m_run.trace(m_trace).site;
        session::Id site = 0;
        for (const int index : m_graph.sorted(body)) {
            const layout::Node& node = m_graph.nodes[index];
            if (node.site && node.site != call && std::exchange(site, node.site) != node.site)
                add({.kind = Step::Kind::Line, .site = site}, body, depth);
            for (const int inner : node.bodies) {
                const layout::Body& called = m_graph.bodies[inner];
                const std::string label =
                    node.bodies.size() > 1 ? called.label : std::string(layout::functionTitle(called.function)) + "()";
                add({.kind = Step::Kind::Body, .site = node.site, .parent = body + 1, .name = label}, inner, depth + 1);
                addNodes(inner, depth + 1);
            }
            Step step{.kind = Step::Kind::Node,
                      .site = node.site,
                      .name = node.name(),
                      .op = node.op(),
                      .dtype = layout::dtypeText(node, 0),
                      .shape = layout::shapeText(node, 0)};
            if (node.role == layout::Role::Constant)
                step.text = layout::constantSummary(node, true);
            for (const layout::Input& input : node.inputs)
                (input.control ? step.after : step.inputs).push_back(m_graph.nodes[input.node].name());
            add(std::move(step), body, depth);
        }
    }

    const layout::Graph& m_graph;
    const session::Run& m_run;
    session::Id m_trace;
    StepLog m_log;
};

} // namespace

void StepLog::add(Step step) {
    const auto outer = rootOfGraph.find(step.parent);
    step.root =
        rootOfGraph.try_emplace(step.graph, outer == rootOfGraph.end() ? step.graph : outer->second).first->second;
    steps.push_back(std::move(step));
}

void StepLog::read(const std::vector<facts::Step>& recorded) {
    for (const facts::Step& fact : recorded) {
        if (fact.id <= lastObservation)
            continue;
        lastObservation = fact.id;
        if (fact.step == "code")
            codes[fact.code] = {fact.name, fact.text};
        const auto* kind = std::ranges::find(stepKindNames, fact.step);
        if (kind == stepKindNames.end())
            continue;
        Step step{.kind = static_cast<Step::Kind>(kind - stepKindNames.begin()),
                  .trace = fact.trace,
                  .site = fact.site,
                  .graph = fact.graph,
                  .parent = fact.parent,
                  .depth = fact.depth,
                  .paused = fact.paused,
                  .retrace = fact.retrace,
                  .failed = fact.failed,
                  .name = fact.name,
                  .text = fact.text + fact.value,
                  .op = fact.op,
                  .dtype = fact.dtype,
                  .shape = fact.shape,
                  .inputs = fact.inputs,
                  .after = fact.after,
                  .pass = fact.pass,
                  .code = fact.code,
                  .codeLine = fact.codeLine};
        for (std::vector<std::string> cells : fact.locals) {
            cells.resize(4);
            step.locals.push_back({cells[0], cells[1], cells[2], cells[3]});
        }
        add(std::move(step));
    }
}

StepLog impliedSteps(const layout::Graph& graph, const session::Run& run, session::Id trace) {
    return StepInference(graph, run, trace).infer();
}

bool Until::matches(const Step& step, const session::Run& run) const {
    if (kinds.contains(step.kind) && step.depth <= depth)
        return true;
    const session::Site& site = run.site(step.site);
    if ((step.kind == Step::Kind::Line || step.kind == Step::Kind::Trace) && lines.contains({site.file, site.line}))
        return true;
    return step.retrace && (retraces.contains("*") || retraces.contains(step.name));
}

std::string Until::json() const {
    support::Json names = support::Json::array();
    for (const Step::Kind kind : kinds)
        names.push_back(stepKindNames[static_cast<size_t>(kind)]);
    support::Json places = support::Json::array();
    for (const auto& [file, line] : lines)
        places.push_back(support::Json::array({file, line}));
    return support::dumpJson({{"kinds", names}, {"depth", depth}, {"lines", places}, {"retraces", retraces}});
}

std::string narrate(const Step& step) {
    switch (step.kind) {
    case Step::Kind::Trace:
        return fmt::format("{} is being traced{}: its Python runs now, on symbolic tensors.", step.name,
                           step.retrace ? " again" : "");
    case Step::Kind::Body:
        if (step.name == "then" || step.name == "else" || step.name.starts_with("branch "))
            return fmt::format("The condition is a tensor, so every branch is traced. Now: {}.", step.name);
        if (step.name == "condition" || step.name == "loop body")
            return fmt::format("The loop is on a tensor, so its {} is traced once, however often it will run.",
                               step.name == "condition" ? "condition" : "body");
        return fmt::format("{} gets a graph of its own.", step.name);
    case Step::Kind::Line:
        return step.pass ? fmt::format("Pass {} of a Python loop: each pass adds its own nodes.", step.pass)
                         : "This line is next.";
    case Step::Kind::Node:
        return fmt::format("Added {} ‘{}’{}.", step.op, step.name,
                           step.dtype.empty() ? "" : fmt::format(": {} {}", step.dtype, step.shape));
    case Step::Kind::Effect:
        return fmt::format("Python {} “{}”. That is not in the graph, so later calls will not do it.", step.name,
                           layout::shortened(step.text, 80));
    case Step::Kind::End: break;
    }
    return fmt::format(step.failed ? fmt::runtime("Tracing {} raised an exception, so nothing is cached.")
                                   : fmt::runtime("{} is traced. Calls with this key now run the graph alone."),
                       step.name);
}

} // namespace tfscope::views
