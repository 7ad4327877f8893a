#pragma once

// A node's facts, spelled for people. Each text is empty where the graph does not say.

#include "layout/graph.h"

#include <string_view>

namespace tfscope::proto {
class AttrValue;
}

namespace tfscope::layout {

/// An empty value if the node has no such attribute.
const proto::AttrValue& attributeOf(const Node& node, const std::string& name);
/// Whether it is an instruction of XLA's whose outputs travel together.
bool givesTuple(const Node& node);

/// 0 when the graph does not say.
int outputCount(const Node& node);
std::string dtypeText(const Node& node, int output);
/// "?×128", "[8]", "scalar", or "unknown rank".
std::string shapeText(const Node& node, int output);
const std::string& deviceText(const Node& node);
/// A constant's value, with at most `maxElements` of its elements.
std::string constantText(const Node& node, int maxElements);
/// A constant in a few characters: its value if it is tiny and `values` allows, or else its type and shape.
std::string constantSummary(const Node& node, bool values);
/// Sorted by name, without the types and shapes of the outputs.
std::vector<std::pair<std::string, std::string>> attributeTexts(const Node& node);
/// The NodeDef in protobuf's text format, with long strings cut.
std::string definitionText(const Node& node);

/// Valid UTF-8 on one line, of at most `limit` characters. It loses its start if `keepEnd`, or else its end.
std::string shortened(std::string_view text, size_t limit, bool keepEnd = false);
/// "f" for "__inference_f_123".
std::string_view functionTitle(std::string_view name);

} // namespace tfscope::layout
