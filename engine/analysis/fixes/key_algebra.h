#pragma once

// Widening and converting the nodes of cache keys, as TensorFlow would.

#include "session/key.h"

namespace tfscope::analysis {

/// The tensor that `tf.convert_to_tensor` makes of a number, a string, a tensor or an even nest of lists of those.
std::optional<session::KeyNode> asTensor(const session::KeyNode& node);

/// Opens each dimension or rank of `node` in which `other` differs. The two must differ in nothing but shapes.
void widenShapes(session::KeyNode& node, const session::KeyNode& other);

/// Visits the node and then its parts, each with its path. The visitor may replace what it is given.
template <class Node, class Visitor>
void forEachPath(Node& node, const std::string& path, const Visitor& visit) {
    visit(node, path);
    for (auto& item : node.items)
        forEachPath(item, path + item.step, visit);
}

/// A text that two keys share when they are equal; or, without `withShapes`, when they differ only in shapes.
std::string fingerprint(const session::Key& key, bool withShapes);

} // namespace tfscope::analysis
