#include "analysis/timing/mode_run.h"

#include <algorithm>

namespace tfscope::analysis {

ModeRun::ModeRun(const session::Session& session, Mode mode) : m_mode(mode) {
    const std::vector<session::RunInfo> runs = session.runs();
    const auto found = std::ranges::find(runs, modeName(mode), &session::RunInfo::mode);
    if (found == runs.end())
        return;
    m_run = session.run(found->id);
    m_times = gatherCallTimes(session, *m_run);
    for (auto& [function, gathered] : m_times) {
        const std::vector<const session::Compilation*> compilations = compilationsIn(function);
        gathered.times.compilations = std::ssize(compilations);
        for (const session::Compilation* compilation : compilations) {
            const auto ns = static_cast<double>(compilation->durationNs());
            gathered.times.compileNs += ns;
            gathered.times.recompilingNs += compilation->call == compilations.front()->call ? 0 : ns;
        }
    }
}

session::Id ModeRun::twinOf(const session::Function& function) const {
    if (!m_run)
        return 0;
    for (const auto& [id, other] : m_run->functions)
        if (other.line == function.line && other.qualifiedName == function.qualifiedName && other.file == function.file)
            return id;
    return 0;
}

const FunctionTimes* ModeRun::timesOf(session::Id function) const {
    const auto found = m_times.find(function);
    return found == m_times.end() ? nullptr : &found->second;
}

bool ModeRun::hasFailedCall(session::Id function) const {
    return m_run && std::ranges::any_of(m_run->callTotals, [&](const session::CallTotal& total) {
               return total.flags & protocol::CallFailed && m_run->object(total.object).function == function;
           });
}

std::vector<const session::Compilation*> ModeRun::compilationsIn(session::Id function) const {
    std::vector<const session::Compilation*> found;
    for (const auto& [id, compilation] : m_run->compilations)
        if (compilation.caller && m_run->functionOf(m_run->trace(compilation.caller)).id == function)
            found.push_back(&compilation);
    return found;
}

} // namespace tfscope::analysis
