#pragma once

// A cache key as a tree, as docs/contributors/protocol.md describes it.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tfscope::session {

struct KeyNode {
    enum class Kind { Tensor, Variable, Literal, Object, List, Tuple, Dict, Record };

    Kind kind = Kind::Object;
    std::string step; ///< The path from the parent: "[0]", "['ids']" or ".h".
    std::string type;
    std::string text;
    int64_t eq = 0; ///< Equal values share it.
    std::string dtype;
    std::optional<std::vector<int64_t>> shape; ///< None for an unknown rank; -1 for an unknown dimension.
    std::vector<KeyNode> items;
    /// Not 0 for a long list of Python values. Then `items` has only examples, and `eq` stands for all of it.
    int64_t length = 0;

    int64_t size() const { return length ? length : std::ssize(items); }
};

struct KeyParameter {
    std::string name;
    std::string passing;
    KeyNode type;
};

struct Key {
    std::vector<KeyParameter> parameters;
    std::map<std::string, std::string> context;
};

/// Throws SessionError on a malformed tree.
Key parseKey(std::string_view json);

} // namespace tfscope::session
