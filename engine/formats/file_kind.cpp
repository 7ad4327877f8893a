#include "formats/file_kind.h"

#include "formats/graph_file.h"
#include "formats/profile_files.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

namespace tfscope::formats {

const FileKind kerasModelKind{"a Keras model", "It has no graph until it is traced: `tfscope run` does that on your "
                                               "TensorFlow, and so runs any code that the model holds."};
const FileKind profileKind{"a profile from TensorBoard", "`tfscope import` turns it into a session."};
const FileKind graphKind{"a TensorFlow graph", "`tfscope graph` and the window show it."};

namespace {

using namespace std::string_view_literals;

constexpr std::string_view openTheOriginal = "tfscope does not read that format. Open the SavedModel or the Keras "
                                             "model that it was converted from.";
constexpr std::string_view runTheBuilder = "It holds values and no graph. Run the script that builds the model.";
constexpr std::string_view unpackIt = "Unpack it, and open what it holds.";

const FileKind liteKind{"a TensorFlow Lite model", openTheOriginal};
const FileKind onnxKind{"an ONNX model", openTheOriginal};
const FileKind torchKind{"a PyTorch file", "tfscope reads only TensorFlow's programs and models."};
const FileKind ggufKind{"a GGUF model", torchKind.nextStep};
const FileKind kerasWeightsKind{"a file of Keras weights", runTheBuilder};
const FileKind checkpointKind{"a part of a TensorFlow checkpoint",
                              "It holds values and no graph. Open the .meta file or the SavedModel that it belongs "
                              "to, or run the script that builds the model."};
const FileKind safetensorsKind{"a safetensors file", runTheBuilder};
const FileKind numpyKind{"a NumPy file", runTheBuilder};
const FileKind pickleKind{"a Python pickle", "Run a script that loads it."};
const FileKind eventsKind{"a TensorBoard event file", "If its folder has a profile, `tfscope import` reads that."};
const FileKind sideFileKind{"a side file of a SavedModel", "Open the folder that it is in."};
const FileKind hdf5Kind{"an HDF5 file", "If it is a Keras model, give its name the ending .h5."};
const FileKind zipKind{"a zip archive", "Unpack it, or if it is a Keras model, give its name the ending .keras."};
const FileKind gzipKind{"a gzip file", unpackIt};
const FileKind tarKind{"a tar archive", unpackIt};
const FileKind lfsKind{"a Git LFS pointer", "Fetch the file itself with `git lfs pull`."};

/// The first that fits counts. An empty `suffix` or `magic` fits every file.
struct FileSign {
    std::string_view suffix;
    size_t offset;
    std::string_view magic;
    const FileKind* kind;
};

constexpr std::string_view hdf5Magic = "\x89HDF";
constexpr std::string_view zipMagic = "PK\x03\x04";

const FileSign fileSigns[]{
    {"", 0, "version https://git-lfs", &lfsKind},
    {".weights.h5", 0, hdf5Magic, &kerasWeightsKind},
    {".h5", 0, hdf5Magic, &kerasModelKind},
    {".hdf5", 0, hdf5Magic, &kerasModelKind},
    {".keras", 0, hdf5Magic, &kerasModelKind},
    {".keras", 0, zipMagic, &kerasModelKind},
    {"", 0, hdf5Magic, &hdf5Kind},
    {".pt", 0, "", &torchKind},
    {".pth", 0, "", &torchKind},
    {".npz", 0, zipMagic, &numpyKind},
    {"", 0, zipMagic, &zipKind},
    {"", 3, "\0TFL3"sv, &liteKind},
    {"", 0, "GGUF\x02", &ggufKind},
    {"", 0, "GGUF\x03", &ggufKind},
    {"", 0, "\x93NUMPY", &numpyKind},
    {"", 0, "\x1f\x8b", &gzipKind},
    {"", 257, "ustar\0"sv, &tarKind},
    {"", 257, "ustar  \0"sv, &tarKind},
    {"", 0, "\x80\x02", &pickleKind},
    {"", 0, "\x80\x03", &pickleKind},
    {"", 0, "\x80\x04", &pickleKind},
    {"", 0, "\x80\x05", &pickleKind},
    {"", 23, "brain.Event:", &eventsKind},
    {".onnx", 0, "\x08", &onnxKind},
    {".safetensors", 8, "{", &safetensorsKind},
    {".index", 0, "\0"sv, &checkpointKind},
    {"keras_metadata.pb", 0, "", &sideFileKind},
    {"fingerprint.pb", 0, "", &sideFileKind},
};

} // namespace

std::string FileKind::refusal(const std::string& path, std::string_view wanted) const {
    return fmt::format("{} is {}, not {}. {}", path, name, wanted, nextStep);
}

const FileKind* fileKindOf(const std::string& path) {
    std::error_code ignored;
    if (std::filesystem::is_directory(path, ignored))
        return looksLikeGraphFile(path) ? &graphKind : looksLikeProfile(path) ? &profileKind : nullptr;
    // Reading a pipe would take its script away.
    if (!std::filesystem::is_regular_file(path, ignored))
        return nullptr;
    std::string head(512, '\0');
    head.resize(std::ifstream(path, std::ios::binary).read(head.data(), std::ssize(head)).gcount());
    std::string name = std::filesystem::path(path).filename();
    std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::tolower(c); });
    for (const FileSign& sign : fileSigns) {
        if (name.ends_with(sign.suffix) && sign.offset <= head.size() &&
            std::string_view(head).substr(sign.offset).starts_with(sign.magic))
            return sign.kind;
    }
    if (name.find(".data-0") != std::string::npos && name.find("-of-") != std::string::npos)
        return &checkpointKind;
    return looksLikeProfile(path) ? &profileKind : looksLikeGraphFile(path) ? &graphKind : nullptr;
}

} // namespace tfscope::formats
