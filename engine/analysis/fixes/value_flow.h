#pragma once

// Follows a Python value through the user's code, up to each place where TensorFlow makes a tensor of it. Only uses
// that are known to work the same on a tensor are let through.

#include "analysis/fixes/evidence.h"

#include <functional>

namespace tfscope::analysis {

struct ValueUse {
    enum class Kind {
        Operand, ///< It takes the dtype that the op needs.
        Cast,
        Index,
        Printed,
    };

    const Syntax* at = nullptr;
    Kind kind = Kind::Operand;
    bool derived = false;   ///< What gets there is not the value itself, but something made of it.
    bool computed = false;  ///< By Python's arithmetic.
    bool inexact = false;   ///< Which may come out otherwise in float32.
    bool overflows = false; ///< Or goes beyond int32 on the way.
};

struct ValueFlow {
    std::vector<ValueUse> uses;
    /// Calls of `tf.constant` that it reaches, which refuses a graph tensor where `tf.convert_to_tensor` does not.
    std::vector<const Syntax*> constants;
    std::optional<Hazard> obstacle;
};

struct FollowedValue {
    const Syntax* binding = nullptr; ///< The parameter or loop variable.
    std::string steps;               ///< From it to the value: "['rate']".
    std::string name;
    bool isList = false;
    bool isText = false;
    std::vector<double> numbers; ///< That it was.
    /// Whether the statement added one of these ops to the graphs, fed by the value or by something derived from it.
    std::function<bool(const Syntax& at, std::string_view ops, bool derived)> fedOp;
};

ValueFlow followValue(Evidence& evidence, const FollowedValue& value);

/// Whether the expression surely was a tensor or a variable while the function was traced.
bool wasTensor(Evidence& evidence, const Syntax& expression);

} // namespace tfscope::analysis
