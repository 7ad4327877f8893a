#include "runtime/flow/saved_model_file.h"

#include "runtime/graph/graph_def.h"
#include "saved_model.pb.h"

#include <google/protobuf/util/json_util.h>

namespace tfscope::runtime {

namespace {

void parseDescription(const std::string& description, google::protobuf::Message& message) {
    if (const auto status = google::protobuf::util::JsonStringToMessage(description, &message); !status.ok())
        fail(ErrorCode::ValueError, "the objects cannot be described in a file: {}", status.ToString());
}

std::string printDescription(const google::protobuf::Message& message) {
    google::protobuf::util::JsonPrintOptions options;
    options.always_print_enums_as_ints = true;
    options.always_print_primitive_fields = true;
    options.preserve_proto_field_names = true;
    std::string description;
    if (const auto status = MessageToJsonString(message, &description, options); !status.ok())
        fail(ErrorCode::DataLoss, "{}", status.ToString());
    return description;
}

void parseStored(std::string_view bytes, google::protobuf::Message& message) {
    if (bytes.size() > INT32_MAX || !message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())))
        fail(ErrorCode::DataLoss, "the bytes are not a valid {}", message.GetDescriptor()->name());
}

} // namespace

std::string encodeSavedModel(const std::string& description, const Graph& graph,
                             std::span<const FunctionPtr> functions) {
    proto::SavedModel model;
    model.set_saved_model_schema_version(1);
    proto::MetaGraphDef& meta = *model.add_meta_graphs();
    parseDescription(description, meta);
    ExportOptions options;
    options.outputShapes = true;
    exportGraph(graph, graph.nodeCount(), *meta.mutable_graph_def(), options);
    for (const FunctionPtr& function : functions)
        exportFunction(*function, *meta.mutable_graph_def()->mutable_library(), options);
    if (model.ByteSizeLong() > INT32_MAX)
        fail(ErrorCode::ValueError, "the graph is larger than 2 GB. Keep large arrays in variables, not in constants");
    return model.SerializeAsString();
}

std::vector<MetaGraph> decodeSavedModel(std::string_view file) {
    proto::SavedModel model;
    parseStored(file, model);
    std::vector<MetaGraph> graphs;
    for (proto::MetaGraphDef& meta : *model.mutable_meta_graphs()) {
        std::string graphDef = meta.graph_def().SerializeAsString();
        meta.clear_graph_def();
        graphs.push_back({printDescription(meta), std::move(graphDef)});
    }
    return graphs;
}

std::string encodeObjectGraph(const std::string& description) {
    proto::TrackableObjectGraph graph;
    parseDescription(description, graph);
    return graph.SerializeAsString();
}

std::string decodeObjectGraph(std::string_view bytes) {
    proto::TrackableObjectGraph graph;
    parseStored(bytes, graph);
    return printDescription(graph);
}

} // namespace tfscope::runtime
