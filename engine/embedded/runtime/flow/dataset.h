#pragma once

#include "runtime/graph/function.h"

#include <functional>

namespace tfscope::runtime {

/// Gives the components of the next element, or nothing at the end. It is not called again after that.
using Cursor = std::function<std::optional<Tensors>()>;

inline constexpr int64_t kInfiniteCardinality = -1;
inline constexpr int64_t kUnknownCardinality = -2;

/// The variant behind tf.data.Dataset: a recipe that any number of cursors can follow.
struct Dataset : Payload {
    int64_t cardinality = kUnknownCardinality;
    std::function<Cursor()> open;
};
using DatasetPtr = std::shared_ptr<const Dataset>;

Tensor makeDataset(int64_t cardinality, std::function<Cursor()> open);
DatasetPtr datasetOf(const Tensor& handle);
/// A dataset of elements that are already there.
Tensor datasetOfElements(std::vector<Tensors> elements);

/// A function attribute with the values that it captured, which are the op's inputs [first, last).
class BoundFunction {
public:
    BoundFunction(const KernelContext& context, std::string_view attr, int first, int last);
    Tensors operator()(Tensors arguments) const;
    /// For a function that gives one bool.
    bool holdsFor(const Tensors& element) const;

private:
    FunctionPtr m_function;
    Tensors m_captures;
};

/// Defines an op that makes a dataset. The output and the attributes that describe elements are added.
OpBuilder defineDatasetOp(std::string_view nameAndInputs);
Tensors inputRange(const KernelContext& context, int first, int last);
int64_t scalarInput(const KernelContext& context, int index, std::string_view what, int64_t minimum);

/// A cursor that a thread keeps up to `depth` elements ahead of its reader.
Cursor readAhead(Cursor source, size_t depth);
/// Ends those threads. Python must not shut down while one may still call into it.
void stopReadingAhead();

} // namespace tfscope::runtime
