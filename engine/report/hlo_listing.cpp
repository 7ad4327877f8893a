#include "report/hlo_listing.h"

#include "graph.pb.h"
#include "layout/compiled_graph.h"
#include "layout/node_text.h"
#include "report/terminal_text.h"
#include "support/format.h"

#include <fmt/format.h>

#include <set>

namespace tfscope::report {
namespace {

constexpr int constantElementsListed = 8;

std::string operandsText(const layout::Graph& graph, const layout::Node& node) {
    if (node.role == layout::Role::Constant)
        return layout::constantText(node, constantElementsListed);
    std::vector<std::string> operands;
    for (const layout::Input& input : node.inputs)
        operands.push_back((input.control ? "after " : "") + graph.nodes[input.node].name());
    return fmt::format("{}", fmt::join(operands, ", "));
}

std::string settingsText(const layout::Node& node) {
    static const std::set<std::string_view> shownElsewhere{"buffer_bytes", "hlo_shape", "op_name",
                                                           "op_type",      "root",      "value"};
    std::string text;
    for (const auto& [name, value] : layout::attributeTexts(node))
        if (!shownElsewhere.contains(name))
            text += fmt::format(", {}={}", name, value);
    return text;
}

std::string remarksText(const layout::Graph& graph, int index, const session::Run& run,
                        const layout::NodeTimes* times) {
    const layout::Node& node = graph.nodes[index];
    std::vector<std::string> remarks;
    if (times && times->counts[index])
        remarks.push_back(support::formatDuration(times->meanNs[index]));
    if (node.bytes)
        remarks.push_back(support::formatBytes(node.bytes));
    if (!node.origin.empty() || !node.variable.empty())
        remarks.push_back(node.variable.empty() ? node.origin : node.variable);
    if (const session::Site& site = run.site(node.site); site.line)
        remarks.push_back(run.place(site.file, site.line));
    return remarks.empty() ? "" : fmt::format("  // {}", fmt::join(remarks, ", "));
}

} // namespace

std::string hloListing(const layout::Graph& graph, const session::Run& run, const layout::NodeTimes* times) {
    std::string text = printable(fmt::format("// {} · {}", run.label(), layout::programSummary(graph))) + "\n";
    if (times)
        text += "// A time is the mean of the instruction's timed runs.\n";
    std::set<std::string> listed;
    for (const layout::Body& body : graph.bodies) {
        if (!listed.insert(body.function).second)
            continue;
        text += fmt::format("\n{} {{\n", body.function.empty() ? "ENTRY" : printable(body.function));
        for (const int index : body.nodes) {
            const layout::Node& node = graph.nodes[index];
            text +=
                printable(fmt::format("  {}{} = {} {}({}){}{}", node.isOutput ? "ROOT " : "", node.name(),
                                      layout::attributeOf(node, "hlo_shape").s(), node.op(), operandsText(graph, node),
                                      settingsText(node), remarksText(graph, index, run, times))) +
                "\n";
        }
        text += "}\n";
    }
    return text;
}

} // namespace tfscope::report
