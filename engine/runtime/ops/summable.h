#pragma once

#include "runtime/core/tensor.h"

namespace tfscope::runtime {

/// The payload of a variant that gradients flow through, such as a list of tensors. AddN and ZerosLike call it.
class Summable : public Payload {
public:
    virtual PayloadPtr zerosLike() const = 0;
    virtual PayloadPtr plus(const Summable& other) const = 0;
};

} // namespace tfscope::runtime
