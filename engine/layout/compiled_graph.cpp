#include "layout/compiled_graph.h"

#include "analysis/node_paths.h"
#include "graph.pb.h"
#include "layout/node_text.h"
#include "support/format.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace tfscope::layout {
namespace {

/// The function that a program or computation was compiled from, or nothing.
std::optional<std::string> functionBehind(std::string_view hloName, const std::vector<std::string>& functions) {
    std::optional<std::string> longest;
    for (const std::string& function : functions)
        if ((!longest || function.size() > longest->size()) && formats::isNamedAfter(hloName, function))
            longest = function;
    return longest;
}

/// What the instruction that calls a body passes for one of its parameters.
Input bindingOf(const Graph& graph, const Node& parameter) {
    const int caller = graph.bodies[parameter.body].caller;
    if (caller == none)
        return {};
    const Node& call = graph.nodes[caller];
    const int64_t operand = call.op() == "conditional"
                                ? 1 + (std::ranges::find(call.bodies, parameter.body) - call.bodies.begin())
                                : attributeOf(parameter, "index").i();
    return operand >= 0 && operand < std::ssize(call.inputs) ? call.inputs[operand] : Input();
}

/// buildGraph knows TensorFlow's ops, and these are XLA's.
void classifyInstructions(Graph& graph) {
    for (Node& node : graph.nodes) {
        node.isOutput = attributeOf(node, "root").b();
        node.bytes = attributeOf(node, "buffer_bytes").i();
        for (Input& input : node.inputs)
            if (givesTuple(graph.nodes[input.node]) && node.op() != "get-tuple-element")
                input.output = none;
        if (node.op() == "constant") {
            node.role = Role::Constant;
        } else if (node.op() == "parameter") {
            node.role = Role::Input;
            node.binding = bindingOf(graph, node);
        }
    }
}

void linkInstructions(Graph& graph, const analysis::NodePaths& paths, const std::string& entryFunction) {
    // A loop body or branch that XLA did not take from one of TensorFlow's, and a fusion, go by their caller.
    std::vector<std::vector<std::string>> roots(graph.bodies.size(), {entryFunction});
    for (size_t index = 1; index < graph.bodies.size(); ++index) {
        const Body& body = graph.bodies[index];
        roots[index] = roots[graph.nodes[body.caller].body];
        if (!graph.isFusion(body.caller))
            if (auto function = functionBehind(body.function, paths.functions()))
                roots[index].insert(roots[index].begin(), std::move(*function));
    }
    for (Node& node : graph.nodes) {
        if (node.role != Role::Op)
            continue;
        for (const std::string_view name : formats::splitOpNames(attributeOf(node, "op_name").s())) {
            const auto* traced = paths.find(std::string(name), attributeOf(node, "op_type").s(), roots[node.body]);
            const int caller = graph.bodies[node.body].caller;
            const bool fused = caller != none && graph.isFusion(caller);
            if (!traced || (fused && formats::isSharedOpcode(node.op())))
                continue;
            node.origin = traced->address;
            node.site = traced->site;
            if (const size_t slash = name.rfind('/'); slash != std::string_view::npos && !fused)
                node.path = std::string(name.substr(0, slash + 1)) + node.name();
            break;
        }
    }
}

/// The parameters are the compilation's inputs in order, less those that had to be constants.
void nameParameters(Graph& graph, const session::Key& key, const session::GraphDetails& details, bool link) {
    std::vector<session::KeyParameter> inputs = key.parameters;
    std::erase_if(inputs, [](const auto& input) { return input.type.kind == session::KeyNode::Kind::Literal; });
    std::vector<int> parameters = graph.bodies[0].nodes;
    std::erase_if(parameters, [&](int node) { return graph.nodes[node].role != Role::Input; });
    if (parameters.size() != inputs.size())
        return;
    std::set<std::string_view> variables;
    for (const session::Capture& capture : details.captures)
        if (capture.kind == "variable")
            variables.insert(capture.node);
    for (size_t index = 0; index < inputs.size(); ++index) {
        Node& parameter = graph.nodes[parameters[index]];
        const session::KeyParameter& input = inputs[index];
        if (input.passing == "inner")
            continue;
        if (input.passing == "captured")
            parameter.role = variables.contains(input.type.step) ? Role::Variable : Role::Capture;
        parameter.variable = input.name.substr(0, input.name.size() - (input.name.ends_with(":0") ? 2 : 0));
        if (link)
            parameter.origin = input.type.step;
    }
}

/// By compilation. A program says only what it is named after, but those of one name come in the same order.
std::map<session::Id, session::Program> programsByCompilation(const session::Session& session,
                                                              const session::Run& run) {
    const std::vector<session::Program> programs = session.programs(run.id);
    std::map<std::pair<session::Id, std::string_view>, std::vector<session::Program>::const_iterator> searched;
    std::map<session::Id, session::Program> found;
    for (const auto& entry : run.compilations) {
        const session::Compilation& compilation = entry.second;
        auto& next = searched.try_emplace({compilation.process, compilation.name}, programs.begin()).first->second;
        next = std::find_if(next, programs.end(), [&](const session::Program& program) {
            return program.process == compilation.process && formats::isNamedAfter(program.name, compilation.name);
        });
        if (next != programs.end())
            found[compilation.id] = *next++;
    }
    return found;
}

} // namespace

std::vector<session::Id> compilationsOf(const session::Run& run, session::Id trace) {
    std::vector<session::Id> found;
    for (const auto& [id, compilation] : run.compilations)
        if (trace && (compilation.trace == trace || compilation.caller == trace))
            found.push_back(id);
    return found;
}

std::string_view whyNotCompiled(const session::Run& run) {
    if (run.backend == "embedded")
        return "The embedded engine has no XLA. Record on TensorFlow.";
    return "A trace has one once XLA has compiled it, or a function that it calls, as under jit_compile=True.";
}

session::Id busiestCompilation(const session::Session& session, const session::Run& run,
                               const std::vector<session::Id>& compilations) {
    const auto programs = programsByCompilation(session, run);
    return *std::ranges::max_element(compilations, {}, [&](session::Id id) {
        const auto program = programs.find(id);
        return std::pair(program != programs.end() && program->second.stored, run.compilation(id).runs);
    });
}

session::Id compilationOfProgram(const session::Session& session, const session::Run& run, session::Id program) {
    for (const auto& [compilation, made] : programsByCompilation(session, run))
        if (made.id == program)
            return compilation;
    return 0;
}

Graph loadCompiledGraph(const session::Session& session, const session::Run& run, session::Id trace,
                        session::Id compilation) {
    const auto programs = programsByCompilation(session, run);
    const auto program = programs.find(compilation);
    if (program == programs.end())
        throw std::runtime_error(run.ending == session::Ending::Running
                                     ? "This compilation's program arrives with the next timed call, or at the end."
                                     : "This compilation's program is missing: the recording was cut off before "
                                       "TensorFlow's profiler had reported it. Choose an earlier one.");
    if (!program->second.stored)
        throw std::runtime_error("The session had no room for this compilation's program. Choose an earlier one.");
    const formats::HloProgram hlo(session.programHlo(run.id, program->second.id));
    Graph graph = buildGraph(hlo.asGraphDef());
    graph.program = program->second.id;
    graph.memory = hlo.memory();
    classifyInstructions(graph);

    const session::Compilation& made = run.compilation(compilation);
    // A gradient counts for the function that it is of, but its nodes are in the graph that ran it.
    if (made.kind != "gradient" || made.caller == trace) {
        const analysis::NodePaths paths(session, run.id, trace);
        linkInstructions(graph, paths, functionBehind(program->second.name, paths.functions()).value_or(""));
    }
    nameParameters(graph, run.key(made.key), session.graphDetails(run.id, made.trace), made.trace == trace);
    return graph;
}

std::vector<int> instructionsWithOrigins(const Graph& graph, int instruction) {
    std::vector<int> found;
    if (graph.isFusion(instruction))
        found = graph.bodies[graph.nodes[instruction].bodies[0]].nodes;
    found.push_back(instruction);
    std::set<std::string_view> seen{""};
    std::erase_if(found, [&](int node) { return !seen.insert(graph.nodes[node].origin).second; });
    return found;
}

std::vector<int> instructionsFrom(const Graph& graph, const std::string& address) {
    std::set<int> found;
    for (int node = 0; node < std::ssize(graph.nodes) && !address.empty(); ++node) {
        const int caller = graph.bodies[graph.nodes[node].body].caller;
        if (graph.nodes[node].origin == address)
            found.insert(caller != none && graph.isFusion(caller) ? caller : node);
    }
    if (const int named = found.empty() ? graph.find(address) : none; named != none)
        found.insert(named);
    return {found.begin(), found.end()};
}

std::string programSummary(const Graph& graph) {
    int64_t fusions = 0;
    for (int node = 0; node < std::ssize(graph.nodes); ++node)
        fusions += graph.isFusion(node);
    return fmt::format("{} · arguments {}, results {}, temporary {}", support::countOf(fusions, "fusion"),
                       support::formatBytes(graph.memory.arguments), support::formatBytes(graph.memory.results),
                       support::formatBytes(graph.memory.temporary));
}

} // namespace tfscope::layout
