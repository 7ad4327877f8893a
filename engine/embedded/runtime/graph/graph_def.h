#pragma once

#include "runtime/graph/function.h"

namespace tfscope::proto {
class AttrValue;
class FunctionDef;
class FunctionDefLibrary;
class GraphDef;
class NodeDef;
class TensorProto;
class TensorShapeProto;
} // namespace tfscope::proto

namespace tfscope::runtime {

struct ExportOptions {
    bool outputShapes = false; ///< Gives each node an `_output_shapes` attribute.
    bool outputTypes = false;  ///< And `_output_dtypes`, which is ours.
    /// When not zero, larger constants keep their dtype and shape but lose their elements.
    size_t constantByteLimit = 0;
};

inline constexpr ExportOptions kExportForViewing{true, true, size_t{1} << 20};

void exportShape(const Shape& shape, proto::TensorShapeProto& out);
void exportTensor(const Tensor& tensor, proto::TensorProto& out);
void exportAttr(const AttrValue& value, proto::AttrValue& out);
/// Adds the function, and those that it calls, unless the library has them already.
void exportFunction(const Function& function, proto::FunctionDefLibrary& library, const ExportOptions& options = {});
/// The first `nodeCount` nodes, with the functions that they call.
void exportGraph(const Graph& graph, int nodeCount, proto::GraphDef& out, const ExportOptions& options = {});

std::string serializeNode(const Node& node);
/// A FunctionDefLibrary that begins with this function.
std::string serializeFunction(const Function& function);
std::string serializeGraph(const Graph& graph, int nodeCount, const ExportOptions& options = {});

/// The nodes that the function's FunctionDef lists, in its order: all but the inputs.
std::vector<Node*> bodyNodes(const Function& function);
/// The functions that a node's attributes name.
std::vector<FunctionPtr> bodiesOf(const Node& node);

} // namespace tfscope::runtime
