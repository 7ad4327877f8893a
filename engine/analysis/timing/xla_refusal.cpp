#include "analysis/timing/xla_refusal.h"

#include "analysis/node_paths.h"
#include "session/facts.h"

#include <algorithm>

namespace tfscope::analysis {
namespace {

/// TensorFlow's runtime marks what an error is about for its own tools to read: "{{node NAME}}".
std::string firstTagged(std::string_view message, const std::string& tag) {
    const std::string opening = "{{" + tag + " ";
    const size_t start = message.find(opening);
    if (start == std::string_view::npos)
        return {};
    message.remove_prefix(start + opening.size());
    return std::string(message.substr(0, message.find("}}")));
}

/// The graph's functions that the error names, innermost first, and then the main graph.
std::vector<std::string> functionsNamedIn(const std::string& message, const NodePaths& paths) {
    std::vector<std::string> named = paths.functions();
    std::erase_if(named, [&](const std::string& function) { return message.find(function) == std::string::npos; });
    std::ranges::stable_sort(named, {}, [&](const std::string& function) {
        return std::pair(message.find(function), std::string::npos - function.size());
    });
    if (std::string tagged = firstTagged(message, "function_node"); !tagged.empty())
        named.insert(named.begin(), std::move(tagged));
    named.emplace_back();
    return named;
}

/// The trace that the function's last failed call ran, or 0.
session::Id failedTraceOf(const session::Run& run, session::Id function) {
    const session::CallTotal* last = nullptr;
    for (const session::CallTotal& total : run.callTotals)
        if (total.flags & protocol::CallFailed && !(total.flags & protocol::CallNested) &&
            run.object(total.object).function == function && (!last || total.lastNs > last->lastNs))
            last = &total;
    return last ? last->trace : 0;
}

} // namespace

std::optional<XlaRefusal> findXlaRefusal(const session::Session& session, const session::Run& xlaRun,
                                         session::Id function, const session::Run& other) {
    const session::Id trace = failedTraceOf(xlaRun, function);
    const auto refusals = session::factsOf<facts::XlaRefusal>(session, xlaRun.id);
    XlaRefusal refusal;
    if (const auto fact = std::ranges::find(refusals, function, &facts::XlaRefusal::function); fact != refusals.end())
        refusal = {.type = fact->type, .message = fact->message};
    else if (trace && failedAlone(xlaRun, other))
        refusal = {xlaRun.error->type, xlaRun.error->message, xlaRun.error->file, xlaRun.error->line};
    else
        return std::nullopt;

    const NodePaths paths(session, xlaRun.id, trace);
    if (const auto* node =
            paths.find(firstTagged(refusal.message, "node"), {}, functionsNamedIn(refusal.message, paths))) {
        refusal.op = node->type;
        refusal.node = node->address;
        refusal.file = xlaRun.site(node->site).file;
        refusal.line = xlaRun.site(node->site).line;
    }
    if (refusal.line)
        refusal.place = xlaRun.place(refusal.file, refusal.line);
    // The rest is a stack, and advice for TensorFlow's developers.
    refusal.message.resize(std::min(refusal.message.size(), refusal.message.find("\nThe op is created at")));
    refusal.message.resize(std::min(refusal.message.size(), refusal.message.find("\nStack trace for op definition")));
    return refusal;
}

} // namespace tfscope::analysis
