"""Convolution and pooling. The kernels are two-dimensional and channels-last; other layouts are rearranged to fit."""

from __future__ import annotations

from typing import Any, Callable

import numpy as np

from tensorflow._impl.core.api import Tensor, convert_to_tensor, op, scope
from tensorflow._impl.exports import export, unsupported
from tensorflow._impl.ops import shapes
from tensorflow._impl.ops.arguments import Name, TensorLike
from tensorflow._impl.ops.joining import concat


def _channels_first(data_format: str | None) -> bool:
    return data_format is not None and data_format.startswith("NC")


def _per_axis(value: Any, spatial: int, data_format: str | None, what: str) -> list[int]:
    """One entry for each of batch, height, width and channels, from one for all spatial axes, each of them, or all."""
    entries = [1] if value is None else [int(entry) for entry in np.ravel(value)]
    if len(entries) == spatial + 2:
        batch, *entries, channels = [entries[0], *entries[2:], entries[1]] if _channels_first(data_format) else entries
    elif len(entries) in (1, spatial):
        batch, entries, channels = 1, entries * (spatial // len(entries)), 1
    else:
        raise ValueError(f"{what} must have 1, {spatial} or {spatial + 2} entries, but has {len(entries)}.")
    return [batch, *[1] * (2 - spatial), *entries, channels]


def _padding_attrs(padding: Any, spatial: int, data_format: str | None) -> dict[str, Any]:
    if isinstance(padding, str):
        return {"padding": padding}
    if (
        not isinstance(padding, (list, tuple))
        or len(padding) != spatial + 2
        or any(np.shape(p) != (2,) for p in padding)
    ):
        raise ValueError(
            f"The padding must be 'SAME', 'VALID' or a [before, after] pair for each axis, not {padding!r}."
        )
    pairs = [padding[0], *padding[2:], padding[1]] if _channels_first(data_format) else list(padding)
    pairs[1:1] = [[0, 0]] * (2 - spatial)
    return {"padding": "EXPLICIT", "explicit_paddings": [int(amount) for pair in pairs for amount in pair]}


def _on_images(x: TensorLike, spatial: int, data_format: str | None, apply: Callable[[Tensor], Tensor]) -> Tensor:
    """Calls `apply` on x as one batch of channels-last images, and gives the result x's layout."""
    if spatial > 2:
        raise unsupported("convolution and pooling in three dimensions")
    x = convert_to_tensor(x, name="input")
    if x.ndim is not None and x.ndim > spatial + 2:
        sizes = shapes.shape(x)
        merged = shapes.reshape(x, concat([[-1], sizes[-spatial - 1 :]], 0))
        result = _on_images(merged, spatial, data_format, apply)
        return shapes.reshape(result, concat([sizes[: -spatial - 1], shapes.shape(result)[1:]], 0))
    if _channels_first(data_format):
        result = _on_images(shapes.transpose(x, [0, *range(2, spatial + 2), 1]), spatial, None, apply)
        return shapes.transpose(result, [0, spatial + 1, *range(1, spatial + 1)])
    return apply(x) if spatial == 2 else shapes.squeeze(apply(shapes.expand_dims(x, -3)), [-3])


def _window_attrs(strides: Any, padding: Any, dilations: Any, spatial: int, data_format: str | None) -> dict[str, Any]:
    return {
        "strides": _per_axis(strides, spatial, data_format, "strides"),
        "dilations": _per_axis(dilations, spatial, data_format, "dilations"),
        **_padding_attrs(padding, spatial, data_format),
    }


@export("nn.conv2d")
def conv2d(
    input: TensorLike,
    filters: TensorLike,
    strides: Any,
    padding: Any,
    data_format: str = "NHWC",
    dilations: Any = None,
    name: Name = None,
) -> Tensor:
    attrs = _window_attrs(strides, padding, dilations, 2, data_format)
    return _on_images(input, 2, data_format, lambda x: op("Conv2D", x, filters, name=name, **attrs))


@export("nn.conv1d")
def conv1d(
    input: TensorLike,
    filters: TensorLike,
    stride: Any,
    padding: Any,
    data_format: str = "NWC",
    dilations: Any = None,
    name: Name = None,
) -> Tensor:
    attrs = _window_attrs(stride, padding, dilations, 1, data_format)
    with scope(name, "conv1d") as name:
        return _on_images(
            input, 1, data_format, lambda x: op("Conv2D", x, shapes.expand_dims(filters, 0), name=name, **attrs)
        )


@export("nn.convolution")
def convolution(
    input: TensorLike,
    filters: TensorLike,
    strides: Any = None,
    padding: Any = "VALID",
    data_format: str | None = None,
    dilations: Any = None,
    name: Name = None,
) -> Tensor:
    spatial = len(np.shape(filters) if not hasattr(filters, "shape") else filters.shape) - 2
    if spatial not in (1, 2):
        raise unsupported(f"tf.nn.convolution in {spatial} dimensions")
    convolve = conv1d if spatial == 1 else conv2d
    return convolve(input, filters, strides, padding, data_format or "N...C", dilations, name or "convolution")


@export("nn.atrous_conv2d")
def atrous_conv2d(value: TensorLike, filters: TensorLike, rate: int, padding: Any, name: Name = None) -> Tensor:
    return conv2d(value, filters, 1, padding, dilations=rate, name=name)


@export("nn.depthwise_conv2d")
def depthwise_conv2d(
    input: TensorLike,
    filter: TensorLike,
    strides: Any,
    padding: Any,
    data_format: str | None = None,
    dilations: Any = None,
    name: Name = None,
) -> Tensor:
    attrs = _window_attrs(strides, padding, dilations, 2, data_format)
    return _on_images(
        input, 2, data_format, lambda x: op("DepthwiseConv2dNative", x, filter, name=name or "depthwise", **attrs)
    )


@export("nn.separable_conv2d")
def separable_conv2d(
    input: TensorLike,
    depthwise_filter: TensorLike,
    pointwise_filter: TensorLike,
    strides: Any,
    padding: Any,
    data_format: str | None = None,
    dilations: Any = None,
    name: Name = None,
) -> Tensor:
    with scope(name, "separable_conv2d") as name:
        spread = depthwise_conv2d(input, depthwise_filter, strides, padding, data_format, dilations)
        return conv2d(spread, pointwise_filter, 1, "VALID", data_format or "NHWC", name=name)


def _transposed_convolution(spatial: int) -> None:
    public_name = f"conv{spatial}d_transpose"

    def convolve(
        input: TensorLike,
        filters: TensorLike,
        output_shape: TensorLike,
        strides: Any,
        padding: Any = "SAME",
        data_format: str | None = None,
        dilations: Any = None,
        name: Name = None,
    ) -> Tensor:
        attrs = _window_attrs(strides, padding, dilations, spatial, data_format)
        with scope(name, public_name) as name:
            sizes = convert_to_tensor(output_shape, name="input_sizes")
            if _channels_first(data_format):
                sizes = concat([sizes[:1], sizes[2:], sizes[1:2]], 0)
            if spatial == 1:
                sizes, filters = concat([sizes[:1], [1], sizes[1:]], 0), shapes.expand_dims(filters, 0)
            return _on_images(
                input, spatial, data_format, lambda x: op("Conv2DBackpropInput", sizes, filters, x, name=name, **attrs)
            )

    convolve.__name__ = convolve.__qualname__ = public_name
    export(f"nn.{public_name}")(convolve)


def _pooling(op_name: str, public_name: str, fixed_spatial: int | None, node_name: Name) -> Callable[..., Tensor]:
    def slide(
        input: TensorLike, ksize: Any, strides: Any, padding: Any, data_format: str | None = None, name: Name = None
    ) -> Tensor:
        spatial = fixed_spatial or len(convert_to_tensor(input).shape) - 2
        if spatial < 1:
            raise ValueError("The input of pooling needs a batch axis, a channel axis and at least one between them.")
        attrs = {
            "ksize": _per_axis(ksize, spatial, data_format, "ksize"),
            "strides": _per_axis(strides, spatial, data_format, "strides"),
            **_padding_attrs(padding, spatial, data_format),
        }
        with scope(name, node_name or f"MaxPool{spatial}d") as name:
            return _on_images(input, spatial, data_format, lambda x: op(op_name, x, name=name, **attrs))

    slide.__name__ = slide.__qualname__ = public_name
    return export(f"nn.{public_name}")(slide)


_transposed_convolution(1)
_transposed_convolution(2)
max_pool = _pooling("MaxPool", "max_pool", None, None)
_pooling("MaxPool", "max_pool1d", 1, "MaxPool1d")
_pooling("MaxPool", "max_pool2d", 2, "MaxPool2d")
avg_pool = _pooling("AvgPool", "avg_pool", None, "AvgPool")
_pooling("AvgPool", "avg_pool1d", 1, "AvgPool1D")
_pooling("AvgPool", "avg_pool2d", 2, "AvgPool2D")


@export("nn.pool")
def pool(
    input: TensorLike,
    window_shape: Any,
    pooling_type: str,
    strides: Any = None,
    padding: Any = "VALID",
    data_format: str | None = None,
    dilations: Any = None,
    name: Name = None,
) -> Tensor:
    if pooling_type not in ("MAX", "AVG"):
        raise ValueError(f"The pooling type must be 'MAX' or 'AVG', not {pooling_type!r}.")
    if dilations is not None and np.any(np.ravel(dilations) != 1):
        raise unsupported("tf.nn.pool(dilations=)")
    return (max_pool if pooling_type == "MAX" else avg_pool)(input, window_shape, strides, padding, data_format, name)


def _exchange_blocks(input: TensorLike, block: int, data_format: str, to_depth: bool) -> Tensor:
    def exchange(x: Tensor) -> Tensor:
        batch, height, width, depth = (
            shapes.shape(x)[axis] if size is None else size for axis, size in enumerate(x.shape)
        )
        if to_depth:
            parts = [batch, height // block, block, width // block, block, depth]
            result = [batch, height // block, width // block, depth * block**2]
        else:
            parts = [batch, height, width, block, block, depth // block**2]
            result = [batch, height * block, width * block, depth // block**2]
        return shapes.reshape(shapes.transpose(shapes.reshape(x, parts), [0, 1, 3, 2, 4, 5]), result)

    return _on_images(input, 2, data_format, exchange)


@export("nn.space_to_depth")
def space_to_depth(input: TensorLike, block_size: int, data_format: str = "NHWC", name: Name = None) -> Tensor:
    with scope(name, "SpaceToDepth"):
        return _exchange_blocks(input, block_size, data_format, to_depth=True)


@export("nn.depth_to_space")
def depth_to_space(input: TensorLike, block_size: int, data_format: str = "NHWC", name: Name = None) -> Tensor:
    with scope(name, "DepthToSpace"):
        return _exchange_blocks(input, block_size, data_format, to_depth=False)
