#pragma once

#include "layout/scene.h"
#include "stepping/steps.h"

#include <unordered_map>

namespace tfscope::views {

/// Lays a graph out as it is traced. A node never moves once it is placed: each goes in the bottom row if its inputs
/// are above that, and else starts a new row. Bodies and nested traces are frames that have their rows to themselves.
class Growth {
public:
    /// Takes the steps of one outermost trace, in order.
    void add(const Step& step, int index);
    /// What is there once the step with this index is done. A box's `item` is the index of the step that made it.
    layout::Scene scene(int position) const;

private:
    struct Row {
        int frame = 0;
        double y = 0;
        std::vector<std::pair<double, double>> taken; ///< Sorted.
    };
    struct PlacedGraph {
        int frame = 0; ///< The latest of its frames.
        int lastRow = layout::none;
        int parent = 0;
        std::unordered_map<std::string, int> nodes;
    };

    int openFrame(layout::Box box, int parent, int index);
    /// A new bottom row. If other rows have come between, the graph's frame is continued in a new one.
    int addRow(int graph, int index);
    void reachBottom(int graph, int index);
    int depthOf(int frame) const;
    double claim(int row, double centre, double width);
    void addNode(const Step& step, int index);
    bool canLink(int source, int row) const;
    void addLink(int source, int target, bool control, double offset);

    std::vector<layout::Box> m_boxes;
    std::vector<layout::Link> m_links;
    std::vector<int> m_rowOf;         ///< By box.
    std::vector<std::string> m_names; ///< By box.
    std::vector<std::string> m_shape; ///< By box, until a link has shown it.
    std::vector<Row> m_rows;
    std::map<int, PlacedGraph> m_graphs;
    int m_bottomFrame = 0;
    double m_bottom = 0;
};

} // namespace tfscope::views
