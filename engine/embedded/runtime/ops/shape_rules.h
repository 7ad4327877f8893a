#pragma once

// What shape rules share. All of it works on partial shapes, and throws on what no tensor could satisfy.

#include "runtime/core/op_context.h"

namespace tfscope::runtime::ops {

/// An axis in [0, rank), from one that may count from the end.
int normalAxis(int64_t axis, int rank);

/// The shape, with unknown dimensions if it had no rank. `what` names it in the error.
Shape withRank(const Shape& shape, int rank, std::string_view what = "the input");
const Shape& withRankAtLeast(const Shape& shape, int rank, std::string_view what = "the input");

int64_t mergeDims(int64_t a, int64_t b);
Shape mergeShapes(const Shape& a, const Shape& b);
int64_t addDims(int64_t a, int64_t b);
int64_t multiplyDims(int64_t a, int64_t b);

std::optional<Dims> knownIntegers(const ShapeContext& context, int input);
/// The input must hold one element.
std::optional<int64_t> knownInteger(const ShapeContext& context, int input);
/// A vector of sizes, none negative.
Shape shapeFromInput(const ShapeContext& context, int input);

void scalarShape(ShapeContext& context);
void shapeOfFirstInput(ShapeContext& context);
void shapeOfAllInputs(ShapeContext& context);
void broadcastShapeOfInputs(ShapeContext& context);
/// For an op with inputs (tensor, axes) and the attribute keep_dims.
void reductionShape(ShapeContext& context);

} // namespace tfscope::runtime::ops
