#include "analysis/fixes/traced_graph.h"

#include "formats/op_traits.h"

#include "graph.pb.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>

namespace tfscope::analysis {
namespace {

std::string pythonNameOf(proto::DataType type) {
    switch (type) {
    case proto::DT_HALF: return "float16";
    case proto::DT_FLOAT: return "float32";
    case proto::DT_DOUBLE: return "float64";
    default: break;
    }
    std::string name = proto::DataType_Name(type);
    std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::tolower(letter); });
    return name.erase(0, std::strlen("DT_"));
}

/// The elements are either raw bytes of `Stored`, or listed.
template <class Stored, class Listed>
std::vector<double> storedElements(const proto::TensorProto& tensor, const Listed& listed) {
    std::vector<Stored> raw(tensor.tensor_content().size() / sizeof(Stored));
    if (raw.empty())
        return {listed.begin(), listed.end()};
    std::memcpy(raw.data(), tensor.tensor_content().data(), raw.size() * sizeof(Stored));
    return {raw.begin(), raw.end()};
}

std::vector<double> widenedHalves(std::vector<double> patterns, int fractionBits) {
    const int bias = (1 << (14 - fractionBits)) - 1;
    for (double& each : patterns) {
        const auto bits = static_cast<int>(each);
        const int exponent = (bits & 0x7fff) >> fractionBits;
        const int fraction = (bits & ((1 << fractionBits) - 1)) + (exponent ? 1 << fractionBits : 0);
        each = std::ldexp(bits & 0x8000 ? -fraction : fraction, std::max(exponent, 1) - bias - fractionBits);
    }
    return patterns;
}

std::vector<double> numbersIn(const proto::TensorProto& tensor) {
    constexpr int64_t most = 4096;
    int64_t count = 1;
    for (const auto& dimension : tensor.tensor_shape().dim())
        count = std::min(count * std::clamp<int64_t>(dimension.size(), 0, most + 1), most + 1);
    if (count > most)
        return {};
    std::vector<double> numbers;
    switch (tensor.dtype()) {
    case proto::DT_FLOAT: numbers = storedElements<float>(tensor, tensor.float_val()); break;
    case proto::DT_DOUBLE: numbers = storedElements<double>(tensor, tensor.double_val()); break;
    case proto::DT_HALF: numbers = widenedHalves(storedElements<uint16_t>(tensor, tensor.half_val()), 10); break;
    case proto::DT_BFLOAT16: numbers = widenedHalves(storedElements<uint16_t>(tensor, tensor.half_val()), 7); break;
    case proto::DT_INT64: numbers = storedElements<int64_t>(tensor, tensor.int64_val()); break;
    case proto::DT_INT32: numbers = storedElements<int32_t>(tensor, tensor.int_val()); break;
    case proto::DT_INT16: numbers = storedElements<int16_t>(tensor, tensor.int_val()); break;
    case proto::DT_INT8: numbers = storedElements<int8_t>(tensor, tensor.int_val()); break;
    case proto::DT_UINT8: numbers = storedElements<uint8_t>(tensor, tensor.int_val()); break;
    case proto::DT_BOOL: numbers = storedElements<uint8_t>(tensor, tensor.bool_val()); break;
    default: return {};
    }
    const double filler = numbers.empty() ? 0 : numbers.back();
    numbers.resize(count, filler);
    return numbers;
}

void readAttribute(const std::string& name, const proto::AttrValue& value, TracedNode& node) {
    if (name == "_output_shapes") {
        for (const proto::TensorShapeProto& shape : value.list().shape()) {
            std::vector<int64_t> sizes;
            for (const auto& dimension : shape.dim())
                sizes.push_back(dimension.size());
            node.shapes.push_back(shape.unknown_rank() ? std::nullopt : std::optional(sizes));
        }
    } else if (name == "seed" || name == "seed2") {
        node.seeded |= value.i() != 0 && formats::opKind(node.op) == formats::OpKind::Random;
    } else if (node.isConstant() && value.has_tensor()) {
        node.dtype = pythonNameOf(value.tensor().dtype());
        node.content = value.tensor().SerializeAsString();
        node.numbers = numbersIn(value.tensor());
    } else if (!name.starts_with('_') && (value.i() || value.f() != 0 || value.b() || value.type())) {
        node.attributes += fmt::format("{}={},{},{},{} ", name, value.i(), value.f(), value.b(), int{value.type()});
    }
}

void appendNodes(const google::protobuf::RepeatedPtrField<proto::NodeDef>& definitions, const std::string& prefix,
                 const std::vector<session::Id>& sites, std::vector<TracedNode>& nodes) {
    const size_t first = nodes.size();
    std::map<std::string, size_t> indices;
    for (const proto::NodeDef& definition : definitions)
        indices.emplace(definition.name(), first + indices.size());
    for (const proto::NodeDef& definition : definitions) {
        const size_t index = nodes.size() - first;
        TracedNode node{.name = prefix + definition.name(),
                        .op = definition.op(),
                        .site = index < sites.size() ? sites[index] : 0,
                        .inBody = !prefix.empty()};
        for (const std::string& input : definition.input()) {
            if (const auto found = indices.find(input.substr(0, input.find(':'))); found != indices.end())
                node.inputs.push_back(found->second);
        }
        std::map<std::string, const proto::AttrValue*> inOrder;
        for (const auto& attribute : definition.attr())
            inOrder[attribute.first] = &attribute.second;
        for (const auto& [name, value] : inOrder)
            readAttribute(name, *value, node);
        nodes.push_back(std::move(node));
    }
}

} // namespace

std::vector<TracedNode> tracedNodes(const session::Session& session, session::Id run, session::Id trace) {
    proto::GraphDef graph;
    std::vector<TracedNode> nodes;
    if (!graph.ParseFromString(session.graphDef(run, trace)))
        return nodes;
    session::GraphDetails details = session.graphDetails(run, trace);
    appendNodes(graph.node(), "", details.sites[""], nodes);

    // A function's name ends in a number that grows with every trace, so only its rank among its namesakes counts.
    std::map<std::string, std::map<std::pair<size_t, std::string>, const proto::FunctionDef*>> namesakes;
    for (const proto::FunctionDef& function : graph.library().function()) {
        std::string stem = function.signature().name();
        std::erase_if(stem, [](unsigned char letter) { return std::isdigit(letter); });
        namesakes[stem][{function.signature().name().size(), function.signature().name()}] = &function;
    }
    for (const auto& [stem, functions] : namesakes) {
        int rank = 0;
        for (const auto& [order, function] : functions)
            appendNodes(function->node_def(), fmt::format("{}{}/", stem, rank++), details.sites[order.second], nodes);
    }
    return nodes;
}

} // namespace tfscope::analysis
