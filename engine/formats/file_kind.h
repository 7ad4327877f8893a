#pragma once

// The files that people have beside their graphs and scripts, so that a healthy one is never called corrupt.

#include <string>
#include <string_view>

namespace tfscope::formats {

struct FileKind {
    std::string_view name;     ///< "a TensorFlow Lite model".
    std::string_view nextStep; ///< One or more sentences.

    /// "m.onnx is an ONNX model, not a script." and the next step, where `wanted` is "a script".
    std::string refusal(const std::string& path, std::string_view wanted) const;
};

/// A .keras or .h5 file with a whole model. `tfscope run FILE` traces it, and so runs any code that it holds.
extern const FileKind kerasModelKind;
extern const FileKind profileKind;
/// A GraphDef, MetaGraphDef or SavedModel.
extern const FileKind graphKind;

/// By its first bytes, and where those do not tell, by its name. Null for anything else, such as a script.
const FileKind* fileKindOf(const std::string& path);

} // namespace tfscope::formats
