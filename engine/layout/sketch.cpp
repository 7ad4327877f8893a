#include "layout/sketch.h"

#include "formats/op_traits.h"
#include "graph.pb.h"

#include <algorithm>
#include <deque>
#include <map>
#include <unordered_map>

namespace tfscope::layout {
namespace {

/// Adds the node that is to run a body, and the other half of a branch or loop that has only begun.
int addAwaitedCaller(Sketch& sketch, int index) {
    const BodySketch body = sketch.bodies[index];
    const bool isLoop = body.label == "condition";
    const bool isBranch = body.label == "then";
    const bool isAlone = std::none_of(sketch.bodies.begin() + index + 1, sketch.bodies.end(),
                                      [&](const BodySketch& later) { return later.parent == body.parent; });
    if ((isLoop || isBranch) && isAlone)
        sketch.bodies.push_back({body.tag, body.parent, body.nodesBefore, isLoop ? "loop body" : "else"});
    sketch.nodes.push_back({.tag = body.tag,
                            .body = body.parent,
                            .name = "being traced",
                            .op = isLoop            ? "While"
                                  : isBranch        ? "If"
                                  : body.isFunction ? "PartitionedCall"
                                                    : "Case"});
    return static_cast<int>(sketch.nodes.size()) - 1;
}

/// By node, the bodies that it runs: those that began in its graph since the last node that ran any.
std::map<int, std::vector<int>> findCallers(Sketch& sketch) {
    std::map<int, std::vector<int>> bodiesOf;
    for (int body = 1; body < std::ssize(sketch.bodies); ++body) {
        const int parent = sketch.bodies[body].parent;
        const auto caller = std::find_if(
            sketch.nodes.begin() + sketch.bodies[body].nodesBefore, sketch.nodes.end(), [&](const NodeSketch& node) {
                return node.body == parent &&
                       (formats::runsBodies(formats::opKind(node.op)) || node.op.find("Dataset") != std::string::npos);
            });
        const int node = caller == sketch.nodes.end() ? addAwaitedCaller(sketch, body)
                                                      : static_cast<int>(caller - sketch.nodes.begin());
        bodiesOf[node].push_back(body);
    }
    return bodiesOf;
}

Role roleOfSketch(const NodeSketch& node) {
    switch (formats::opKind(node.op)) {
    case formats::OpKind::Constant: return Role::Constant;
    case formats::OpKind::VariableRead: return Role::VariableRead;
    case formats::OpKind::Argument: return node.dtype == "resource" ? Role::Variable : Role::Input;
    default: return Role::Op;
    }
}

void linkSketchedBody(Graph& graph, const Body& body) {
    std::unordered_map<std::string_view, int> byName;
    for (const int index : body.nodes) {
        Node& node = graph.nodes[index];
        for (const bool control : {false, true})
            for (const std::string& name : control ? node.sketch->after : node.sketch->inputs)
                if (const auto found = byName.find(name); found != byName.end())
                    node.inputs.push_back({.node = found->second, .control = control});
        byName[node.name()] = index;
    }
}

} // namespace

Graph buildGraph(Sketch sketch) {
    const std::map<int, std::vector<int>> bodiesOf = findCallers(sketch);
    const auto kept = std::make_shared<const Sketch>(std::move(sketch));
    const auto defs = std::make_shared<std::deque<proto::NodeDef>>();
    std::vector<std::vector<int>> members(kept->bodies.size());
    for (int node = 0; node < std::ssize(kept->nodes); ++node)
        members[kept->nodes[node].body].push_back(node);

    Graph graph{.bodies = {Body()}, .storage = {kept, defs}};
    std::vector<int> sketchOfBody{0};
    for (int body = 0; body < std::ssize(graph.bodies); ++body) {
        for (const int member : members[sketchOfBody[body]]) {
            const NodeSketch& drawn = kept->nodes[member];
            const int index = static_cast<int>(graph.nodes.size());
            defs->emplace_back().set_name(drawn.name);
            defs->back().set_op(drawn.op);
            graph.nodes.push_back({.def = &defs->back(), .sketch = &drawn, .body = body, .role = roleOfSketch(drawn)});
            graph.bodies[body].nodes.push_back(index);
            const auto run = bodiesOf.find(member);
            for (const int inner : run == bodiesOf.end() ? std::vector<int>() : run->second) {
                graph.nodes[index].bodies.push_back(static_cast<int>(graph.bodies.size()));
                graph.bodies.push_back({kept->bodies[inner].label, kept->bodies[inner].label, index});
                sketchOfBody.push_back(inner);
            }
        }
        linkSketchedBody(graph, graph.bodies[body]);
    }
    graph.linkConsumers();
    return graph;
}

} // namespace tfscope::layout
