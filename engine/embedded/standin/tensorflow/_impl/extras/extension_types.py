"""tf.experimental.ExtensionType: immutable records of tensors and static values, declared by annotations."""

from __future__ import annotations

import collections.abc
import inspect
import types
import typing
from typing import Any

from tensorflow._impl.core import dtypes, nest
from tensorflow._impl.core.specs import CompositeTensor, TensorSpec, TypeSpec
from tensorflow._impl.core.tensor_shape import TensorShape, as_shape
from tensorflow._impl.exports import ROOT as tf
from tensorflow._impl.exports import export
from tensorflow._impl.native import engine

_UNIONS = (typing.Union, getattr(types, "UnionType", typing.Union))


def _converted(value: Any, annotation: Any, for_spec: bool) -> Any:
    """Raises TypeError or ValueError when the value does not fit."""
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin in _UNIONS:
        for alternative in arguments:
            try:
                return _converted(value, alternative, for_spec)
            except (TypeError, ValueError):
                continue
    elif origin is tuple and isinstance(value, (tuple, list)):
        kinds = arguments[:1] * len(value) if arguments[1:] == (...,) else arguments
        if len(kinds) == len(value):
            return tuple(_converted(item, kind, for_spec) for item, kind in zip(value, kinds))
    elif origin in (collections.abc.Mapping, dict) and isinstance(value, collections.abc.Mapping):
        return {_converted(k, arguments[0], False): _converted(v, arguments[1], for_spec) for k, v in value.items()}
    elif annotation is engine.Tensor and not for_spec:
        return value if isinstance(value, engine.Tensor) else engine.convert_to_tensor(value)
    elif annotation is TensorShape or annotation is dtypes.DType:
        return as_shape(value) if annotation is TensorShape else dtypes.as_dtype(value)
    elif origin is None and isinstance(annotation, type):
        if for_spec and issubclass(annotation, (engine.Tensor, CompositeTensor)):
            if isinstance(value, TypeSpec) and issubclass(value.value_type, annotation):
                return value
        elif isinstance(value, annotation):
            return value
    raise TypeError(f"{value!r} is not {getattr(annotation, '__name__', annotation)}")


class _Record:
    """What values and their specs share: fields that are set once, and a repr of them."""

    _sealed = False
    _describes_values = False

    @classmethod
    def _fields(cls) -> dict[str, Any]:
        owner: Any = cls.value_type if cls._describes_values else cls  # type: ignore[attr-defined]
        if "_field_types" not in vars(owner):
            hints: dict[str, Any] = {}
            for base in reversed(owner.__mro__):
                if issubclass(base, ExtensionType) and base is not ExtensionType:
                    declared = types.SimpleNamespace(__annotations__=vars(base).get("__annotations__", {}))
                    scope = vars(inspect.getmodule(base) or typing)
                    hints.update(typing.get_type_hints(declared, scope, {base.__name__: base}))
            owner._field_types = {name: hint for name, hint in hints.items() if not name.startswith("_")}
        return owner._field_types

    @classmethod
    def _assembled(cls, values: dict[str, Any]) -> Any:
        record = object.__new__(cls)
        vars(record).update(values, _sealed=True)
        return record

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        owner = self.value_type if self._describes_values else type(self)  # type: ignore[attr-defined]
        empty = inspect.Parameter.empty
        parameters = [
            inspect.Parameter(name, inspect.Parameter.POSITIONAL_OR_KEYWORD, default=getattr(owner, name, empty))
            for name in self._fields()
        ]
        bound = inspect.Signature(parameters, __validate_parameters__=False).bind(*args, **kwargs)
        bound.apply_defaults()
        vars(self).update(bound.arguments)

    def _seal(self) -> None:
        for name, annotation in self._fields().items():
            if not hasattr(self, name):
                raise ValueError(f"the constructor of {type(self).__name__} did not set the field {name!r}")
            try:
                vars(self)[name] = _converted(getattr(self, name), annotation, self._describes_values)
            except (TypeError, ValueError) as error:
                raise TypeError(f"the field {name!r} of {type(self).__name__}: {error}") from None
        vars(self)["_sealed"] = True
        self.__validate__()

    def __validate__(self) -> None:
        pass

    def _values(self) -> dict[str, Any]:
        return {name: vars(self)[name] for name in self._fields()}

    def __setattr__(self, name: str, value: Any) -> None:
        if self._sealed or name not in self._fields():
            raise AttributeError(f"{type(self).__name__} is immutable, so {name!r} cannot be set")
        vars(self)[name] = value

    def __delattr__(self, name: str) -> None:
        raise AttributeError(f"{type(self).__name__} is immutable, so {name!r} cannot be deleted")

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={value!r}" for name, value in self._values().items())
        return f"{type(self).__qualname__}({fields})"


class _Sealing(type):
    def __call__(cls, *args: Any, **kwargs: Any) -> Any:
        record = super().__call__(*args, **kwargs)
        record._seal()
        return record


def _is_dynamic(leaf: Any) -> bool:
    return isinstance(leaf, (engine.Tensor, CompositeTensor))


@export("experimental.ExtensionTypeSpec")
class ExtensionTypeSpec(_Record, TypeSpec, metaclass=_Sealing):
    _describes_values = True

    @classmethod
    def from_value(cls, value: Any) -> Any:
        def describe(leaf: Any) -> Any:
            if isinstance(leaf, engine.Tensor):
                return TensorSpec(leaf.shape, leaf.dtype)
            return leaf._type_spec if isinstance(leaf, CompositeTensor) else leaf

        return cls._assembled(nest.map_leaves(describe, value._values()))

    def _serialize(self) -> Any:
        return tuple(self._values().items())

    @classmethod
    def _deserialize(cls, serialization: Any) -> Any:
        return cls._assembled(dict(serialization))

    @property
    def _component_specs(self) -> tuple[Any, ...]:
        return tuple(leaf for leaf in nest.flatten(tuple(self._values().values())) if isinstance(leaf, TypeSpec))

    def _to_components(self, value: Any) -> tuple[Any, ...]:
        return tuple(filter(_is_dynamic, nest.flatten(tuple(value._values().values()))))

    def _from_components(self, components: Any) -> Any:
        parts = iter(components)
        values = nest.map_leaves(
            lambda leaf: next(parts) if isinstance(leaf, TypeSpec) else leaf, tuple(self._values().values())
        )
        return self.value_type._assembled(dict(zip(self._fields(), values)))

    def _with_shapes(self, change: Any) -> Any:
        def changed(leaf: Any) -> Any:
            if isinstance(leaf, TensorSpec):
                return TensorSpec(change(leaf.shape), leaf.dtype)
            if isinstance(leaf, ExtensionTypeSpec):
                return leaf._with_shapes(change)
            return change(leaf) if isinstance(leaf, TensorShape) else leaf

        return self._assembled(nest.map_leaves(changed, self._values()))

    def _batch(self, batch_size: int | None) -> Any:
        return self._with_shapes(lambda shape: [batch_size] + shape)

    def _unbatch(self) -> Any:
        return self._with_shapes(lambda shape: shape[1:])


@export("experimental.ExtensionType", "experimental.BatchableExtensionType")
class ExtensionType(_Record, CompositeTensor, metaclass=_Sealing):
    Spec: Any = ExtensionTypeSpec

    def __init_subclass__(cls) -> None:
        custom = vars(cls).get("Spec")
        members = {k: v for k, v in vars(custom).items() if k not in ("__dict__", "__weakref__")} if custom else {}
        members.update(value_type=cls, __qualname__=f"{cls.__qualname__}.Spec", __module__=cls.__module__)
        cls.Spec = _Sealing(f"{cls.__name__}.Spec", (ExtensionTypeSpec,), members)

    @property
    def _type_spec(self) -> Any:
        return self.Spec.from_value(self)

    def __eq__(self, other: object) -> Any:
        if type(self) is not type(other) or not self._type_spec.is_compatible_with(other):
            return False
        same = tf.constant(True)
        for mine, theirs in zip(nest.flatten(self, True), nest.flatten(other, True)):
            same &= tf.reduce_all(tf.shape(mine) == tf.shape(theirs)) & tf.reduce_all(mine == theirs)
        return same

    def __ne__(self, other: object) -> Any:
        same = self == other
        return ~same if isinstance(same, engine.Tensor) else not same

    __hash__ = None  # type: ignore[assignment]

    def __reduce__(self) -> tuple[Any, ...]:
        return self._assembled, (self._values(),)


@export("experimental.extension_type.as_dict")
def as_dict(value: ExtensionType) -> dict[str, Any]:
    return value._values()
