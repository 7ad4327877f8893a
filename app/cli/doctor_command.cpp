#include "command.h"

#include "recorder/interpreters.h"
#include "recorder/run_options.h"
#include "support/child_program.h"
#include "support/engine_python.h"
#include "support/files.h"
#include "support/json_fields.h"
#include "support/version.h"

#include <csignal>
#include <cstring>
#include <fmt/core.h>

namespace tfscope::cli {
namespace {

using support::Json;

constexpr unsigned checkSeconds = 120;

/// What check_backend.py says of the backend in that interpreter. A `reason` means that it does not work.
Json askInterpreter(const std::string& python, const std::string& backend) {
    const auto [text, signal] =
        support::runProgram({python, support::workerEntry("check_backend.py"), backend}, "", checkSeconds);
    // The answer is the last line: a sitecustomize may have printed before it.
    if (Json result = Json::parse(text.substr(text.rfind('\n') + 1), nullptr, false); result.contains("python_version"))
        return result;
    if (signal == SIGALRM)
        return {{"reason", fmt::format("it had not loaded after {} s", checkSeconds)}};
    if (signal)
        return {{"reason", fmt::format("Python crashed while loading it ({})", strsignal(signal))}};
    return {{"reason", "that is not a working Python 3.9 or later"}};
}

Json checkBackend(const std::string& name, const std::string& python) {
    Json backend{{"name", name}, {"python", python}, {"python_version", ""},    {"version", ""},
                 {"reason", ""}, {"note", ""},       {"devices", Json::array()}};
    backend.update(askInterpreter(python, name));
    backend["available"] = backend["reason"].get<std::string>().empty();
    return backend;
}

/// As in a run, the engine falls back on the interpreter that it was built for.
Json checkEmbedded(const std::string& python) {
    Json backend = checkBackend("embedded", python);
    if (!backend["available"] && python != support::enginePython()) {
        const std::string why = backend["reason"];
        backend = checkBackend("embedded", support::enginePython());
        backend["note"] = fmt::format("It does not use {}: {}.", python, why);
    }
    backend["version"] = support::releaseVersion();
    return backend;
}

std::string describeBackend(const Json& backend) {
    const auto field = [](const Json& object, const char* name) { return object.value(name, std::string()); };
    std::string text = fmt::format("{:<12}", field(backend, "name"));
    if (!backend["available"])
        return text + fmt::format("not available in {}: {}.\n", field(backend, "python"), field(backend, "reason"));
    text += fmt::format("{}, in {} (Python {})\n", field(backend, "version"), field(backend, "python"),
                        field(backend, "python_version"));
    if (!field(backend, "note").empty())
        text += fmt::format("{:<12}{}\n", "", field(backend, "note"));
    for (const Json& device : backend["devices"]) {
        const std::string description = field(device, "description");
        text += fmt::format("  {:<10}{}\n", field(device, "name"),
                            !device["available"]  ? "not available: " + field(device, "reason")
                            : description.empty() ? "available"
                                                  : description);
    }
    return text;
}

std::string describeInterpreters(const std::vector<recorder::Interpreter>& interpreters, bool all) {
    std::string text;
    for (const recorder::Interpreter& found : interpreters) {
        if (all || !found.tensorflow.empty())
            text += fmt::format("  {:<11}{:<19}{}\n", found.kind,
                                found.tensorflow.empty() ? "no TensorFlow" : "TensorFlow " + found.tensorflow,
                                found.python);
    }
    if (text.empty())
        return "No virtualenv or conda environment with TensorFlow was found from this folder.\n";
    return (all ? "Interpreters, for --python:\n" : "Interpreters with TensorFlow, for --python:\n") + text;
}

class DoctorCommand : public Command {
public:
    void declare(Arguments& arguments) override {
        arguments.option("--python", m_python, "EXE", "The interpreter to check (default: python3 on the PATH)");
        arguments.choice("--format", m_format, {"text", "json"}, "How to print the answer");
        arguments.flag("--list", m_list, "Only list the interpreters that were found, without starting any");
    }

    int run() override {
        const std::vector<recorder::Interpreter> interpreters = recorder::findInterpreters(".");
        Json answer{{"version", support::releaseVersion()}, {"interpreters", Json::array()}};
        for (const recorder::Interpreter& found : interpreters) {
            answer["interpreters"].push_back({{"python", found.python},
                                              {"name", found.name},
                                              {"kind", found.kind},
                                              {"tensorflow", found.tensorflow}});
        }
        std::string text;
        if (!m_list) {
            const std::string python = recorder::findInterpreter(m_python);
            const Json embedded = checkEmbedded(python);
            const Json tensorflow = checkBackend("tensorflow", python);
            // An installed TensorFlow is chosen even if it is broken, so that the script shows why.
            const std::string chosen = tensorflow.value("installed", false) ? "tensorflow" : "embedded";
            answer.update({{"backends", {embedded, tensorflow}}, {"auto", chosen}});
            text = fmt::format("tfscope {}\n\n{}{}\n--backend auto chooses {}.\n", support::releaseVersion(),
                               describeBackend(embedded), describeBackend(tensorflow), chosen);
        }
        writeOutput("", m_format == "json" ? support::dumpJson(answer) + "\n"
                                           : text + describeInterpreters(interpreters, m_list));
        return 0;
    }

private:
    std::string m_python;
    std::string m_format = "text";
    bool m_list = false;
};

const Registered<DoctorCommand> doctorCommand(80, "doctor", "Say which backends and devices work here, and why not");

} // namespace
} // namespace tfscope::cli
