#pragma once

#include "runtime/graph/function.h"

#include <map>

/// Brings TensorFlow's graphs into the runtime. Only nodes that are needed are looked at, so an op that the engine
/// lacks is an error (NotFound) only where it would run.
namespace tfscope::runtime {

class ImportedGraph {
public:
    /// Takes a serialised GraphDef.
    explicit ImportedGraph(std::string_view graphDef);
    ~ImportedGraph();
    ImportedGraph(const ImportedGraph&) = delete;
    ImportedGraph& operator=(const ImportedGraph&) = delete;

    /// A function of the library. `captures` are what its last inputs will be given, and say what its resources hold.
    FunctionPtr function(const std::string& name, std::span<const Value> captures) const;

    /// Applies, in the current context, the nodes that `fetches` ("node:0") need, and returns those. `feeds` replace
    /// tensors of the graph. With `whole`, all other nodes are applied too.
    std::vector<Value> apply(const std::map<std::string, Value>& feeds, const std::vector<std::string>& fetches,
                             bool whole) const;

private:
    std::unique_ptr<const class GraphLibrary> m_library;
};

/// Throws for a proto::DataType that the engine does not have.
DType importDType(int number);
/// `bytes` are the little-endian elements.
Tensor tensorOfBytes(DType dtype, const Shape& shape, std::string_view bytes);

} // namespace tfscope::runtime
