"""Checks against NumPy the paths that only large or odd shapes take: vector tails, blocks, packing and threads."""

import os
import threading

import numpy as np
import tensorflow as tf
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose, assert_array_equal

generator = np.random.default_rng(0)


def whole(*shape, dtype=np.float32):
    """Small integers, whose sums and products are exact in any order."""
    return generator.integers(-3, 4, shape).astype(dtype)


def check_products():
    shapes = [
        (1, 1, 1),
        (7, 33, 1),
        (1, 300, 70),
        (8, 16, 16),
        (13, 17, 300),
        (131, 257, 65),
        (50, 530, 290),
        (300, 9, 31),
    ]
    for dtype in (np.float32, np.float64):
        for rows, columns, depth in shapes:
            a, b = whole(rows, depth, dtype=dtype), whole(depth, columns, dtype=dtype)
            for flip_a, flip_b in np.ndindex(2, 2):
                product = tf.matmul(a.T if flip_a else a, b.T if flip_b else b, bool(flip_a), bool(flip_b))
                assert_array_equal(product, np.einsum("ij,jk", a, b, optimize=True))
    a, b = whole(3, 1, 37, 20), whole(5, 20, 41)
    assert_array_equal(tf.matmul(a, b), a @ b)
    assert_array_equal(tf.matmul(a, b[0]), a @ b[0])


def check_elementwise():
    x = generator.normal(0, 3, 100_003).astype(np.float32)
    pairs = {
        tf.exp: np.exp,
        tf.tanh: np.tanh,
        tf.sin: np.sin,
        tf.cos: np.cos,
        tf.sigmoid: lambda v: 1 / (1 + np.exp(-v)),
    }
    for ours, exact in pairs.items():
        assert_allclose(ours(x), exact(x.astype(np.float64)), rtol=2e-6, atol=2e-7)
        assert_array_equal(ours(x[5:8]), ours(x).numpy()[5:8])
    assert_allclose(tf.math.log(abs(x)), np.log(abs(x)), rtol=2e-6, atol=2e-7)
    assert_array_equal(tf.sqrt(abs(x)), np.sqrt(abs(x)))
    for left, right in [
        ((999, 67), (67,)),
        ((67,), (999, 67)),
        ((301, 1), (1, 203)),
        ((9, 1, 501), (17, 1)),
        ((), (70001,)),
    ]:
        a, b = whole(*left), whole(*right)
        assert_array_equal(tf.subtract(a, b), a - b)
        assert_array_equal(tf.where(a < b, a, b), np.minimum(a, b))


def check_reductions():
    for shape in [(200_003,), (30_011, 3), (3, 30_011), (41, 53, 37), (70, 1100)]:
        for dtype in (np.float32, np.float64, np.int32):
            x = whole(*shape, dtype=dtype)
            for chosen in np.ndindex(*[2] * x.ndim):
                axes = tuple(np.flatnonzero(chosen).tolist())
                assert_array_equal(tf.reduce_sum(x, axes), x.sum(axes))
                assert_array_equal(tf.reduce_max(np.cumsum(x, -1, dtype), axes), np.cumsum(x, -1).max(axes))
    logits = whole(301, 131)
    assert_allclose(tf.nn.softmax(logits), np.exp(logits) / np.exp(logits).sum(1, keepdims=True), rtol=1e-5)


def check_moves():
    for dtype in (np.float32, np.int64, np.uint8):
        x = np.arange(5 * 67 * 3 * 131).astype(dtype).reshape(5, 67, 3, 131)
        for order in [(3, 2, 1, 0), (0, 2, 1, 3), (0, 3, 2, 1), (2, 3, 0, 1)]:
            assert_array_equal(tf.transpose(x, order), x.transpose(order))
        assert_array_equal(tf.constant(x)[::-2, 3:, :, ::3], x[::-2, 3:, :, ::3])
        assert_array_equal(tf.concat([x, x[:, :5]], 1), np.concatenate([x, x[:, :5]], 1))


def check_windows():
    for channels, filters, stride in [(3, 16, 1), (17, 37, 2), (1, 5, 1)]:
        images, kernel = whole(5, 23, 19, channels), whole(3, 3, channels, filters)
        padded = np.pad(images, [(0, 0), (1, 1), (1, 1), (0, 0)])
        patches = sliding_window_view(padded, (3, 3), (1, 2))[:, ::stride, ::stride]
        sources = [tf.constant(images), tf.constant(kernel)]
        with tf.GradientTape() as tape:
            tape.watch(sources)
            result = tf.nn.conv2d(*sources, stride, "SAME")
        assert_array_equal(result, np.einsum("bhwcij,ijcf->bhwf", patches, kernel, optimize=True))
        upstream = whole(*result.shape)
        by_images, by_kernel = tape.gradient(result, sources, tf.constant(upstream))
        assert_array_equal(by_kernel, np.einsum("bhwcij,bhwf->ijcf", patches, upstream, optimize=True))
        expected = np.zeros_like(padded)
        for i, j in np.ndindex(3, 3):
            expected[:, i : i + 23 : stride, j : j + 19 : stride] += upstream @ kernel[i, j].T
        assert_array_equal(by_images, expected[:, 1:-1, 1:-1])

    images = tf.constant(whole(4, 16, 16, 19))
    with tf.GradientTape() as tape:
        tape.watch(images)
        pooled = tf.nn.max_pool2d(images, 2, 2, "VALID")
    pools = sliding_window_view(images.numpy(), (2, 2), (1, 2))[:, ::2, ::2].reshape(4, 8, 8, 19, 4)
    assert_array_equal(pooled, pools.max(-1))
    routed = sliding_window_view(tape.gradient(pooled, images).numpy(), (2, 2), (1, 2))[:, ::2, ::2]
    assert_array_equal(routed.reshape(pools.shape), np.eye(4)[pools.argmax(-1)])


def check_random_streams():
    for draw in (tf.random.stateless_uniform, tf.random.stateless_normal, tf.random.stateless_truncated_normal):
        assert_array_equal(draw([100_001], [1, 2])[:30_001], draw([30_001], [1, 2]))


def check_error_on_another_thread():
    divisors = np.ones(200_000, np.int32)
    divisors[-1] = 0
    try:
        tf.math.floordiv(divisors, divisors)
    except tf.errors.InvalidArgumentError:
        return
    raise AssertionError("the division by zero was lost")


def check_pool_from_threads_and_forks():
    x = whole(300, 300)
    expected = np.einsum("ij,jk", x, x)
    agreed = []
    threads = [
        threading.Thread(target=lambda: agreed.append((tf.matmul(x, x).numpy() == expected).all())) for _ in range(4)
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert agreed == [True] * 4
    if (child := os.fork()) == 0:
        os._exit(int((tf.matmul(x, x).numpy() != expected).any()))
    assert os.waitpid(child, 0)[1] == 0


for name, check in list(globals().items()):
    if name.startswith("check_"):
        check()
        print(name)
