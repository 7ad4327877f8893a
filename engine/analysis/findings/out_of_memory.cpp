#include "analysis/findings/out_of_memory.h"

#include "analysis/memory/growth.h"
#include "support/format.h"

#include <fmt/core.h>

#include <csignal>

namespace tfscope::analysis {

using support::formatBytes;

namespace {

/// Those are the C++ runtime's last words when nothing catches an allocation that failed.
bool abortedOnBadAlloc(const RuleInput& input) {
    constexpr size_t lastBytes = 300;
    if (input.run.status != 128 + SIGABRT)
        return false;
    std::string last;
    for (auto chunks = input.session.console(input.run.id); !chunks.empty();
         chunks = input.session.console(input.run.id, chunks.back().id)) {
        for (const session::ConsoleChunk& chunk : chunks)
            last += chunk.stream == session::ConsoleChunk::Stream::Error ? chunk.bytes : "";
        last.erase(0, last.size() - std::min(last.size(), lastBytes));
    }
    return last.find("an instance of 'std::bad_alloc'") != std::string::npos;
}

} // namespace

bool isMemoryError(const session::ScriptError& error) {
    return error.type.ends_with("MemoryError") || error.type == "ResourceExhaustedError";
}

bool ranOutOfMemory(const RuleInput& input, const MemoryUse& use) {
    const session::Run& run = input.run;
    if (run.ending == session::Ending::Exited)
        return run.error && isMemoryError(*run.error);
    const bool hadLittleLeft = !use.samples.empty() && 2 * use.samples.back().available < use.samples.back().resident;
    return run.ending == session::Ending::Crashed &&
           (run.status == 128 + SIGKILL ? hadLittleLeft : abortedOnBadAlloc(input));
}

void tellOutOfMemory(const RuleInput& input, const MemoryUse& use, Finding& finding) {
    constexpr size_t holdersNamed = 3;
    if (!finding.message.ends_with('.'))
        finding.message += '.';
    finding.fix = "Ask for less at once, as with a smaller batch.";
    if (use.samples.empty())
        return;
    const facts::Memory& last = use.samples.back();
    finding.message +=
        fmt::format(" It had {} in use, with {} left.", formatBytes(usedBytes(last)), formatBytes(last.available));
    if (const auto growth = findGrowth(input.session, input.run, use); growth && 5 * growth->bytes >= use.peakBytes) {
        finding.message += fmt::format(" {} had been growing.",
                                       growth->holder.name.empty() ? "Memory" : "`" + growth->holder.name + "`");
        finding.fix = "Stop the growth, which has a finding of its own.";
    }
    for (const facts::MemoryHolder& holder : use.holders()) {
        const session::Site& site = input.run.site(holder.site);
        if (site.line && finding.related.size() < holdersNamed && 20 * holder.bytes >= use.peakBytes)
            finding.related.push_back(
                {site.file, site.line, fmt::format("`{}` held {}.", holder.name, formatBytes(holder.bytes))});
    }
}

std::optional<Finding> killedForMemory(const RuleInput& input) {
    if (input.run.ending != session::Ending::Crashed)
        return std::nullopt;
    const MemoryUse use(input.session, input.run);
    if (!ranOutOfMemory(input, use))
        return std::nullopt;
    const auto seen =
        std::find_if(use.samples.rbegin(), use.samples.rend(), [](const auto& sample) { return sample.site; });
    Finding finding =
        findingAt(input.diagnosis, kinds::error, Severity::Error, 0, seen == use.samples.rend() ? 0 : seen->site);
    finding.message = input.run.status == 128 + SIGKILL
                          ? "The script was killed by SIGKILL, as the kernel does when memory runs out."
                          : "The script aborted with `std::bad_alloc`, since native code could not get memory.";
    finding.message += finding.line ? " It was last seen at this line." : "";
    tellOutOfMemory(input, use, finding);
    return finding;
}

} // namespace tfscope::analysis
