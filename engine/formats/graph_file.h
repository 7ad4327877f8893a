#pragma once

// GraphDefs as people bring them: binary, as text, or inside a SavedModel or a .meta file. Everything here throws
// FormatError.

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace tfscope::proto {
class GraphDef;
}

namespace tfscope::formats {

struct GraphFile {
    std::shared_ptr<const proto::GraphDef> graph;
    /// The library function that is worth seeing first, or empty for the main graph. A SavedModel's main graph is
    /// mostly about saving and restoring.
    std::string entry;
};

/// Whether the path is a SavedModel folder, or is named like a GraphDef or a MetaGraphDef. It reads nothing.
bool looksLikeGraphFile(const std::string& path);

/// Files may have up to 2 GB (protobuf's own limit) or 256 MB as text, and 2 million nodes.
GraphFile readGraphFile(const std::string& path);
/// As readGraphFile, for content whose format is not known. `name` is for messages.
GraphFile decodeGraphFile(std::string_view content, const std::string& name);

/// A binary GraphDef, which may have no nodes.
std::shared_ptr<const proto::GraphDef> parseGraphDef(std::string_view bytes);

/// Of its library, in order.
std::vector<std::string> functionNames(const proto::GraphDef& graph);

std::string graphDefBytes(const proto::GraphDef& graph);
/// Fields that we have no name for are left out, since no parser would read them back.
std::string graphDefText(const proto::GraphDef& graph);

} // namespace tfscope::formats
