#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace tfscope::recorder {

struct RunOptions {
    std::string script; ///< A script or notebook; with `module`, a module's name.
    bool module = false;
    std::vector<std::string> arguments;
    std::string directory; ///< Where the script runs. Empty for the current folder.
    std::string backend = "auto";
    std::string python; ///< Empty for `python3` on the PATH.
    std::string device; ///< "cpu", "gpu", or empty for the backend's own choice.
    std::string opTiming = "sampled";
    bool eager = false;
    int64_t skipCalls = 0;
    int64_t maxCalls = 0; ///< 0 for no bound.
    bool keepRunning = false;
    double timeoutSeconds = 0;         ///< 0 for none.
    std::vector<std::string> includes; ///< Installed packages that count as the user's own code.
    bool children = true;              ///< Whether child processes are recorded too.
    /// Modules of tfscope_worker, each with its settings as a JSON object.
    std::map<std::string, std::string> features{{"watch", "{}"}, {"sampler", "{}"}, {"memory", "{}"}};

    /// Whether the script's output is copied to ours, besides going into the session.
    bool passOutput = true;
    /// Our stdin carries JSON commands, one a line, and the script gets none. The run stops when it closes.
    bool control = false;
    /// Labels the run as the one in which the feature `compare` turns XLA on.
    bool xla = false;
};

/// As stored in RunInfo::options. `passOutput`, `control` and `xla` belong to one invocation, and are left out.
std::string toJson(const RunOptions& options);
RunOptions optionsFromJson(const std::string& json);

/// The interpreter that `RunOptions::python` means: an executable, a name on the PATH or an environment's folder.
/// Throws std::runtime_error if there is none.
std::string findInterpreter(const std::string& python);

} // namespace tfscope::recorder
