#pragma once

#include "runtime/core/op_def.h"

namespace tfscope::runtime {

/// What is known of a tensor before it is computed.
struct ValueType {
    DType dtype = DType::Invalid;
    Shape shape = Shape::unknown();
    HandleDataPtr handle;

    static ValueType of(const Tensor& tensor);
};
using ValueTypes = SmallVector<ValueType, 1>;
using DTypes = SmallVector<DType, 8>;

/// One use of an op, as shape rules, kernels and gradients all see it. Inputs and outputs are counted flat: a list
/// argument takes as many positions as it has tensors.
class OpContext {
public:
    const OpDef& op() const { return *m_op; }
    int inputCount() const { return m_inputCount; }
    int outputCount() const { return m_outputCount; }
    /// The given value, or else the default: `attr("keep_dims").flag()`. For T or N, look at the inputs instead.
    const AttrValue& attr(std::string_view name) const;
    const Attrs& attrs() const { return *m_attrs; }

protected:
    OpContext(const OpDef& op, const Attrs& attrs, int inputCount, int outputCount)
        : m_op(&op), m_attrs(&attrs), m_inputCount(inputCount), m_outputCount(outputCount) {}

private:
    const OpDef* m_op;
    const Attrs* m_attrs;
    int m_inputCount;
    int m_outputCount;
};

/// A shape rule checks what is known of the inputs and sets the outputs' shapes; dtypes follow from the signature.
/// It runs on partial shapes during a trace, and on full ones with every input constant when a kernel asks for it.
class ShapeContext : public OpContext {
public:
    virtual DType dtype(int input) const = 0;
    virtual const Shape& shape(int input) const = 0;
    /// The input's value when it is known before the run, and otherwise no tensor.
    virtual Tensor constant(int input) const = 0;
    /// An integer vector read as a shape, as far as it is known. An entry that is -1 stays -1.
    virtual Shape valueAsShape(int input) const = 0;
    /// May be null.
    virtual HandleDataPtr handle(int input) const = 0;

    ValueType& output(int index) { return m_outputs[index]; }
    void set(int index, Shape shape) { m_outputs[index].shape = std::move(shape); }
    /// The output has the shape and handle data of the input.
    void forward(int index, int input);

protected:
    ShapeContext(const OpDef& op, const Attrs& attrs, int inputCount, std::span<ValueType> outputs)
        : OpContext(op, attrs, inputCount, static_cast<int>(outputs.size())), m_outputs(outputs) {}
    ~ShapeContext() = default;

private:
    std::span<ValueType> m_outputs;
};

/// A kernel reads its inputs, whose dtypes have been checked, and sets every output. It may run without the GIL, and on
/// several threads at once. It must check shapes, which allocate(index) and inferredShape() do by the op's shape rule.
class KernelContext : public OpContext {
public:
    /// Bit i of `donated` says that the caller has no further use for input i.
    KernelContext(const OpDef& op, const Attrs& attrs, std::span<Tensor* const> inputs, std::span<Tensor> outputs,
                  const DType* outputTypes, uint32_t donated)
        : OpContext(op, attrs, static_cast<int>(inputs.size()), static_cast<int>(outputs.size())),
          m_inputs(inputs.data()), m_outputs(outputs.data()), m_outputTypes(outputTypes), m_donated(donated) {}

    const Tensor& input(int index) const { return *m_inputs[index]; }
    /// The input itself if it was donated (input(index) is then gone), and otherwise another handle on it.
    Tensor take(int index) { return isDonated(index) ? std::move(*m_inputs[index]) : *m_inputs[index]; }
    DType outputType(int index) const { return m_outputTypes[index]; }

    void set(int index, Tensor tensor) { m_outputs[index] = std::move(tensor); }
    /// Makes an uninitialised output.
    Tensor& allocate(int index, const Shape& shape);
    Tensor& allocate(int index) { return allocate(index, inferredShape(index)); }
    /// As allocate(), but shares the elements of one of `inputs` if it is dead, unique, and of this dtype and shape.
    Tensor& reuse(int index, const Shape& shape, std::initializer_list<int> inputs);
    /// Runs the shape rule on the actual inputs.
    Shape inferredShape(int index) const;

private:
    bool isDonated(int index) const { return index < 32 && ((m_donated >> index) & 1U); }

    Tensor* const* m_inputs;
    Tensor* m_outputs;
    const DType* m_outputTypes;
    uint32_t m_donated;
};

/// Checks the inputs' dtypes and the attributes against the signature, and gives the outputs' dtypes. Mismatches are
/// thrown with `code`.
DTypes resolveTypes(const OpDef& op, std::span<const DType> inputs, const Attrs& attrs, ErrorCode code);

/// How many tensors each input argument takes, and each output argument gives.
SmallVector<int, 4> inputLengths(const OpDef& op, int inputCount, const Attrs& attrs);
SmallVector<int, 4> outputLengths(const OpDef& op, std::span<const DType> inputs, const Attrs& attrs);

/// Throws when there is neither.
const AttrValue& attrOrDefault(const OpDef& op, const Attrs& attrs, std::string_view name);

/// Every attribute, with defaults and with those that the inputs imply.
Attrs completeAttrs(const OpDef& op, std::span<const DType> inputs, const Attrs& attrs);

} // namespace tfscope::runtime
