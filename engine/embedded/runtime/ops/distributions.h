#pragma once

// Samples from a stream. Each uses the stream's words as TensorFlow's CPU kernel does, and so gives the same numbers.

#include "runtime/core/tensor.h"
#include "runtime/ops/philox.h"

namespace tfscope::runtime::ops {

/// How many blocks an op sets aside for each number that it draws.
inline constexpr uint64_t kBlocksPerSample = 256;

/// These fill a float tensor.
void fillUniform(Tensor& out, Philox stream);
void fillNormal(Tensor& out, Philox stream);
/// Within two standard deviations.
void fillTruncatedNormal(Tensor& out, Philox stream);

/// These fill a tensor of 32 or 64-bit integers: with any value, or with those in [low, high).
void fillBits(Tensor& out, Philox stream);
void fillIntegers(Tensor& out, Philox stream, const Tensor& low, const Tensor& high);

Tensor shuffledRows(const Tensor& tensor, Philox stream);
/// For each row of logits, `count` class numbers, as int64.
Tensor sampleClasses(const Tensor& logits, int64_t count, Philox stream);

} // namespace tfscope::runtime::ops
