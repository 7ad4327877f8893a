#include "analysis/steps/model_graph.h"

#include "formats/op_traits.h"

#include "graph.pb.h"

#include <charconv>

namespace tfscope::analysis {
namespace {

template <class Attributes>
Sizes sizesListedIn(const Attributes& attributes, const std::string& name, int index) {
    const auto found = attributes.find(name);
    if (found == attributes.end() || index >= found->second.list().shape_size() ||
        found->second.list().shape(index).unknown_rank())
        return {-1};
    Sizes sizes;
    for (const auto& axis : found->second.list().shape(index).dim())
        sizes.push_back(std::max<int64_t>(axis.size(), -1));
    return sizes;
}

proto::DataType outputTypeOf(const proto::NodeDef& node) {
    const auto found = node.attr().find("_output_dtypes");
    return found == node.attr().end() || found->second.list().type_size() == 0 ? proto::DT_INVALID
                                                                               : found->second.list().type(0);
}

bool isFloatType(proto::DataType type) {
    return type == proto::DT_FLOAT || type == proto::DT_DOUBLE || type == proto::DT_HALF || type == proto::DT_BFLOAT16;
}

int bytesOfElement(proto::DataType type) {
    switch (type) {
    case proto::DT_BOOL:
    case proto::DT_INT8:
    case proto::DT_UINT8: return 1;
    case proto::DT_HALF:
    case proto::DT_BFLOAT16:
    case proto::DT_INT16: return 2;
    case proto::DT_FLOAT:
    case proto::DT_INT32: return 4;
    case proto::DT_DOUBLE:
    case proto::DT_INT64:
    case proto::DT_COMPLEX64: return 8;
    case proto::DT_COMPLEX128: return 16;
    default: return 0;
    }
}

std::string addressIn(const std::string& function, const std::string& name) {
    return function.empty() ? name : function + "::" + name;
}

} // namespace

ModelGraph::ModelGraph(const session::Session& session, session::Id run, session::Id trace)
    : m_graph(std::make_unique<proto::GraphDef>()) {
    if (!m_graph->ParseFromString(session.graphDef(run, trace)))
        return;
    session::GraphDetails details = session.graphDetails(run, trace);
    std::unordered_map<std::string, Sizes> arguments;
    const auto addBody = [&](const std::string& function, const auto& definitions) {
        const std::vector<session::Id>& sites = details.sites[function];
        const std::vector<session::NodeTag>& tags = details.tags[function];
        m_ranges[function] = {m_nodes.size(), m_nodes.size() + definitions.size()};
        for (int index = 0; index < definitions.size(); ++index) {
            const proto::NodeDef& def = definitions[index];
            m_byAddress.emplace(addressIn(function, def.name()), m_nodes.size());
            m_nodes.push_back({&def, function, addressIn(function, def.name()),
                               index < std::ssize(sites) ? sites[index] : 0,
                               index < std::ssize(tags) ? tags[index] : session::NodeTag(),
                               sizesListedIn(def.attr(), "_output_shapes", 0), isFloatType(outputTypeOf(def)),
                               bytesOfElement(outputTypeOf(def))});
        }
    };
    addBody("", m_graph->node());
    for (const proto::FunctionDef& function : m_graph->library().function()) {
        const auto& signature = function.signature();
        addBody(signature.name(), function.node_def());
        for (int index = 0; index < signature.input_arg_size(); ++index)
            arguments[addressIn(signature.name(), signature.input_arg(index).name())] =
                sizesListedIn(function.attr(), "_input_shapes", index);
    }

    for (Node& node : m_nodes) {
        for (const std::string& input : node.def->input()) {
            if (input.starts_with('^'))
                continue;
            const std::string address = addressIn(node.function, input.substr(0, input.find(':')));
            int output = 0;
            if (const size_t colon = input.rfind(':'); colon != std::string::npos)
                std::from_chars(input.data() + colon + 1, input.data() + input.size(), output);
            Edge& edge = node.inputs.emplace_back(Edge{find(address)});
            if (edge.from)
                edge.sizes = sizesListedIn(edge.from->def->attr(), "_output_shapes", std::max(output, 0));
            else if (const auto argument = arguments.find(address); argument != arguments.end())
                edge.sizes = argument->second;
        }
    }
}

ModelGraph::~ModelGraph() = default;

const ModelGraph::Node* ModelGraph::find(const std::string& address) const {
    const auto found = m_byAddress.find(address);
    return found == m_byAddress.end() ? nullptr : &m_nodes[found->second];
}

void ModelGraph::addBodies(const Node& node, bool onlyCalls, std::set<std::string>& found) const {
    for (std::vector<const Node*> pending{&node}; !pending.empty();) {
        const proto::NodeDef& def = *pending.back()->def;
        pending.pop_back();
        if (onlyCalls && formats::opKind(def.op()) != formats::OpKind::Call)
            continue;
        std::vector<std::string> names;
        for (const auto& attribute : def.attr()) {
            if (attribute.second.has_func())
                names.push_back(attribute.second.func().name());
            for (const auto& listed : attribute.second.list().func())
                names.push_back(listed.name());
        }
        for (const std::string& name : names) {
            const auto range = m_ranges.find(name);
            if (range == m_ranges.end() || !found.insert(name).second)
                continue;
            for (size_t index = range->second.first; index < range->second.second; ++index)
                pending.push_back(&m_nodes[index]);
        }
    }
}

std::set<std::string> ModelGraph::bodiesOf(const Node& node) const {
    std::set<std::string> found;
    addBodies(node, false, found);
    return found;
}

std::set<std::string> ModelGraph::alwaysRun() const {
    std::set<std::string> found{""};
    for (const Node& node : m_nodes) {
        if (node.function.empty())
            addBodies(node, true, found);
    }
    return found;
}

} // namespace tfscope::analysis
