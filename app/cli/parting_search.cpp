#include "parting_search.h"

#include "scratch_folder.h"

#include "analysis/timing/result_check.h"
#include "report/terminal_text.h"

#include <fmt/core.h>

namespace tfscope::cli {
namespace {

/// Where its results first differ, a fault has had no time to spread to other functions.
std::optional<analysis::FirstDifference> earliestDifference(const session::Session& session, std::string& name) {
    const std::optional<analysis::Comparison> comparison = analysis::compareModes(session);
    std::optional<analysis::FirstDifference> earliest;
    session::Id earliestCall = 0;
    for (const facts::Result& result : session::factsOf<facts::Result>(session, 1)) {
        const analysis::FunctionComparison* function = comparison ? comparison->find(result.function) : nullptr;
        if (function && function->firstDifference && function->firstDifference->call == result.number &&
            (!earliest || result.call < earliestCall)) {
            earliest = function->firstDifference;
            earliestCall = result.call;
            name = function->name;
        }
    }
    return earliest;
}

void askForValues(recorder::RunOptions& options, session::Id function, int64_t call) {
    support::Json settings = support::parseJson(options.features.at("compare"));
    settings["values_of"] = {function, call};
    options.features = {{"compare", support::dumpJson(settings)}};
    options.opTiming = "off";
    options.passOutput = options.children = false;
}

} // namespace

std::optional<session::Observation> searchForParting(const std::string& sessionPath, recorder::RunOptions graph,
                                                     recorder::RunOptions eager) {
    std::string name;
    const std::optional<analysis::FirstDifference> difference = earliestDifference(session::Session(sessionPath), name);
    if (!difference)
        return std::nullopt;
    const std::string notice =
        fmt::format("the results of `{}` differ. To find the line, the script runs twice more, up to call {}.", name,
                    difference->call);
    fmt::print(stderr, "{}", report::wrapped("tfscope: ", notice));
    askForValues(graph, difference->challengerFunction, difference->call);
    askForValues(eager, difference->baselineFunction, difference->call);
    const ScratchFolder scratch;
    const std::string path = scratch.path("values.tfscope");
    {
        recorder::Recorder recorder(path);
        for (const recorder::RunOptions* options : {&graph, &eager}) {
            if (recorder.record(*options).ending != session::Ending::MaxCalls)
                return std::nullopt;
        }
    }
    std::optional<facts::Parting> parting = analysis::findParting(session::Session(path), 1, 2);
    if (!parting)
        return std::nullopt;
    parting->function = difference->baselineFunction;
    return session::Observation{.kind = std::string(facts::Parting::kind),
                                .data = support::dumpJson(support::writeRecord(*parting))};
}

} // namespace tfscope::cli
