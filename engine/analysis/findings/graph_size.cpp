#include "analysis/findings/graph_size.h"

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

GraphSize measureGraph(const std::string& graphDef) {
    proto::GraphDef graph;
    GraphSize size{.known = !graphDef.empty() && graph.ParseFromString(graphDef)};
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
        size.loops |= kind == formats::OpKind::Loop;
        for (const int64_t elements : outputSizes(*node)) {
            all.insert(elements);
            if (kind == formats::OpKind::VariableRead)
                weights.insert(elements);
            if (kind == formats::OpKind::IteratorRead || op == "OptionalGetValue")
                size.iteratorElements += elements;
        }
    }
    for (const int64_t elements : all)
        (weights.contains(elements) ? size.largestWeights : size.largestTensor) = elements;
    return size;
}

} // namespace tfscope::analysis
