// Datasets that make elements, or choose and order those of others.

#include "runtime/flow/dataset.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <random>

namespace tfscope::runtime {
namespace {

using Element = std::optional<Tensors>;

Cursor slicesOf(Tensors components) {
    for (const Tensor& component : components) {
        if (component.rank() == 0 || component.dim(0) != components[0].dim(0))
            fail("to be sliced, all components need a first axis of the same size");
    }
    return [components, next = int64_t{0}]() mutable -> Element {
        if (components.empty() || next == components[0].dim(0))
            return {};
        Tensors element;
        for (const Tensor& component : components) {
            const Shape shape = component.shape().slice(1);
            element.push_back(component.slice(next * shape.elementCount(), shape));
        }
        ++next;
        return element;
    };
}

void tensorSliceDataset(KernelContext& k) {
    if (k.inputCount() == 0)
        fail("there is nothing to slice");
    const Cursor start = slicesOf(inputRange(k, 0, k.inputCount()));
    k.set(0, makeDataset(k.input(0).dim(0), [start] { return Cursor(start); }));
}

void unbatchDataset(KernelContext& k) {
    k.set(0, makeDataset(kUnknownCardinality, [input = datasetOf(k.input(0))] {
              return [batches = input->open(), rows = slicesOf({})]() mutable -> Element {
                  for (;;) {
                      if (Element row = rows())
                          return row;
                      Element batch = batches();
                      if (!batch)
                          return {};
                      rows = slicesOf(std::move(*batch));
                  }
              };
          }));
}

void rangeDataset(KernelContext& k) {
    const int64_t start = scalarInput(k, 0, "start", INT64_MIN);
    const int64_t stop = scalarInput(k, 1, "stop", INT64_MIN);
    const int64_t step = scalarInput(k, 2, "step", INT64_MIN);
    if (step == 0)
        fail("the step of a range cannot be 0");
    // Unsigned arithmetic, since the distance need not fit in 63 bits.
    const uint64_t distance = step > 0 ? static_cast<uint64_t>(stop) - start : static_cast<uint64_t>(start) - stop;
    const uint64_t stride = step > 0 ? step : -static_cast<uint64_t>(step);
    const uint64_t count = (step > 0 ? start < stop : start > stop) ? (distance - 1) / stride + 1 : 0;
    const std::vector<DType>& types = k.attr("output_types").types();
    const DType dtype = types.empty() ? DType::Int64 : types[0];
    k.set(0, makeDataset(count >= INT64_MAX ? kInfiniteCardinality : static_cast<int64_t>(count), [=] {
              return [=, done = uint64_t{0}]() mutable -> Element {
                  if (done == count)
                      return {};
                  const auto value = static_cast<int64_t>(start + done++ * step);
                  return Tensors{dtype == DType::Int64 ? Tensor::scalar(value)
                                                       : Tensor::filled(dtype, {}, static_cast<double>(value))};
              };
          }));
}

void repeatDataset(KernelContext& k) {
    const DatasetPtr input = datasetOf(k.input(0));
    const int64_t count = scalarInput(k, 1, "count", INT64_MIN);
    int64_t size = input->cardinality;
    if (count == 0 || size == 0)
        size = 0;
    else if (count < 0 || (size > 0 && __builtin_mul_overflow(size, count, &size)))
        size = kInfiniteCardinality;
    k.set(0, makeDataset(size, [=] {
              return [=, cursor = Cursor(), passes = int64_t{0}]() mutable -> Element {
                  if (Element element = cursor ? cursor() : Element())
                      return element;
                  while (passes++ != count) {
                      cursor = input->open();
                      if (Element element = cursor(); element || count < 0)
                          return element;
                  }
                  return {};
              };
          }));
}

/// The elements at `first`, `first + stride` and so on, `limit` at most. A negative limit is none.
void setSubsequence(KernelContext& k, int64_t first, int64_t stride, int64_t limit) {
    const DatasetPtr input = datasetOf(k.input(0));
    int64_t size = input->cardinality;
    if (size >= 0)
        size = size > first ? (size - first - 1) / stride + 1 : 0;
    if (limit == 0 || (limit > 0 && size != kUnknownCardinality))
        size = size < 0 ? limit : std::min(size, limit);
    k.set(0, makeDataset(size, [=] {
              return [=, cursor = input->open(), skip = first, given = int64_t{0}]() mutable -> Element {
                  if (given == limit)
                      return {};
                  for (; skip > 0; --skip) {
                      if (!cursor())
                          return {};
                  }
                  Element element = cursor();
                  skip = stride - 1;
                  ++given;
                  return element;
              };
          }));
}

void zipDataset(KernelContext& k) {
    std::vector<DatasetPtr> inputs;
    int64_t size = kInfiniteCardinality;
    for (int i = 0; i < k.inputCount(); ++i) {
        const int64_t own = inputs.emplace_back(datasetOf(k.input(i)))->cardinality;
        if (own != kInfiniteCardinality)
            size = size == kInfiniteCardinality ? own : std::min(size, own);
    }
    k.set(0, makeDataset(size, [inputs] {
              std::vector<Cursor> cursors;
              cursors.reserve(inputs.size());
              for (const DatasetPtr& input : inputs)
                  cursors.push_back(input->open());
              return [cursors = std::move(cursors)]() -> Element {
                  Tensors joined;
                  for (const Cursor& cursor : cursors) {
                      const Element part = cursor();
                      if (!part)
                          return {};
                      joined.append(*part);
                  }
                  return joined;
              };
          }));
}

void concatenateDataset(KernelContext& k) {
    const DatasetPtr head = datasetOf(k.input(0));
    const DatasetPtr tail = datasetOf(k.input(1));
    int64_t size = kUnknownCardinality;
    if (head->cardinality == kInfiniteCardinality || tail->cardinality == kInfiniteCardinality)
        size = kInfiniteCardinality;
    else if (head->cardinality >= 0 && tail->cardinality >= 0 &&
             __builtin_add_overflow(head->cardinality, tail->cardinality, &size))
        size = kInfiniteCardinality;
    k.set(0, makeDataset(size, [=] {
              return [cursor = head->open(), waiting = tail]() mutable {
                  Element element = cursor();
                  if (element || !waiting)
                      return element;
                  cursor = std::exchange(waiting, nullptr)->open();
                  return cursor();
              };
          }));
}

void shuffleDataset(KernelContext& k) {
    const DatasetPtr input = datasetOf(k.input(0));
    // A negative size, such as an unknown cardinality, asks for the whole dataset.
    const auto capacity = static_cast<size_t>(scalarInput(k, 1, "buffer_size", kUnknownCardinality));
    if (capacity == 0)
        fail("the buffer of a shuffle cannot be empty");
    auto seed = static_cast<uint64_t>(scalarInput(k, 2, "seed", INT64_MIN)) * 0x9E3779B97F4A7C15U +
                static_cast<uint64_t>(scalarInput(k, 3, "seed2", INT64_MIN));
    if (seed == 0)
        seed = std::random_device()();
    const uint64_t step = k.attr("reshuffle_each_iteration").flag() ? 0xD1B54A32D192ED03U : 0;
    const auto nextSeed = std::make_shared<std::atomic<uint64_t>>(seed);
    k.set(0, makeDataset(input->cardinality, [=] {
              return [capacity, cursor = input->open(), random = std::mt19937_64(nextSeed->fetch_add(step)),
                      buffer = std::vector<Tensors>()]() mutable -> Element {
                  while (cursor && buffer.size() < capacity) {
                      if (Element element = cursor())
                          buffer.push_back(std::move(*element));
                      else
                          cursor = nullptr;
                  }
                  if (buffer.empty())
                      return {};
                  std::swap(buffer[random() % buffer.size()], buffer.back());
                  Tensors chosen = std::move(buffer.back());
                  buffer.pop_back();
                  return chosen;
              };
          }));
}

void cacheDataset(KernelContext& k) {
    struct Store {
        std::mutex mutex;
        Tensor dataset; ///< Set once a cursor has read to the end.
    };
    const DatasetPtr input = datasetOf(k.input(0));
    k.set(0, makeDataset(input->cardinality, [input, store = std::make_shared<Store>()]() -> Cursor {
              if (const std::lock_guard lock(store->mutex); store->dataset)
                  return datasetOf(store->dataset)->open();
              return [store, cursor = input->open(), seen = std::vector<Tensors>()]() mutable {
                  Element element = cursor();
                  if (element) {
                      seen.push_back(*element);
                  } else {
                      const std::lock_guard lock(store->mutex);
                      store->dataset = datasetOfElements(std::move(seen));
                  }
                  return element;
              };
          }));
}

void prefetchDataset(KernelContext& k) {
    constexpr int64_t kAutotunedDepth = 4;
    const DatasetPtr input = datasetOf(k.input(0));
    const int64_t asked = scalarInput(k, 1, "buffer_size", -1);
    const int64_t depth = asked < 0 ? kAutotunedDepth : asked;
    k.set(0, makeDataset(input->cardinality,
                         [=] { return depth == 0 ? input->open() : readAhead(input->open(), depth); }));
}

void defineDatasetOps() {
    defineDatasetOp("TensorDataset(components: list(Toutput_types))").kernel([](KernelContext& k) {
        k.set(0, datasetOfElements({inputRange(k, 0, k.inputCount())}));
    });
    defineDatasetOp("TensorSliceDataset(components: list(Toutput_types))").kernel(tensorSliceDataset);
    defineDatasetOp("RangeDataset(start: int64, stop: int64, step: int64)").kernel(rangeDataset);
    defineDatasetOp("UnbatchDataset(input_dataset: variant)").kernel(unbatchDataset);
    defineDatasetOp("RepeatDataset(input_dataset: variant, count: int64)").kernel(repeatDataset);
    defineDatasetOp("TakeDataset(input_dataset: variant, count: int64)").kernel([](KernelContext& k) {
        setSubsequence(k, 0, 1, scalarInput(k, 1, "count", INT64_MIN));
    });
    defineDatasetOp("SkipDataset(input_dataset: variant, count: int64)").kernel([](KernelContext& k) {
        const int64_t count = scalarInput(k, 1, "count", INT64_MIN);
        setSubsequence(k, std::max<int64_t>(count, 0), 1, count < 0 ? 0 : -1);
    });
    defineDatasetOp("ShardDataset(input_dataset: variant, num_shards: int64, index: int64)")
        .kernel([](KernelContext& k) {
            const int64_t index = scalarInput(k, 2, "index", 0);
            const int64_t count = scalarInput(k, 1, "num_shards", 1);
            if (index >= count)
                fail("there is no shard {} among {}", index, count);
            setSubsequence(k, index, count, -1);
        });
    defineDatasetOp("ZipDataset(input_datasets: N*variant)").kernel(zipDataset);
    defineDatasetOp("ConcatenateDataset(input_dataset: variant, another_dataset: variant)").kernel(concatenateDataset);
    defineDatasetOp("ShuffleDataset(input_dataset: variant, buffer_size: int64, seed: int64, seed2: int64)")
        .attr("reshuffle_each_iteration", true)
        .kernel(shuffleDataset);
    defineDatasetOp("CacheDataset(input_dataset: variant, filename: string)").kernel(cacheDataset);
    defineDatasetOp("PrefetchDataset(input_dataset: variant, buffer_size: int64)").kernel(prefetchDataset);
}

const OpGroup kDatasetOps(defineDatasetOps);

} // namespace
} // namespace tfscope::runtime
