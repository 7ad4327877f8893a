#include "layout/card.h"

#include "formats/op_traits.h"
#include "layout/node_text.h"
#include "support/format.h"
#include "support/utf8.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

namespace tfscope::layout {
namespace {

constexpr size_t maxTitle = 32;
constexpr size_t maxSubtitle = 40;
constexpr size_t maxArgumentName = 10;

/// The first few distinct ops of a group, with those that do its main work in front.
std::string opSummary(const Graph& graph, const Hierarchy& hierarchy, const Item& group) {
    std::string text;
    std::set<std::string> seen;
    std::vector<int> children = group.children;
    std::stable_partition(children.begin(), children.end(), [&](int child) {
        const Item& item = hierarchy.items[child];
        const int node = item.kind == ItemKind::Fused ? hierarchy.items[item.children.front()].node : item.node;
        return node != none && formats::opFamily(graph.nodes[node].op()) == formats::OpFamily::Linear;
    });
    for (const int child : children) {
        const Item& inner = hierarchy.items[child];
        const Item& item = inner.kind == ItemKind::Fused ? hierarchy.items[inner.children.front()] : inner;
        const std::string name = item.node == none ? itemTitle(graph, hierarchy, child) : graph.nodes[item.node].op();
        if (seen.insert(name).second)
            text += (text.empty() ? "" : ", ") + name;
        if (text.size() > maxSubtitle)
            break;
    }
    return shortened(text, maxSubtitle);
}

/// What a fusion computes, which its name says only in part.
std::string fusedOpSummary(const Graph& graph, const Node& fusion) {
    std::string text;
    std::set<std::string> seen{"bitcast", "tuple"};
    for (const int index : graph.bodies[fusion.bodies[0]].nodes) {
        const Node& node = graph.nodes[index];
        if (node.role == Role::Op && !formats::isSharedOpcode(node.op()) && seen.insert(node.op()).second)
            text += (text.empty() ? "" : ", ") + node.op();
    }
    return shortened(text, maxSubtitle);
}

std::string tagOf(const Graph& graph, const Node& node) {
    if (!graph.program)
        return dtypeText(node, 0);
    if (givesTuple(node))
        return "tuple";
    return dtypeText(node, 0) + (node.bytes ? " · " + support::formatBytes(node.bytes) : "");
}

} // namespace

double textWidth(std::string_view text, double size, bool bold) {
    constexpr char32_t firstWide = U'\u3000'; // Where the scripts of East Asia begin.
    double ems = 0;
    while (!text.empty()) {
        switch (const char32_t c = support::takeCharacter(text).code) {
        case 'i':
        case 'j':
        case 'l':
        case 'I':
        case '.':
        case ',':
        case ' ': ems += 0.31; break;
        case 'f':
        case 'r':
        case 't':
        case '/':
        case '[':
        case ']': ems += 0.41; break;
        case 'm':
        case 'w':
        case 'M':
        case 'W': ems += 0.95; break;
        default: ems += c >= firstWide ? 1.05 : c > '~' ? 0.86 : c >= 'A' && c <= 'Z' ? 0.72 : 0.63;
        }
    }
    return std::ceil(ems * size * (bold ? 1.13 : 1));
}

Rect labelAround(Point centre, std::string_view text) {
    const double width = textWidth(text, smallSize) + 6;
    return {centre.x - width / 2, centre.y - labelHeight / 2, width, labelHeight};
}

Look lookOfOp(std::string_view op) {
    switch (formats::opFamily(op)) {
    case formats::OpFamily::Linear: return Look::Linear;
    case formats::OpFamily::Activation: return Look::Activation;
    case formats::OpFamily::Reduction: return Look::Reduction;
    case formats::OpFamily::Effect: return Look::Effect;
    case formats::OpFamily::Control: return Look::Control;
    case formats::OpFamily::Shaping: return Look::Shaping;
    case formats::OpFamily::Arithmetic: break;
    }
    return Look::Arithmetic;
}

void describeNode(Box& box, Role role, bool isOutput, std::string_view op, std::string_view name, std::string dtype) {
    const auto named = [&](Look look, std::string_view kind) {
        box.look = look;
        box.title = shortened(name, maxTitle, true);
        box.subtitle = shortened(fmt::format("{}{} · {}", kind, isOutput ? ", output" : "", op), maxSubtitle);
    };
    box.tag = std::move(dtype);
    box.title = shortened(op, maxTitle);
    box.subtitle = shortened(name, maxSubtitle, true);
    switch (role) {
    case Role::Input: return named(Look::Input, "input");
    case Role::Capture: return named(Look::Capture, "capture");
    case Role::Variable: return named(Look::Variable, "variable");
    case Role::Missing:
        named(Look::Missing, "");
        box.subtitle = "not in the graph";
        return;
    case Role::VariableRead: box.look = Look::Variable; break;
    case Role::Constant: box.look = Look::Constant; break;
    case Role::Op: box.look = lookOfOp(op); break;
    }
    if (isOutput) {
        box.look = Look::Output;
        box.subtitle = "output · " + shortened(name, maxTitle, true);
    }
}

std::string itemTitle(const Graph& graph, const Hierarchy& hierarchy, int index) {
    const Item& item = hierarchy.items[index];
    if (item.kind == ItemKind::Repeat)
        return fmt::format("× {}", support::formatCount(item.passes()));
    if (graph.program && item.kind == ItemKind::Call)
        return shortened(graph.nodes[item.node].name(), maxTitle, true);
    if (item.kind == ItemKind::Call && graph.nodes[item.node].bodies.size() == 1)
        return shortened(functionTitle(graph.bodies[graph.nodes[item.node].bodies[0]].function), maxTitle, true);
    // TensorFlow makes up long names for a body's arguments. Their position says as much.
    if (item.kind == ItemKind::Node && graph.nodes[item.node].binding.node != none &&
        item.name.size() > maxArgumentName)
        return fmt::format("arg {}", item.node - graph.bodies[graph.nodes[item.node].body].nodes[0]);
    return shortened(item.name, maxTitle, true);
}

void describeItem(Box& box, const Graph& graph, const Hierarchy& hierarchy, Fold fold) {
    const Item& item = hierarchy.items[box.item];
    const std::string count = support::countOf(item.size, "node");
    box.change = item.change;
    box.group = item.kind != ItemKind::Node;
    if (item.kind == ItemKind::Node) {
        const Node& node = graph.nodes[item.node];
        const bool renamed = !node.variable.empty() && node.role != Role::VariableRead;
        describeNode(box, node.role, node.isOutput, node.op(), renamed ? node.variable : item.name, tagOf(graph, node));
        if (node.role == Role::Input && node.binding.node != none) {
            box.title = itemTitle(graph, hierarchy, box.item);
            box.subtitle = node.isOutput ? "passed on" : "";
        }
        return;
    }
    box.look = Look::Group;
    box.title = itemTitle(graph, hierarchy, box.item);
    box.tag = count;
    if (!box.open)
        box.subtitle = opSummary(graph, hierarchy, item);
    if (item.fusion) {
        const Node& node = graph.nodes[item.node];
        box.look = Look::Fused;
        box.tag = tagOf(graph, node);
        box.subtitle = box.open ? "" : fusedOpSummary(graph, node);
    } else if (item.kind == ItemKind::Call) {
        const Node& node = graph.nodes[item.node];
        box.look = Look::Control;
        const bool plainCall = node.bodies.size() == 1;
        box.subtitle = shortened(plainCall ? node.op() : item.name, maxSubtitle, true);
        box.title = plainCall ? box.title + "()" : shortened(node.op(), maxTitle);
    } else if (item.kind == ItemKind::Body) {
        box.look = Look::Control;
    } else if (item.kind == ItemKind::Repeat) {
        box.look = Look::Repeat;
        if (box.open)
            box.subtitle = fold == Fold::Open ? "first pass shown" : "every pass shown";
    } else if (item.kind == ItemKind::Unused) {
        box.tag = support::countOf(item.size, "arg");
        box.subtitle.clear();
    } else if (item.kind == ItemKind::Fused) {
        box.look = Look::Fused;
        box.title = "fused";
    }
}

void measure(Box& box) {
    constexpr double minWidth = 92;
    constexpr double wrapWidth = 190;
    constexpr double chipHeight = 16;
    constexpr double chipGap = 4;
    const double titleRow = (box.group ? foldMarkWidth : 0) + textWidth(box.title, titleSize, true) +
                            (box.tag.empty() ? 0 : 12 + textWidth(box.tag, smallSize));
    double width = std::max(titleRow, textWidth(box.subtitle, smallSize));
    double y = box.subtitle.empty() ? 25 : 39;
    const double limit = std::max(width, wrapWidth);
    double x = 0;
    for (Chip& chip : box.chips) {
        const double chipWidth = textWidth(chip.text, smallSize) + 10;
        if (x > 0 && x + chipWidth > limit) {
            x = 0;
            y += chipHeight + chipGap - 1;
        }
        chip.rect = {cardPadding + x - 2, y, chipWidth, chipHeight};
        width = std::max(width, x + chipWidth - 4);
        x += chipWidth + chipGap;
    }
    box.header = {2 * std::ceil(std::max(minWidth, width + 2 * cardPadding) / 2),
                  y + (box.chips.empty() ? 3 : chipHeight + 7)};
    box.rect.width = box.header.x;
    box.rect.height = box.header.y;
}

} // namespace tfscope::layout
