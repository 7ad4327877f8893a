#pragma once

#include "layout/graph.h"

namespace tfscope::layout {

enum class ItemKind : uint8_t {
    Node,
    Root,
    Scope,  ///< A name scope.
    Call,   ///< A node with bodies. It holds a Body for each, or the content of its only one.
    Body,   ///< A branch, or a loop's condition or body.
    Repeat, ///< Like passes, one after another: an unrolled loop.
    Fused,  ///< Nodes that ran as one op.
    Unused, ///< The arguments that a body ignores. Every body of a loop or branch gets those of all the others.
    Part,   ///< A slice of a group that has too many children to read.
};

struct Item {
    ItemKind kind = ItemKind::Node;
    int node = none; ///< For a Node or a Call.
    int parent = none;
    int period = 0;      ///< For a Repeat: how many children make one pass. All passes have the same structure.
    int size = 1;        ///< The graph's nodes in it, badges included.
    bool fusion = false; ///< A Call that is a fusion of XLA's, which is read as one op until the user opens it.
    bool aside = false;  ///< Likewise for a layer of a training step, and for its parts other than the model.
    Change change = Change::Same;
    std::string name;
    std::vector<int> children;

    int passes() const { return static_cast<int>(children.size()) / period; }
};

/// The tree that a graph folds along. The last item is the root, and children come before their parents.
struct Hierarchy {
    std::vector<Item> items;
    /// Constants, variables and their reads have no item of their own: they are badges on their consumers.
    std::vector<bool> isBadge;
    /// By node. For a badge, the item of its first consumer.
    std::vector<int> itemOf;

    int root() const { return static_cast<int>(items.size()) - 1; }
    /// The nodes of an item and of all below it, without badges.
    std::vector<int> nodesIn(int item) const;
    /// Names an item so that it can be found again in another trace of the same function.
    std::string path(int item) const;
};

Hierarchy buildHierarchy(const Graph& graph, bool badges = true);

enum class Fold : uint8_t {
    Closed,
    Open,     ///< A Repeat shows one pass, which stands for all.
    Unrolled, ///< A Repeat shows every pass.
};

/// By item.
using Folding = std::vector<Fold>;

constexpr int readableBoxes = 48;

/// Opens groups, outermost first, while the picture stays small enough to read. In a diff, only those with changes.
Folding readableFolding(const Hierarchy& hierarchy, int root, int mostBoxes = readableBoxes);
Folding openFolding(const Hierarchy& hierarchy);
/// Opens the groups around an item. Returns whether any was closed.
bool unfoldTo(const Hierarchy& hierarchy, int item, Folding& folding);

} // namespace tfscope::layout
