#include "run_arguments.h"

#include "formats/file_kind.h"
#include "session/session.h"
#include "session_pattern.h"
#include "support/json_fields.h"

#include <cstring>
#include <filesystem>
#include <fmt/core.h>
#include <unistd.h>

namespace tfscope::cli {
namespace {

void requireScript(recorder::RunOptions& options) {
    const std::string& script = options.script;
    if (access(script.c_str(), R_OK) != 0)
        throw UsageError(fmt::format("cannot open {}: {}. Check the path.", script, std::strerror(errno)));
    const formats::FileKind* kind = formats::fileKindOf(script);
    if (kind == &formats::kerasModelKind) {
        if (options.backend == "embedded")
            throw UsageError(fmt::format("{} is a Keras model, and the embedded engine has no Keras. Use --backend "
                                         "tensorflow, and name your environment with --python.",
                                         script));
        options.backend = "tensorflow";
    } else if (kind) {
        throw UsageError(kind->refusal(script, "a script"));
    }
    if (std::filesystem::is_directory(script))
        throw UsageError(fmt::format("{} is a folder. Name a script in it, or run a package with -m.", script));
    if (session::isSessionFile(script))
        throw UsageError(fmt::format("{} is a session, not a script. `tfscope report` reads it.", script));
}

} // namespace

void RunArguments::declare(Arguments& arguments) {
    arguments.positional("SCRIPT", m_options.script, "A Python script, a notebook, or a Keras model to trace", false);
    arguments.option("-o,--output", m_output, "SESSION",
                     "Where to record, with {host} and {rank} filled in (default: NAME.tfscope)");
    arguments.flag("-q,--quiet", m_quiet, "Print no summary");
    declareOptions(arguments);
}

void RunArguments::declareOptions(Arguments& arguments) {
    arguments.option("-m,--module", m_module, "MODULE", "Run a module, as python -m does");
    arguments.choice("--backend", m_options.backend, {"auto", "embedded", "tensorflow"},
                     "auto, the default, is tensorflow if the interpreter has it");
    arguments.option("--python", m_options.python, "EXE", "The interpreter, or its environment (default: python3)");
    arguments.choice("--device", m_options.device, {"cpu", "gpu"},
                     "Where ops run (default: the CPU, or as TensorFlow chooses)");
    arguments.choice("--op-timing", m_options.opTiming, {"off", "sampled", "all"},
                     "Which calls get op times (default: sampled)");
    arguments.flag("--eager", m_options.eager, "Run the bodies of functions eagerly");
    arguments.flag("--measure-peak", m_measurePeak, "After the script, measure the machine's peak for a roofline");
    arguments.list("--include", m_options.includes, "PACKAGE", "Treat an installed package as your own code", ',');
    arguments.flag("--no-watch", m_noWatch, "Do not watch reads, effects, gradients and random draws");
    arguments.flag("--no-children", m_noChildren, "Leave child processes unrecorded");
    arguments.flag("--shell", m_shell, "Also run a notebook's shell escapes and package installs");
    arguments.count("--skip-calls", m_options.skipCalls, 0, "Start timing after N calls");
    arguments.count("--max-calls", m_options.maxCalls, 1, "Stop the script after N timed calls");
    arguments.flag("--keep-running", m_options.keepRunning, "After --max-calls, let the script go on unrecorded");
    arguments.seconds("--timeout", m_options.timeoutSeconds, "Stop the script after this long, and exit with 124");
    // For the window.
    arguments.flag("--control", m_options.control, "");
    arguments.list("--feature", m_features, "NAME=JSON", "");
    arguments.afterDashes(m_options.arguments);
}

recorder::RunOptions RunArguments::options() const {
    recorder::RunOptions options = m_options;
    if (options.script.empty() == m_module.empty())
        throw UsageError("name one script, or one module with -m. The script's own arguments go after --.");
    options.module = !m_module.empty();
    if (options.module)
        options.script = m_module;
    else
        requireScript(options);
    if (m_shell)
        options.features["notebook"] = R"({"shell": true})";
    if (m_measurePeak)
        options.features["peak"] = "{}";
    if (m_noWatch)
        options.features.erase("watch");
    options.children = !m_noChildren;
    for (const std::string& feature : m_features) {
        const size_t equals = feature.find('=');
        const std::string name = feature.substr(0, equals);
        const std::string settings = equals == std::string::npos ? "{}" : feature.substr(equals + 1);
        if (settings == "off")
            options.features.erase(name);
        else if (support::parseJson(settings).is_object())
            options.features[name] = settings;
        else
            throw UsageError(fmt::format("--feature {}: expected a JSON object or 'off' after '='.", name));
    }
    return options;
}

std::string RunArguments::sessionPath() const {
    if (!m_output.empty())
        return expandSessionPattern(m_output);
    return (m_module.empty() ? std::filesystem::path(m_options.script).stem().string() : m_module) + ".tfscope";
}

} // namespace tfscope::cli
