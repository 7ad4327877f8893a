#include "report/graph_dot.h"

#include "layout/card.h"
#include "layout/node_text.h"
#include "layout/painting.h"

#include <fmt/core.h>

namespace tfscope::report {
namespace {

/// For a quoted label, in which Graphviz also reads backslash escapes and HTML entities.
std::string dotEscaped(std::string_view text) {
    std::string escaped;
    for (const char c : layout::shortened(text, 1000))
        escaped += c == '"' ? "\\\"" : c == '\\' ? "\\\\" : c == '&' ? "&amp;" : std::string(1, c);
    return escaped;
}

std::string dotNode(const layout::Node& node, int index, const layout::SceneColours& colours) {
    layout::Box box;
    layout::describeNode(box, node.role, node.isOutput, node.op(), node.name(), layout::dtypeText(node, 0));
    const support::Rgb accent =
        node.change == layout::Change::Same ? colours.accent(box.look) : colours.accent(node.change);
    const char* changes[] = {"", "\\n(added)", "\\n(removed)", "\\n(changed)"};
    const std::string detail = node.role == layout::Role::Constant ? layout::constantSummary(node, true) : box.tag;
    return fmt::format("n{} [label=\"{}\\n{}{}{}{}\", color=\"#{:06x}\", fillcolor=\"#{:06x}\"];\n", index,
                       dotEscaped(node.op()), dotEscaped(node.name()), detail.empty() ? "" : "\\n", dotEscaped(detail),
                       changes[static_cast<int>(node.change)], accent, support::mix(colours.card, accent, 0.12));
}

void writeDotBody(const layout::Graph& graph, int body, const layout::SceneColours& colours, size_t depth,
                  std::string& dot) {
    const std::string indent(2 * depth, ' ');
    for (const int index : graph.bodies[body].nodes) {
        dot += indent + dotNode(graph.nodes[index], index, colours);
        for (const int inner : graph.nodes[index].bodies) {
            dot += fmt::format("{0}subgraph cluster_{1} {{\n{0}  label=\"{2}\";\n", indent, inner,
                               dotEscaped(graph.bodies[inner].function));
            writeDotBody(graph, inner, colours, depth + 1, dot);
            dot += indent + "}\n";
        }
    }
}

} // namespace

std::string graphDot(const layout::Graph& graph, bool dark) {
    const layout::SceneColours colours = layout::SceneColours::of(dark);
    std::string dot = fmt::format(
        "digraph G {{\n"
        "  graph [bgcolor=\"#{0:06x}\", color=\"#{2:06x}\", fontcolor=\"#{1:06x}\", fontname=\"sans-serif\"];\n"
        "  node [shape=box, style=\"rounded,filled\", fontcolor=\"#{1:06x}\", fontname=\"sans-serif\", fontsize=11];\n"
        "  edge [color=\"#{2:06x}\", fontcolor=\"#{1:06x}\", fontname=\"sans-serif\", fontsize=9];\n",
        colours.canvas, colours.text, colours.edge);
    writeDotBody(graph, 0, colours, 1, dot);
    for (int index = 0; index < std::ssize(graph.nodes); ++index) {
        const layout::Node& node = graph.nodes[index];
        for (const layout::Input& input : node.inputs) {
            std::string attributes =
                input.control
                    ? "style=dashed"
                    : fmt::format("label=\"{}\"", dotEscaped(layout::shapeText(graph.nodes[input.node], input.output)));
            if (input.change != layout::Change::Same)
                attributes += fmt::format(", color=\"#{:06x}\"", colours.accent(input.change));
            dot += fmt::format("  n{} -> n{} [{}];\n", input.node, index, attributes);
        }
        if (const int caller = graph.bodies[node.body].caller; caller != layout::none && node.isOutput)
            dot += fmt::format("  n{} -> n{} [style=dotted];\n", index, caller);
    }
    return dot + "}\n";
}

} // namespace tfscope::report
