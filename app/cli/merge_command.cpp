#include "command.h"

#include "analysis/workers/clocks.h"
#include "report/terminal_text.h"
#include "session/merge.h"

#include <fmt/core.h>

#include <filesystem>
#include <list>
#include <set>

namespace tfscope::cli {
namespace {

class MergeCommand : public Command {
public:
    void declare(Arguments& arguments) override {
        arguments.list("SESSION", m_inputs, " ", "The sessions of one job's hosts");
        arguments.option("-o,--output", m_output, "SESSION", "Where to write the joined session", true);
    }

    int run() override {
        if (m_inputs.size() < 2)
            throw UsageError("name two sessions or more, one from each host.");
        const std::list<session::Session> sessions(m_inputs.begin(), m_inputs.end());
        requireMergeable(sessions);
        std::vector<session::MergedPart> parts;
        std::vector<std::string> notices;
        for (const session::Session& session : sessions) {
            const analysis::ClockAlignment alignment = analysis::alignClocks(sessions.front(), session);
            parts.push_back({&session, parts.empty() ? 0 : alignment.offsetNs});
            if (parts.size() > 1)
                notices.push_back(fmt::format("{} is aligned with {} {}.", nameOf(session), nameOf(sessions.front()),
                                              alignment.method));
        }
        std::ranges::stable_sort(parts, {}, &session::MergedPart::offsetNs);
        for (auto part = parts.rbegin(); part != parts.rend(); ++part)
            part->offsetNs -= parts.front().offsetNs;
        session::mergeSessions(parts, notices, m_output);
        for (const std::string& notice : notices)
            fmt::print(stderr, "{}", report::wrapped("tfscope: ", notice));
        return 0;
    }

private:
    static std::string nameOf(const session::Session& session) {
        return std::filesystem::path(session.path()).filename();
    }

    void requireMergeable(const std::list<session::Session>& sessions) const {
        std::set<std::tuple<std::string, int64_t, int64_t>> processes;
        for (const session::Session& session : sessions) {
            const std::shared_ptr<const session::Run> run = session.run();
            const std::string& path = session.path();
            if (std::error_code absent; std::filesystem::equivalent(path, m_output, absent))
                throw UsageError(
                    fmt::format("-o names {}, which is one of those to be joined. Choose another file.", path));
            if (session.runs().size() > 1)
                throw UsageError(fmt::format("{} holds a comparison. Join sessions of `tfscope run`.", path));
            if (run->ending == session::Ending::Running)
                throw UsageError(fmt::format("{} is still being recorded. Wait for its job to end.", path));
            for (const auto& [id, process] : run->processes) {
                if (!processes.emplace(process.host, process.pid, process.endNs - process.startNs).second)
                    throw UsageError(
                        fmt::format("{} holds a process that an earlier file has too. Name each once.", path));
            }
        }
    }

    std::vector<std::string> m_inputs;
    std::string m_output;
};

const Registered<MergeCommand> mergeCommand(65, "merge", "Join the sessions of one job's hosts");

} // namespace
} // namespace tfscope::cli
