#include "report/verdict_table.h"

#include "analysis/timing/verdict.h"
#include "support/format.h"

namespace tfscope::report {

std::string adviceOf(const analysis::FunctionComparison& function) {
    // Where eager wins, what counts is the advice on the decorator, which follows that on XLA.
    const bool followsXla = function.verdict == analysis::Verdict::Eager && !function.decoratorSentence.empty();
    const std::string& sentence = followsXla ? function.decoratorSentence : function.sentence;
    return sentence.substr(0, sentence.find(':'));
}

TextRows verdictRows(const analysis::Comparison& comparison) {
    using analysis::Mode;
    std::vector<Mode> modes;
    TextRows rows{{"Function", "Verdict", "Calls"}};
    for (const auto& [mode, run] : {std::pair{Mode::Eager, comparison.eagerRun},
                                    {Mode::Graph, comparison.graphRun},
                                    {Mode::Xla, comparison.xlaRun}}) {
        if (run) {
            modes.push_back(mode);
            rows[0].push_back(std::string(modeTitle(mode)) + ", a call");
        }
    }
    rows[0].insert(rows[0].end(), {comparison.xlaRun ? "XLA's speed-up" : "Speed-up", "Breaks even after"});
    for (const analysis::FunctionComparison& function : comparison.functions) {
        const analysis::Contest& contest = function.leading();
        std::vector<std::string> row{function.name, adviceOf(function),
                                     support::formatCount(function.times(contest.challenger).calls)};
        for (const Mode mode : modes) {
            const analysis::ModeTimes& times = function.times(mode);
            row.push_back(times.steady.count >= analysis::minimumSamples ? support::formatDuration(times.perCallNs)
                                                                         : "–");
        }
        if (contest.enoughSamples && (!comparison.xlaRun || contest.challenger == Mode::Xla))
            row.insert(row.end(),
                       {analysis::formatRatio(contest.speedup),
                        contest.breakEvenCalls ? support::countOf(*contest.breakEvenCalls, "call") : "never"});
        row.resize(rows[0].size(), "–");
        rows.push_back(std::move(row));
    }
    return rows;
}

} // namespace tfscope::report
