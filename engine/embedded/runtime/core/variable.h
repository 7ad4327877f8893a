#pragma once

#include "runtime/core/tensor.h"

#include <mutex>

namespace tfscope::runtime {

/// What a variable's resource handle points to. Readers share `value`, so an update writes in place only while it
/// isUnique(), and replaces it otherwise.
class Variable : public Payload {
public:
    explicit Variable(HandleData declared) : declared(std::make_shared<HandleData>(std::move(declared))) {}
    HandleDataPtr handleData() const override { return declared; }

    /// Throws FailedPrecondition before the first assignment.
    Tensor read() const {
        const std::lock_guard lock(mutex);
        if (!value)
            fail(ErrorCode::FailedPrecondition, "a variable was read before it was given a value");
        return value;
    }

    const HandleDataPtr declared;
    mutable std::mutex mutex; ///< Guards `value`.
    Tensor value;
};

} // namespace tfscope::runtime
