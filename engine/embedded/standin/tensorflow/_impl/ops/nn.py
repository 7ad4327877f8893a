"""Activations, normalisation, losses, dropout and embeddings."""

from __future__ import annotations

import functools
import math
import numbers
from typing import Any, Callable

from tensorflow._impl.core.api import Tensor, constant, convert_to_tensor, dtypes, errors, is_tensor, op, scope
from tensorflow._impl.exports import export, unsupported
from tensorflow._impl.ops import random, shapes
from tensorflow._impl.ops.arguments import Name, TensorLike, export_op, static_int
from tensorflow._impl.ops.arithmetic import add
from tensorflow._impl.ops.creation import zeros_like
from tensorflow._impl.ops.indexing import gather
from tensorflow._impl.ops.joining import concat
from tensorflow._impl.ops.norms import clip_by_norm
from tensorflow._impl.ops.reductions import reduce_logsumexp, reduce_mean, reduce_sum
from tensorflow._impl.ops.stateless import stateless_uniform

relu = export_op("Relu", "nn.relu")
export_op("Relu6", "nn.relu6")
export_op("Elu", "nn.elu")
export_op("Selu", "nn.selu")
export_op("Softplus", "math.softplus", "nn.softplus")
export_op("Softsign", "math.softsign", "nn.softsign")
export_op("L2Loss", "nn.l2_loss")


@export("nn.leaky_relu")
def leaky_relu(features: TensorLike, alpha: float = 0.2, name: Name = None) -> Tensor:
    with scope(name, "LeakyRelu") as name:
        features = convert_to_tensor(features, name="features")
        if features.dtype.is_integer:
            features = shapes.cast(features, dtypes.float32)
        return op("LeakyRelu", features, alpha=float(alpha), name=name)


@export("nn.gelu")
def gelu(features: TensorLike, approximate: bool = False, name: Name = None) -> Tensor:
    with scope(name, "Gelu"):
        x = convert_to_tensor(features, name="features")
        if not x.dtype.is_floating:
            raise ValueError(f"tf.nn.gelu needs floats, not {x.dtype.name}.")
        if approximate:
            cubic = shapes.cast(0.044715, x.dtype)
            return 0.5 * x * (1.0 + op("Tanh", math.sqrt(2 / math.pi) * (x + cubic * op("Pow", x, 3))))
        return 0.5 * x * op("Erfc", -x * shapes.cast(math.sqrt(0.5), x.dtype))


@export("nn.silu", "nn.swish")
def silu(features: TensorLike, beta: TensorLike = 1.0) -> Tensor:
    x = convert_to_tensor(features, name="features")
    return x * op("Sigmoid", shapes.cast(convert_to_tensor(beta, name="beta"), x.dtype) * x)


@export("nn.crelu")
def crelu(features: TensorLike, axis: int = -1, name: Name = None) -> Tensor:
    with scope(name, "CRelu") as name:
        x = convert_to_tensor(features, name="features")
        return relu(concat([x, -x], axis, name))


@export("nn.bias_add")
def bias_add(value: TensorLike, bias: TensorLike, data_format: str | None = None, name: Name = None) -> Tensor:
    if data_format is not None:
        if not data_format.startswith("NC") and not (data_format.startswith("N") and data_format.endswith("C")):
            raise ValueError(f"The data format must be like 'N...C' or 'NC...', not {data_format!r}.")
        data_format = "NCHW" if data_format.startswith("NC") else "NHWC"
    return op("BiasAdd", value, bias, data_format=data_format, name=name)


def _along_last_axis(op_name: str, logits: TensorLike, axis: TensorLike, name: Name) -> Tensor:
    logits = convert_to_tensor(logits)
    given, axis = axis, -1 if axis is None else static_int(axis)
    if axis == -1 or (logits.ndim is not None and axis == logits.ndim - 1):
        return op(op_name, logits, name=name)
    if axis is None or logits.ndim is None:
        logarithms = logits - reduce_logsumexp(logits, given, keepdims=True)
        return op("Exp" if op_name == "Softmax" else "Identity", logarithms, name=name)
    order = list(range(logits.ndim))
    if not -logits.ndim <= axis < logits.ndim:
        raise errors.InvalidArgumentError(None, None, f"Axis {axis} does not exist in shape {logits.shape}.")
    order[axis], order[-1] = order[-1], order[axis]
    return shapes.transpose(op(op_name, shapes.transpose(logits, order)), order, name=name)


@export("nn.softmax", "math.softmax")
def softmax(logits: TensorLike, axis: TensorLike = None, name: Name = None) -> Tensor:
    return _along_last_axis("Softmax", logits, axis, name)


@export("nn.log_softmax", "math.log_softmax")
def log_softmax(logits: TensorLike, axis: TensorLike = None, name: Name = None) -> Tensor:
    return _along_last_axis("LogSoftmax", logits, axis, name)


def _as_rows(x: Tensor) -> Tensor:
    return x if x.ndim == 2 else shapes.reshape(x, [-1, shapes.shape(x)[-1]])


@export("nn.softmax_cross_entropy_with_logits")
def softmax_cross_entropy_with_logits(
    labels: TensorLike, logits: TensorLike, axis: int = -1, name: Name = None
) -> Tensor:
    with scope(name, "softmax_cross_entropy_with_logits") as name:
        logits = convert_to_tensor(logits, name="logits")
        labels = shapes.cast(convert_to_tensor(labels, name="labels"), logits.dtype)
        if axis != -1:
            order = list(range(len(logits.shape)))
            order.append(order.pop(axis))
            logits, labels = shapes.transpose(logits, order), shapes.transpose(labels, order)
        loss = op("SoftmaxCrossEntropyWithLogits", _as_rows(logits), _as_rows(labels), name=name)[0]
        return loss if logits.ndim == 2 else shapes.reshape(loss, shapes.shape(logits)[:-1])


@export("nn.sparse_softmax_cross_entropy_with_logits")
def sparse_softmax_cross_entropy_with_logits(labels: TensorLike, logits: TensorLike, name: Name = None) -> Tensor:
    with scope(name, "SparseSoftmaxCrossEntropyWithLogits"):
        labels, logits = convert_to_tensor(labels), convert_to_tensor(logits)
        label_shape = shapes.shape(labels)
        known = labels._dims is not None and logits._dims is not None
        if (
            logits.ndim == 0
            or known
            and (
                labels.ndim != logits.ndim - 1
                or None not in labels._dims + logits._dims
                and labels._dims != logits._dims[:-1]
            )
        ):
            raise ValueError(
                f"Logits of shape {logits.shape} need labels of that shape less its last axis, not {labels.shape}."
            )
        op_name = "SparseSoftmaxCrossEntropyWithLogits"
        if logits.ndim == 2:
            return op(op_name, logits, labels)[0]
        return shapes.reshape(op(op_name, _as_rows(logits), shapes.reshape(labels, [-1]))[0], label_shape)


def _labels_and_logits(labels: TensorLike, logits: TensorLike) -> tuple[Tensor, Tensor]:
    if labels is None or logits is None:
        raise ValueError("Both labels and logits are needed.")
    logits, labels = convert_to_tensor(logits, name="logits"), convert_to_tensor(labels, name="labels")
    if not labels.shape.is_compatible_with(logits.shape):
        raise ValueError(f"Labels and logits must have one shape, but have {labels.shape} and {logits.shape}.")
    return labels, logits


@export("nn.sigmoid_cross_entropy_with_logits")
def sigmoid_cross_entropy_with_logits(
    labels: TensorLike = None, logits: TensorLike = None, name: Name = None
) -> Tensor:
    with scope(name, "logistic_loss") as name:
        labels, x = _labels_and_logits(labels, logits)
        # max(x, 0) - x z + log(1 + exp(-|x|)), by selections, which unlike max and abs have the right gradient at 0.
        zero = zeros_like(x)
        positive = x >= zero
        rectified, negated = op("Select", positive, x, zero), op("Select", positive, -x, x)
        return add(rectified - x * labels, op("Log1p", op("Exp", negated)), name=name)


@export("nn.weighted_cross_entropy_with_logits")
def weighted_cross_entropy_with_logits(
    labels: TensorLike, logits: TensorLike, pos_weight: TensorLike, name: Name = None
) -> Tensor:
    with scope(name, "logistic_loss") as name:
        labels, x = _labels_and_logits(labels, logits)
        return add((1 - labels) * x, (1 + (pos_weight - 1) * labels) * op("Softplus", -x), name=name)


@export("nn.log_poisson_loss")
def log_poisson_loss(
    targets: TensorLike, log_input: TensorLike, compute_full_loss: bool = False, name: Name = None
) -> Tensor:
    with scope(name, "log_poisson_loss"):
        counts, log_rate = _labels_and_logits(targets, log_input)
        loss = op("Exp", log_rate) - log_rate * counts
        if not compute_full_loss:
            return loss
        stirling = counts * op("Log", counts) - counts + 0.5 * op("Log", 2 * math.pi * counts)
        return loss + op("SelectV2", (counts >= 0) & (counts <= 1), zeros_like(counts), stirling)


@export("nn.compute_average_loss")
def compute_average_loss(
    per_example_loss: TensorLike, sample_weight: TensorLike = None, global_batch_size: TensorLike = None
) -> Tensor:
    loss = convert_to_tensor(per_example_loss)
    if sample_weight is not None:
        loss = loss * shapes.cast(sample_weight, loss.dtype)
    count = shapes.shape(loss)[0] if global_batch_size is None else global_batch_size
    return op("DivNoNan", reduce_sum(loss), shapes.cast(count, loss.dtype))


@export("nn.weighted_moments")
def weighted_moments(
    x: TensorLike, axes: TensorLike, frequency_weights: TensorLike, keepdims: bool = False, name: Name = None
) -> tuple[Tensor, Tensor]:
    with scope(name, "weighted_moments"):
        x = convert_to_tensor(x, name="x")
        weights = shapes.cast(frequency_weights, x.dtype) + zeros_like(x)
        total = reduce_sum(weights, axes, keepdims=True)
        mean = op("DivNoNan", reduce_sum(weights * x, axes, keepdims=True), total)
        variance = op("DivNoNan", reduce_sum(weights * op("SquaredDifference", x, mean), axes, keepdims=True), total)
        return (mean, variance) if keepdims else (shapes.squeeze(mean, axes), shapes.squeeze(variance, axes))


@export("nn.moments")
def moments(
    x: TensorLike, axes: TensorLike, shift: None = None, keepdims: bool = False, name: Name = None
) -> tuple[Tensor, Tensor]:
    with scope(name, "moments"):
        x = convert_to_tensor(x)
        wide = shapes.cast(x, dtypes.float32) if x.dtype == dtypes.float16 else x
        mean = reduce_mean(wide, axes, keepdims=True, name="mean")
        squares = op("SquaredDifference", wide, shapes.stop_gradient(mean))
        variance = reduce_mean(squares, axes, keepdims=True, name="variance")
        if not keepdims:
            mean, variance = shapes.squeeze(mean, axes), shapes.squeeze(variance, axes)
        return shapes.cast(mean, x.dtype), shapes.cast(variance, x.dtype)


@export("nn.batch_normalization")
def batch_normalization(
    x: TensorLike,
    mean: TensorLike,
    variance: TensorLike,
    offset: TensorLike,
    scale: TensorLike,
    variance_epsilon: TensorLike,
    name: Name = None,
) -> Tensor:
    with scope(name, "batchnorm"):
        gain = op("Rsqrt", variance + variance_epsilon)
        if scale is not None:
            gain = gain * scale
        scaled = x * shapes.cast(gain, x.dtype)
        return scaled + shapes.cast(-mean * gain if offset is None else offset - mean * gain, x.dtype)


def _dropped(x: TensorLike, rate: TensorLike, noise_shape: TensorLike, uniform: Callable[..., Tensor]) -> Tensor:
    if isinstance(rate, numbers.Real) and not 0 <= float(rate) < 1:
        raise ValueError(f"The dropout rate must lie in [0, 1), but it is {rate}.")
    x = convert_to_tensor(x, name="x")
    if not x.dtype.is_floating:
        raise ValueError(f"Dropout scales its input, so it needs floats, not {x.dtype.name}.")
    if is_tensor(rate):
        rate.shape.assert_has_rank(0)
        if rate.dtype != x.dtype:
            raise ValueError(f"The dropout rate is {rate.dtype.name}, but the input is {x.dtype.name}.")
        scaled = op("RealDiv", x, op("Sub", constant(1, x.dtype), rate))
    elif not isinstance(rate, numbers.Real):
        raise ValueError(f"The dropout rate must be a number or a scalar tensor, not {rate!r}.")
    elif rate == 0:
        return x
    else:
        scaled = op("Mul", x, constant(1 / (1 - float(rate)), x.dtype))
    if noise_shape is None:
        noise_shape = shapes.shape(x)
    elif not is_tensor(noise_shape):
        noise_shape = [shapes.shape(x)[axis] if size is None else size for axis, size in enumerate(noise_shape)]
    keep = uniform(noise_shape, dtype=x.dtype) >= rate
    result = op("SelectV2", keep, scaled, constant(0, x.dtype))
    result.set_shape(x.shape)
    return result


@export("nn.dropout")
def dropout(
    x: TensorLike, rate: TensorLike, noise_shape: TensorLike = None, seed: int | None = None, name: Name = None
) -> Tensor:
    with scope(name, "dropout"):
        return _dropped(x, rate, noise_shape, functools.partial(random.uniform, seed=seed))


@export("nn.experimental.stateless_dropout")
def stateless_dropout(
    x: TensorLike,
    rate: TensorLike,
    seed: TensorLike,
    rng_alg: Any = None,
    noise_shape: TensorLike = None,
    name: Name = None,
) -> Tensor:
    with scope(name, "stateless_dropout"):
        return _dropped(x, rate, noise_shape, functools.partial(stateless_uniform, seed=seed, alg=rng_alg))


@export("nn.embedding_lookup")
def embedding_lookup(params: TensorLike, ids: TensorLike, max_norm: TensorLike = None, name: Name = None) -> Tensor:
    if isinstance(params, list):
        if len(params) != 1:
            raise unsupported("tf.nn.embedding_lookup on a table in several shards")
        params = params[0]
    with scope(name, "embedding_lookup") as name:
        ids = convert_to_tensor(ids, name="ids")
        rows = gather(params, ids, name=name)
        if max_norm is not None:
            rows = clip_by_norm(rows, max_norm, list(range(ids.ndim, rows.ndim)))
        return shapes.identity(rows)
