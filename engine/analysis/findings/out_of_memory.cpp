#include "analysis/findings/out_of_memory.h"

#include "analysis/memory/growth.h"
#include "support/format.h"

#include <fmt/core.h>

#include <csignal>

namespace tfscope::analysis {

using support::formatBytes;

bool isMemoryError(const session::ScriptError& error) {
    return error.type.ends_with("MemoryError") || error.type == "ResourceExhaustedError";
}

bool ranOutOfMemory(const session::Run& run, const MemoryUse& use) {
    if (run.ending == session::Ending::Exited)
        return run.error && isMemoryError(*run.error);
    return run.ending == session::Ending::Crashed && run.status == 128 + SIGKILL && !use.samples.empty() &&
           2 * use.samples.back().available < use.samples.back().resident;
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
    if (!ranOutOfMemory(input.run, use))
        return std::nullopt;
    const auto seen =
        std::find_if(use.samples.rbegin(), use.samples.rend(), [](const auto& sample) { return sample.site; });
    Finding finding =
        findingAt(input.diagnosis, kinds::error, Severity::Error, 0, seen == use.samples.rend() ? 0 : seen->site);
    finding.message =
        "The script was killed by SIGKILL, as the kernel does when memory runs out. It was last seen at this line.";
    tellOutOfMemory(input, use, finding);
    return finding;
}

} // namespace tfscope::analysis
