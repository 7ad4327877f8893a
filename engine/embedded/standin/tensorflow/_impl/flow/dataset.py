"""tf.data.Dataset."""

from __future__ import annotations

import builtins
from collections.abc import Sequence
from typing import Any, Callable

import tensorflow as tf
from tensorflow._impl.core.api import (
    TensorShape,
    TensorSpec,
    convert_to_tensor,
    dtypes,
    executing_eagerly,
    get_static_value,
    is_tensor,
    nest,
    op,
    static_shape_value,
)
from tensorflow._impl.exports import export, lacks, unsupported
from tensorflow._impl.native import engine
from tensorflow._impl.ops.random import seed_attrs

from .elements import ElementFunction, as_arguments, as_element, common_spec, flat_attrs, map_parts, reshape_specs
from .generators import generator_handle, signature_from
from .iterators import HandleSpec, HandleValue, NumpyIterator, OwnedIterator
from .structures import rebuild, spec_of, tensors_of

AUTOTUNE = export("data.AUTOTUNE", "data.experimental.AUTOTUNE")(-1)
INFINITE = export("data.INFINITE_CARDINALITY", "data.experimental.INFINITE_CARDINALITY")(-1)
UNKNOWN = export("data.UNKNOWN_CARDINALITY", "data.experimental.UNKNOWN_CARDINALITY")(-2)

Function = Callable[..., Any]
Name = Any  # Names only label a dataset in TensorFlow's profiler.


def _count(value: Any, name: str) -> Any:
    return convert_to_tensor(value, dtypes.int64, name=name)


def _flag(value: Any, name: str) -> Any:
    return convert_to_tensor(value, dtypes.bool, name=name)


def _made_by(kind: str, element_spec: Any, *inputs: Any, **attrs: Any) -> Dataset:
    """Datasets among the inputs stand for their handles."""

    def as_input(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(as_input, value))
        return value._handle if isinstance(value, Dataset) else value

    dataset = Dataset(op(kind, *map(as_input, inputs), **attrs, **flat_attrs(element_spec)), element_spec)
    dataset._kind = kind.removesuffix("V2")
    return dataset


def _batch_axis(size: Any, drop_remainder: Any) -> Any:
    known = get_static_value(size) if get_static_value(drop_remainder) else None
    return TensorShape([None if known is None else int(known)])


@export("data.Dataset")
class Dataset(HandleValue):
    _staging_kind = "dataset"
    _kind = "VariantDataset"

    @property
    def _type_spec(self) -> DatasetSpec:
        return DatasetSpec(self.element_spec)

    def __repr__(self) -> str:
        return f"<_{self._kind} element_spec={self.element_spec}>"

    # Sources

    @staticmethod
    def from_tensors(tensors: Any, name: Name = None) -> Dataset:
        element = as_element(tensors)
        return _made_by("TensorDataset", spec_of(element), tensors_of(element))

    @staticmethod
    def from_tensor_slices(tensors: Any, name: Name = None) -> Dataset:
        whole = as_element(tensors)
        flat = tensors_of(whole)
        if not flat or any(tensor.ndim == 0 for tensor in flat):
            raise ValueError("Dataset.from_tensor_slices needs tensors with a first axis to slice along.")
        if len(sizes := {tensor.shape[0] for tensor in flat if tensor.ndim} - {None}) > 1:
            raise ValueError(f"The tensors to slice must have as many rows each, not {sorted(sizes)}.")
        return _made_by("TensorSliceDataset", reshape_specs(spec_of(whole), lambda shape: shape[1:]), flat)

    @staticmethod
    def range(*args: Any, output_type: Any = dtypes.int64, name: Name = None) -> Dataset:
        if not 1 <= len(args) <= 3:
            raise ValueError(f"Dataset.range takes one to three bounds, not {len(args)}.")
        bounds = (0, args[0], 1) if len(args) == 1 else (*args, 1)
        inputs = [_count(*pair) for pair in builtins.zip(bounds, ("start", "stop", "step"))]
        return _made_by("RangeDataset", TensorSpec([], output_type), *inputs)

    @staticmethod
    def counter(start: Any = 0, step: Any = 1, dtype: Any = dtypes.int64, name: Name = None) -> Dataset:
        stride = convert_to_tensor(step, dtype)
        ticks = Dataset.from_tensors(0).repeat()
        return ticks.scan(convert_to_tensor(start, dtype), lambda value, _: (value + stride, value))

    @staticmethod
    def from_generator(
        generator: Function,
        output_types: Any = None,
        output_shapes: Any = None,
        args: Any = None,
        output_signature: Any = None,
        name: Name = None,
    ) -> Dataset:
        signature = signature_from(output_types, output_shapes, output_signature)
        return Dataset(generator_handle(generator, signature, args), signature)

    @staticmethod
    def zip(*args: Any, datasets: Any = None, name: Name = None) -> Dataset:
        datasets = datasets or (args[0] if len(args) == 1 else args)

        def spec(dataset: Any) -> Any:
            if not isinstance(dataset, Dataset):
                raise TypeError(f"Dataset.zip needs datasets, in tuples or dicts, not a {type(dataset).__name__}.")
            return dataset.element_spec

        element_spec = map_parts(spec, datasets)
        return _made_by("ZipDataset", element_spec, nest.flatten(datasets))

    # Choosing and ordering elements

    def _derived(self, kind: str, *inputs: Any, **attrs: Any) -> Dataset:
        return _made_by(kind, self.element_spec, self, *inputs, **attrs)

    def repeat(self, count: Any = None, name: Name = None) -> Dataset:
        return self._derived("RepeatDataset", _count(-1 if count is None else count, "count"))

    def take(self, count: Any, name: Name = None) -> Dataset:
        return self._derived("TakeDataset", _count(count, "count"))

    def skip(self, count: Any, name: Name = None) -> Dataset:
        return self._derived("SkipDataset", _count(count, "count"))

    def shard(self, num_shards: Any, index: Any, name: Name = None) -> Dataset:
        return self._derived("ShardDataset", _count(num_shards, "num_shards"), _count(index, "index"))

    def shuffle(
        self, buffer_size: Any, seed: Any = None, reshuffle_each_iteration: bool | None = True, name: Name = None
    ) -> Dataset:
        chosen = seed_attrs(seed)
        seeds = [_count(chosen.get(label, 0), label) for label in ("seed", "seed2")]
        again = reshuffle_each_iteration is not False
        return self._derived(
            "ShuffleDataset", _count(buffer_size, "buffer_size"), *seeds, reshuffle_each_iteration=again
        )

    def prefetch(self, buffer_size: Any, name: Name = None) -> Dataset:
        return self._derived("PrefetchDataset", _count(AUTOTUNE if buffer_size is None else buffer_size, "buffer_size"))

    def cache(self, filename: str = "", name: Name = None) -> Dataset:
        if filename:
            raise unsupported("tf.data.Dataset.cache(filename=)")
        return self._derived("CacheDataset", "")

    def concatenate(self, dataset: Dataset, name: Name = None) -> Dataset:
        spec = common_spec(self.element_spec, dataset.element_spec, "The elements of the two datasets")
        return _made_by("ConcatenateDataset", spec, self, dataset)

    def enumerate(self, start: Any = 0, name: Name = None) -> Dataset:
        return Dataset.zip(Dataset.range(start, dtypes.int64.max), self)

    def apply(self, transformation_func: Callable[[Dataset], Dataset]) -> Dataset:
        dataset = transformation_func(self)
        if not isinstance(dataset, Dataset):
            raise TypeError(f"The function of Dataset.apply must return a dataset, not {type(dataset).__name__}.")
        return dataset

    # Functions of elements

    def _traced(self, function: Function, transformation: str) -> ElementFunction:
        return ElementFunction(function, as_arguments(self.element_spec), transformation)

    def map(
        self,
        map_func: Function,
        num_parallel_calls: Any = None,
        deterministic: bool | None = None,
        synchronous: bool | None = None,
        use_unbounded_threadpool: bool = False,
        name: Name = None,
    ) -> Dataset:
        traced = self._traced(map_func, "map")
        arguments = (traced.result_spec, self, traced.captures)
        if num_parallel_calls is None:
            return _made_by("MapDataset", *arguments, f=traced.function)
        calls = _count(num_parallel_calls, "num_parallel_calls")
        return _made_by("ParallelMapDatasetV2", *arguments, calls, f=traced.function)

    def _selected(self, kind: str, predicate: Function, transformation: str) -> Dataset:
        traced = self._traced(predicate, transformation)
        spec = traced.result_spec
        if not isinstance(spec, TensorSpec) or not spec.is_compatible_with(TensorSpec([], dtypes.bool)):
            raise ValueError(f"The predicate of Dataset.{transformation} must return a scalar tf.bool, not {spec}.")
        return self._derived(kind, traced.captures, predicate=traced.function)

    def filter(self, predicate: Function, name: Name = None) -> Dataset:
        return self._selected("FilterDataset", predicate, "filter")

    def take_while(self, predicate: Function, name: Name = None) -> Dataset:
        return self._selected("TakeWhileDataset", predicate, "take_while")

    def flat_map(self, map_func: Function, name: Name = None) -> Dataset:
        traced = self._traced(map_func, "flat_map")
        return _made_by("FlatMapDataset", _inner_spec(traced), self, traced.captures, f=traced.function)

    def interleave(
        self,
        map_func: Function,
        cycle_length: Any = None,
        block_length: Any = None,
        num_parallel_calls: Any = None,
        deterministic: bool | None = None,
        name: Name = None,
    ) -> Dataset:
        traced = self._traced(map_func, "interleave")
        cycle = _count(AUTOTUNE if cycle_length is None else cycle_length, "cycle_length")
        block = _count(1 if block_length is None else block_length, "block_length")
        inputs = (self, traced.captures, cycle, block)
        return _made_by("InterleaveDataset", _inner_spec(traced), *inputs, f=traced.function)

    def scan(self, initial_state: Any, scan_func: Function, name: Name = None) -> Dataset:
        initial = as_element(initial_state)
        traced, _ = ElementFunction.with_state(scan_func, initial, self.element_spec, "scan")
        state = tensors_of(initial)
        inputs = (self, state, traced.captures)
        types = [tensor.dtype for tensor in state]
        return _made_by("ScanDataset", traced.result_spec[1], *inputs, f=traced.function, Tstate=types)

    # Batches

    def batch(
        self,
        batch_size: Any,
        drop_remainder: Any = False,
        num_parallel_calls: Any = None,
        deterministic: bool | None = None,
        name: Name = None,
    ) -> Dataset:
        size, drop = _count(batch_size, "batch_size"), _flag(drop_remainder, "drop_remainder")
        spec = reshape_specs(self.element_spec, _batch_axis(size, drop).concatenate)
        return _made_by("BatchDatasetV2", spec, self, size, drop)

    def padded_batch(
        self,
        batch_size: Any,
        padded_shapes: Any = None,
        padding_values: Any = None,
        drop_remainder: Any = False,
        name: Name = None,
    ) -> Dataset:
        size, drop = _count(batch_size, "batch_size"), _flag(drop_remainder, "drop_remainder")
        own = self.element_spec
        if padded_shapes is None:
            padded_shapes = nest.map_structure(lambda part: part.shape, own)
        if not nest.is_nested(padding_values):
            padding_values = nest.map_structure(lambda _: padding_values, own)
        shapes = map_parts(_padded_shape, own, padded_shapes)
        paddings = nest.flatten(map_parts(_padding_value, own, padding_values))
        axis = _batch_axis(size, drop)
        spec = map_parts(lambda part, to: TensorSpec(axis.concatenate(static_shape_value(to)), part.dtype), own, shapes)
        inputs = (self, size, nest.flatten(shapes), paddings, drop)
        return _made_by("PaddedBatchDatasetV2", spec, *inputs, N=len(paddings))

    def unbatch(self, name: Name = None) -> Dataset:
        if any(shape.rank == 0 for shape in flat_attrs(self.element_spec)["output_shapes"]):
            raise ValueError("Dataset.unbatch needs elements with a first axis.")
        return _made_by("UnbatchDataset", reshape_specs(self.element_spec, lambda shape: shape[1:]), self)

    def window(
        self, size: Any, shift: Any = None, stride: Any = 1, drop_remainder: Any = False, name: Name = None
    ) -> Dataset:
        counts = (_count(size, "size"), _count(size if shift is None else shift, "shift"), _count(stride, "stride"))
        spec = nest.map_structure(DatasetSpec, self.element_spec)
        return _made_by("WindowDataset", spec, self, *counts, _flag(drop_remainder, "drop_remainder"))

    def group_by_window(
        self,
        key_func: Function,
        reduce_func: Function,
        window_size: Any = None,
        window_size_func: Function | None = None,
        name: Name = None,
    ) -> Dataset:
        if (window_size is None) == (window_size_func is None):
            raise ValueError("Dataset.group_by_window needs either window_size or window_size_func.")
        key_spec = TensorSpec([], dtypes.int64)
        size_of = window_size_func or (lambda _: window_size)
        key = self._traced(key_func, "group_by_window")
        reduce = ElementFunction(reduce_func, (key_spec, self._type_spec), "group_by_window")
        size = ElementFunction(lambda group: _count(size_of(group), "window_size"), (key_spec,), "group_by_window")
        if not isinstance(key.result_spec, TensorSpec) or not key.result_spec.dtype.is_integer:
            raise ValueError(f"key_func must return a scalar tf.int64, not {key.result_spec}.")
        attrs: dict[str, Any] = {}
        for role, traced in (("key_func", key), ("reduce_func", reduce), ("window_size_func", size)):
            attrs.update({role: traced.function, f"T{role}_other_arguments": [each.dtype for each in traced.captures]})
        inputs = (self, key.captures, reduce.captures, size.captures)
        return _made_by("GroupByWindowDataset", _inner_spec(reduce), *inputs, **attrs)

    def bucket_by_sequence_length(
        self,
        element_length_func: Function,
        bucket_boundaries: Sequence[int],
        bucket_batch_sizes: Sequence[int],
        padded_shapes: Any = None,
        padding_values: Any = None,
        pad_to_bucket_boundary: bool = False,
        no_padding: bool = False,
        drop_remainder: bool = False,
        name: Name = None,
    ) -> Dataset:
        if len(bucket_batch_sizes) != len(bucket_boundaries) + 1:
            raise ValueError("bucket_batch_sizes must have one more entry than bucket_boundaries.")

        def bucket_of(*element: Any) -> Any:
            length = tf.cast(element_length_func(*element), dtypes.int64)
            return tf.reduce_sum(tf.cast(_count(list(bucket_boundaries), "boundaries") <= length, dtypes.int64))

        def batch_size_of(bucket: Any) -> Any:
            return _count(list(bucket_batch_sizes), "batch_sizes")[bucket]

        def batched(bucket: Any, group: Dataset) -> Dataset:
            if no_padding:
                return group.batch(batch_size_of(bucket), drop_remainder)
            shapes = padded_shapes or nest.map_structure(lambda part: part.shape, self.element_spec)
            if pad_to_bucket_boundary:
                longest = _count(list(bucket_boundaries), "boundaries")[bucket] - 1

                def filled(_: Any, shape: Any) -> Any:
                    return _count([longest if size is None else size for size in TensorShape(shape).as_list()], "shape")

                shapes = map_parts(filled, self.element_spec, shapes)
            return group.padded_batch(batch_size_of(bucket), shapes, padding_values, drop_remainder)

        return self.group_by_window(bucket_of, batched, window_size_func=batch_size_of)

    # Consumers

    def __iter__(self) -> OwnedIterator:
        return OwnedIterator.over(self)

    def as_numpy_iterator(self) -> NumpyIterator:
        return NumpyIterator(self)

    def reduce(self, initial_state: Any, reduce_func: Function, name: Name = None) -> Any:
        initial = as_element(initial_state)
        traced, spec = ElementFunction.with_state(reduce_func, initial, self.element_spec, "reduce")
        attrs = flat_attrs(spec)
        inputs = (self._handle, tensors_of(initial), traced.captures)
        return rebuild(spec, op("ReduceDataset", *inputs, f=traced.function, Tstate=attrs["output_types"], **attrs))

    def get_single_element(self, name: Name = None) -> Any:
        return rebuild(self.element_spec, op("DatasetToSingleElement", self._handle, **flat_attrs(self.element_spec)))

    def cardinality(self) -> Any:
        return op("DatasetCardinality", self._handle)

    def __bool__(self) -> bool:
        return True

    def __len__(self) -> int:
        if not executing_eagerly():
            raise TypeError("len() of a dataset works eagerly only. Use its cardinality().")
        count = int(self.cardinality())
        if count < 0:
            raise TypeError(
                f"The dataset has no length: it is {'infinite' if count == INFINITE else 'of unknown size'}."
            )
        return count


export("data.experimental.cardinality")(Dataset.cardinality)


@export("data.DatasetSpec")
class DatasetSpec(HandleSpec):
    value_type = Dataset

    def __repr__(self) -> str:
        return f"DatasetSpec({self.element_spec!r}, TensorShape([]))"


def _inner_spec(traced: ElementFunction) -> Any:
    if not isinstance(traced.result_spec, DatasetSpec):
        raise TypeError(f"The function must return a dataset, not {traced.result_spec}.")
    return traced.result_spec.element_spec


def _padded_shape(part: Any, padded: Any) -> Any:
    if not is_tensor(padded):
        shape = TensorShape([None if size == -1 else size for size in padded] if isinstance(padded, list) else padded)
        if shape.rank is None:
            raise ValueError("Elements of unknown rank need padded_shapes.")
        padded = [-1 if size is None else size for size in shape.as_list()]
    vector = tf.cast(padded, dtypes.int64) if is_tensor(padded) else _count(padded, "padded_shape")
    if part.shape.rank not in (None, vector.shape[0]):
        raise ValueError(f"Elements of shape {part.shape} cannot be padded to a shape of rank {vector.shape[0]}.")
    return vector


def _padding_value(part: Any, value: Any) -> Any:
    padding = tf.zeros([], part.dtype) if value is None else convert_to_tensor(value, name="padding_value")
    if padding.ndim != 0:
        raise ValueError(f"A padding value must be a scalar, but has shape {padding.shape}.")
    if padding.dtype != part.dtype:
        raise TypeError(f"Elements of {part.dtype.name} cannot be padded with a {padding.dtype.name}.")
    return padding


lacks(
    Dataset,
    "tf.data.Dataset",
    "choose_from_datasets fingerprint ignore_errors list_files load options ragged_batch random rebatch "
    "rejection_resample sample_from_datasets save snapshot sparse_batch unique with_options",
)
if engine.recorder:
    engine.recorder.notify("datasets_defined", Dataset)
