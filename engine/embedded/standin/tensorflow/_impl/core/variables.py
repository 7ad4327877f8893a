"""tf.Variable: a Python face on a resource handle."""

from __future__ import annotations

import enum
import weakref
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

from tensorflow._impl.exports import export, lacks
from tensorflow._impl.native import engine

from . import dtypes, errors
from .indexed_slices import IndexedSlices
from .scopes import current_name_prefix, init_scope
from .tensor_shape import TensorShape, as_shape
from .tensors import format_elements
from .tracing import initial_value_of, is_tracing, note_variable_creation

op = engine.op
convert_to_tensor = engine.convert_to_tensor

_by_handle: weakref.WeakValueDictionary[int, Variable] = weakref.WeakValueDictionary()


def variable_of(handle: Any) -> Variable | None:
    return _by_handle.get(handle._id)


@export("VariableSynchronization")
class VariableSynchronization(enum.Enum):
    AUTO, NONE, ON_WRITE, ON_READ = range(4)


@export("VariableAggregation")
class VariableAggregation(enum.Enum):
    NONE, SUM, MEAN, ONLY_FIRST_REPLICA = range(4)


def _scatter_method(kind: str) -> Callable[..., Variable]:
    def scatter(self: Variable, sparse_delta: Any, use_locking: bool = False, name: str | None = None) -> Variable:
        if not isinstance(sparse_delta, IndexedSlices):
            raise TypeError(f"a scatter update takes tf.IndexedSlices, not {type(sparse_delta).__name__}")
        updates = convert_to_tensor(sparse_delta.values, self.dtype)
        return self._updated(op(f"ResourceScatter{kind}", self, sparse_delta.indices, updates, name=name))

    return scatter


def _scatter_nd_method(kind: str) -> Callable[..., Variable]:
    def scatter(self: Variable, indices: Any, updates: Any, name: str | None = None) -> Variable:
        return self._updated(
            op(f"ResourceScatterNd{kind}", self, indices, convert_to_tensor(updates, self.dtype), name=name)
        )

    return scatter


def _refuse_in_place(self: Variable, other: Any) -> NoReturn:
    raise RuntimeError("a variable has no augmented assignment such as +=. Use assign, assign_add or assign_sub")


@export("Variable")
class Variable(engine.VariableBase):
    constraint = None
    initializer = None
    synchronization = VariableSynchronization.AUTO
    aggregation = VariableAggregation.NONE

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        if cls is Variable:
            return super().__new__(UnliftedInitializerVariable if is_tracing() else ResourceVariable)
        return super().__new__(cls)

    def __init__(
        self,
        initial_value: Any = None,
        trainable: bool | None = None,
        validate_shape: bool = True,
        caching_device: Any = None,
        name: str | None = None,
        variable_def: Any = None,
        dtype: Any = None,
        import_scope: Any = None,
        constraint: Any = None,
        synchronization: Any = VariableSynchronization.AUTO,
        aggregation: Any = VariableAggregation.NONE,
        shape: Any = None,
        experimental_enable_variable_lifting: bool = True,
    ) -> None:
        if initial_value is None:
            raise ValueError("a variable needs an initial_value")
        note_variable_creation()
        if trainable is None:
            trainable = synchronization is not VariableSynchronization.ON_READ
        value = initial_value() if callable(initial_value) else initial_value
        value = initial_value_of(convert_to_tensor(value, dtype, name="initial_value"))
        declared = value.shape if shape is None else as_shape(shape)
        if not declared.is_compatible_with(value.shape):
            raise ValueError(f"an initial value of shape {value.shape} does not fit the shape {declared}")
        with engine.GraphEntry():
            handle = op("VarHandleOp", dtype=value.dtype, shape=declared, _trainable=bool(trainable))
            op("AssignVariableOp", handle, value)
        self._attach(handle, bool(trainable), f"{current_name_prefix()}{name or 'Variable'}:0")
        self.constraint, self.synchronization, self.aggregation = constraint, synchronization, aggregation

    def _attach(self, handle: Any, trainable: bool, name: str) -> None:
        self._bind(handle)
        self.handle = handle
        self._dtype, self._shape = handle._handle_data
        self._trainable = trainable
        self._name = name
        _by_handle.setdefault(handle._id, self)

    @staticmethod
    def _of_handle(handle: Any, trainable: bool, name: str) -> Variable:
        variable = Variable.__new__(ResourceVariable)
        variable._attach(handle, trainable, name)
        return variable

    @property
    def device(self) -> str:
        with init_scope():
            return self.read_value().device

    @property
    def name(self) -> str:
        return self._name

    @property
    def dtype(self) -> dtypes.DType:
        return self._dtype

    @property
    def shape(self) -> TensorShape:
        return self._shape

    @property
    def _dims(self) -> Any:
        return self._shape._dims

    @property
    def ndim(self) -> int | None:
        return self._shape.rank

    @property
    def trainable(self) -> bool:
        return self._trainable

    def set_shape(self, shape: Any) -> None:
        self._shape = self._shape.merge_with(shape)

    def value(self) -> Any:
        return convert_to_tensor(self)

    def read_value(self) -> Any:
        with engine.scope("Read"):
            value = convert_to_tensor(self)
        return op("Identity", value)

    def sparse_read(self, indices: Any, name: str | None = None) -> Any:
        return op("ResourceGather", self, indices, dtype=self._dtype, name=name or "Gather")

    def gather_nd(self, indices: Any, name: str | None = None) -> Any:
        return op("ResourceGatherNd", self, indices, dtype=self._dtype, name=name)

    def is_initialized(self, name: str | None = None) -> Any:
        return op("VarIsInitializedOp", self, name=name)

    def numpy(self) -> Any:
        if not engine.executing_eagerly():
            raise errors.breaking(
                "tensor_as_array",
                NotImplementedError(
                    "a variable has no NumPy value while tracing, because the graph reads it on each call"
                ),
            )
        return convert_to_tensor(self).numpy()

    def _updated(self, operation: Any, read_value: bool = True) -> Any:
        """The result of an update: the variable again, which is read only if it is used."""
        if not read_value:
            return operation
        result = engine.VariableBase.__new__(_UnreadVariable)
        result._bind(self.handle)
        result.__dict__ = {**self.__dict__, "_name": "UnreadVariable", "op": operation}
        return result

    def assign(self, value: Any, use_locking: Any = None, name: str | None = None, read_value: bool = True) -> Any:
        value = convert_to_tensor(value, self._dtype)
        if not self._shape.is_compatible_with(value.shape):
            raise ValueError(
                f"the variable {self._name} of shape {self._shape} cannot take a value of shape {value.shape}"
            )
        validate = self._shape.is_fully_defined()
        return self._updated(op("AssignVariableOp", self, value, validate_shape=validate, name=name), read_value)

    def assign_add(self, delta: Any, use_locking: Any = None, name: str | None = None, read_value: bool = True) -> Any:
        return self._updated(op("AssignAddVariableOp", self, convert_to_tensor(delta, self._dtype), name), read_value)

    def assign_sub(self, delta: Any, use_locking: Any = None, name: str | None = None, read_value: bool = True) -> Any:
        return self._updated(op("AssignSubVariableOp", self, convert_to_tensor(delta, self._dtype), name), read_value)

    scatter_update = _scatter_method("Update")
    scatter_add = _scatter_method("Add")
    scatter_sub = _scatter_method("Sub")
    scatter_mul = _scatter_method("Mul")
    scatter_div = _scatter_method("Div")
    scatter_min = _scatter_method("Min")
    scatter_max = _scatter_method("Max")
    scatter_nd_update = _scatter_nd_method("Update")
    scatter_nd_add = _scatter_nd_method("Add")
    scatter_nd_sub = _scatter_nd_method("Sub")
    scatter_nd_min = _scatter_nd_method("Min")
    scatter_nd_max = _scatter_nd_method("Max")

    __iadd__ = __isub__ = __imul__ = __itruediv__ = __ipow__ = _refuse_in_place

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        return convert_to_tensor(self).__array__(dtype)

    def __bool__(self) -> bool:
        return bool(convert_to_tensor(self))

    def __int__(self) -> int:
        return int(convert_to_tensor(self))

    def __float__(self) -> float:
        return float(convert_to_tensor(self))

    def __complex__(self) -> complex:
        return complex(convert_to_tensor(self))

    def __iter__(self) -> Iterator[Any]:
        return iter(convert_to_tensor(self))

    def __copy__(self) -> Variable:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        arguments = self.value(), self._trainable, True, None, self._name.rpartition(":")[0] or None
        return Variable, arguments

    def __repr__(self) -> str:
        head = f"<tf.Variable '{self._name}' shape={self._shape} dtype={self._dtype.name}"
        if not engine.executing_eagerly() or type(self.handle) is not engine.EagerTensor:
            return head + ">"
        with engine.GraphEntry():
            return f"{head}, numpy={format_elements(convert_to_tensor(self), True)}>"


class ResourceVariable(Variable):
    pass


class UnliftedInitializerVariable(ResourceVariable):
    """TensorFlow's name for one that was made inside a tf.function."""


class _UnreadVariable(ResourceVariable):
    pass


lacks(
    Variable,
    "tf.Variable",
    "SaveSliceInfo batch_scatter_update count_up_to eval from_proto initialized_value load read_value_no_copy to_proto",
)
