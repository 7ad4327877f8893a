#pragma once

// How two cache keys differ, and how their parts are spelled.

#include "session/key.h"

namespace tfscope::analysis {

enum class Cause {
    FirstCall,
    PythonValue,
    Shape,
    DType,
    Kind,
    Structure,
    ObjectIdentity,
    NewFunction,
    VariableCreation,
    Context,
    FailedBefore,
    Unknown, ///< In an imported profile, which has no keys.
};

/// The name in the JSON report: "python_value".
std::string_view nameOf(Cause cause);
/// For people: "Python value".
std::string_view titleOf(Cause cause);

struct Change {
    std::string argument; ///< As in Python, down to the leaf: "batch['ids']". For a context, the name of its part.
    Cause cause = Cause::PythonValue;
    std::string from;
    std::string to;
    /// The two sides, owned by the keys. Null for an argument that one side lacks, and for a context.
    const session::KeyNode* before = nullptr;
    const session::KeyNode* after = nullptr;
};

/// Why a trace made for `cached` cannot serve the arguments of `wanted`, in parameter order. Empty when it can: an
/// unknown dimension or rank of `cached` accepts any.
std::vector<Change> argumentChanges(const session::Key& cached, const session::Key& wanted);
/// The size of `argumentChanges`, without its texts.
size_t countArgumentChanges(const session::Key& cached, const session::Key& wanted);
std::vector<Change> contextChanges(const session::Key& cached, const session::Key& wanted);

/// "(32, None)", or "unknown rank".
std::string describeShape(const std::optional<std::vector<int64_t>>& shape);
/// "float32 (32, 8)", "0.5", "[3 items]".
std::string describeNode(const session::KeyNode& node);
/// "step: 0 → 1".
std::string describeChange(const Change& change);

} // namespace tfscope::analysis
