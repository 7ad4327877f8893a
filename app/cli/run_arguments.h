#pragma once

#include "command.h"

#include "recorder/run_options.h"

namespace tfscope::cli {

/// The arguments of every command that runs a script.
class RunArguments {
public:
    /// SCRIPT, -m, -o, -q and the options below.
    void declare(Arguments& arguments);
    /// Only -m and how a script is run, for a command that names the script itself through `setScript`.
    void declareOptions(Arguments& arguments);
    void setScript(const std::string& script) { m_options.script = script; }

    /// Throws UsageError if the arguments do not fit together, or name no script that can be run.
    recorder::RunOptions options() const;
    /// From -o, or else NAME.tfscope in the current folder.
    std::string sessionPath() const;
    bool runsModule() const { return !m_module.empty(); }
    bool quiet() const { return m_quiet; }
    bool controlled() const { return m_options.control; }

private:
    recorder::RunOptions m_options;
    std::string m_module;
    std::string m_output;
    std::vector<std::string> m_features;
    bool m_measurePeak = false;
    bool m_noWatch = false;
    bool m_noChildren = false;
    bool m_shell = false;
    bool m_quiet = false;
};

} // namespace tfscope::cli
