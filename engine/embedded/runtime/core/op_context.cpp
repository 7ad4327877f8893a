#include "runtime/core/op_context.h"

#include <algorithm>

namespace tfscope::runtime {

namespace {

constexpr int64_t kMaxListLength = 1 << 24;

/// The inputs of a running kernel, as a shape rule sees them.
class ActualShapes final : public ShapeContext {
public:
    ActualShapes(const KernelContext& kernel, std::span<ValueType> outputs)
        : ShapeContext(kernel.op(), kernel.attrs(), kernel.inputCount(), outputs), m_kernel(kernel) {}

    DType dtype(int input) const override { return m_kernel.input(input).dtype(); }
    const Shape& shape(int input) const override { return m_kernel.input(input).shape(); }
    Tensor constant(int input) const override { return m_kernel.input(input); }
    Shape valueAsShape(int input) const override { return m_kernel.input(input).integers(); }
    HandleDataPtr handle(int input) const override { return ValueType::of(m_kernel.input(input)).handle; }

private:
    const KernelContext& m_kernel;
};

/// -1 when the attributes do not say.
int64_t givenLength(const ArgDef& arg, const Attrs& attrs) {
    if (!arg.isList())
        return 1;
    const AttrValue* given = attrs.find(arg.numberAttr.empty() ? arg.typeListAttr : arg.numberAttr);
    if (!given)
        return -1;
    return arg.numberAttr.empty() ? static_cast<int64_t>(given->types().size()) : given->integer();
}

/// Follows the dtypes of one use of an op from its inputs, through its attributes, to its outputs.
class TypeResolver {
public:
    TypeResolver(const OpDef& op, std::span<const DType> inputs, const Attrs& attrs, ErrorCode code)
        : m_op(op), m_inputs(inputs), m_attrs(attrs), m_code(code), m_bound(op.attrs.size(), DType::Invalid) {
        if (op.hasListInput)
            m_lengths = inputLengths(op, static_cast<int>(inputs.size()), attrs);
        else if (inputs.size() != op.inputs.size())
            fail(code, "{} takes {} inputs, but was given {}", op.name, op.inputs.size(), inputs.size());
        size_t position = 0;
        for (size_t i = 0; i < op.inputs.size(); ++i) {
            for (int item = 0; item < lengthOf(i); ++item)
                bind(op.inputs[i], inputs[position++]);
        }
    }

    /// No value when there is neither an input, a given value nor a default to go by.
    AttrValue valueOf(const AttrDef& def) const {
        if (def.kind == AttrKind::Type && m_bound[&def - m_op.attrs.data()] != DType::Invalid)
            return m_bound[&def - m_op.attrs.data()];
        if (def.impliedBy >= 0 && def.kind == AttrKind::Int)
            return lengthOf(def.impliedBy);
        if (def.impliedBy >= 0 && def.kind == AttrKind::Types) {
            auto first = m_inputs.begin();
            for (int i = 0; i < def.impliedBy; ++i)
                first += lengthOf(i);
            return std::vector<DType>(first, first + lengthOf(def.impliedBy));
        }
        const AttrValue* given = m_attrs.find(def.name);
        return given ? *given : def.defaultValue;
    }

    void appendOutputs(const ArgDef& arg, DTypes& types) const {
        if (!arg.typeListAttr.empty())
            return types.append(required(*m_op.findAttr(arg.typeListAttr)).types());
        DType dtype = arg.typeIndex < 0 ? arg.dtype : m_bound[arg.typeIndex];
        if (dtype == DType::Invalid) {
            dtype = required(m_op.attrs[arg.typeIndex]).type();
            checkAllowed(arg, dtype);
        }
        if (arg.numberAttr.empty())
            return types.push_back(dtype);
        const int64_t count = required(*m_op.findAttr(arg.numberAttr)).integer();
        if (count < 0 || count > kMaxListLength)
            fail("{} cannot have {} outputs", m_op.name, count);
        types.resize(types.size() + count, dtype);
    }

private:
    int lengthOf(size_t input) const { return m_op.hasListInput ? m_lengths[input] : 1; }

    AttrValue required(const AttrDef& def) const {
        AttrValue value = valueOf(def);
        if (value.kind() == AttrKind::None)
            fail(m_code, "{} needs the attribute {}", m_op.name, def.name);
        return value;
    }

    void checkAllowed(const ArgDef& arg, DType dtype) const {
        const DTypeSet allowed = m_op.attrs[arg.typeIndex].allowed;
        if (!allowed.contains(dtype))
            fail(m_code, "'{}' of {} cannot be {}. It may be: {}", arg.name, m_op.name, dtype, allowed.toString());
    }

    void bind(const ArgDef& arg, DType dtype) {
        if (arg.typeIndex < 0) {
            if (arg.typeListAttr.empty() && dtype != arg.dtype)
                fail(m_code, "input '{}' of {} is {}, but must be {}", arg.name, m_op.name, dtype, arg.dtype);
            return;
        }
        DType& bound = m_bound[arg.typeIndex];
        if (bound == DType::Invalid)
            checkAllowed(arg, dtype);
        else if (bound != dtype)
            fail(m_code, "input '{}' of {} is {}, but '{}' is {}. Give them one dtype with tf.cast", arg.name,
                 m_op.name, dtype, m_op.inputs[m_op.attrs[arg.typeIndex].impliedBy].name, bound);
        bound = dtype;
    }

    const OpDef& m_op;
    std::span<const DType> m_inputs;
    const Attrs& m_attrs;
    ErrorCode m_code;
    SmallVector<DType, 16> m_bound;
    SmallVector<int, 4> m_lengths;
};

} // namespace

ValueType ValueType::of(const Tensor& tensor) {
    const Payload* payload = tensor.anyPayload();
    return {tensor.dtype(), tensor.shape(), payload ? payload->handleData() : nullptr};
}

const AttrValue& attrOrDefault(const OpDef& op, const Attrs& attrs, std::string_view name) {
    if (const AttrValue* given = attrs.find(name))
        return *given;
    const AttrDef* def = op.findAttr(name);
    if (!def || def->defaultValue.kind() == AttrKind::None)
        fail("{} needs the attribute {}", op.name, name);
    return def->defaultValue;
}

const AttrValue& OpContext::attr(std::string_view name) const {
    return attrOrDefault(*m_op, *m_attrs, name);
}

void ShapeContext::forward(int index, int input) {
    m_outputs[index].shape = shape(input);
    m_outputs[index].handle = handle(input);
}

Tensor& KernelContext::allocate(int index, const Shape& shape) {
    Tensor& output = m_outputs[index];
    // A plan leaves small outputs in place between runs.
    if (!output || !output.isUnique() || output.dtype() != m_outputTypes[index] || output.shape() != shape)
        output = Tensor(m_outputTypes[index], shape);
    return output;
}

Tensor& KernelContext::reuse(int index, const Shape& shape, std::initializer_list<int> inputs) {
    for (const int candidate : inputs) {
        const Tensor& dead = input(candidate);
        if (isDonated(candidate) && dead.isUnique() && dead.dtype() == m_outputTypes[index] && dead.shape() == shape)
            return m_outputs[index] = dead;
    }
    return allocate(index, shape);
}

Shape KernelContext::inferredShape(int index) const {
    ValueTypes outputs(outputCount());
    for (int i = 0; i < outputCount(); ++i)
        outputs[i].dtype = m_outputTypes[i];
    ActualShapes context(*this, outputs);
    if (op().shapeRule)
        op().shapeRule(context);
    return std::move(outputs[index].shape);
}

DTypes resolveTypes(const OpDef& op, std::span<const DType> inputs, const Attrs& attrs, ErrorCode code) {
    const TypeResolver resolver(op, inputs, attrs, code);
    DTypes types;
    for (const ArgDef& arg : op.outputs)
        resolver.appendOutputs(arg, types);
    return types;
}

SmallVector<int, 4> inputLengths(const OpDef& op, int inputCount, const Attrs& attrs) {
    const bool severalLists = std::ranges::count_if(op.inputs, &ArgDef::isList) > 1;
    SmallVector<int, 4> lengths;
    int open = 0;
    int64_t left = inputCount;
    for (const ArgDef& arg : op.inputs) {
        const int64_t length = arg.isList() && !severalLists ? -1 : givenLength(arg, attrs);
        lengths.push_back(static_cast<int>(length));
        open += length < 0;
        left -= std::max<int64_t>(length, 0);
    }
    // Several open lists share one number attribute, and so have one length.
    if (left < 0 || (open == 0 ? left != 0 : left % open != 0))
        fail("{} cannot take {} inputs", op.name, inputCount);
    for (int& length : lengths) {
        if (length < 0 && open > 0)
            length = static_cast<int>(left / open);
    }
    return lengths;
}

SmallVector<int, 4> outputLengths(const OpDef& op, std::span<const DType> inputs, const Attrs& attrs) {
    const TypeResolver resolver(op, inputs, attrs, ErrorCode::InvalidArgument);
    SmallVector<int, 4> lengths;
    for (const ArgDef& arg : op.outputs) {
        DTypes types;
        resolver.appendOutputs(arg, types);
        lengths.push_back(static_cast<int>(types.size()));
    }
    return lengths;
}

Attrs completeAttrs(const OpDef& op, std::span<const DType> inputs, const Attrs& attrs) {
    const TypeResolver resolver(op, inputs, attrs, ErrorCode::InvalidArgument);
    Attrs complete = attrs;
    for (const AttrDef& def : op.attrs) {
        if (AttrValue value = resolver.valueOf(def); value.kind() != AttrKind::None)
            complete.set(def.name, std::move(value));
    }
    return complete;
}

} // namespace tfscope::runtime
