// What a trace can know of a tensor's value.

#include "runtime/core/dispatch.h"
#include "runtime/graph/graph.h"

namespace tfscope::runtime {

namespace {

constexpr int64_t kMaxEvaluatedElements = 4096;

/// Evaluates constant expressions, and gives up after so many nodes that a long chain cannot make tracing quadratic.
class StaticEvaluator {
public:
    Tensor value(Output output) {
        const Node& node = *output.node;
        if (node.is("Const"))
            return node.attr("value").tensor();
        if (--m_budget < 0)
            return {};
        if (node.is("Placeholder")) {
            const Value external = node.graph->capturedBy(node);
            return external.node() ? value(external.output()) : Tensor();
        }
        if (node.inputs.size() == 1) {
            if (Tensor answer = answerFromShape(*node.op, node.inputs[0].type(), output.type().dtype))
                return answer;
        }
        if (node.is("StridedSlice")) {
            if (Tensor answer = knownPartOfShape(output))
                return answer;
        }
        if (!isFoldable(*node.op) || output.type().shape.elementCount() > kMaxEvaluatedElements)
            return {};
        Tensors inputs;
        for (const Output& input : node.inputs) {
            inputs.push_back(value(input));
            if (!inputs.back())
                return {};
        }
        return tryRun(node, inputs, output.index);
    }

    Shape shape(Output output) {
        const Node& node = *output.node;
        const ValueType& type = output.type();
        if (!kIntegerTypes.contains(type.dtype) || type.shape.rank() > 1 || --m_budget < 0)
            return Shape::unknown();
        Shape known = Shape::unknown();
        if (node.is("Shape")) {
            known = node.inputs[0].type().shape;
        } else if (node.is("ShapeN")) {
            known = node.inputs[output.index].type().shape;
        } else if (node.is("Identity") || (node.is("Cast") && kIndexTypes.contains(node.inputs[0].type().dtype))) {
            known = shape(node.inputs[0]);
        } else if (node.is("Placeholder")) {
            if (const Value external = node.graph->capturedBy(node); external.node())
                known = shape(external.output());
        } else if (node.is("Pack")) {
            known = Shape();
            for (const Output& input : node.inputs) {
                const Tensor size = StaticEvaluator().value(input);
                known.dims().push_back(size && size.size() == 1 ? size.integerAt() : kUnknownDim);
            }
        } else if (node.is("ConcatV2")) {
            known = Shape();
            for (size_t i = 0; i + 1 < node.inputs.size(); ++i)
                known = known + shape(node.inputs[i]);
        } else if (const Tensor sizes = node.is("StridedSlice") ? slicedShape(node) : value(output)) {
            known = sizes.rank() == 0 && sizes.integerAt() == -1 ? Shape::unknown() : Shape(sizes.integers());
        }
        const int64_t length = type.shape.rank() == 1 ? type.shape[0] : -1;
        return known.hasRank() || length > kMaxEvaluatedElements ? known : Shape::ofRank(static_cast<int>(length));
    }

private:
    static Tensor tryRun(const Node& node, std::span<const Tensor> inputs, int index) {
        try {
            return runOp(*node.op, inputs, node.attrs)[index];
        } catch (const Error&) {
            return {}; // The run will report it.
        }
    }

    /// A slice of a partly known shape vector, with -1 for what is unknown.
    Tensor slicedShape(const Node& node) {
        const ValueType& source = node.inputs[0].type();
        const Shape sizes = source.shape.rank() == 1 ? shape(node.inputs[0]) : Shape::unknown();
        if (!sizes.hasRank() || !kIndexTypes.contains(source.dtype))
            return {};
        Tensors inputs{Tensor::ofIntegers(sizes.dims(), source.dtype)};
        for (size_t i = 1; i < node.inputs.size(); ++i) {
            inputs.push_back(value(node.inputs[i]));
            if (!inputs.back())
                return {};
        }
        return tryRun(node, inputs, 0);
    }

    Tensor knownPartOfShape(Output output) {
        Tensor sizes = slicedShape(*output.node);
        return sizes && Shape(sizes.integers()).isFullyKnown() ? sizes : Tensor();
    }

    int m_budget = 256;
};

} // namespace

Tensor constantValue(Output output) {
    return StaticEvaluator().value(output);
}

Tensor constantValue(const Value& value) {
    return value.isEager() ? value.tensor() : constantValue(value.output());
}

Shape valueAsShape(Output output) {
    return StaticEvaluator().shape(output);
}

Shape valueAsShape(const Value& value) {
    if (!value.isEager())
        return valueAsShape(value.output());
    const Tensor& sizes = value.tensor();
    return sizes.rank() == 0 && sizes.integerAt() == -1 ? Shape::unknown() : Shape(sizes.integers());
}

} // namespace tfscope::runtime
