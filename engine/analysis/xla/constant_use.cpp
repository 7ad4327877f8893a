#include "analysis/xla/constant_use.h"

#include "formats/op_traits.h"

#include "graph.pb.h"

#include <algorithm>
#include <deque>
#include <set>

namespace tfscope::analysis {
namespace {

using NodeList = google::protobuf::RepeatedPtrField<proto::NodeDef>;

/// Whether this input of the op decides the shape of its result, or the axes that it works along.
bool setsAShape(const proto::NodeDef& node, int input) {
    // clang-format off
    static const std::map<std::string_view, std::vector<int>> inputs{
        {"All", {1}}, {"Any", {1}}, {"ArgMax", {1}}, {"ArgMin", {1}}, {"BatchToSpaceND", {1, 2}}, {"Bincount", {1}},
        {"BroadcastTo", {1}}, {"Cumprod", {1}}, {"Cumsum", {1}}, {"DenseBincount", {1}}, {"Empty", {0}},
        {"ExpandDims", {1}}, {"Fill", {0}}, {"GatherV2", {2}}, {"IRFFT", {1}}, {"LinSpace", {2}}, {"Max", {1}},
        {"Mean", {1}}, {"Min", {1}}, {"MirrorPad", {1}}, {"Multinomial", {1}}, {"NonMaxSuppressionV4", {2}},
        {"OneHot", {1}}, {"Pad", {1}}, {"PadV2", {1}}, {"Prod", {1}}, {"RFFT", {1}}, {"RandomStandardNormal", {0}},
        {"RandomUniform", {0}}, {"RandomUniformInt", {0}}, {"Range", {0, 1, 2}}, {"Reshape", {1}},
        {"ResizeBilinear", {1}}, {"ResizeNearestNeighbor", {1}}, {"ReverseV2", {1}}, {"ScatterNd", {2}},
        {"Slice", {2}}, {"SpaceToBatchND", {1, 2}}, {"Split", {0}}, {"SplitV", {1, 2}}, {"StatelessMultinomial", {1}},
        {"StatelessRandomNormalV2", {0}}, {"StatelessRandomUniformIntV2", {0}}, {"StatelessRandomUniformV2", {0}},
        {"StatelessTruncatedNormalV2", {0}}, {"StridedSlice", {1, 2, 3}}, {"Sum", {1}}, {"TensorListReserve", {1}},
        {"Tile", {1}}, {"TopKV2", {1}}, {"Transpose", {1}}, {"TruncatedNormal", {0}}, {"UnsortedSegmentMax", {2}},
        {"UnsortedSegmentMin", {2}}, {"UnsortedSegmentProd", {2}}, {"UnsortedSegmentSum", {2}}};
    // clang-format on
    const auto found = inputs.find(node.op());
    return found != inputs.end() && std::ranges::count(found->second, input) > 0;
}

bool readsOnlyTheShape(const std::string& op) {
    return op == "Shape" || op == "ShapeN" || op == "Size" || op == "Rank" || op == "ZerosLike" || op == "OnesLike";
}

class ConstantSearch {
public:
    ConstantSearch(const proto::GraphDef& graph, session::GraphDetails details) : m_details(std::move(details)) {
        index("", graph.node());
        for (const proto::FunctionDef& function : graph.library().function()) {
            m_functions[function.signature().name()] = &function;
            index(function.signature().name(), function.node_def());
        }
    }

    std::optional<ConstantUse> from(const std::string& placeholder) {
        reach({"", placeholder});
        for (; !m_pending.empty(); m_pending.pop_front()) {
            const std::string& body = m_pending.front().first;
            for (const Consumer& consumer : m_consumers[m_pending.front()]) {
                const proto::NodeDef& node = *consumer.node;
                if (setsAShape(node, consumer.input)) {
                    const std::vector<session::Id>& sites = m_details.sites[body];
                    return ConstantUse{node.op(), consumer.position < std::ssize(sites) ? sites[consumer.position] : 0};
                }
                if (formats::runsBodies(formats::opKind(node.op())))
                    enterBodies(node, consumer.input);
                if (!readsOnlyTheShape(node.op()))
                    reach({body, node.name()});
            }
        }
        return std::nullopt;
    }

private:
    /// A body, with "" for the main graph, and a node or an argument of it.
    using Source = std::pair<std::string, std::string>;

    struct Consumer {
        const proto::NodeDef* node;
        int position;
        int input;
    };

    void index(const std::string& body, const NodeList& nodes) {
        for (int position = 0; position < nodes.size(); ++position) {
            const proto::NodeDef& node = nodes[position];
            for (int input = 0; input < node.input_size(); ++input)
                m_consumers[{body, node.input(input).substr(0, node.input(input).find(':'))}].push_back(
                    {&node, position, input});
        }
    }

    void reach(const Source& source) {
        if (m_reached.insert(source).second)
            m_pending.push_back(source);
    }

    void enterBodies(const proto::NodeDef& node, int input) {
        // A branch's first input only chooses the body.
        const int argument = formats::opKind(node.op()) == formats::OpKind::Branch ? input - 1 : input;
        std::set<std::string> names;
        for (const auto& [name, value] : node.attr()) {
            names.insert(value.func().name());
            for (const auto& listed : value.list().func())
                names.insert(listed.name());
        }
        for (const std::string& name : names) {
            const auto found = m_functions.find(name);
            if (found != m_functions.end() && argument >= 0 && argument < found->second->signature().input_arg_size())
                reach({name, found->second->signature().input_arg(argument).name()});
        }
    }

    session::GraphDetails m_details;
    std::map<std::string, const proto::FunctionDef*> m_functions;
    std::map<Source, std::vector<Consumer>> m_consumers;
    std::set<Source> m_reached;
    std::deque<Source> m_pending;
};

} // namespace

std::optional<ConstantUse> findConstantUse(const session::Session& session, session::Id run, session::Id trace,
                                           const std::string& placeholder) {
    proto::GraphDef graph;
    if (!graph.ParseFromString(session.graphDef(run, trace)))
        return std::nullopt;
    return ConstantSearch(graph, session.graphDetails(run, trace)).from(placeholder);
}

} // namespace tfscope::analysis
