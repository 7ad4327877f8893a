#include "analysis/findings/graph_traits.h"

#include "formats/op_traits.h"

#include "graph.pb.h"

#include <algorithm>
#include <set>

namespace tfscope::analysis {
namespace {

std::vector<int64_t> outputSizes(const proto::NodeDef& node) {
    constexpr int64_t ceiling = int64_t{1} << 30;
    std::vector<int64_t> sizes;
    const auto shapes = node.attr().find("_output_shapes");
    if (shapes == node.attr().end())
        return sizes;
    for (const proto::TensorShapeProto& shape : shapes->second.list().shape()) {
        int64_t elements = 1;
        for (const auto& dimension : shape.dim())
            elements = std::min(elements * std::clamp<int64_t>(dimension.size(), 1, ceiling), ceiling);
        sizes.push_back(elements);
    }
    return sizes;
}

} // namespace

GraphTraits traitsOfGraph(const std::string& graphDef) {
    proto::GraphDef graph;
    GraphTraits traits{.known = !graphDef.empty() && graph.ParseFromString(graphDef)};
    std::vector<const proto::NodeDef*> nodes;
    for (const proto::NodeDef& node : graph.node())
        nodes.push_back(&node);
    for (const proto::FunctionDef& function : graph.library().function()) {
        for (const proto::NodeDef& node : function.node_def())
            nodes.push_back(&node);
    }

    std::set<int64_t> weights;
    std::set<int64_t> all;
    for (const proto::NodeDef* node : nodes) {
        const std::string& op = node->op();
        const formats::OpKind kind = formats::opKind(op);
        traits.loops |= kind == formats::OpKind::Loop;
        traits.readsVariables |= kind == formats::OpKind::VariableRead || op == "ResourceGather";
        traits.writesVariables |= formats::writesVariable(op);
        traits.takesGradients |= node->name().find("gradient_tape/") != std::string::npos;
        // Sums, since the order of a library's functions is not fixed.
        const uint64_t opHash = std::hash<std::string>()(op);
        traits.structure += opHash;
        for (const int64_t elements : outputSizes(*node)) {
            traits.shapes += opHash * elements;
            all.insert(elements);
            if (kind == formats::OpKind::VariableRead)
                weights.insert(elements);
            if (kind == formats::OpKind::IteratorRead || op == "OptionalGetValue")
                traits.iteratorElements += elements;
        }
    }
    for (const int64_t elements : all)
        (weights.contains(elements) ? traits.largestWeights : traits.largestTensor) = elements;
    return traits;
}

} // namespace tfscope::analysis
