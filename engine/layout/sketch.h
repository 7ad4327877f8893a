#pragma once

// A graph that is still being traced, and so has no GraphDef yet.

#include "layout/graph.h"

namespace tfscope::layout {

struct NodeSketch {
    int tag = 0; ///< The caller's own.
    int body = 0;
    std::string name;
    std::string op;
    std::string dtype; ///< With `shape`: of its first output, as text.
    std::string shape;
    std::string value; ///< A small constant's.
    std::vector<std::string> inputs;
    std::vector<std::string> after;
};

/// A body is traced before the node that runs it is made.
struct BodySketch {
    int tag = 0;
    int parent = none;
    int nodesBefore = 0; ///< How many nodes had been made when it began.
    std::string label;
    bool isFunction = false;
};

struct Sketch {
    std::vector<BodySketch> bodies{BodySketch()}; ///< The first is the main graph.
    std::vector<NodeSketch> nodes;                ///< In the order in which they were made.
};

/// Every node has its `sketch`. Bodies that no node runs yet get one that says so.
Graph buildGraph(Sketch sketch);

} // namespace tfscope::layout
