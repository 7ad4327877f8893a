#include "target.h"

#include "formats/bundle.h"
#include "formats/graph_file.h"
#include "graph.pb.h"
#include "layout/placer.h"
#include "layout/scene.h"

namespace tfscope::fuzz {
namespace {

constexpr const char* graphText = R"(
    node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } }
           attr { key: "shape" value { shape { dim { size: -1 } dim { size: 2 } } } } }
    node { name: "block/w" op: "Const" attr { key: "value" value { tensor { dtype: DT_FLOAT
           tensor_shape { dim { size: 2 } } tensor_content: "\000\000\200?\000\000\000@" } } } }
    node { name: "block/mul" op: "Mul" input: "x" input: "block/w:0" }
    node { name: "cond" op: "StatelessIf" input: "x" input: "block/mul" input: "^block/w"
           attr { key: "then_branch" value { func { name: "body" } } }
           attr { key: "else_branch" value { func { name: "body" } } } }
    node { name: "Identity" op: "Identity" input: "cond" }
    library { function {
      signature { name: "body" input_arg { name: "a" type: DT_FLOAT } output_arg { name: "b" type: DT_FLOAT } }
      node_def { name: "Neg" op: "Neg" input: "a" }
      ret { key: "b" value: "Neg:y:0" } } })";

std::string sampleShard;

} // namespace

Target graphTarget() {
    const std::string binary = formats::graphDefBytes(*formats::decodeGraphFile(graphText, "seed").graph);
    return {"graph", {graphText, binary}, [](std::string_view bytes) {
                const layout::Graph graph = layout::buildGraph(formats::decodeGraphFile(bytes, "input").graph);
                const layout::Hierarchy hierarchy = layout::buildHierarchy(graph);
                layout::Placer withoutGraphviz("/none");
                const layout::Folding folding = layout::readableFolding(hierarchy, hierarchy.root());
                return layout::buildScene(graph, hierarchy, folding, withoutGraphviz).boxes.size();
            }};
}

Target bundleTarget() {
    formats::BundleWriter writer;
    writer.addPlain("w/.ATTRIBUTES/VARIABLE_VALUE", proto::DT_FLOAT, {2, 1}, "12345678");
    writer.addStrings("names", {2}, {"left", "right"});
    sampleShard = writer.data();
    // The index is guarded by checksums, which stop nearly every mutation at the door. So an input that begins with
    // the byte 1 is an entry, and is put in a valid index.
    std::vector<std::string> seeds{writer.index()};
    const formats::SortedTable table = formats::decodeSortedTable(writer.index());
    for (const auto& [key, entry] : table)
        if (!key.empty())
            seeds.push_back('\1' + entry);
    static const std::string header = table.at("");
    return {"bundle", seeds, [](std::string_view bytes) {
                const std::string index =
                    bytes.starts_with('\1')
                        ? formats::encodeSortedTable({{"", header}, {"x", std::string(bytes.substr(1))}})
                        : std::string(bytes);
                size_t elements = 0;
                for (const auto& [key, entry] : formats::decodeBundleIndex(index).entries)
                    elements += entry.dtype == proto::DT_STRING ? formats::stringElements(entry, sampleShard).size()
                                                                : formats::plainElements(entry, sampleShard, 4).size();
                return elements;
            }};
}

} // namespace tfscope::fuzz
