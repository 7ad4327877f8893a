// Datasets that gather several elements into one.

#include "runtime/flow/dataset.h"

#include <algorithm>
#include <deque>
#include <map>

namespace tfscope::runtime {
namespace {

using Batch = std::vector<Tensors>;

Tensor stackComponent(const Batch& batch, size_t component) {
    const Tensor& first = batch[0][component];
    Tensor stacked(first.dtype(), Shape{std::ssize(batch)} + first.shape());
    for (int64_t i = 0; i < std::ssize(batch); ++i) {
        const Tensor& item = batch[i][component];
        if (item.shape() != first.shape() || item.dtype() != first.dtype())
            fail("elements of shapes {} and {} cannot share a batch: padded_batch pads them", first.shape(),
                 item.shape());
        copyElements(stacked, i * item.size(), item, 0, item.size());
    }
    return stacked;
}

/// Copies `item` into the leading corner of the block of `shape` that starts at `offset`.
void copyIntoCorner(Tensor& out, int64_t offset, const Shape& shape, const Tensor& item) {
    const int64_t rowLength = item.rank() == 0 ? 1 : item.dim(-1);
    for (int64_t from = 0; from < item.size(); from += rowLength) {
        int64_t to = offset;
        int64_t rest = from;
        int64_t stride = 1;
        for (int axis = item.rank() - 1; axis >= 0; --axis) {
            to += rest % item.dim(axis) * stride;
            rest /= item.dim(axis);
            stride *= shape[axis];
        }
        copyElements(out, to, item, from, rowLength);
    }
}

Tensor padComponent(const Batch& batch, size_t component, const Shape& wanted, const Tensor& padding) {
    Shape shape = wanted;
    for (const Tensors& element : batch) {
        const Tensor& item = element[component];
        if (item.rank() != wanted.rank() || item.dtype() != padding.dtype() || padding.rank() != 0)
            fail("an element of {} {} cannot be padded to {} {}", item.dtype(), item.shape(), padding.dtype(), wanted);
        for (int axis = 0; axis < item.rank(); ++axis) {
            if (wanted[axis] >= 0 && item.dim(axis) > wanted[axis])
                fail(ErrorCode::DataLoss, "an element of shape {} is larger than {}", item.shape(), wanted);
            shape[axis] = std::max(shape[axis], item.dim(axis));
        }
    }
    Tensor padded(padding.dtype(), Shape{std::ssize(batch)} + shape);
    for (int64_t i = 0; i < padded.size(); ++i)
        copyElements(padded, i, padding, 0, 1);
    for (int64_t i = 0; i < std::ssize(batch); ++i)
        copyIntoCorner(padded, i * shape.elementCount(), shape, batch[i][component]);
    return padded;
}

/// The batch size is input 1, and whether to drop a short batch is the last.
void setBatches(KernelContext& k, const std::function<Tensor(const Batch&, size_t)>& join) {
    const DatasetPtr input = datasetOf(k.input(0));
    const int64_t size = scalarInput(k, 1, "batch_size", 1);
    const bool dropShort = scalarInput(k, k.inputCount() - 1, "drop_remainder", 0) != 0;
    const int64_t count = input->cardinality;
    k.set(0, makeDataset(count < 0 ? count : count / size + (!dropShort && count % size != 0 ? 1 : 0), [=] {
              return [=, cursor = input->open()]() mutable -> std::optional<Tensors> {
                  Batch batch;
                  while (cursor && std::ssize(batch) < size) {
                      if (std::optional<Tensors> element = cursor())
                          batch.push_back(std::move(*element));
                      else
                          cursor = nullptr;
                  }
                  if (batch.empty() || (dropShort && std::ssize(batch) < size))
                      return {};
                  if (std::ranges::any_of(batch,
                                          [&](const Tensors& element) { return element.size() != batch[0].size(); }))
                      fail("the elements of a batch differ in structure");
                  Tensors joined;
                  for (size_t component = 0; component < batch[0].size(); ++component)
                      joined.push_back(join(batch, component));
                  return joined;
              };
          }));
}

void paddedBatchDataset(KernelContext& k) {
    const int count = (k.inputCount() - 3) / 2;
    setBatches(k, [shapes = inputRange(k, 2, 2 + count),
                   paddings = inputRange(k, 2 + count, 2 + 2 * count)](const Batch& batch, size_t component) {
        if (component >= shapes.size())
            fail("component {} has no padded shape", component);
        return padComponent(batch, component, shapes[component].integers(), paddings[component]);
    });
}

void windowDataset(KernelContext& k) {
    const DatasetPtr input = datasetOf(k.input(0));
    const int64_t size = scalarInput(k, 1, "size", 1);
    const int64_t shift = scalarInput(k, 2, "shift", 1);
    const int64_t stride = scalarInput(k, 3, "stride", 1);
    const bool dropShort = scalarInput(k, 4, "drop_remainder", 0) != 0;
    int64_t reach = 0; // From a window's first element to its last.
    if (__builtin_mul_overflow(size - 1, stride, &reach))
        fail("the window is too large");
    int64_t count = input->cardinality;
    if (const int64_t starts = dropShort && count >= 0 ? count - reach : count; count >= 0)
        count = starts > 0 ? (starts - 1) / shift + 1 : 0;
    k.set(0, makeDataset(count, [=] {
              return [=, cursor = input->open(), buffer = std::deque<Tensors>(),
                      skip = int64_t{0}]() mutable -> std::optional<Tensors> {
                  while (cursor && std::ssize(buffer) <= reach) {
                      std::optional<Tensors> element = cursor();
                      if (!element)
                          cursor = nullptr;
                      else if (skip > 0)
                          --skip;
                      else
                          buffer.push_back(std::move(*element));
                  }
                  if (buffer.empty() || (dropShort && std::ssize(buffer) <= reach))
                      return {};
                  Tensors windows;
                  for (size_t component = 0; component < buffer[0].size(); ++component) {
                      Batch items;
                      for (size_t i = 0; i < buffer.size(); i += stride)
                          items.push_back({buffer[i][component]});
                      windows.push_back(datasetOfElements(std::move(items)));
                  }
                  const int64_t dropped = std::min(shift, std::ssize(buffer));
                  buffer.erase(buffer.begin(), buffer.begin() + dropped);
                  skip = shift - dropped;
                  return windows;
              };
          }));
}

class WindowGrouper {
public:
    WindowGrouper(BoundFunction key, BoundFunction reduce, BoundFunction windowSize)
        : m_key(std::move(key)), m_reduce(std::move(reduce)), m_windowSize(std::move(windowSize)) {}

    Cursor over(Cursor input) const {
        WindowGrouper started = *this;
        started.m_input = std::move(input);
        return started;
    }

    std::optional<Tensors> operator()() {
        for (;;) {
            if (std::optional<Tensors> element = m_output ? m_output() : std::nullopt)
                return element;
            m_output = nullptr;
            const auto group = nextGroup();
            if (group == m_groups.end())
                return {};
            const Tensors reduced =
                m_reduce({Tensor::scalar(group->first), datasetOfElements(std::move(group->second))});
            m_groups.erase(group);
            m_output = datasetOf(only(reduced))->open();
        }
    }

private:
    static const Tensor& only(const Tensors& results) {
        if (results.size() != 1)
            fail("the functions of group_by_window each give one result");
        return results[0];
    }

    /// The next group to fill its window; after the input's end, the unfilled ones in the order of their keys.
    std::map<int64_t, Batch>::iterator nextGroup() {
        while (std::optional<Tensors> element = m_input ? m_input() : std::nullopt) {
            const int64_t key = only(m_key(*element)).integerAt();
            const auto group = m_groups.try_emplace(key).first;
            group->second.push_back(std::move(*element));
            if (std::ssize(group->second) >= only(m_windowSize({Tensor::scalar(key)})).integerAt())
                return group;
        }
        m_input = nullptr;
        return m_groups.begin();
    }

    BoundFunction m_key;
    BoundFunction m_reduce;
    BoundFunction m_windowSize;
    Cursor m_input;
    Cursor m_output;
    std::map<int64_t, Batch> m_groups;
};

void groupByWindowDataset(KernelContext& k) {
    const SmallVector<int, 4> lengths = inputLengths(k.op(), k.inputCount(), k.attrs());
    const int reduceStart = 1 + lengths[1];
    const int sizeStart = reduceStart + lengths[2];
    const WindowGrouper grouper({k, "key_func", 1, reduceStart}, {k, "reduce_func", reduceStart, sizeStart},
                                {k, "window_size_func", sizeStart, k.inputCount()});
    k.set(0, makeDataset(kUnknownCardinality,
                         [grouper, input = datasetOf(k.input(0))] { return grouper.over(input->open()); }));
}

void defineBatchingOps() {
    defineDatasetOp("BatchDatasetV2(input_dataset: variant, batch_size: int64, drop_remainder: bool)")
        .kernel([](KernelContext& k) { setBatches(k, stackComponent); });
    defineDatasetOp("PaddedBatchDatasetV2(input_dataset: variant, batch_size: int64, padded_shapes: N*int64, "
                    "padding_values: list(Toutput_types), drop_remainder: bool)")
        .kernel(paddedBatchDataset);
    defineDatasetOp("WindowDataset(input_dataset: variant, size: int64, shift: int64, stride: int64, "
                    "drop_remainder: bool)")
        .kernel(windowDataset);
    defineDatasetOp("GroupByWindowDataset(input_dataset: variant, "
                    "key_func_other_arguments: list(Tkey_func_other_arguments), "
                    "reduce_func_other_arguments: list(Treduce_func_other_arguments), "
                    "window_size_func_other_arguments: list(Twindow_size_func_other_arguments))")
        .attr("key_func", AttrKind::Function)
        .attr("reduce_func", AttrKind::Function)
        .attr("window_size_func", AttrKind::Function)
        .kernel(groupByWindowDataset);
}

const OpGroup kBatchingOps(defineBatchingOps);

} // namespace
} // namespace tfscope::runtime
