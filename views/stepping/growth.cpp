#include "stepping/growth.h"

namespace tfscope::views {

layout::Sketch sketchUpTo(const std::vector<Step>& steps, int position) {
    const int root = steps[position].root;
    layout::Sketch sketch;
    std::map<int, int> bodyOfGraph{{root, 0}};
    for (int index = 0; index <= position; ++index) {
        const Step& step = steps[index];
        if (step.root != root)
            continue;
        const bool opens = step.kind == Step::Kind::Trace || step.kind == Step::Kind::Body;
        if (opens && bodyOfGraph.contains(step.parent) &&
            bodyOfGraph.emplace(step.graph, int(sketch.bodies.size())).second) {
            // A replay names a called function as "f()".
            const bool isCall = step.name.ends_with("()");
            sketch.bodies.push_back({index, bodyOfGraph[step.parent], int(sketch.nodes.size()),
                                     step.name.substr(0, step.name.size() - (isCall ? 2 : 0)),
                                     isCall || step.kind == Step::Kind::Trace});
        } else if (step.kind == Step::Kind::Node && bodyOfGraph.contains(step.graph)) {
            sketch.nodes.push_back({index, bodyOfGraph[step.graph], step.name, step.op, step.dtype, step.shape,
                                    step.text, step.inputs, step.after});
        }
    }
    return sketch;
}

GrownGraph layOutGrowth(layout::Sketch sketch, layout::Placer& placer, const std::atomic<bool>& cancelled) {
    constexpr size_t fewNodes = 120;
    const layout::Graph graph = layout::buildGraph(std::move(sketch));
    if (graph.nodes.empty())
        return {std::make_shared<layout::Scene>()};
    const layout::Hierarchy hierarchy = layout::buildHierarchy(graph);
    layout::Folding folding = graph.nodes.size() <= fewNodes ? layout::openFolding(hierarchy)
                                                             : layout::readableFolding(hierarchy, hierarchy.root());
    const auto newest = std::ranges::max_element(graph.nodes, {}, [](const auto& node) { return node.sketch->tag; });
    layout::unfoldTo(hierarchy, hierarchy.itemOf[newest - graph.nodes.begin()], folding);

    GrownGraph grown{std::make_shared<layout::Scene>(buildScene(graph, hierarchy, folding, placer, {}, cancelled))};
    grown.stepOfBox.resize(grown.scene->boxes.size(), -1);
    for (size_t node = 0; node < graph.nodes.size(); ++node) {
        if (const int box = grown.scene->boxOfItem[hierarchy.itemOf[node]]; box > 0)
            grown.stepOfBox[box] = std::max(grown.stepOfBox[box], graph.nodes[node].sketch->tag);
    }
    return grown;
}

} // namespace tfscope::views
