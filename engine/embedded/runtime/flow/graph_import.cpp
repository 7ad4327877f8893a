#include "runtime/flow/graph_import.h"

#include "graph.pb.h"

#include <algorithm>
#include <charconv>
#include <unordered_map>

namespace tfscope::runtime {

class GraphLibrary {
public:
    FunctionPtr import(const std::string& name, std::span<const Value> lastArguments, int depth) const;

    proto::GraphDef def;
};

namespace {

using NodeDefs = google::protobuf::RepeatedPtrField<proto::NodeDef>;

Shape importShape(const proto::TensorShapeProto& stored) {
    if (stored.unknown_rank())
        return Shape::unknown();
    Dims dims;
    for (const auto& dim : stored.dim())
        dims.push_back(std::max<int64_t>(dim.size(), kUnknownDim));
    return dims;
}

/// The last of the listed elements fills the rest. A complex element is two `Part`s.
template <class Part, class Listed>
void fillFromList(Tensor& tensor, const Listed& listed, int64_t parts = 1) {
    const int64_t count = listed.size() - listed.size() % parts;
    Part* out = tensor.data<Part>();
    for (int64_t i = 0; count > 0 && i < tensor.size() * parts; ++i)
        out[i] = static_cast<Part>(listed[static_cast<int>(i < count ? i : count - parts + i % parts)]);
}

Tensor importTensor(const proto::TensorProto& stored) {
    const DType dtype = importDType(stored.dtype());
    const Shape shape = importShape(stored.tensor_shape());
    if (!stored.tensor_content().empty())
        return tensorOfBytes(dtype, shape, stored.tensor_content());
    Tensor tensor = Tensor::zeros(dtype, shape);
    switch (dtype) {
    case DType::Float32: fillFromList<float>(tensor, stored.float_val()); break;
    case DType::Float64: fillFromList<double>(tensor, stored.double_val()); break;
    case DType::Int32: fillFromList<int32_t>(tensor, stored.int_val()); break;
    case DType::Int16:
    case DType::UInt16: fillFromList<uint16_t>(tensor, stored.int_val()); break;
    case DType::Int8:
    case DType::UInt8: fillFromList<uint8_t>(tensor, stored.int_val()); break;
    case DType::Int64: fillFromList<int64_t>(tensor, stored.int64_val()); break;
    case DType::UInt32: fillFromList<uint32_t>(tensor, stored.uint32_val()); break;
    case DType::UInt64: fillFromList<uint64_t>(tensor, stored.uint64_val()); break;
    case DType::Bool: fillFromList<bool>(tensor, stored.bool_val()); break;
    case DType::Float16:
    case DType::BFloat16: fillFromList<uint16_t>(tensor, stored.half_val()); break;
    case DType::Complex64: fillFromList<float>(tensor, stored.scomplex_val(), 2); break;
    case DType::Complex128: fillFromList<double>(tensor, stored.dcomplex_val(), 2); break;
    case DType::String: fillFromList<std::string>(tensor, stored.string_val()); break;
    default: fail(ErrorCode::Unimplemented, "only TensorFlow can read a constant of {}", dtype);
    }
    return tensor;
}

template <class Item, class Listed, class Convert>
std::vector<Item> importList(const Listed& listed, const Convert& convert) {
    std::vector<Item> items;
    items.reserve(listed.size());
    for (const auto& item : listed)
        items.push_back(convert(item));
    return items;
}

/// "^node", "node", "node:1" or, in a function, "node:argument:1".
struct TensorName {
    explicit TensorName(std::string_view text) : isControl(text.starts_with('^')) {
        text.remove_prefix(isControl ? 1 : 0);
        const size_t first = text.find(':');
        const size_t last = text.rfind(':');
        node = text.substr(0, first);
        if (first != last)
            argument = text.substr(first + 1, last - first - 1);
        if (last != std::string_view::npos)
            std::from_chars(text.data() + last + 1, text.data() + text.size(), index);
    }

    bool isControl;
    std::string_view node;
    std::string_view argument;
    size_t index = 0;
};

/// Applies the nodes of one graph or function body.
class NodeImporter {
public:
    NodeImporter(const GraphLibrary& library, const NodeDefs& nodes, const std::map<std::string, Value>& feeds,
                 int depth)
        : m_library(library), m_nodes(nodes), m_depth(depth), m_entries(nodes.size()) {
        for (int i = 0; i < nodes.size(); ++i)
            m_positions.emplace(nodes[i].name(), i);
        for (const auto& [name, value] : feeds)
            m_feeds[{TensorName(name).node, TensorName(name).index}] = value;
    }

    /// Keeps the order of the file where dependencies allow, since plans run side effects in the order of their nodes.
    void applyNeededBy(const std::vector<std::string>& wanted, bool whole) {
        for (const std::string& name : wanted)
            visit(positionOf(TensorName(name)), Needed, [](int) {});
        for (int i = 0; i < m_nodes.size(); ++i) {
            if (whole || m_entries[i].stage == Needed)
                visit(i, Applied, [this](int position) { applyNode(position); });
        }
    }

    Value valueOf(std::string_view text) const {
        const TensorName name(text);
        const int position = positionOf(name);
        if (position < 0 && !name.isControl)
            return m_feeds.at({name.node, name.index});
        size_t index = name.index;
        if (position >= 0 && !name.argument.empty())
            index += m_entries[position].offsetOf(name.argument);
        if (name.isControl || index >= m_entries[position].outputs.size())
            fail("the graph has no tensor '{}'", text);
        return m_entries[position].outputs[index];
    }

private:
    enum Stage : uint8_t { Untouched, Needed, Applied };

    struct Entry {
        size_t offsetOf(std::string_view argument) const {
            size_t offset = 0;
            for (size_t i = 0; i < lengths.size() && op->outputs[i].name != argument; ++i)
                offset += lengths[i];
            return lengths.size() == 1 ? 0 : offset;
        }

        Stage stage = Untouched;
        bool open = false;
        const OpDef* op = nullptr;
        SmallVector<int, 4> lengths;
        Values outputs;
    };

    /// -1 for what is fed.
    int positionOf(const TensorName& name) const {
        if (m_feeds.contains({name.node, name.index}))
            return -1;
        const auto found = m_positions.find(name.node);
        if (found == m_positions.end())
            fail("the graph has no node '{}'", name.node);
        return found->second;
    }

    /// Brings `start` to `stage`, after all that it depends on. Not recursive, as graphs can be very deep.
    template <class Action>
    void visit(int start, Stage stage, const Action& action) {
        std::vector<std::pair<int, int>> path;
        const auto enter = [&](int position) {
            if (position < 0 || m_entries[position].stage >= stage)
                return;
            if (std::exchange(m_entries[position].open, true))
                fail(ErrorCode::Unimplemented, "'{}' is part of a cycle, as in a loop of TensorFlow 1",
                     m_nodes[position].name());
            path.emplace_back(position, 0);
        };
        for (enter(start); !path.empty();) {
            const auto [position, input] = path.back();
            if (input < m_nodes[position].input_size()) {
                ++path.back().second;
                enter(positionOf(TensorName(m_nodes[position].input(input))));
                continue;
            }
            action(position);
            m_entries[position].stage = stage;
            m_entries[position].open = false;
            path.pop_back();
        }
    }

    void applyNode(int position) {
        const proto::NodeDef& def = m_nodes[position];
        Entry& entry = m_entries[position];
        entry.op = def.op().starts_with('_') ? nullptr : findOp(def.op());
        if (!entry.op)
            fail(ErrorCode::NotFound, "'{}' is a {} op, which the embedded engine lacks. Use --backend tensorflow",
                 def.name(), def.op());
        Values inputs;
        DTypes types;
        for (const std::string& input : def.input()) {
            if (!input.starts_with('^')) {
                inputs.push_back(valueOf(input));
                types.push_back(inputs.back().dtype());
            }
        }
        Attrs attrs;
        for (const AttrDef& wanted : entry.op->attrs) {
            const auto found = def.attr().find(std::string(wanted.name));
            if (found != def.attr().end() && wanted.kind != AttrKind::Payload)
                attrs.set(wanted.name, importAttr(found->second, wanted.kind, inputs));
        }
        ApplyOptions options;
        options.name = def.name().starts_with('_') ? std::string_view() : def.name();
        entry.outputs = applyOp(*entry.op, inputs, attrs, options);
        entry.lengths = outputLengths(*entry.op, types, attrs);
        refineShapes(def, entry.outputs);
    }

    /// The file may know more than the shape rules, from `set_shape`.
    static void refineShapes(const proto::NodeDef& def, const Values& outputs) {
        const auto stored = def.attr().find("_output_shapes");
        if (stored == def.attr().end() || stored->second.list().shape_size() != std::ssize(outputs))
            return;
        for (int i = 0; i < std::ssize(outputs) && outputs[i].node(); ++i) {
            Shape& shape = outputs[i].node()->outputs[i].shape;
            shape = shape.mergedWith(importShape(stored->second.list().shape(i))).value_or(shape);
        }
    }

    AttrValue importAttr(const proto::AttrValue& value, AttrKind kind, const Values& inputs) const {
        const auto& list = value.list();
        const auto body = [&](const proto::NameAttrList& named) {
            return m_library.import(named.name(), inputs, m_depth + 1);
        };
        switch (kind) {
        case AttrKind::Bool: return value.b();
        case AttrKind::Int: return value.i();
        case AttrKind::Float: return static_cast<double>(value.f());
        case AttrKind::Type: return importDType(value.type());
        case AttrKind::String: return value.s();
        case AttrKind::Shape: return importShape(value.shape());
        case AttrKind::Tensor: return importTensor(value.tensor());
        case AttrKind::Function: return body(value.func());
        case AttrKind::Ints: return std::vector<int64_t>(list.i().begin(), list.i().end());
        case AttrKind::Floats: return std::vector<double>(list.f().begin(), list.f().end());
        case AttrKind::Types: return importList<DType>(list.type(), importDType);
        case AttrKind::Strings: return std::vector<std::string>(list.s().begin(), list.s().end());
        case AttrKind::Shapes: return importList<Shape>(list.shape(), importShape);
        case AttrKind::Functions: return importList<FunctionPtr>(list.func(), body);
        default: return {};
        }
    }

    const GraphLibrary& m_library;
    const NodeDefs& m_nodes;
    int m_depth;
    std::vector<Entry> m_entries;
    std::unordered_map<std::string_view, int> m_positions;
    std::map<std::pair<std::string_view, size_t>, Value> m_feeds;
};

const proto::AttrValue* argumentAttr(const proto::FunctionDef& def, int position, const char* name) {
    const auto attrs = def.arg_attr().find(position);
    if (attrs == def.arg_attr().end() || !attrs->second.attr().contains(name))
        return nullptr;
    return &attrs->second.attr().at(name);
}

Shape argumentShape(const proto::FunctionDef& def, int position) {
    const auto all = def.attr().find("_input_shapes");
    if (all != def.attr().end() && position < all->second.list().shape_size())
        return importShape(all->second.list().shape(position));
    const proto::AttrValue* own = argumentAttr(def, position, "_output_shapes");
    return own && own->list().shape_size() == 1 ? importShape(own->list().shape(0)) : Shape::unknown();
}

} // namespace

FunctionPtr GraphLibrary::import(const std::string& name, std::span<const Value> lastArguments, int depth) const {
    constexpr int kDeepestNesting = 100;
    const auto& functions = def.library().function();
    const auto found = std::ranges::find_if(functions, [&](const auto& one) { return one.signature().name() == name; });
    if (found == functions.end())
        fail(ErrorCode::NotFound, "the graph's library has no function '{}'", name);
    if (depth > kDeepestNesting)
        fail(ErrorCode::Unimplemented, "the function '{}' calls itself", name);
    const proto::OpDef& signature = found->signature();

    const GraphPtr graph = Graph::make(name, nullptr);
    const GraphScope scope(graph);
    std::vector<Output> inputs;
    std::map<std::string, Value> feeds;
    for (int i = 0; i < signature.input_arg_size(); ++i) {
        const proto::OpDef::ArgDef& argument = signature.input_arg(i);
        ValueType type{importDType(argument.type()), argumentShape(*found, i), nullptr};
        const int64_t given = std::ssize(lastArguments) - signature.input_arg_size() + i;
        if (given >= 0 && lastArguments[given].dtype() == type.dtype)
            type.handle = lastArguments[given].handle();
        const proto::AttrValue* chosen = argumentAttr(*found, i, "_user_specified_name");
        const bool isUsable = chosen && !chosen->s().empty() && !chosen->s().starts_with('_');
        const Value placeholder = graph->addPlaceholder(type, isUsable ? chosen->s() : argument.name());
        if (chosen)
            placeholder.node()->attrs.set("_user_specified_name", chosen->s());
        feeds[argument.name()] = placeholder;
        inputs.push_back(placeholder.output());
    }

    std::vector<std::string> returned;
    for (const proto::OpDef::ArgDef& result : signature.output_arg()) {
        if (!found->ret().contains(result.name()))
            fail("the function '{}' does not say what its result '{}' is", name, result.name());
        returned.push_back(found->ret().at(result.name()));
    }
    std::vector<std::string> wanted = returned;
    for (const auto& effect : found->control_ret())
        wanted.push_back(effect.second);
    NodeImporter importer(*this, found->node_def(), feeds, depth);
    importer.applyNeededBy(wanted, false);
    std::vector<Value> results;
    results.reserve(returned.size());
    for (const std::string& result : returned)
        results.push_back(importer.valueOf(result));
    // Finishing orders the side effects again, for the day when this function is itself saved.
    const FunctionPtr ordered = Function::finish(name, graph, {}, results);
    return Function::make(uniqueFunctionName(name), graph, std::move(inputs), ordered->outputs());
}

ImportedGraph::ImportedGraph(std::string_view graphDef) {
    auto library = std::make_unique<GraphLibrary>();
    if (graphDef.size() > INT32_MAX || !library->def.ParseFromArray(graphDef.data(), static_cast<int>(graphDef.size())))
        fail(ErrorCode::ValueError, "this is not a serialised GraphDef");
    m_library = std::move(library);
}

ImportedGraph::~ImportedGraph() = default;

FunctionPtr ImportedGraph::function(const std::string& name, std::span<const Value> captures) const {
    return m_library->import(name, captures, 0);
}

std::vector<Value> ImportedGraph::apply(const std::map<std::string, Value>& feeds,
                                        const std::vector<std::string>& fetches, bool whole) const {
    NodeImporter importer(*m_library, m_library->def.node(), feeds, 0);
    importer.applyNeededBy(fetches, whole);
    return importList<Value>(fetches, [&](const std::string& name) { return importer.valueOf(name); });
}

DType importDType(int number) {
    if (number <= 0 || number >= kDTypeCount || !kAllTypes.contains(static_cast<DType>(number)))
        fail(ErrorCode::Unimplemented, "the embedded engine lacks TensorFlow's dtype number {}", number);
    return static_cast<DType>(number);
}

Tensor tensorOfBytes(DType dtype, const Shape& shape, std::string_view bytes) {
    if (!kPlainTypes.contains(dtype) || bytes.size() % sizeOf(dtype) != 0 ||
        static_cast<int64_t>(bytes.size() / sizeOf(dtype)) != shape.elementCount())
        fail("{} bytes are not a tensor of {} {}", bytes.size(), dtype, shape);
    Tensor tensor(dtype, shape);
    if (dtype == DType::Bool)
        std::ranges::transform(bytes, tensor.data<bool>(), [](char byte) { return byte != 0; });
    else
        std::ranges::copy(bytes, tensor.data<char>());
    return tensor;
}

} // namespace tfscope::runtime
