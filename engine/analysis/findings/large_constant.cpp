#include "analysis/findings/rules.h"

#include "session/session.h"
#include "support/format.h"

#include <fmt/core.h>

#include <algorithm>

namespace tfscope::analysis {
namespace {

constexpr int64_t largeConstantBytes = 4'000'000;

/// The read that a constant came from: one on the way to its node, or else one of the same size.
const facts::ArrayRead* readBehind(const session::Run& run, const session::LargeConstant& constant,
                                   const std::vector<facts::ArrayRead>& reads) {
    const facts::ArrayRead* best = nullptr;
    int bestScore = 0;
    for (const facts::ArrayRead& read : reads) {
        const session::Site& place = run.site(read.site);
        const bool onTheWay = std::ranges::any_of(run.stack(constant.site), [&](const session::Site* site) {
            return site->file == place.file && site->line == place.line;
        });
        // Converting float64 to float32, or the reverse, changes the size by a factor of two.
        const int64_t bytes = read.bytes;
        const bool sameSize = bytes == constant.bytes || bytes == 2 * constant.bytes || 2 * bytes == constant.bytes;
        if (const int score = 2 * sameSize + onTheWay; score > bestScore) {
            best = &read;
            bestScore = score;
        }
    }
    return best;
}

struct BakedArray {
    Finding finding;
    int64_t bytes = 0;
    int64_t copies = 0;
    Id lastTrace = 0;
};

void findLargeConstants(const RuleInput& input, std::vector<Finding>& findings) {
    const Diagnosis& diagnosis = input.diagnosis;
    const session::Run& run = *diagnosis.run;
    std::map<Id, std::vector<facts::ArrayRead>> readsByFunction;
    for (facts::ArrayRead& read : input.facts<facts::ArrayRead>())
        readsByFunction[diagnosis.trace(read.trace).function].push_back(std::move(read));

    std::map<std::pair<std::string, int>, BakedArray> arrays;
    for (const auto& [id, trace] : run.traces) {
        // An initial value is a constant only in the trace that creates the variable, which is then set aside.
        const std::string& role = run.object(trace.object).role;
        if (trace.retainedBytes < largeConstantBytes || trace.createdVariables || !(role.empty() || role == "dataset"))
            continue;
        for (const session::LargeConstant& constant : input.session.graphDetails(run.id, id).constants) {
            const facts::ArrayRead* read = readBehind(run, constant, readsByFunction[diagnosis.trace(id).function]);
            const Id site = read ? read->site : constant.site;
            if (constant.bytes < largeConstantBytes || !site || (!read && constant.site == trace.site))
                continue;
            BakedArray& array = arrays[{run.site(site).file, run.site(site).line}];
            if (!array.copies++) {
                array.finding = findingAt(diagnosis, kinds::largeConstant, Severity::Slow, id, site);
                array.finding.subject = read ? read->name : "";
                array.finding.functionName = tracedName(diagnosis, id, site);
            }
            array.bytes += constant.bytes;
            if (array.lastTrace != id)
                array.finding.costNs = array.finding.costNs.value_or(0) + diagnosis.trace(id).durationNs;
            array.lastTrace = id;
        }
    }

    for (auto& [place, array] : arrays) {
        Finding& finding = array.finding;
        const std::string what = finding.subject.empty() ? "An array" : "`" + finding.subject + "`";
        const std::string copies = array.copies > 1 ? fmt::format("{} constants", array.copies) : "a constant";
        finding.message = fmt::format("{} was copied into the graph of `{}` as {}, {} in all. Every trace and every "
                                      "SavedModel gets its own copy, and a graph cannot be saved beyond 2 GB.",
                                      what, finding.functionName, copies, support::formatBytes(array.bytes));
        finding.fix = fmt::format("Convert {} once, outside `{}`, with `tf.constant` or `tf.Variable`, so that it is "
                                  "captured as an input; or pass it as an argument.",
                                  finding.subject.empty() ? "the array" : what, finding.functionName);
        findings.push_back(std::move(finding));
    }
}

} // namespace

const FindingKind kinds::largeConstant{
    .name = "large_constant",
    .title = "Large constant",
    .rule = findLargeConstants,
    .redactedMessage = "A big array was baked into the graph.",
    .redactedFix = "Pass it as an argument, or keep it in a `tf.Variable`.",
};

} // namespace tfscope::analysis
