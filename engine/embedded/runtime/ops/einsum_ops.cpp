// Einstein summation of one or two operands: each is rearranged into a batch of matrices, and these are multiplied.

#include "runtime/ops/matmul.h"
#include "runtime/ops/shape_rules.h"
#include "runtime/ops/tensor_math.h"
#include "runtime/ops/tensor_moves.h"
#include "runtime/ops/value_math.h"

#include <algorithm>
#include <array>

namespace tfscope::runtime::ops {
namespace {

/// One character an axis. The axes that an ellipsis stands for are characters below 'A', which count from the last.
using Labels = std::string;
constexpr std::string_view kEllipsis = "...";
constexpr int kMaxEllipsisAxes = 40;

bool hasLabel(std::string_view labels, char label) {
    return labels.find(label) != std::string_view::npos;
}

/// The distinct labels that satisfy `keep`, in order.
template <class Predicate>
Labels labelsWhere(std::string_view labels, const Predicate& keep) {
    Labels kept;
    for (const char label : labels) {
        if (label != '.' && keep(label) && !hasLabel(kept, label))
            kept += label;
    }
    return kept;
}

/// The subscripts of each operand, and then of the result.
std::vector<std::string> termsOf(const OpContext& c) {
    const std::string& equation = c.attr("equation").string();
    const size_t arrow = equation.find("->");
    const size_t comma = std::min(equation.find(','), arrow);
    if (arrow == std::string::npos || c.inputCount() != (comma < arrow ? 2 : 1))
        fail("'{}' is not an equation with an arrow and {} operands", equation, c.inputCount());
    std::vector<std::string> terms{equation.substr(0, comma), equation.substr(arrow + 2)};
    if (comma < arrow)
        terms.insert(terms.begin() + 1, equation.substr(comma + 1, arrow - comma - 1));
    return terms;
}

Labels expandEllipsis(std::string term, int axes) {
    const size_t at = term.find(kEllipsis);
    if (at != std::string::npos)
        term.erase(at, kEllipsis.size());
    if (!std::ranges::all_of(term, [](char label) { return label >= 'A'; }) || axes > kMaxEllipsisAxes)
        fail("'{}' is not a list of subscripts", term);
    for (int axis = 1; at != std::string::npos && axis <= axes; ++axis)
        term.insert(at, 1, static_cast<char>(axis));
    return term;
}

/// An equation matched with the shapes of its operands, whose ranks are known.
struct Contraction {
    Contraction(const std::vector<std::string>& terms, std::span<const Shape> shapes) {
        sizes.fill(kUnknownDim);
        int ellipsisAxes = 0;
        for (size_t i = 0; i < shapes.size(); ++i) {
            const int spare = shapes[i].rank() - static_cast<int>(expandEllipsis(terms[i], 0).size());
            operands.push_back(expandEllipsis(terms[i], spare));
            if (std::ssize(operands[i]) != shapes[i].rank())
                fail("the subscripts '{}' do not fit shape {}", terms[i], shapes[i]);
            for (int axis = 0; axis < shapes[i].rank(); ++axis) {
                const char label = operands[i][axis];
                const int64_t size = shapes[i][axis];
                sizes[label] =
                    label <= ellipsisAxes ? broadcastShapes({sizes[label]}, {size})[0] : mergeDims(sizes[label], size);
            }
            ellipsisAxes = std::max(ellipsisAxes, spare);
        }
        result = expandEllipsis(terms.back(), ellipsisAxes);
        if (ellipsisAxes > 0 && !hasLabel(result, 1))
            fail("the result '{}' needs an ellipsis, as the operands have one", terms.back());
        for (const char label : result) {
            if (!hasLabel(operands.front(), label) && !hasLabel(operands.back(), label))
                fail("the result's subscript {} is in no operand", label);
        }
    }

    Shape shapeOfLabels(const Labels& labels) const {
        Dims dims;
        for (const char label : labels)
            dims.push_back(sizes[label]);
        return dims;
    }

    int64_t countOf(const Labels& labels) const { return shapeOfLabels(labels).elementCount(); }

    /// How to walk a tensor with subscripts `own` along the labels `order`. A repeated label walks the diagonal.
    static Layout walk(const Shape& shape, const Labels& own, const Labels& order) {
        const Dims steps = broadcastSteps(shape, shape.rank());
        Layout layout{0, Dims(order.size(), 0)};
        for (size_t axis = 0; axis < own.size(); ++axis)
            layout.steps[order.find(own[axis])] += steps[axis];
        return layout;
    }

    /// The operand with the axes `kept`, summed over its others.
    Tensor arranged(const Tensor& x, const Labels& own, const Labels& kept) const {
        const Labels summed = labelsWhere(own, [&](char label) { return !hasLabel(kept, label); });
        const Shape shape = shapeOfLabels(kept + summed);
        const Tensor moved =
            own == kept + summed && shape == x.shape() ? x : readStrided(x, walk(x.shape(), own, kept + summed), shape);
        return summed.empty() ? moved : reducedMiddle(moved, Reduction::Sum, countOf(kept), countOf(summed), 1);
    }

    Tensor asResult(const Tensor& values, const Labels& labels) const {
        const Shape shape = shapeOfLabels(result);
        if (labels == result)
            return values.reshaped(shape);
        Tensor out =
            labels.size() == result.size() ? Tensor(values.dtype(), shape) : Tensor::zeros(values.dtype(), shape);
        const Shape walked = shapeOfLabels(labels);
        copyStrided(out, walk(shape, result, labels), values, {0, stepsOf(walked)}, walked);
        return out;
    }

    std::vector<Labels> operands;
    Labels result;
    std::array<int64_t, 128> sizes;
};

void einsumShape(ShapeContext& c) {
    const std::vector<std::string> terms = termsOf(c);
    std::vector<Shape> shapes;
    for (int input = 0; input < c.inputCount(); ++input) {
        const bool open = terms[input].find(kEllipsis) != std::string::npos;
        if (open && !c.shape(input).hasRank())
            return;
        shapes.push_back(c.shape(input).hasRank() ? c.shape(input)
                                                  : Shape::ofRank(static_cast<int>(terms[input].size())));
    }
    const Contraction contraction(terms, shapes);
    c.set(0, contraction.shapeOfLabels(contraction.result));
}

void einsumKernel(KernelContext& c) {
    const Shape shapes[] = {c.input(0).shape(), c.input(c.inputCount() - 1).shape()};
    const Contraction sum(termsOf(c), std::span(shapes, c.inputCount()));
    const Labels& a = sum.operands.front();
    const Labels& b = sum.operands.back();
    const Labels batch = labelsWhere(sum.result, [&](char label) { return hasLabel(a, label) && hasLabel(b, label); });
    if (c.inputCount() == 1)
        return c.set(0, sum.asResult(sum.arranged(c.input(0), a, batch), batch));

    const Labels rows = labelsWhere(sum.result, [&](char label) { return !hasLabel(b, label); });
    const Labels columns = labelsWhere(sum.result, [&](char label) { return !hasLabel(a, label); });
    const Labels inner = labelsWhere(a, [&](char label) { return hasLabel(b, label) && !hasLabel(sum.result, label); });
    // An operand that already lies transposed is multiplied as it is.
    const bool flipA = a == batch + inner + rows;
    const bool flipB = b == batch + columns + inner;
    const auto matrices = [&](int input, const Labels& first, const Labels& second) {
        return sum.arranged(c.input(input), sum.operands[input], batch + first + second)
            .reshaped({sum.countOf(batch), sum.countOf(first), sum.countOf(second)});
    };
    const Tensor product =
        multiplyMatrices(flipA ? matrices(0, inner, rows) : matrices(0, rows, inner),
                         flipB ? matrices(1, columns, inner) : matrices(1, inner, columns), flipA, flipB);
    c.set(0, sum.asResult(product, batch + rows + columns));
}

Value einsum(std::span<const Value> operands, std::string_view from, std::string_view to) {
    return applyAll("Einsum", operands, {{"equation", fmt::format("{}->{}", from, to)}})[0];
}

/// An operand's gradient is the same sum with that operand and the result exchanged.
Value operandGradient(const GradientContext& c, const std::vector<std::string>& terms, int input) {
    const std::string& own = terms[input];
    Values others{c.upstream()};
    std::string from = terms.back();
    if (c.inputCount() == 2) {
        others.push_back(conjugate(c.input(1 - input)));
        from += "," + terms[1 - input];
    }
    const Labels all = labelsWhere(own, [](char) { return true; });
    const Labels reached = labelsWhere(own, [&](char label) { return hasLabel(from, label); });
    if (reached == all && !hasLabel(c.inputCount() == 2 ? from + own : "", '.'))
        return einsum(others, from, own);

    // Ones shaped like the operand restore the axes that it alone had, and show which axes were broadcast.
    const Value ones = einsum(Values{call("OnesLike", c.input(input))}, own, "..." + all);
    const Value spread = einsum(Values{einsum(others, from, "..." + reached), ones},
                                fmt::format("...{},...{}", reached, all), "..." + all);
    return einsum(Values{sumToShapeOf(spread, ones)}, "..." + all, own);
}

void defineEinsumOp() {
    defineOp("Einsum(inputs: N*T) -> (output: T)")
        .types("T", kNumericTypes)
        .attr("equation", AttrKind::String)
        .shape(einsumShape)
        .kernel(einsumKernel)
        .gradient([](GradientContext& c) {
            const std::vector<std::string> terms = termsOf(c);
            for (int input = 0; input < c.inputCount(); ++input) {
                if (c.needs(input))
                    c.set(input, operandGradient(c, terms, input));
            }
        });
}

const OpGroup kEinsumOp(defineEinsumOp);

} // namespace
} // namespace tfscope::runtime::ops
