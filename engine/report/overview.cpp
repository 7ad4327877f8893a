#include "report/overview.h"

#include "analysis/profile/op_table.h"
#include "report/charts/chart.h"
#include "report/memory_tables.h"
#include "support/format.h"

#include <fmt/core.h>

#include <algorithm>

namespace tfscope::report {
namespace {

constexpr size_t dearestListed = 5;
constexpr size_t problemsListed = 5;

bool isProblem(const analysis::Finding& finding) {
    return finding.severity != analysis::Severity::Note;
}

bool endedBadly(const session::Run& run) {
    return run.error || run.ending == session::Ending::Failed || run.ending == session::Ending::Crashed ||
           (run.complete() && run.status.value_or(0) != 0);
}

Lead leadToSite(Page page, const session::Site& site) {
    return {.page = page, .file = site.file, .line = site.line};
}

class OverviewWriter {
public:
    explicit OverviewWriter(const ReportData& data)
        : m_data(data), m_run(data.run()), m_diagnosis(data.diagnosis), m_step(mainStep(data.steps)) {}

    Overview write() {
        m_overview.label = m_run.label();
        addProblems();
        addHeadline();
        addFigures();
        addStepSplit();
        if (!addLayers())
            addOps();
        if (!m_data.memory.use.samples.empty())
            m_overview.memory = memorySummary(m_run, m_data.memory);
        for (const analysis::NotSeen& gap : m_diagnosis.notSeen)
            m_overview.notSeen.push_back(gap.message);
        if (const int64_t dropped = m_run.droppedEvents())
            m_overview.notSeen.push_back(support::countOf(dropped, "event") + " could not be recorded.");
        std::tie(m_overview.next, m_overview.nextLead) = nextThing();
        return std::move(m_overview);
    }

private:
    void addProblems() {
        int64_t unlisted = 0;
        int64_t notes = 0;
        for (int index = 0; index < std::ssize(m_diagnosis.findings); ++index) {
            const analysis::Finding& finding = m_diagnosis.findings[index];
            if (!isProblem(finding) || m_overview.problems.size() == problemsListed) {
                ++(isProblem(finding) ? unlisted : notes);
                continue;
            }
            const bool named = !finding.functionName.empty() && finding.functionName != "<module>";
            m_overview.problems.push_back(
                {finding.severity, std::string(finding.kind->title) + (named ? " in " + finding.functionName : ""),
                 finding.line ? m_run.place(finding.file, finding.line) : "",
                 finding.costNs ? support::formatDuration(static_cast<double>(*finding.costNs)) : "", finding.message,
                 Lead{.finding = index}});
        }
        if (unlisted || notes)
            m_overview.rest =
                fmt::format("Findings has {}{}{}.", unlisted ? support::countOf(unlisted, "more problem") : "",
                            unlisted && notes ? " and " : "", notes ? support::countOf(notes, "note") : "");
    }

    void addHeadline() {
        const std::vector<Overview::Problem>& problems = m_overview.problems;
        const bool wrong = !problems.empty() && problems.front().severity != analysis::Severity::Slow;
        m_overview.health = wrong || endedBadly(m_run) ? Overview::Health::Broken
                            : problems.empty()         ? Overview::Health::Good
                                                       : Overview::Health::Slow;
        std::string& text = m_overview.headline;
        if (endedBadly(m_run)) {
            text = m_run.outcome();
            return;
        }
        text = problemTally(m_diagnosis) + ".";
        text[0] = static_cast<char>(std::toupper(text[0]));
        if (!problems.empty() && !wrong && !problems.front().cost.empty())
            text += fmt::format(" {} cost {}.", problems.front().title, problems.front().cost);
        else if (!problems.empty())
            text += fmt::format(" {}.", problems.front().title);
        else if (m_step)
            text += fmt::format(" A {} takes {}.", stepNoun(m_run, *m_step),
                                support::formatDuration(m_step->steady.median));
        if (!m_run.complete())
            text += " " + m_run.outcome();
    }

    void addFigures() {
        const auto add = [this](std::string value, std::string label, Lead lead) {
            m_overview.figures.push_back({{std::move(value), std::move(label)}, std::move(lead)});
        };
        if (m_step)
            add(support::formatDuration(m_step->steady.median),
                fmt::format("a {}, median", elided(stepNoun(m_run, *m_step, false), 200)),
                {Page::Steps, m_step->function});
        add(support::formatDuration(m_data.breakdown.wallNs), "the whole run", {Page::Breakdown});
        add(support::formatCount(m_diagnosis.callCount()),
            fmt::format("call{} of {}", m_diagnosis.callCount() == 1 ? "" : "s",
                        support::countOf(std::ssize(m_diagnosis.functions), "function")),
            {Page::Functions});
        add(support::formatDuration(static_cast<double>(m_diagnosis.traceNs)),
            "in " + support::countOf(m_diagnosis.traceCount(), "trace"), {Page::Functions});
        if (!m_diagnosis.compilations.empty())
            add(support::formatDuration(static_cast<double>(m_diagnosis.compileNs)),
                "in " + support::countOf(std::ssize(m_diagnosis.compilations), "compilation"), {Page::Functions});
        if (!m_data.memory.use.samples.empty())
            add(support::formatBytes(m_data.memory.use.peakBytes), "peak memory", {Page::Memory});
        const auto problems = std::ranges::count_if(m_diagnosis.findings, isProblem);
        if (problems || !endedBadly(m_run))
            add(support::formatCount(problems), problems == 1 ? "problem" : "problems", {Page::Findings});
    }

    void addStepSplit() {
        if (!m_step || m_step->split.empty())
            return;
        Overview::Split& split = m_overview.step;
        split = {"Where a step goes",
                 fmt::format("{} from one {} to the next, in the mean. {}", support::formatDuration(m_step->periodNs()),
                             stepNoun(m_run, *m_step), stepCaveat(m_run, *m_step)),
                 m_step->split};
        for (const analysis::StepShare& share : split.shares) {
            const bool waits = share.activity == analysis::Activity::InputWait;
            split.leads.push_back(leadToSite(waits ? Page::Input : Page::Steps, m_run.site(share.site)));
            split.leads.back().function = m_step->function;
        }
    }

    void addRemainder(const char* title, double wholeNs, Page page) {
        for (const analysis::StepShare& share : m_overview.dearest.shares)
            wholeNs -= share.ns;
        if (wholeNs >= 1) {
            m_overview.dearest.shares.push_back({"rest", title, analysis::Activity::Python, wholeNs});
            m_overview.dearest.leads.push_back({page});
        }
    }

    bool addLayers() {
        const analysis::ModelStep* model = m_step ? timedStepOf(m_data.steps.models, m_run, m_step->function) : nullptr;
        if (!model)
            return false;
        Overview::Split& split = m_overview.dearest;
        split = {"The slowest layers",
                 fmt::format("Their own time in a step of {} with its ops timed: the mean of {} on {}.",
                             support::formatDuration(model->stepNs), support::countOf(model->steps, "warm step"),
                             m_run.label())};
        for (const analysis::LayerRow* row : model->dearest(dearestListed)) {
            split.shares.push_back({"layer", row->layer.name, analysis::Activity::Graph, row->own.ns()});
            Lead& lead = split.leads.emplace_back(leadToSite(Page::Layers, m_run.site(row->layer.site)));
            lead.function = m_step->function;
            lead.trace = model->trace;
            lead.layer = row->layer.layer;
        }
        addRemainder("The rest of the step", model->stepNs, Page::Layers);
        return true;
    }

    void addOps() {
        const analysis::OpProfile profile = analysis::profileOps(m_data.session, m_run);
        const analysis::OpTable ops =
            tabulateOps(profile, analysis::OpGrouping::Node, m_run, analysis::OpSites(m_data.session));
        const bool gpu = ops.gpu.totalNs > 0;
        Overview::Split& split = m_overview.dearest;
        for (const analysis::OpRow& row : ops.rows) {
            if (row.gpu != gpu || split.shares.size() == dearestListed)
                continue;
            const bool inScript = row.line && row.file == m_run.script;
            split.shares.push_back({"op", row.type + (inScript ? fmt::format(", line {}", row.line) : ""),
                                    analysis::Activity::Graph, static_cast<double>(row.time.totalNs)});
            split.leads.push_back(
                {.page = Page::Ops, .trace = row.trace, .node = row.tracedNode, .file = row.file, .line = row.line});
        }
        if (split.shares.empty())
            return;
        const std::string sample = describeSample(profile, {});
        split.title = "The slowest ops";
        split.caption = fmt::format("Their {} time in the calls whose ops were timed, on {}{}{}.", gpu ? "GPU" : "CPU",
                                    m_run.label(), sample.empty() ? "" : ": ", sample);
        addRemainder("All other ops", static_cast<double>((gpu ? ops.gpu : ops.cpu).totalNs), Page::Ops);
    }

    std::pair<std::string, Lead> nextThing() const {
        const std::vector<Overview::Problem>& problems = m_overview.problems;
        if (endedBadly(m_run) && (problems.empty() || problems.front().severity != analysis::Severity::Error))
            return {"Find out why the script ended early, and run it again.",
                    {.page = Page::Console, .file = m_run.endFile, .line = m_run.endLine}};
        if (!problems.empty())
            return {m_diagnosis.findings[problems.front().lead.finding].fix, problems.front().lead};
        if (m_data.comparison && !m_data.comparison->functions.empty())
            return {m_data.comparison->functions.front().sentence,
                    {Page::Compare, m_data.comparison->functions.front().function}};
        if (m_diagnosis.functions.empty())
            return {whyNoFunctions(m_run) + " See which of its lines took the time.", {Page::Breakdown}};
        if (!m_step)
            return {"No function was called again once it was warm, so there is no step to time. See what each traced.",
                    {Page::Functions}};
        return largestPart();
    }

    /// Of a healthy step, the part in which there is most to gain.
    std::pair<std::string, Lead> largestPart() const {
        const Overview::Split& step = m_overview.step;
        const Overview::Split& dearest = m_overview.dearest;
        const auto largest = std::ranges::max_element(step.shares, {}, &analysis::StepShare::ns);
        if (largest != step.shares.end() && (largest->activity != analysis::Activity::Graph || dearest.shares.empty()))
            return {fmt::format("To go faster, start with the largest part of a step: {} ({}).", largest->title,
                                support::formatShare(largest->ns / m_step->periodNs())),
                    step.leads[largest - step.shares.begin()]};
        if (dearest.shares.empty())
            return {"See how the calls' times vary over the run.", {Page::Steps, m_step->function}};
        const Lead& lead = dearest.leads.front();
        const bool isLayer = lead.page == Page::Layers;
        return {fmt::format("To go faster, start with the slowest {}: {}{}.", isLayer ? "layer" : "op",
                            dearest.shares.front().title,
                            isLayer && lead.line ? ", made at " + m_run.place(lead.file, lead.line) : ""),
                lead};
    }

    const ReportData& m_data;
    const session::Run& m_run;
    const analysis::Diagnosis& m_diagnosis;
    const analysis::FunctionSteps* m_step;
    Overview m_overview;
};

} // namespace

Overview overviewOf(const ReportData& data) {
    return OverviewWriter(data).write();
}

std::string problemTally(const analysis::Diagnosis& diagnosis) {
    if (const auto count = std::ranges::count_if(diagnosis.findings, isProblem))
        return support::countOf(count, "problem");
    return diagnosis.notSeen.empty() && !endedBadly(*diagnosis.run) ? "no problems" : "no problems in what was seen";
}

const analysis::FunctionSteps* mainStep(const analysis::StepStudy& study) {
    return study.functions.empty() || study.functions.front().steady.count == 0 ? nullptr : &study.functions.front();
}

std::string stepNoun(const session::Run& run, const analysis::FunctionSteps& step, bool withModel) {
    const session::Function& function = run.function(step.function);
    if (function.kerasStep.empty())
        return "call of " + function.name;
    return function.kerasStep + " step" + (withModel && function.models.size() == 1 ? " of " + function.models[0] : "");
}

std::string whyNoFunctions(const session::Run& run) {
    return endedBadly(run) || !run.complete() ? "The script ended before it reached a tf.function. " + run.outcome()
                                              : "The script used no tf.function.";
}

} // namespace tfscope::report
