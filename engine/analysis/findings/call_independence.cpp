#include "analysis/findings/call_independence.h"

#include <algorithm>

namespace tfscope::analysis {
namespace {

/// The call on the line that calls `name` itself, and does not merely hand it to a library. A function may have been
/// stored under any name of the user's, so such a name will do where `name` is absent.
const Outline::Call* callOf(const Outline& outline, int line, std::string_view name) {
    const Outline::Call* stored = nullptr;
    for (const Outline::Call* call : outline.callsOn(line)) {
        if (call->name() == name)
            return call;
        const std::string_view callee = call->callee;
        const auto binds = [&](const Outline::Scope& scope) { return std::ranges::count(scope.names, callee) > 0; };
        const bool isAttribute = callee.starts_with("self.") && callee.rfind('.') == callee.find('.');
        if (isAttribute || std::ranges::any_of(outline.scopes, binds))
            stored = stored ? stored : call;
    }
    return stored;
}

} // namespace

std::optional<RepeatingLoop> loopOfIndependentCalls(const session::Run& run, Outlines& outlines, session::Id trace,
                                                    const session::Site& site) {
    const session::Function& function = run.functionOf(run.trace(trace));
    // Only the call that traced has its callers recorded.
    std::vector<const session::Site*> stack = run.stack(run.trace(trace).site);
    if (stack.empty() || stack.front()->file != site.file || stack.front()->line != site.line)
        stack = {&site};

    std::string_view name = function.kerasStep == "prediction" ? "predict_on_batch" : std::string_view(function.name);
    for (const session::Site* frame : stack) {
        const Outline& outline = outlines.of(frame->file);
        const Outline::Call* call = callOf(outline, frame->line, name);
        if (!call)
            break;
        const std::vector<const Outline::Loop*> loops = outline.loopsAround(frame->line);
        if (call->independent)
            return loops.empty() ? RepeatingLoop{frame->file, frame->line, frame->line}
                                 : RepeatingLoop{frame->file, loops.back()->line, loops.back()->endLine};
        if (!loops.empty())
            break;
        name = frame->function;
    }
    return std::nullopt;
}

} // namespace tfscope::analysis
