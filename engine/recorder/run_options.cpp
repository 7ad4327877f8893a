#include "recorder/run_options.h"

#include "support/engine_python.h"
#include "support/json_fields.h"

#include <filesystem>
#include <fmt/core.h>
#include <sstream>
#include <unistd.h>

namespace tfscope::recorder {
namespace {

bool isExecutable(const std::filesystem::path& path) {
    std::error_code error;
    return std::filesystem::is_regular_file(path, error) && access(path.c_str(), X_OK) == 0;
}

std::string findOnPath(const std::string& name) {
    const char* variable = std::getenv("PATH");
    std::istringstream folders(variable ? variable : "");
    for (std::string folder; std::getline(folders, folder, ':');)
        if (const auto path = std::filesystem::path(folder) / name; isExecutable(path))
            return std::filesystem::absolute(path);
    return {};
}

} // namespace

std::string toJson(const RunOptions& options) {
    support::Json features = support::Json::object();
    for (const auto& [name, settings] : options.features)
        features[name] = support::parseJson(settings);
    return support::dumpJson({{"script", options.script},
                              {"module", options.module},
                              {"arguments", options.arguments},
                              {"directory", options.directory},
                              {"backend", options.backend},
                              {"python", options.python},
                              {"device", options.device},
                              {"op_timing", options.opTiming},
                              {"eager", options.eager},
                              {"skip_calls", options.skipCalls},
                              {"max_calls", options.maxCalls},
                              {"keep_running", options.keepRunning},
                              {"timeout_ms", static_cast<int64_t>(options.timeoutSeconds * 1000)},
                              {"includes", options.includes},
                              {"children", options.children},
                              {"features", features}});
}

RunOptions optionsFromJson(const std::string& text) {
    using namespace support;
    const Json json = parseJson(text);
    return {.script = textMember(json, "script"),
            .module = integerMember(json, "module") != 0,
            .arguments = toTexts(member(json, "arguments")),
            .directory = textMember(json, "directory"),
            .backend = textMember(json, "backend"),
            .python = textMember(json, "python"),
            .device = textMember(json, "device"),
            .opTiming = textMember(json, "op_timing"),
            .eager = integerMember(json, "eager") != 0,
            .skipCalls = integerMember(json, "skip_calls"),
            .maxCalls = integerMember(json, "max_calls"),
            .keepRunning = integerMember(json, "keep_running") != 0,
            .timeoutSeconds = static_cast<double>(integerMember(json, "timeout_ms")) / 1000,
            .includes = toTexts(member(json, "includes")),
            .children = !json.contains("children") || integerMember(json, "children") != 0,
            .features = toTextMap(member(json, "features"))};
}

std::string findInterpreter(const std::string& python) {
    if (python.empty()) {
        const std::string found = findOnPath("python3");
        return found.empty() ? support::enginePython() : found;
    }
    if (python.find('/') == std::string::npos)
        if (std::string found = findOnPath(python); !found.empty())
            return found;
    // Symlinks are not followed: a virtualenv's interpreter is one, and finds its packages by its own path.
    for (const auto& candidate : {std::filesystem::path(python), std::filesystem::path(python) / "bin/python"})
        if (isExecutable(candidate))
            return std::filesystem::absolute(candidate);
    throw std::runtime_error(
        fmt::format("{} is not a Python interpreter that can be run. `tfscope doctor` lists those it finds.", python));
}

} // namespace tfscope::recorder
