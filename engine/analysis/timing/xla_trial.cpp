#include "analysis/timing/xla_trial.h"

#include "analysis/timing/traced_ops.h"
#include "analysis/timing/xla_refusal.h"
#include "support/format.h"

#include <fmt/format.h>

#include <algorithm>

namespace tfscope::analysis {

XlaTrial::XlaTrial(const session::Session& session, const ModeRun& xla, const ModeRun& other)
    : m_session(session), m_xla(xla), m_other(other),
      m_functions(session::factsOf<facts::XlaFunction>(session, xla.id())),
      m_models(session::factsOf<facts::XlaModel>(session, xla.id())) {}

std::optional<XlaContest> XlaTrial::contestOf(const session::Function& function) const {
    const session::Id twin = m_xla.twinOf(function);
    if (!twin)
        return std::nullopt;
    XlaContest contest;
    contest.challenger = Mode::Xla;
    contest.refusal = findXlaRefusal(m_session, *m_xla, twin, *m_other);
    if (contest.refusal) {
        addSwitch(twin, twin, contest);
        return contest;
    }
    if (m_xla.timesOf(twin))
        for (const session::Compilation* compilation : m_xla.compilationsIn(twin))
            if (addSwitch(m_xla->functionOf(m_xla->trace(compilation->trace)).id, twin, contest))
                return contest;
    return std::nullopt;
}

bool XlaTrial::addSwitch(session::Id function, session::Id caller, XlaContest& contest) const {
    if (const auto own = std::ranges::find(m_functions, function, &facts::XlaFunction::function);
        own != m_functions.end()) {
        contest.written = own->written;
        contest.inner = function == caller ? "" : m_xla->function(function).name;
        return true;
    }
    contest.model =
        m_xla->function(function).library && std::ranges::count(m_models, false, &facts::XlaModel::declined);
    contest.written = contest.model && std::ranges::all_of(m_models, &facts::XlaModel::written);
    return contest.model;
}

std::vector<std::string> XlaTrial::notesOn(const session::Function& function) const {
    const session::Id twin = m_xla.twinOf(function);
    std::vector<std::string> notes;
    const std::vector<const session::Compilation*> compilations = m_xla.compilationsIn(twin);
    if (!compilations.empty()) {
        const auto ops = tracedOps(m_session, m_xla.id(), compilations.front()->trace);
        if (std::ranges::any_of(ops, [](const auto& op) { return op.second.type == "Assert"; }))
            notes.emplace_back("Its graph has assertions, which XLA leaves out.");
    }
    double gradientNs = 0;
    for (const auto& [id, compilation] : m_xla->compilations)
        if (compilation.kind == "gradient" && m_xla->functionOf(m_xla->trace(compilation.trace)).id == twin &&
            std::ranges::count(compilations, &compilation) == 0)
            gradientNs += static_cast<double>(compilation.durationNs());
    if (gradientNs > 0)
        notes.push_back(fmt::format("Its gradient is taken outside it, and is in none of these figures. Compiling that "
                                    "took another {}.",
                                    support::formatDuration(gradientNs)));
    return notes;
}

std::vector<std::string> XlaTrial::notesOnModels() const {
    std::vector<std::string> notes;
    for (const facts::XlaModel& model : m_models) {
        if (!model.declined)
            continue;
        notes.push_back(fmt::format(
            "There is no verdict on XLA for the model {}, since Keras will not compile it{}.", model.name,
            model.layers.empty() ? ""
                                 : fmt::format(": it has supports_jit=False on {}", fmt::join(model.layers, ", "))));
    }
    return notes;
}

} // namespace tfscope::analysis
