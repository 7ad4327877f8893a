#include "runtime/graph/graph_def.h"

#include "graph.pb.h"

#include <algorithm>
#include <set>
#include <unordered_map>

namespace tfscope::runtime {

namespace {

/// That of TensorFlow 2.14, the oldest that tfscope works with.
constexpr int kGraphDefProducer = 1575;

proto::DataType protoType(DType dtype) {
    return static_cast<proto::DataType>(dtype);
}

void exportTensorHead(const Tensor& tensor, proto::TensorProto& out) {
    out.set_dtype(protoType(tensor.dtype()));
    exportShape(tensor.shape(), *out.mutable_tensor_shape());
}

/// TensorFlow writes a single element in the typed field, which is where readers of a GraphDef look for it.
bool exportSingleElement(const Tensor& tensor, proto::TensorProto& out) {
    switch (tensor.dtype()) {
    case DType::Float32: out.add_float_val(*tensor.data<float>()); return true;
    case DType::Float64: out.add_double_val(*tensor.data<double>()); return true;
    case DType::Int32: out.add_int_val(*tensor.data<int32_t>()); return true;
    case DType::Int64: out.add_int64_val(*tensor.data<int64_t>()); return true;
    case DType::Bool: out.add_bool_val(*tensor.data<bool>()); return true;
    default: return false;
    }
}

/// Everything but the inputs, which graphs and functions spell differently.
void exportNodeBody(const Node& node, proto::NodeDef& out, const ExportOptions& options) {
    out.set_name(node.name);
    out.set_op(std::string(node.op->name));
    if (!node.device.empty())
        out.set_device(std::string(node.device));
    auto& attrs = *out.mutable_attr();
    for (const Attr& attr : completeAttrs(*node.op, node.inputTypes(), node.attrs)) {
        if (attr.value.kind() == AttrKind::Payload)
            continue;
        proto::AttrValue& value = attrs[std::string(attr.name)];
        if (attr.value.kind() == AttrKind::Tensor && options.constantByteLimit != 0 &&
            attr.value.tensor().byteSize() > options.constantByteLimit)
            exportTensorHead(attr.value.tensor(), *value.mutable_tensor());
        else
            exportAttr(attr.value, value);
    }
    if (options.outputShapes && !node.outputs.empty()) {
        auto& shapes = *attrs["_output_shapes"].mutable_list();
        for (const ValueType& output : node.outputs)
            exportShape(output.shape, *shapes.add_shape());
    }
    if (options.outputTypes && !node.outputs.empty()) {
        auto& types = *attrs["_output_dtypes"].mutable_list();
        for (const ValueType& output : node.outputs)
            types.add_type(protoType(output.dtype));
    }
}

void exportGraphNode(const Node& node, proto::NodeDef& out, const ExportOptions& options) {
    exportNodeBody(node, out, options);
    for (const Output& input : node.inputs)
        out.add_input(input.index == 0 ? input.node->name : fmt::format("{}:{}", input.node->name, input.index));
    for (const Node* control : node.controlInputs)
        out.add_input('^' + control->name);
}

/// "node:argument:position", as a FunctionDef spells an output.
std::string outputInFunction(Output output) {
    const Node& node = *output.node;
    const auto lengths = outputLengths(*node.op, node.inputTypes(), node.attrs);
    size_t arg = 0;
    int position = output.index;
    while (position >= lengths[arg])
        position -= lengths[arg++];
    return fmt::format("{}:{}:{}", node.name, node.op->outputs[arg].name, position);
}

/// Its nodes, without what they have gained for a gradient that is no part of this function. The TFLite converter
/// refuses a loop with such lists, even when nothing reads them.
std::vector<const Node*> exportedNodes(const Function& function) {
    std::set<const Node*> used;
    std::set<const Node*> usedExtended;
    const auto use = [&](const Output& output) {
        used.insert(output.node);
        if (output.node->unextended && output.index >= std::ssize(output.node->unextended->outputs))
            usedExtended.insert(output.node);
    };
    std::ranges::for_each(function.outputs(), use);
    const std::vector<Node*> all = bodyNodes(function);
    std::vector<const Node*> nodes;
    for (auto next = all.rbegin(); next != all.rend(); ++next) {
        const Node* node = *next;
        if (node->index >= function.nodeCount() && !used.contains(node))
            continue;
        nodes.push_back(node->unextended && !usedExtended.contains(node) ? node->unextended.get() : node);
        std::ranges::for_each(nodes.back()->inputs, use);
    }
    std::ranges::reverse(nodes);
    return nodes;
}

class FunctionExporter {
public:
    FunctionExporter(const Function& function, proto::FunctionDef& out, const ExportOptions& options)
        : m_function(function), m_out(out), m_options(options), m_nodes(exportedNodes(function)) {
        for (const Node* node : m_nodes)
            m_taken.insert(node->name);
    }

    void run() {
        proto::OpDef& signature = *m_out.mutable_signature();
        signature.set_name(m_function.name());
        signature.set_is_stateful(m_function.effect() != Effect::None);
        for (const Output& input : m_function.inputs())
            addInput(input);
        for (const Node* node : m_nodes)
            addNode(*node);
        for (const Output& output : m_function.outputs()) {
            proto::OpDef::ArgDef& arg = *signature.add_output_arg();
            describe(arg, output);
            (*m_out.mutable_ret())[arg.name()] = spell(output);
        }
    }

private:
    /// Argument names are lower-case identifiers, and distinct from node names.
    void describe(proto::OpDef::ArgDef& arg, Output output) {
        std::string stem = output.node->name;
        for (char& c : stem)
            c = std::isalnum(static_cast<unsigned char>(c)) ? static_cast<char>(std::tolower(c)) : '_';
        if (!std::isalpha(static_cast<unsigned char>(stem[0])))
            stem.insert(0, "unknown_");
        std::string name = stem;
        for (int suffix = 0; !m_taken.insert(name).second; ++suffix)
            name = fmt::format("{}_{}", stem, suffix);
        arg.set_name(name);
        arg.set_type(protoType(output.type().dtype));
        if (const HandleDataPtr& handle = output.type().handle; handle && output.type().dtype == DType::Resource) {
            proto::OpDef::HandleData& data = *arg.add_handle_data();
            data.set_dtype(protoType(handle->dtype));
            exportShape(handle->shape, *data.mutable_shape());
        }
    }

    void addInput(Output input) {
        const int position = m_out.signature().input_arg_size();
        proto::OpDef::ArgDef& arg = *m_out.mutable_signature()->add_input_arg();
        describe(arg, input);
        m_arguments.emplace(input.node, arg.name());
        auto& attrs = *(*m_out.mutable_arg_attr())[position].mutable_attr();
        exportShape(input.type().shape, *attrs["_output_shapes"].mutable_list()->add_shape());
        if (const AttrValue* given = input.node->attrs.find("_user_specified_name"))
            exportAttr(*given, attrs["_user_specified_name"]);
    }

    void addNode(const Node& node) {
        proto::NodeDef& def = *m_out.add_node_def();
        exportNodeBody(node, def, m_options);
        for (const Output& input : node.inputs)
            def.add_input(spell(input));
        for (const Node* control : node.controlInputs) {
            if (!m_arguments.contains(control))
                def.add_input('^' + control->name);
        }
        if (node.effect() == Effect::Writes) {
            m_out.mutable_signature()->add_control_output(node.name);
            (*m_out.mutable_control_ret())[node.name] = node.name;
        }
    }

    std::string spell(Output output) const {
        const auto argument = m_arguments.find(output.node);
        return argument != m_arguments.end() ? argument->second : outputInFunction(output);
    }

    const Function& m_function;
    proto::FunctionDef& m_out;
    const ExportOptions& m_options;
    std::vector<const Node*> m_nodes;
    std::set<std::string> m_taken;
    std::unordered_map<const Node*, std::string> m_arguments;
};

} // namespace

void exportShape(const Shape& shape, proto::TensorShapeProto& out) {
    out.set_unknown_rank(!shape.hasRank());
    for (const int64_t size : shape)
        out.add_dim()->set_size(size);
}

void exportTensor(const Tensor& tensor, proto::TensorProto& out) {
    exportTensorHead(tensor, out);
    if (tensor.dtype() == DType::String) {
        for (int64_t i = 0; i < tensor.size(); ++i)
            out.add_string_val(tensor.data<std::string>()[i]);
    } else if (kPlainTypes.contains(tensor.dtype()) && !(tensor.size() == 1 && exportSingleElement(tensor, out))) {
        out.set_tensor_content(tensor.data(), tensor.byteSize());
    }
}

void exportAttr(const AttrValue& value, proto::AttrValue& out) {
    const auto each = [&](const auto& items, const auto& add) {
        proto::AttrValue::ListValue& list = *out.mutable_list();
        for (const auto& item : items)
            add(list, item);
    };
    switch (value.kind()) {
    case AttrKind::None:
    case AttrKind::Payload: return;
    case AttrKind::Bool: return out.set_b(value.flag());
    case AttrKind::Int: return out.set_i(value.integer());
    case AttrKind::Float: return out.set_f(static_cast<float>(value.number()));
    case AttrKind::Type: return out.set_type(protoType(value.type()));
    case AttrKind::String: return out.set_s(value.string());
    case AttrKind::Shape: return exportShape(value.shape(), *out.mutable_shape());
    case AttrKind::Tensor: return exportTensor(value.tensor(), *out.mutable_tensor());
    case AttrKind::Function: return out.mutable_func()->set_name(value.function()->name());
    case AttrKind::Ints: return each(value.integers(), [](auto& list, int64_t item) { list.add_i(item); });
    case AttrKind::Floats: return each(value.numbers(), [](auto& list, double item) { list.add_f(item); });
    case AttrKind::Types: return each(value.types(), [](auto& list, DType item) { list.add_type(protoType(item)); });
    case AttrKind::Strings: return each(value.strings(), [](auto& list, const auto& item) { list.add_s(item); });
    case AttrKind::Shapes:
        return each(value.shapes(), [](auto& list, const Shape& item) { exportShape(item, *list.add_shape()); });
    case AttrKind::Functions:
        return each(value.functions(), [](auto& list, const auto& item) { list.add_func()->set_name(item->name()); });
    }
}

void exportFunction(const Function& function, proto::FunctionDefLibrary& library, const ExportOptions& options) {
    for (const proto::FunctionDef& known : library.function()) {
        if (known.signature().name() == function.name())
            return;
    }
    FunctionExporter(function, *library.add_function(), options).run();
    for (const Node* node : exportedNodes(function)) {
        for (const FunctionPtr& body : bodiesOf(*node))
            exportFunction(*body, library, options);
    }
}

void exportGraph(const Graph& graph, int nodeCount, proto::GraphDef& out, const ExportOptions& options) {
    out.mutable_versions()->set_producer(kGraphDefProducer);
    for (const Node* node : graph.nodesInOrder(nodeCount)) {
        exportGraphNode(*node, *out.add_node(), options);
        for (const FunctionPtr& body : bodiesOf(*node))
            exportFunction(*body, *out.mutable_library(), options);
    }
}

std::string serializeNode(const Node& node) {
    proto::NodeDef def;
    exportGraphNode(node, def, {});
    return def.SerializeAsString();
}

std::string serializeFunction(const Function& function) {
    proto::FunctionDefLibrary library;
    exportFunction(function, library);
    return library.SerializeAsString();
}

std::string serializeGraph(const Graph& graph, int nodeCount, const ExportOptions& options) {
    google::protobuf::Arena arena;
    auto& def = *google::protobuf::Arena::CreateMessage<proto::GraphDef>(&arena);
    exportGraph(graph, nodeCount, def, options);
    return def.SerializeAsString();
}

std::vector<Node*> bodyNodes(const Function& function) {
    std::vector<bool> isInput(function.graph()->nodeCount());
    for (const Output& input : function.inputs())
        isInput[input.node->index] = true;
    std::vector<Node*> nodes = function.graph()->nodesInOrder(function.nodeCount());
    std::erase_if(nodes, [&](const Node* node) { return isInput[node->index] || node->is("Placeholder"); });
    return nodes;
}

std::vector<FunctionPtr> bodiesOf(const Node& node) {
    std::vector<FunctionPtr> bodies;
    for (const Attr& attr : node.attrs) {
        if (attr.value.kind() == AttrKind::Function)
            bodies.push_back(attr.value.function());
        else if (attr.value.kind() == AttrKind::Functions)
            bodies.insert(bodies.end(), attr.value.functions().begin(), attr.value.functions().end());
    }
    return bodies;
}

} // namespace tfscope::runtime
