// buildGraph: from a GraphDef, which may be anything that parses, to a Graph that the rest can trust.

#include "formats/op_traits.h"
#include "layout/graph.h"

#include "formats/format_error.h"
#include "graph.pb.h"
#include "layout/node_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <deque>
#include <set>
#include <unordered_map>

namespace tfscope::layout {
namespace {

constexpr size_t maxExpansion = 1'000'000; ///< Nodes and inputs of called bodies. Calls can multiply exponentially.
constexpr int maxCallDepth = 64;

/// Bodies name an output by its argument, and only the op's definition has their order. These are the common ones.
int positionOfOutput(std::string_view op, std::string_view argument) {
    static const std::map<std::pair<std::string_view, std::string_view>, int> known = {
        {{"BroadcastGradientArgs", "r0"}, 0},
        {{"BroadcastGradientArgs", "r1"}, 1},
        {{"FusedBatchNormV3", "y"}, 0},
        {{"FusedBatchNormV3", "batch_mean"}, 1},
        {{"FusedBatchNormV3", "batch_variance"}, 2},
        {{"SoftmaxCrossEntropyWithLogits", "loss"}, 0},
        {{"SoftmaxCrossEntropyWithLogits", "backprop"}, 1},
        {{"SparseSoftmaxCrossEntropyWithLogits", "loss"}, 0},
        {{"SparseSoftmaxCrossEntropyWithLogits", "backprop"}, 1},
        {{"TopKV2", "values"}, 0},
        {{"TopKV2", "indices"}, 1},
    };
    if (argument == "output" || argument == "components")
        return 0;
    const auto found = known.find({op, argument});
    return found == known.end() ? none : found->second;
}

struct Callee {
    std::string function;
    std::string label;
    int firstInput = 0; ///< The caller's input that becomes the first argument, or `none`.
};

std::vector<Callee> calleesOf(const proto::NodeDef& node) {
    static const std::map<std::string_view, std::tuple<int, const char*, int>> known = {
        {"then_branch", {0, "then", 1}},
        {"else_branch", {1, "else", 1}},
        {"cond", {0, "condition", 0}},
        {"body", {1, "loop body", 0}},
    };
    std::multimap<std::pair<int, std::string_view>, Callee> ordered;
    for (const auto& [key, value] : node.attr()) {
        if (value.has_func()) {
            const auto found = known.find(key);
            const int first = formats::opKind(node.op()) == formats::OpKind::Call ? 0 : none;
            const auto [order, label, firstInput] =
                found == known.end() ? std::tuple{2, key.c_str(), first} : found->second;
            ordered.emplace(std::pair{order, std::string_view(key)}, Callee{value.func().name(), label, firstInput});
        }
        for (int i = 0; i < value.list().func_size(); ++i)
            ordered.emplace(
                std::pair{2, std::string_view(key)},
                Callee{value.list().func(i).name(), fmt::format("branch {}", i), key == "branches" ? 1 : none});
    }
    std::vector<Callee> callees;
    for (auto& entry : ordered)
        callees.push_back(std::move(entry.second));
    return callees;
}

class GraphBuilder {
public:
    GraphBuilder(std::shared_ptr<const proto::GraphDef> def, const GraphHints& hints) : m_def(*def), m_hints(hints) {
        m_graph.storage = {std::move(def), m_madeUp};
        for (const auto& function : m_def.library().function())
            m_functions.emplace(function.signature().name(), &function);
    }

    Graph build() {
        if (!m_hints.function.empty() && !m_functions.contains(m_hints.function))
            throw formats::FormatError(fmt::format("The graph has no function named {}.", m_hints.function));
        addBody({m_hints.function, "", none}, none);
        for (int node = 0; node < std::ssize(m_graph.nodes); ++node)
            expand(node);
        for (auto node = m_graph.nodes.rbegin(); node != m_graph.nodes.rend(); ++node)
            if (node->role == Role::Variable && node->binding.node != none &&
                m_graph.nodes[node->binding.node].role == Role::Input)
                m_graph.nodes[node->binding.node].role = Role::Variable;
        m_graph.linkConsumers();
        for (int body = 0; body < std::ssize(m_graph.bodies); ++body)
            checkForCycles(body);
        markMainOutputs();
        resolveFusions();
        for (const auto& [kind, found] : m_problems)
            m_graph.problems.push_back(
                found.second == 1 ? found.first : fmt::format("{} ({} more like it.)", found.first, found.second - 1));
        return std::move(m_graph);
    }

private:
    enum class Problem { Dangling, Cycle, Duplicate, NoFunction, TooDeep };

    void report(Problem kind, const std::string& text) { ++m_problems.try_emplace(kind, text, 0).first->second.second; }

    int addNode(const proto::NodeDef& def) {
        const int index = static_cast<int>(m_graph.nodes.size());
        m_graph.nodes.push_back({.def = &def, .body = static_cast<int>(m_graph.bodies.size()) - 1});
        m_graph.bodies.back().nodes.push_back(index);
        if (!m_names.emplace(def.name(), index).second)
            report(Problem::Duplicate, fmt::format("Two nodes are named {}; edges go to the first.", def.name()));
        return index;
    }

    proto::NodeDef& makeUp(std::string_view name, const char* op) {
        proto::NodeDef& def = m_madeUp->emplace_back();
        def.set_name(std::string(name));
        def.set_op(op);
        return def;
    }

    void addArguments(const proto::FunctionDef& function, int caller, int firstInput) {
        for (int i = 0; i < function.signature().input_arg_size(); ++i) {
            const auto& argument = function.signature().input_arg(i);
            proto::NodeDef& def = makeUp(argument.name(), "_Arg");
            if (const auto attrs = function.arg_attr().find(i); attrs != function.arg_attr().end())
                if (const auto shapes = attrs->second.attr().find("_output_shapes");
                    shapes != attrs->second.attr().end())
                    (*def.mutable_attr())["_output_shapes"] = shapes->second;
            (*def.mutable_attr())["T"].set_type(argument.type());
            (*def.mutable_attr())["index"].set_i(i);
            const int node = addNode(def);
            if (firstInput == none)
                continue;
            const auto& passed = m_graph.nodes[caller].inputs;
            if (firstInput + i < std::ssize(passed) && !passed[firstInput + i].control)
                m_graph.nodes[node].binding = passed[firstInput + i];
        }
    }

    void addBody(Body body, int firstInput) {
        const proto::FunctionDef* function = body.function.empty() ? nullptr : m_functions.at(body.function);
        const auto& defs = function ? function->node_def() : m_def.node();
        const auto sites = m_hints.sites.find(body.function);
        const auto parts = m_hints.parts.find(body.function);
        body.hasParts = parts != m_hints.parts.end() && std::ssize(parts->second) == defs.size();
        const int caller = body.caller;
        const int first = static_cast<int>(m_graph.nodes.size());
        m_graph.bodies.push_back(std::move(body));
        m_names = decltype(m_names)(defs.size());
        if (function)
            addArguments(*function, caller, firstInput);
        for (int i = 0; i < defs.size(); ++i) {
            const int node = addNode(defs[i]);
            if (sites != m_hints.sites.end() && i < std::ssize(sites->second))
                m_graph.nodes[node].site = sites->second[i];
            if (m_graph.bodies.back().hasParts) {
                constexpr std::string_view tape = "gradient_tape/";
                const std::string& name = defs[i].name();
                m_graph.nodes[node].path =
                    fmt::format("{}/{}", parts->second[i], name.substr(name.starts_with(tape) ? tape.size() : 0));
            }
        }
        const int last = static_cast<int>(m_graph.nodes.size());
        for (int node = first; node < last; ++node) {
            classify(node);
            const proto::NodeDef& def = *m_graph.nodes[node].def;
            std::vector<Input> inputs;
            inputs.reserve(def.input_size());
            for (const std::string& text : def.input())
                inputs.push_back(resolve(text, def.name()));
            m_graph.nodes[node].inputs = std::move(inputs);
        }
        for (int node = first; node < last; ++node)
            classifyRead(m_graph.nodes[node]);
        if (function)
            for (const auto& result :
                 std::map<std::string, std::string>(function->ret().begin(), function->ret().end())) {
                const int node = resolve(result.second, result.first).node;
                m_graph.nodes[node].isOutput = true;
            }
    }

    Input resolve(std::string_view text, std::string_view consumer) {
        Input input{.control = text.starts_with('^')};
        text.remove_prefix(input.control);
        const std::string_view name = text.substr(0, text.find(':'));
        if (const auto found = m_names.find(name); found != m_names.end()) {
            input.node = found->second;
        } else {
            report(Problem::Dangling, fmt::format("{} has a dangling input: no node is named {}.", consumer, name));
            input.node = addNode(makeUp(name, "(missing)"));
            m_graph.nodes[input.node].role = Role::Missing;
        }
        if (name.size() == text.size())
            return input;
        const size_t lastColon = text.rfind(':');
        std::from_chars(text.data() + lastColon + 1, text.data() + text.size(), input.output);
        input.output = std::clamp(input.output, 0, 1 << 20);
        if (lastColon > name.size() && outputCount(m_graph.nodes[input.node]) > 1) {
            const std::string_view argument = text.substr(name.size() + 1, lastColon - name.size() - 1);
            const int position = positionOfOutput(m_graph.nodes[input.node].op(), argument);
            input.output = position == none ? none : position + input.output;
        }
        return input;
    }

    void classify(int index) {
        Node& node = m_graph.nodes[index];
        const formats::OpKind kind = formats::opKind(node.op());
        node.isOutput = kind == formats::OpKind::Result;
        if (kind == formats::OpKind::Constant) {
            node.role = Role::Constant;
        } else if (kind == formats::OpKind::Variable) {
            node.role = Role::Variable;
            const auto shared = node.def->attr().find("shared_name");
            const bool named = shared != node.def->attr().end() && !shared->second.s().empty();
            node.variable = named ? shared->second.s() : node.name();
        } else if (kind == formats::OpKind::Argument) {
            node.role = Role::Input;
            if (const auto capture = m_hints.captures.find(m_graph.address(index)); capture != m_hints.captures.end()) {
                node.role = capture->second.variable ? Role::Variable : Role::Capture;
                node.variable = capture->second.name;
                if (node.variable.ends_with(":0"))
                    node.variable.resize(node.variable.size() - 2);
            }
            if (node.binding.node != none && m_graph.nodes[node.binding.node].role == Role::Variable) {
                node.role = Role::Variable;
                node.variable = m_graph.nodes[node.binding.node].variable;
            }
        }
    }

    /// A bare GraphDef does not list its captures, but a resource that a variable op uses is a variable.
    void classifyRead(Node& node) {
        if (node.inputs.empty() || node.inputs[0].control)
            return;
        Node& source = m_graph.nodes[node.inputs[0].node];
        const bool usesVariable = node.op().ends_with("VariableOp") || node.op().starts_with("Resource");
        if (usesVariable && source.role == Role::Input && dtypeText(source, 0) == "resource")
            source.role = Role::Variable;
        if (source.role == Role::Variable &&
            (formats::opKind(node.op()) == formats::OpKind::VariableRead || node.name().ends_with("/read"))) {
            node.role = Role::VariableRead;
            node.variable = source.variable;
        }
    }

    void expand(int node) {
        const proto::NodeDef& def = *m_graph.nodes[node].def;
        std::vector<Callee> callees = calleesOf(def);
        if (m_functions.contains(def.op()))
            callees.push_back({def.op(), "", 0});
        for (const Callee& callee : callees) {
            if (callee.function.empty())
                continue;
            const auto function = m_functions.find(callee.function);
            if (function == m_functions.end()) {
                report(Problem::NoFunction,
                       fmt::format("{} calls {}, which is not in the graph's library.", def.name(), callee.function));
            } else if (canExpand(node, *function->second)) {
                m_graph.nodes[node].bodies.push_back(static_cast<int>(m_graph.bodies.size()));
                addBody({callee.function, callee.label, node}, callee.firstInput);
            }
        }
    }

    bool canExpand(int node, const proto::FunctionDef& function) {
        const std::string& name = function.signature().name();
        int depth = 0;
        bool recursive = false;
        for (int outer = node; outer != none; ++depth) {
            const Body& body = m_graph.bodies[m_graph.nodes[outer].body];
            recursive = recursive || body.function == name;
            outer = body.caller;
        }
        if (!recursive && m_expansion <= maxExpansion) {
            m_expansion += 1 + function.signature().input_arg_size() + function.ret_size();
            for (const auto& def : function.node_def())
                m_expansion += 1 + def.input_size();
        }
        if (!recursive && depth <= maxCallDepth && m_expansion <= maxExpansion)
            return true;
        report(Problem::TooDeep,
               fmt::format("The call of {} at {} cannot be opened: {}.", name, m_graph.nodes[node].name(),
                           recursive              ? "the function is recursive"
                           : depth > maxCallDepth ? fmt::format("calls nest more than {} deep", maxCallDepth)
                                                  : "the graph's calls add up to over a million nodes and edges"));
        return false;
    }

    void checkForCycles(int body) {
        m_done.resize(m_graph.nodes.size());
        for (const int index : m_graph.sorted(body)) {
            for (const Input& input : m_graph.nodes[index].inputs) {
                const Node& source = m_graph.nodes[input.node];
                if (!m_done[input.node] && !source.op().ends_with("NextIteration"))
                    report(Problem::Cycle, fmt::format("The graph has a cycle: {} depends on itself through {}.",
                                                       source.name(), m_graph.nodes[index].name()));
            }
            m_done[index] = true;
        }
    }

    /// A traced graph does not list its results either: they are the unused Identity nodes that tf.function adds.
    void markMainOutputs() {
        if (!m_hints.function.empty())
            return;
        for (const int index : m_graph.bodies[0].nodes) {
            Node& node = m_graph.nodes[index];
            if (node.op() == "Identity" && node.consumers.empty() && node.name().find('/') == std::string::npos)
                node.isOutput = true;
        }
    }

    void resolveFusions() {
        if (m_hints.fusions.empty())
            return;
        std::unordered_map<std::string, int> byAddress;
        for (int node = 0; node < std::ssize(m_graph.nodes); ++node)
            byAddress.emplace(m_graph.address(node), node);
        for (const auto& addresses : m_hints.fusions) {
            std::set<int> members;
            for (const std::string& address : addresses)
                if (const auto found = byAddress.find(address); found != byAddress.end())
                    members.insert(found->second);
            m_graph.fusions.emplace_back(members.begin(), members.end());
        }
    }

    const proto::GraphDef& m_def;
    const GraphHints& m_hints;
    Graph m_graph;
    std::shared_ptr<std::deque<proto::NodeDef>> m_madeUp = std::make_shared<std::deque<proto::NodeDef>>();
    std::unordered_map<std::string_view, const proto::FunctionDef*> m_functions;
    std::unordered_map<std::string_view, int> m_names;
    std::map<Problem, std::pair<std::string, int>> m_problems;
    std::vector<bool> m_done;
    size_t m_expansion = 0;
};

} // namespace

Graph buildGraph(std::shared_ptr<const proto::GraphDef> def, const GraphHints& hints) {
    return GraphBuilder(std::move(def), hints).build();
}

} // namespace tfscope::layout
