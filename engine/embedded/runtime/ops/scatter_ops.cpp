// Writing or accumulating at indices, into tensors and into variables.

#include "runtime/ops/indices.h"
#include "runtime/ops/shape_rules.h"
#include "runtime/ops/tensor_math.h"
#include "runtime/ops/tensor_moves.h"
#include "runtime/ops/value_math.h"
#include "runtime/ops/variable_access.h"

#include <algorithm>

namespace tfscope::runtime::ops {
namespace {

/// How an update meets what is already there: the suffix of the op's name, and the binary op, if any.
struct Combiner {
    std::string_view suffix;
    std::string_view op;
};
constexpr Combiner kOverwrite{"Update", {}};
constexpr Combiner kAddition{"Add", "AddV2"};
constexpr Combiner kSubtraction{"Sub", "Sub"};
constexpr Combiner kLarger{"Max", "Maximum"};
constexpr Combiner kSmaller{"Min", "Minimum"};
constexpr Combiner kMultiplication{"Mul", "Mul"};
constexpr Combiner kDivision{"Div", "Div"};

std::string_view combinerOf(const OpContext& c) {
    return static_cast<const Combiner*>(c.op().data)->op;
}

OpBuilder defineCombining(fmt::format_string<std::string_view> signature, const Combiner& combiner) {
    return defineOp(fmt::vformat(signature, fmt::make_format_args(combiner.suffix)))
        .data(&combiner)
        .types("Tindices", kLookupIndexTypes);
}

void checkUpdatesAtCoordinates(const Shape& target, const Shape& indices, const Shape& updates) {
    withRankAtLeast(target, 1, "the tensor to update");
    const Shape expected = shapeAtCoordinates(indices, target);
    if (!expected.isCompatibleWith(updates))
        fail("indices of shape {} into shape {} need updates of shape {}, not {}", indices, target, expected, updates);
}

void scatterAtCoordinates(Tensor& target, std::string_view op, const Tensor& indices, const Tensor& updates) {
    if (indices.size() == 0 && updates.size() == 0)
        return;
    checkUpdatesAtCoordinates(target.shape(), indices.shape(), updates.shape());
    const Dims rows = checkedCoordinates(indices, target.shape());
    target = writable(std::move(target));
    scatterRows(target, op, rows, extent(target, static_cast<int>(indices.dim(-1))), updates);
}

void overwriteGradient(GradientContext& c) {
    c.set(0, apply("TensorScatterUpdate", {c.upstream(), c.input(1), zerosLike(c.input(2))}));
    c.set(2, call("GatherNd", c.upstream(), c.input(1)));
}

void accumulationGradient(GradientContext& c) {
    const Value picked = call("GatherNd", c.upstream(), c.input(1));
    c.set(0, c.upstream());
    c.set(2, combinerOf(c) == kSubtraction.op ? -picked : picked);
}

/// All that tie for the extreme, the old value included, share its gradient.
void scatteredExtremeGradient(GradientContext& c) {
    const Value& indices = c.input(1);
    const DType dtype = c.output().dtype();
    const Value keptOld = castTo(call("Equal", c.input(0), c.output()), dtype);
    const Value keptNew = castTo(call("Equal", c.input(2), call("GatherNd", c.output(), indices)), dtype);
    const Value share = c.upstream() / apply("TensorScatterAdd", {keptOld, indices, keptNew});
    c.set(0, share * keptOld);
    c.set(2, call("GatherNd", share, indices) * keptNew);
}

void defineScatterAtCoordinates(const Combiner& combiner, GradientRule gradient) {
    defineCombining("TensorScatter{}(tensor: T, indices: Tindices, updates: T) -> (output: T)", combiner)
        .attr("bad_indices_policy", "")
        .shape([](ShapeContext& c) {
            if (c.shape(1).elementCount() != 0)
                checkUpdatesAtCoordinates(c.shape(0), c.shape(1), c.shape(2));
            c.set(0, c.shape(0));
        })
        .kernel([](KernelContext& c) {
            Tensor result = c.take(0);
            scatterAtCoordinates(result, combinerOf(c), c.input(1), c.input(2));
            c.set(0, std::move(result));
        })
        .gradient(gradient);
    defineCombining("ResourceScatterNd{}(ref: resource, indices: Tindices, updates: T) -> ()", combiner)
        .attr("use_locking", true)
        .attr("bad_indices_policy", "")
        .effect(Effect::Writes)
        .shape([](ShapeContext& c) { checkUpdatesAtCoordinates(variableShape(c), c.shape(1), c.shape(2)); })
        .kernel([](KernelContext& c) {
            updateVariable(c, c.input(2).dtype(),
                           [&](Tensor& value) { scatterAtCoordinates(value, combinerOf(c), c.input(1), c.input(2)); });
        })
        .noGradient();
}

void checkRowUpdates(const Shape& target, const Shape& indices, const Shape& updates) {
    const Shape expected = indices + withRankAtLeast(target, 1, "the variable").slice(1);
    if (!updates.isScalar() && !expected.isCompatibleWith(updates))
        fail("indices of shape {} into shape {} need updates of shape {}, not {}", indices, target, expected, updates);
}

void defineScatterToRows(const Combiner& combiner) {
    defineCombining("ResourceScatter{}(resource: resource, indices: Tindices, updates: dtype) -> ()", combiner)
        .effect(Effect::Writes)
        .shape([](ShapeContext& c) { checkRowUpdates(variableShape(c), c.shape(1), c.shape(2)); })
        .kernel([](KernelContext& c) {
            updateVariable(c, c.input(2).dtype(), [&](Tensor& value) {
                checkRowUpdates(value.shape(), c.input(1).shape(), c.input(2).shape());
                const Dims rows = checkedIndices(c.input(1), value.dim(0));
                value = writable(std::move(value));
                scatterRows(value, combinerOf(c), rows, extent(value, 1), c.input(2));
            });
        })
        .noGradient();
}

void defineScatterOps() {
    defineOp("ScatterNd(indices: Tindices, updates: T, shape: Tindices) -> (output: T)")
        .types("Tindices", kLookupIndexTypes)
        .attr("bad_indices_policy", "")
        .shape([](ShapeContext& c) {
            c.set(0, shapeFromInput(c, 2));
            if (c.shape(0).elementCount() != 0)
                checkUpdatesAtCoordinates(c.output(0).shape, c.shape(0), c.shape(1));
        })
        .kernel([](KernelContext& c) {
            Tensor result = Tensor::zeros(c.outputType(0), c.inferredShape(0));
            scatterAtCoordinates(result, kAddition.op, c.input(0), c.input(1));
            c.set(0, std::move(result));
        })
        .gradient([](GradientContext& c) { c.set(1, call("GatherNd", c.upstream(), c.input(0))); });
    defineScatterAtCoordinates(kOverwrite, overwriteGradient);
    defineScatterAtCoordinates(kAddition, accumulationGradient);
    defineScatterAtCoordinates(kSubtraction, accumulationGradient);
    defineScatterAtCoordinates(kLarger, scatteredExtremeGradient);
    defineScatterAtCoordinates(kSmaller, scatteredExtremeGradient);
    for (const Combiner* combiner :
         {&kOverwrite, &kAddition, &kSubtraction, &kLarger, &kSmaller, &kMultiplication, &kDivision})
        defineScatterToRows(*combiner);
}

const OpGroup kScatterOps(defineScatterOps);

} // namespace
} // namespace tfscope::runtime::ops
