#include "fix_trial.h"

#include "scratch_folder.h"

#include "recorder/recorder.h"
#include "session/output_file.h"
#include "session/session.h"

#include <fmt/core.h>

#include <filesystem>
#include <set>

namespace tfscope::cli {
namespace {

/// A run that was stopped by hand or by the clock has no bound of its own, so its count of calls serves.
void boundCallsAlike(const session::Run& run, recorder::RunOptions& options) {
    if (run.ending == session::Ending::Exited || run.ending == session::Ending::MaxCalls)
        return;
    int64_t calls = 0;
    for (const session::CallTotal& total : run.callTotals)
        calls += total.flags & (protocol::CallNested | protocol::CallReplay | protocol::CallSkipped) ? 0 : total.count;
    options.maxCalls = std::max<int64_t>(calls, 1);
    options.keepRunning = false;
}

void recordCopy(const session::Run& run, const analysis::Relocation& relocation, const analysis::Fix& fix,
                const std::string& sessionPath, bool controlled) {
    recorder::RunOptions options = recorder::optionsFromJson(run.options);
    const std::string script = options.module ? run.script : relocation(run.script);
    // A working directory outside the project has not moved with it.
    const std::string moved = relocation(run.directory);
    const bool hasMoved = (options.module || script.starts_with(moved + '/')) && std::filesystem::is_directory(moved);
    const std::string directory = hasMoved ? moved : run.directory;
    const std::string folder = options.module ? directory : std::filesystem::path(script).parent_path().string();

    // Python looks for modules beside the script's real file, so that must be a copy even if the fix is elsewhere.
    std::set<std::string> files;
    if (!options.module)
        files.insert(script);
    for (const analysis::LineEdit& edit : fix.edits) {
        if (!edit.file.starts_with(folder + '/'))
            throw std::runtime_error(fmt::format("{} is outside the script's folder, so the script would not find a "
                                                 "copy of it. Apply the fix, run again, and use `tfscope diff`.",
                                                 edit.file));
        files.insert(edit.file);
    }
    const ScratchFolder scratch;
    std::map<std::string, std::string> contents;
    for (const std::string& file : files)
        contents[file] = fixedFile(fix, file);
    const std::string copy = scratch.mirror(folder, {files.begin(), files.end()});
    for (const auto& [file, content] : contents) {
        const std::filesystem::path target = copy + file.substr(folder.size());
        // Writing through a link would change the user's own file.
        if (!std::filesystem::weakly_canonical(target).string().starts_with(
                std::filesystem::canonical(scratch.path("")).string()))
            throw std::runtime_error(
                fmt::format("cannot make a copy of {}. Apply the fix, and use `tfscope diff`.", file));
        session::writeOutputFile(target, content);
    }

    options.directory = options.module ? copy : directory;
    if (!options.module)
        options.script = copy + script.substr(folder.size());
    options.backend = run.backend;
    options.passOutput = false;
    options.control = controlled;
    auto notebookSettings = options.features.extract("notebook");
    options.features = recorder::RunOptions().features; // A run that was stepped through is tried straight.
    options.features.insert(std::move(notebookSettings));
    boundCallsAlike(run, options);
    const recorder::Outcome outcome = recorder::Recorder(sessionPath).record(options);
    if (!outcome.failure.empty())
        throw std::runtime_error(outcome.failure);
}

} // namespace

Trial tryFix(const session::Session& before, const analysis::Relocation& relocation, const analysis::Fix& fix,
             const std::string& sessionPath, bool controlled) {
    using Fault = analysis::TrialVerdict::Fault;
    const auto compareWith = [&](const analysis::Fix& edits, const std::string& path) {
        recordCopy(*before.run(), relocation, relocation(edits), path, controlled);
        return analysis::diffSessions(before, session::Session(path));
    };
    Trial trial{compareWith(fix, sessionPath)};
    trial.verdict = judgeTrial(fix, trial.diff, nullptr);
    if (trial.verdict.wantsControl) {
        const ScratchFolder scratch;
        const analysis::SessionDiff control = compareWith({}, scratch.path("control.tfscope"));
        // One that failed or was stopped shows nothing of what is usual.
        const bool isSound = judgeTrial({}, control, nullptr).fault != Fault::Fails;
        trial.verdict = judgeTrial(fix, trial.diff, isSound ? &control : nullptr);
        if (isSound && trial.verdict.fault == Fault::Slower) { // It may have met a busy moment of the machine.
            trial.diff = compareWith(fix, sessionPath);
            trial.verdict = judgeTrial(fix, trial.diff, &control);
        }
    }
    if (trial.verdict.fault != Fault::None)
        trial.diff.resolved.clear();
    return trial;
}

} // namespace tfscope::cli
