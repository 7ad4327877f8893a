#include "source/run_marks.h"

#include "analysis/diagnosis.h"
#include "common/document.h"
#include "common/text.h"

namespace tfscope::views {
namespace {

LineMark markOfCallLine(const Snapshot& snapshot, const std::vector<Id>& traces, Selection& selection) {
    constexpr size_t mostListed = 8;
    const session::Run& run = *snapshot.run;
    const analysis::Diagnosis& diagnosis = *snapshot.diagnosis;
    QStringList lines;
    for (size_t i = 0; i < std::min(traces.size(), mostListed); ++i)
        lines << QObject::tr("Traced %1 #%2: %3")
                     .arg(qs(run.functionOf(run.trace(traces[i])).title()),
                          QString::number(diagnosis.trace(traces[i]).number), qs(diagnosis.headline(traces[i])));
    if (traces.size() > mostListed)
        lines << QObject::tr("and %1 more").arg(countText(int64_t(traces.size() - mostListed)));
    const bool again = std::ranges::any_of(traces, [&](Id trace) { return diagnosis.trace(trace).number > 1; });
    return {.place = placeOf(run.site(run.trace(traces.front()).site)),
            .icon = again ? "retrace" : "trace",
            .colour = Colour::Tracing,
            .note = traces.size() == 1 && again ? qs(diagnosis.headline(traces.front()))
                                                : countText(int64_t(traces.size()), "trace"),
            .tooltip = lines.join('\n'),
            .priority = 10,
            // Each click goes on to the line's next trace.
            .activate = [&selection, traces] {
                const auto next = std::ranges::upper_bound(traces, selection.current().trace);
                selection.selectTrace(next == traces.end() ? traces.front() : *next);
            }};
}

} // namespace

std::vector<LineMark> marksOfRun(const Snapshot& snapshot, Selection& selection) {
    std::vector<LineMark> marks;
    if (!snapshot)
        return marks;
    const session::Run& run = *snapshot.run;

    std::map<std::pair<std::string_view, int>, std::vector<Id>> tracesByLine;
    for (const analysis::FunctionDiagnosis& function : snapshot.diagnosis->functions) {
        for (const Id trace : function.traces) {
            if (const session::Site& site = run.site(run.trace(trace).site); site.line > 0)
                tracesByLine[{site.file, site.line}].push_back(trace);
        }
        const QString counts =
            countText(function.calls, "call") + ", " + countText(int64_t(function.traces.size()), "trace");
        marks.push_back({.place = placeOf(run.function(function.id)),
                         .icon = "function",
                         .colour = Colour::Muted,
                         .note = counts,
                         .tooltip = qs(run.function(function.id).title()) + ": " + counts,
                         .priority = 5,
                         .activate = [&selection, id = function.id] { selection.selectFunction(id); }});
    }
    for (auto& [line, traces] : tracesByLine) {
        std::ranges::sort(traces);
        marks.push_back(markOfCallLine(snapshot, traces, selection));
    }

    if (const Place end{qs(run.endFile), run.endLine}; end && (run.error || run.status != 0)) {
        marks.push_back({.place = end,
                         .icon = run.error ? "error" : "stop",
                         .colour = run.error ? Colour::Error : Colour::Warning,
                         .note = run.error ? qs(run.error->type) : QObject::tr("ended here"),
                         .tooltip = qs(run.outcome()),
                         .priority = 90,
                         .tintsLine = true});
    }
    return marks;
}

} // namespace tfscope::views
