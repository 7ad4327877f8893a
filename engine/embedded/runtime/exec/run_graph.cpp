#include "runtime/exec/run_graph.h"

#include "runtime/graph/graph_def.h"

#include <unordered_map>

namespace tfscope::runtime {

namespace {

/// A plan's nodes, in a graph that is only for looking at.
class PlanGraph {
public:
    explicit PlanGraph(const Plan& plan)
        : graph(Graph::make(plan.function.graph()->name(), nullptr)), m_program(plan.program),
          m_outputs(plan.program.values.size()) {
        for (int i = 0; i < m_program.argumentCount; ++i) {
            const ProgramValue& value = m_program.values[i];
            const Attrs attrs{{"dtype", value.type.dtype}, {"shape", value.type.shape}};
            inputs.push_back(m_outputs[i] = {&add(opNamed("Placeholder"), {}, attrs, i, 1, {&value.origin, 1}), 0});
        }
        for (const Step& step : plan.steps) {
            const Instruction& source = *step.instruction;
            stepNodes.push_back(
                &add(*source.op, source.inputs, source.attrs, step.firstOutput, step.outputCount, source.origins));
            for (int i = 0; i < step.outputCount; ++i)
                m_outputs[step.firstOutput + i] = {stepNodes.back(), i};
        }
        for (size_t i = 0; i < m_program.results.size(); ++i) {
            const int result = m_program.results[i];
            const Origin origin{plan.function.outputs()[i].node};
            results.push_back({&add(opNamed("Identity"), {&result, 1}, {}, result, 1, {&origin, 1}), 0});
        }
    }

    GraphPtr graph;
    std::vector<Output> inputs;
    std::vector<Output> results;
    std::vector<Node*> stepNodes;
    /// By node index.
    std::vector<SmallVector<Origin, 1>> origins;

private:
    Output outputOf(int number) {
        const ProgramValue& value = m_program.values[number];
        if (!m_outputs[number].node) {
            const Attrs attrs{{"value", value.constant}, {"dtype", value.type.dtype}};
            m_outputs[number] = {&add(opNamed("Const"), {}, attrs, number, 1, {&value.origin, 1}), 0};
        }
        return m_outputs[number];
    }

    Node& add(const OpDef& op, std::span<const int> operands, const Attrs& attrs, int firstOutput, int outputCount,
              std::span<const Origin> sources) {
        const Origin& origin = sources[0];
        Node node{.op = &op, .site = origin.node->site, .name = origin.node->name, .attrs = attrs};
        if (origin.function)
            node.name = fmt::format("{}/{}", origin.function->graph()->name(), node.name);
        for (const int operand : operands)
            node.inputs.push_back(outputOf(operand));
        for (int i = 0; i < outputCount; ++i)
            node.outputs.push_back(m_program.values[firstOutput + i].type);
        origins.emplace_back(sources);
        return graph->adoptNode(std::move(node));
    }

    const Program& m_program;
    std::vector<Output> m_outputs;
};

class RunGraphBuilder {
public:
    explicit RunGraphBuilder(OriginListener listener) : m_listener(listener) {}

    FunctionPtr asRun(const Function& function) {
        if (const auto known = m_built.find(&function); known != m_built.end())
            return known->second;
        PlanGraph built(planOf(function));
        for (int i = 0; i < built.graph->nodeCount(); ++i)
            m_listener(function, built.graph->node(i).name, built.origins[i]);
        for (Node* node : built.stepNodes)
            replaceBodies(*node);
        return m_built[&function] = Function::make(function.name(), built.graph, built.inputs, built.results);
    }

private:
    void replaceBodies(Node& node) {
        for (const Attr& attr : Attrs(node.attrs)) {
            if (attr.value.kind() == AttrKind::Function) {
                node.attrs.set(attr.name, asRun(*attr.value.function()));
            } else if (attr.value.kind() == AttrKind::Functions) {
                std::vector<FunctionPtr> bodies = attr.value.functions();
                for (FunctionPtr& body : bodies)
                    body = asRun(*body);
                node.attrs.set(attr.name, std::move(bodies));
            }
        }
    }

    OriginListener m_listener;
    std::unordered_map<const Function*, FunctionPtr> m_built;
};

} // namespace

std::vector<std::string> runNames(const Plan& plan) {
    const PlanGraph built(plan);
    std::vector<std::string> names;
    names.reserve(built.stepNodes.size());
    for (const Node* node : built.stepNodes)
        names.push_back(node->name);
    return names;
}

std::string serializeRunGraph(const Function& function, OriginListener listener) {
    const FunctionPtr built = RunGraphBuilder(listener).asRun(function);
    return serializeGraph(*built->graph(), built->nodeCount(), kExportForViewing);
}

} // namespace tfscope::runtime
