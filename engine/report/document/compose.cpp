#include "report/document/compose.h"

#include "analysis/source_text.h"
#include "report/charts/timing_charts.h"
#include "report/document/evidence.h"
#include "report/document/overview_blocks.h"
#include "report/document/step_sections.h"
#include "report/overview.h"
#include "report/verdict_table.h"
#include "support/format.h"

#include <fmt/core.h>

#include <algorithm>

namespace tfscope::report {
namespace {

constexpr size_t cardsShown = 20;

void addExcerpt(Card& card, const session::Run& run, const std::string& file, int line, int before, int after) {
    constexpr double longestLine = 240 * Chart::characterWidth;
    const auto blank = [&](int at) { return analysis::trimmed(analysis::sourceLine(run, file, at)).empty(); };
    if (line <= 0 || blank(line))
        return;
    Excerpt excerpt{.firstLine = line, .markedLine = line};
    while (excerpt.firstLine > std::max(1, line - before) && !blank(excerpt.firstLine - 1))
        --excerpt.firstLine;
    for (int at = excerpt.firstLine; at <= line + after && !blank(at); ++at)
        excerpt.lines.push_back(elided(analysis::sourceLine(run, file, at), longestLine));
    card.parts.emplace_back(std::move(excerpt));
}

void sayWhatWasCut(Section& section, size_t count, std::string_view noun) {
    if (count > cardsShown)
        section.blocks.emplace_back(
            Paragraph{fmt::format("The JSON report has {} more.",
                                  support::countOf(static_cast<int64_t>(count - cardsShown), noun)),
                      "", true});
}

Card verdictCard(const session::Run& run, const analysis::FunctionComparison& function) {
    const bool undecided = function.verdict == analysis::Verdict::Tie;
    Card card{inkOf(function.verdict),
              undecided && !function.leading().enoughSamples ? "too few calls"
                                                             : std::string(verdictName(function.verdict)),
              function.name, function.library ? "library" : run.place(function.file, function.line)};
    const size_t advice = function.sentence.find(':') + 1;
    card.parts.emplace_back(Paragraph{function.sentence.substr(advice + 1), function.sentence.substr(0, advice)});
    const std::vector<Tile> tiles = headlineFigures(function);
    const auto half = tiles.begin() + (tiles.size() > 4 ? 3 : std::ssize(tiles));
    for (const std::vector<Tile>& row : {std::vector(tiles.begin(), half), std::vector(half, tiles.end())})
        if (!row.empty())
            card.parts.emplace_back(Tiles{row});
    addExcerpt(card, run, function.file, function.line, 0, 5);
    for (std::string& remark : remarksOn(function)) {
        constexpr std::string_view warning = "Warning:";
        card.parts.emplace_back(remark.starts_with(warning)
                                    ? Paragraph{remark.substr(warning.size() + 1), std::string(warning)}
                                    : Paragraph{std::move(remark), "", true});
    }
    return card;
}

Section verdictSection(const ReportData& data) {
    Section section{"Verdicts"};
    if (!data.comparison)
        return section;
    for (std::string& remark : remarksOn(*data.comparison))
        section.blocks.emplace_back(Paragraph{std::move(remark)});
    const auto& functions = data.comparison->functions;
    if (data.comparison->embedded && !functions.empty())
        section.blocks.emplace_back(Paragraph{std::string(embeddedCaveat), "", true});
    if (TextRows rows = verdictRows(*data.comparison); functions.size() > 1) {
        rows.resize(std::min(rows.size(), cardsShown + 1));
        section.blocks.emplace_back(Table{rows, "ll" + std::string(rows[0].size() - 2, 'r')});
    }
    for (size_t index = 0; index < std::min(functions.size(), cardsShown); ++index)
        section.blocks.emplace_back(verdictCard(data.run(), functions[index]));
    sayWhatWasCut(section, functions.size(), "verdict");
    if (!data.comparison->peakBytes.empty())
        section.blocks.emplace_back(Paragraph{data.comparison->memoryText(), "", true});
    return section;
}

Card findingCard(const session::Run& run, const analysis::Finding& finding) {
    using analysis::Severity;
    const Colour ink = finding.severity == Severity::Note   ? Colour::Muted
                       : finding.severity == Severity::Slow ? Colour::Warning
                                                            : Colour::Error;
    Card card{ink, std::string(titleOf(finding.severity)), std::string(finding.kind->title),
              run.place(finding.file, finding.line)};
    if (!finding.functionName.empty() && finding.functionName != "<module>")
        card.title += " in " + finding.functionName;
    if (finding.costNs)
        card.detail += " · cost " + support::formatDuration(static_cast<double>(*finding.costNs));
    card.parts.emplace_back(Paragraph{finding.message});
    addExcerpt(card, run, finding.file, finding.line, 2, 2);
    for (const analysis::RelatedPlace& place : finding.related)
        card.parts.emplace_back(
            Paragraph{fmt::format("{}: {}", run.place(place.file, place.line), place.text), "", true});
    card.parts.emplace_back(Paragraph{finding.fix, "Fix:"});
    return card;
}

Section findingSection(const ReportData& data) {
    Section section{"Findings"};
    const auto& findings = data.diagnosis.findings;
    for (size_t index = 0; index < std::min(findings.size(), cardsShown); ++index)
        section.blocks.emplace_back(findingCard(data.run(), findings[index]));
    sayWhatWasCut(section, findings.size(), "finding");
    if (findings.empty() && data.diagnosis.notSeen.empty())
        section.blocks.emplace_back(Paragraph{data.diagnosis.functions.empty()
                                                  ? whyNoFunctions(data.run())
                                                  : "tfscope saw nothing wrong with how this run used tf.function.",
                                              "None."});
    else if (findings.empty())
        section.blocks.emplace_back(Paragraph{"That is no all-clear for the rest.", data.diagnosis.tally() + "."});
    if (const auto silenced = std::ssize(data.diagnosis.ignored))
        section.blocks.emplace_back(Paragraph{
            fmt::format("Comments in the script silence {}.", support::countOf(silenced, "finding")), "", true});
    return section;
}

} // namespace

Document composeDocument(const ReportData& data) {
    const session::Run& run = data.run();
    Document document{run.shortPath(run.script), run.label(), overviewBlocks(data)};
    if (run.startedAt.size() >= 16)
        document.subtitle += fmt::format(" · {} {} UTC", run.startedAt.substr(0, 10), run.startedAt.substr(11, 5));
    for (const auto compose :
         {verdictSection, findingSection, stepsSection, layersSection, inputSection, memorySection, breakdownSection,
          comparisonSection, cacheSection, graphSection, timelineSection, topOpsSection, environmentSection}) {
        if (Section section = compose(data); !section.blocks.empty())
            document.sections.push_back(std::move(section));
    }
    return document;
}

} // namespace tfscope::report
