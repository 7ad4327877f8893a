#include "formats/graph_file.h"

#include "formats/file_kind.h"
#include "formats/format_error.h"
#include "formats/profile_files.h"
#include "saved_model.pb.h"
#include "xspace.pb.h"

#include <fmt/core.h>
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/text_format.h>

#include <algorithm>
#include <climits>
#include <cstring>
#include <filesystem>
#include <fstream>

namespace tfscope::formats {
namespace {

constexpr size_t maxGraphBytes = INT_MAX;
constexpr size_t maxGraphTextBytes = size_t{256} << 20;
constexpr int64_t maxGraphNodes = 2'000'000;
constexpr int maxGraphNesting = 100;

/// An arena makes large graphs several times quicker to read and to free.
template <typename Message>
std::shared_ptr<Message> arenaMessage() {
    auto arena = std::make_shared<google::protobuf::Arena>();
    return {arena, google::protobuf::Arena::CreateMessage<Message>(arena.get())};
}

bool parseBinary(std::string_view bytes, google::protobuf::Message& message) {
    const google::protobuf::LogSilencer quiet;
    return bytes.size() <= maxGraphBytes && message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()));
}

/// Returns the first error, or nothing.
std::string parseText(std::string_view text, google::protobuf::Message& message) {
    struct FirstError : google::protobuf::io::ErrorCollector {
        std::string text;
        void AddError(int line, int, const std::string& error) override {
            if (text.empty())
                text = fmt::format("line {}: {}", line + 1, error.substr(0, 200));
        }
    } first;
    if (text.size() > maxGraphTextBytes)
        return "it is larger than 256 MB, the limit for text. Save it as a binary GraphDef.";
    if (text.starts_with("\xef\xbb\xbf"))
        text.remove_prefix(3);
    google::protobuf::TextFormat::Parser parser;
    parser.RecordErrorsTo(&first);
    parser.AllowUnknownField(true);
    parser.SetRecursionLimit(maxGraphNesting);
    google::protobuf::io::ArrayInputStream stream(text.data(), static_cast<int>(text.size()));
    return parser.Parse(&stream, &message) || !first.text.empty() ? first.text : "it cannot be parsed.";
}

bool isText(std::string_view content) {
    return std::ranges::none_of(content.substr(0, 4096),
                                [](unsigned char c) { return c < 0x20 && c != '\n' && c != '\r' && c != '\t'; });
}

int64_t nodeCount(const proto::GraphDef& graph) {
    int64_t count = graph.node_size();
    for (const auto& function : graph.library().function())
        count += function.node_def_size() + function.signature().input_arg_size();
    return count;
}

void checkNodeCount(const proto::GraphDef& graph, const std::string& name) {
    if (nodeCount(graph) > maxGraphNodes)
        throw FormatError(fmt::format("{} has {} nodes, and the limit is {}.", name, nodeCount(graph), maxGraphNodes));
}

/// Other protobuf messages often parse as a GraphDef, but not as one whose nodes all have a name and an op.
bool hasProperNodes(const proto::GraphDef& graph) {
    return nodeCount(graph) > 0 && std::ranges::none_of(graph.node(), [](const auto& node) {
               return node.name().empty() || node.op().empty();
           });
}

/// The serving signature if there is one, or else the largest function that is not about checkpoints.
std::string entryOf(const proto::GraphDef& graph) {
    std::string entry;
    std::pair<bool, int> best{false, -1};
    for (const auto& function : graph.library().function()) {
        const std::string& name = function.signature().name();
        const std::pair merit{name.starts_with("__inference_signature_wrapper"), function.node_def_size()};
        if (!name.empty() && name.find("_traced_") == std::string::npos && merit > best) {
            best = merit;
            entry = name;
        }
    }
    return entry;
}

GraphFile ofMetaGraph(const std::shared_ptr<const void>& owner, const proto::MetaGraphDef& meta) {
    const bool eager = meta.has_object_graph_def() || meta.graph_def().node().empty();
    return {{owner, &meta.graph_def()}, eager ? entryOf(meta.graph_def()) : ""};
}

/// Reads one content as one message after another. Fields that a message does not know are skipped, so text fails
/// only where its syntax is broken, or in the message that it was written from.
struct GraphParser {
    std::string_view content;
    bool text = isText(content);
    std::string textError = {};

    template <typename Message>
    std::shared_ptr<Message> as(std::string_view title) {
        auto message = arenaMessage<Message>();
        if (!text)
            return parseBinary(content, *message) ? message : nullptr;
        const std::string error = textError.empty() ? parseText(content, *message) : "";
        if (!error.empty())
            textError = fmt::format("{} in text format: {}", title, error);
        return textError.empty() ? message : nullptr;
    }
};

GraphFile decode(std::string_view content, const std::string& name) {
    GraphParser parser{content};
    const auto graph = parser.as<proto::GraphDef>("GraphDef");
    if (graph && hasProperNodes(*graph))
        return {graph, graph->node().empty() ? entryOf(*graph) : ""};
    if (const auto model = parser.as<proto::SavedModel>("SavedModel");
        model && model->meta_graphs_size() > 0 && hasProperNodes(model->meta_graphs(0).graph_def()))
        return ofMetaGraph(model, model->meta_graphs(0));
    if (const auto meta = parser.as<proto::MetaGraphDef>("MetaGraphDef"); meta && hasProperNodes(meta->graph_def()))
        return ofMetaGraph(meta, *meta);

    if (!parser.textError.empty())
        throw FormatError(fmt::format("{} is not a {}", name, parser.textError));
    if (const auto space = parser.as<proto::XSpace>("XSpace");
        space &&
        std::ranges::any_of(space->planes(), [](const auto& plane) { return plane.name().starts_with("/host:"); }))
        throw FormatError(profileKind.refusal(name, "a graph"));
    if (!graph)
        throw FormatError(fmt::format(
            "{} is cut off, corrupt, nested over {} deep, or not a GraphDef or SavedModel. Copy or export it again.",
            name, maxGraphNesting));
    throw FormatError(fmt::format(nodeCount(*graph)
                                      ? fmt::runtime("{} is not a GraphDef: it has nodes with no name or op.")
                                      : fmt::runtime("{} has no nodes: it is empty, or not a GraphDef."),
                                  name));
}

} // namespace

bool looksLikeGraphFile(const std::string& path) {
    std::error_code ignored;
    if (std::filesystem::is_directory(path, ignored))
        return std::filesystem::exists(path + "/saved_model.pb", ignored) ||
               std::filesystem::exists(path + "/saved_model.pbtxt", ignored);
    return (path.ends_with(".pb") && !looksLikeProfile(path)) || path.ends_with(".pbtxt") ||
           path.ends_with(".graphdef") || path.ends_with(".meta");
}

GraphFile readGraphFile(const std::string& path) {
    const FileKind* kind = fileKindOf(path);
    if (kind && kind != &graphKind)
        throw FormatError(kind->refusal(path, "a graph"));
    std::filesystem::path file = path;
    std::error_code error;
    if (std::filesystem::is_directory(file, error)) {
        file /= std::filesystem::exists(file / "saved_model.pb", error) ? "saved_model.pb" : "saved_model.pbtxt";
        if (!std::filesystem::exists(file, error))
            throw FormatError(fmt::format("{} is a folder with no saved_model.pb, so it is not a SavedModel.", path));
    }
    const uintmax_t size = std::filesystem::file_size(file, error);
    if (error)
        throw FormatError(fmt::format("Cannot read {}: {}.", file.string(), error.message()));
    if (size > maxGraphBytes)
        throw FormatError(fmt::format("{} is larger than 2 GB, which no GraphDef can be.", file.string()));
    std::string content(size, '\0');
    if (!std::ifstream(file, std::ios::binary).read(content.data(), static_cast<std::streamsize>(size)))
        throw FormatError(fmt::format("Cannot read {}: {}.", file.string(), std::strerror(errno)));
    return decodeGraphFile(content, file.string());
}

GraphFile decodeGraphFile(std::string_view content, const std::string& name) {
    GraphFile file = decode(content, name);
    checkNodeCount(*file.graph, name);
    return file;
}

std::shared_ptr<const proto::GraphDef> parseGraphDef(std::string_view bytes) {
    auto graph = arenaMessage<proto::GraphDef>();
    if (!parseBinary(bytes, *graph))
        throw FormatError("The recorded graph is damaged. Record the script again.");
    checkNodeCount(*graph, "The graph");
    return graph;
}

std::vector<std::string> functionNames(const proto::GraphDef& graph) {
    std::vector<std::string> names;
    for (const auto& function : graph.library().function())
        names.push_back(function.signature().name());
    return names;
}

std::string graphDefBytes(const proto::GraphDef& graph) {
    std::string bytes;
    {
        google::protobuf::io::StringOutputStream stream(&bytes);
        google::protobuf::io::CodedOutputStream coded(&stream);
        coded.SetSerializationDeterministic(true);
        graph.SerializeToCodedStream(&coded);
    }
    return bytes;
}

std::string graphDefText(const proto::GraphDef& graph) {
    google::protobuf::TextFormat::Printer printer;
    printer.SetHideUnknownFields(true);
    std::string text;
    printer.PrintToString(graph, &text);
    return text;
}

} // namespace tfscope::formats
