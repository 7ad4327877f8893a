#pragma once

#include "runtime/graph/function.h"

/// saved_model.pb. The stand-in package handles all but the graph, as the JSON form of a MetaGraphDef.
namespace tfscope::runtime {

struct MetaGraph {
    std::string description;
    std::string graphDef; ///< Serialised.
};

std::string encodeSavedModel(const std::string& description, const Graph& graph,
                             std::span<const FunctionPtr> functions);
/// Throws DataLoss.
std::vector<MetaGraph> decodeSavedModel(std::string_view file);

/// Between the JSON form of a checkpoint's TrackableObjectGraph and its bytes.
std::string encodeObjectGraph(const std::string& description);
std::string decodeObjectGraph(std::string_view bytes);

} // namespace tfscope::runtime
