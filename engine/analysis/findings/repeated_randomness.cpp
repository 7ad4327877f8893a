#include "analysis/findings/dataset_passes.h"
#include "analysis/outline.h"
#include "analysis/source_text.h"
#include "formats/op_traits.h"
#include "support/format.h"

#include <fmt/core.h>

#include <algorithm>

namespace tfscope::analysis {
namespace {

using WrittenStages = std::vector<facts::WrittenStage>;
using enum Draw::Source;

constexpr std::string_view statelessCure =
    "Give each call a seed of its own, as with `tf.random.split` or the step's number, or draw from a "
    "`tf.random.Generator`. With `keras.random`, pass a `SeedGenerator` and not a number.";

bool anyNamed(const WrittenStages& stages, const std::vector<size_t>& positions, std::string_view names) {
    return std::ranges::any_of(positions, [&](size_t index) { return containsWord(names, stages[index].name); });
}

void addOnce(Finding finding, std::vector<Finding>& findings) {
    const auto isSame = [&](const Finding& other) {
        const bool isOfSeed = other.kind == &kinds::staleCapture && other.subject == "seed";
        return (isOfSeed && other.trace == finding.trace) ||
               (other.kind == finding.kind && ((finding.trace && other.trace == finding.trace) ||
                                               (other.line == finding.line && other.file == finding.file)));
    };
    if (std::ranges::none_of(findings, isSame))
        findings.push_back(std::move(finding));
}

Finding findingAtDraw(const RuleInput& input, const Draw& draw) {
    Finding finding =
        findingAt(input.diagnosis, kinds::repeatedRandomness, Severity::WrongResult, draw.trace, draw.site);
    finding.node = draw.node;
    finding.subject = tracedName(input.diagnosis, draw.trace, draw.site);
    return finding;
}

/// A fixed projection comes with fixed offsets, so it speaks for all the constant draws of its graph.
const Draw* frozenDraw(const TraceDraws& traced, bool givenSameSeed) {
    const auto isFrozen = [&](const Draw& draw) {
        return draw.site && (draw.source == ConstantSeed || (givenSameSeed && draw.source == SeedArgument));
    };
    const auto first = std::ranges::find_if(traced.draws, isFrozen);
    const bool projects =
        std::ranges::any_of(traced.draws, [&](const Draw& draw) { return isFrozen(draw) && draw.isWeights; });
    return first == traced.draws.end() || projects ? nullptr : &*first;
}

/// Judges the passes over one pipeline.
class PipelineJudge {
public:
    PipelineJudge(const RuleInput& input, RunDraws& draws, const std::vector<PassUse>& passes)
        : m_input(input), m_draws(draws), m_stages(passes.front().fact.stages) {
        std::map<Id, std::vector<const PassUse*>> byTrainer; // Each model of an ensemble may well get the same data.
        for (const PassUse& pass : passes) {
            if (pass.trains)
                byTrainer[input.run.trace(pass.consumer).object].push_back(&pass);
        }
        for (const auto& [trainer, own] : byTrainer)
            m_passes = own.size() > m_passes.size() ? own : m_passes;
        m_trains = !m_passes.empty();
        for (const PassUse& pass : passes) { // With nothing changed in between, a repeat gives nothing new.
            if (m_trains)
                break;
            if (!m_passes.empty() && (pass.followsTraining || pass.consumer != m_passes.back()->consumer ||
                                      pass.fact.site != m_passes.back()->fact.site))
                m_passes.clear();
            m_passes.push_back(&pass);
        }
    }

    void judge(std::vector<Finding>& findings) {
        for (size_t index = 0; index < m_stages.size(); ++index) {
            if (m_stages[index].library)
                continue;
            for (const auto rule : {&PipelineJudge::cached, &PipelineJudge::restarted, &PipelineJudge::frozen,
                                    &PipelineJudge::rebuiltShuffle}) {
                if (std::optional<Finding> finding = (this->*rule)(index))
                    addOnce(std::move(*finding), findings);
            }
        }
    }

private:
    bool isKept(size_t stage) const {
        return m_passes.front()->fact.stages[stage].object == m_passes.back()->fact.stages[stage].object;
    }

    /// A pipeline with no data behind it invents its elements, and may well be meant to stay as it is.
    bool inventsData(size_t stage) const {
        return anyNamed(m_stages, stagesBefore(m_stages, stage), "range from_tensors counter");
    }

    const Draw* drawOf(const facts::WrittenStage& stage, std::initializer_list<Draw::Source> sources) const {
        for (const Id trace : stage.traces) {
            for (const Draw& draw : m_draws.of(trace).draws) {
                if (std::ranges::count(sources, draw.source) > 0)
                    return &draw;
            }
        }
        return nullptr;
    }

    std::string repeats() const {
        return m_passes.size() > 1 ? fmt::format("in each pass over the dataset ({} or more)", m_passes.size())
                                   : "each time that `repeat` went round";
    }

    /// A cache keeps nothing until a pass has read it to its end.
    bool wasReplayed(size_t cache) const {
        const std::vector<size_t> after = stagesAfter(m_stages, cache);
        int64_t batch = 1;
        for (const size_t index : after)
            batch *=
                m_stages[index].name.ends_with("batch") ? std::clamp<int64_t>(m_stages[index].count, 0, 1 << 20) : 1;
        const int64_t size = m_stages[cache].count;
        const int64_t calls = m_passes.front()->calls;
        if (size <= 0 || batch <= 0 || calls == 0 || anyNamed(m_stages, after, "filter skip shard flat_map window"))
            return m_passes.size() > 1 && !anyNamed(m_stages, after, "take");
        return m_passes.size() > 1 ? (calls + 1) * batch > size
                                   : anyNamed(m_stages, after, "repeat") && (calls - 1) * batch > size;
    }

    std::optional<Finding> cached(size_t cache) {
        if (m_stages[cache].name != "cache" || !m_trains || !isKept(cache) || !wasReplayed(cache))
            return std::nullopt;
        Finding finding =
            findingAt(m_input.diagnosis, kinds::repeatedRandomness, Severity::WrongResult, 0, m_stages[cache].site);
        const auto shuffles = [&](size_t index) { return m_stages[index].reshuffles; };
        for (const size_t index : stagesBefore(m_stages, cache)) {
            const facts::WrittenStage& stage = m_stages[index];
            std::vector<size_t> between = stagesAfter(m_stages, index);
            between.erase(std::ranges::find(between, cache), between.end());
            const Draw* draw = stage.library ? nullptr : drawOf(stage, {Unseeded, Seeded, State});
            if (draw && !inventsData(index) && !anyNamed(m_stages, between, "repeat")) {
                const session::Site& site = m_input.run.site(draw->site);
                finding.subject = m_input.run.functionOf(m_input.run.trace(draw->trace)).name;
                finding.message = fmt::format("`{}` draws random numbers, but `cache` keeps what it gave the first "
                                              "time. Training got those same draws {}.",
                                              finding.subject, repeats());
                finding.fix = "Move `cache()` before the random stage.";
                finding.related.push_back({site.file, site.line, "The draw."});
                return finding;
            }
            // A shuffle before `take` or `skip` makes a split, which has to stay as it is.
            if (stage.name == "shuffle" && stage.reshuffles && !stage.library &&
                !anyNamed(m_stages, between, "take skip shard") &&
                std::ranges::none_of(stagesAfter(m_stages, cache), shuffles)) {
                finding.message = fmt::format("`cache` keeps the order that `shuffle` gave the first time. Training "
                                              "got that same order {}.",
                                              repeats());
                finding.fix = "Move `cache()` before `shuffle`.";
            }
        }
        return finding.message.empty() ? std::nullopt : std::optional(finding);
    }

    /// Then other elements meet the draws in each pass.
    bool orderVariesBefore(size_t stage) const {
        const std::vector<size_t> before = stagesBefore(m_stages, stage);
        return anyNamed(m_stages, before, "from_generator sample_from_datasets random") ||
               std::ranges::any_of(before, [&](size_t index) {
                   return (m_stages[index].reshuffles && (isKept(index) || !hasSameSeed(index))) ||
                          drawOf(m_stages[index], {Unseeded, State});
               });
    }

    bool hasSameSeed(size_t stage) const {
        return std::ranges::all_of(m_passes, [&](const PassUse* pass) {
            const std::string& seed = pass->fact.stages[stage].seed;
            return !seed.empty() && seed == m_passes.front()->fact.stages[stage].seed;
        });
    }

    std::optional<Finding> restarted(size_t stage) {
        const Draw* draw = drawOf(m_passes.front()->fact.stages[stage], {Seeded});
        const Draw* last = drawOf(m_passes.back()->fact.stages[stage], {Seeded});
        if (!draw || !last || draw->seeds != last->seeds || m_passes.size() < (m_trains ? 2 : 3) ||
            orderVariesBefore(stage) || anyNamed(m_stages, stagesAfter(m_stages, stage), "cache"))
            return std::nullopt;
        Finding finding = findingAtDraw(m_input, *draw);
        finding.message = fmt::format("The random op in `{}` is seeded, so it starts again with every iterator. Each "
                                      "element got the same draws {}.",
                                      finding.subject, repeats());
        finding.fix = "Draw from a `tf.random.Generator` that is made outside the function, or shuffle before this "
                      "stage, or put `repeat()` before it and make one long pass.";
        if (inventsData(stage) || (!m_trains && namesItsSeed(*draw))) {
            finding.severity = Severity::Note;
            finding.message += " If this is meant to be a fixed set, it is fine.";
        }
        const session::Site& site = m_input.run.site(m_stages[stage].site);
        finding.related.push_back({site.file, site.line, "The stage that runs it."});
        return finding;
    }

    bool namesItsSeed(const Draw& draw) const {
        const session::Site& site = m_input.run.site(draw.site);
        Outlines outlines(m_input.run);
        return std::ranges::any_of(outlines.of(site.file).callsOn(site.line), [](const Outline::Call* call) {
            return std::ranges::count(call->arguments, "seed", &Outline::Argument::keyword) > 0;
        });
    }

    std::optional<Finding> frozen(size_t stage) {
        for (const Id trace : m_stages[stage].traces) {
            if (const Draw* draw = m_trains ? frozenDraw(m_draws.of(trace), false) : nullptr) {
                Finding finding = findingAtDraw(m_input, *draw);
                finding.message = fmt::format("The stateless random op in `{}` has a constant seed, so every element "
                                              "of the training data gets the same draw.",
                                              finding.subject);
                finding.fix = "Make the seed differ by element and by pass, as by zipping the dataset with "
                              "`tf.data.Dataset.random(rerandomize_each_iteration=True)`, or draw from a "
                              "`tf.random.Generator`.";
                return finding;
            }
        }
        return std::nullopt;
    }

    std::optional<Finding> rebuiltShuffle(size_t stage) {
        const auto objectOf = [&](const PassUse* pass) { return pass->fact.stages[stage].object; };
        if (!m_trains || m_passes.size() < 3 || !m_passes.front()->consumer || !m_stages[stage].reshuffles ||
            !hasSameSeed(stage) || std::ranges::adjacent_find(m_passes, {}, objectOf) != m_passes.end() ||
            std::ranges::count(m_stages, true, &facts::WrittenStage::reshuffles) > 1)
            return std::nullopt;
        Finding finding =
            findingAt(m_input.diagnosis, kinds::repeatedRandomness, Severity::WrongResult, 0, m_stages[stage].site);
        finding.message = fmt::format("This `shuffle` is made anew for each pass, with the same seed. Training got the "
                                      "same order {}.",
                                      repeats());
        finding.fix = "Build the dataset once, before the loop: it then shuffles differently in each pass.";
        return finding;
    }

    const RuleInput& m_input;
    RunDraws& m_draws;
    const WrittenStages& m_stages;
    std::vector<const PassUse*> m_passes; ///< Those that should have differed.
    bool m_trains = false;
};

/// As in `state = step(state)`.
bool isFedItsResult(const RuleInput& input, Id trace) {
    const session::Site& site = input.run.site(input.run.trace(trace).site);
    const session::Source* source = input.run.source(site.file);
    Outlines outlines(input.run);
    return source && std::ranges::any_of(outlines.of(site.file).callsOn(site.line), [&](const Outline::Call* call) {
               const std::string_view text =
                   std::string_view(source->text).substr(call->start, call->end - call->start);
               return !call->assignedTo.empty() && containsWord(text, call->assignedTo);
           });
}

/// Far quicker than parsing it.
bool mayDrawStatelessly(std::string_view graphDef) {
    constexpr std::string_view prefix = "Stateless";
    for (size_t at = 0; (at = graphDef.find(prefix, at)) != std::string_view::npos; at += prefix.size()) {
        if (formats::drawsFromSeed(graphDef.substr(at)))
            return true;
    }
    return false;
}

void findFrozenSeeds(const RuleInput& input, RunDraws& draws, std::vector<Finding>& findings) {
    constexpr int tracesJudgedOfEach = 4;
    const std::vector<facts::SameSeed> sameSeeds = input.facts<facts::SameSeed>();
    for (const auto& [id, trace] : input.diagnosis.traces) {
        const session::Trace& row = input.run.trace(id);
        if (trace.number > tracesJudgedOfEach || !trace.calls || row.parent || row.createdVariables || row.error ||
            !input.run.object(row.object).role.empty() || !mayDrawStatelessly(input.session.graphDef(input.run.id, id)))
            continue;
        const bool givenSameSeed = std::ranges::count(sameSeeds, id, &facts::SameSeed::trace) > 0;
        const Draw* draw = frozenDraw(draws.of(id), givenSameSeed);
        if (!draw || (trace.calls < 3 && !draw->inLoop))
            continue;
        const bool trains = draws.trains(id);
        if (!trains && draws.takesGradients())
            continue; // An evaluation, or an objective that has to be the same function at each call.
        Finding finding = findingAtDraw(input, *draw);
        finding.message =
            fmt::format("The stateless random op in `{}` {}, so it drew the same numbers in {}.", finding.subject,
                        draw->source == ConstantSeed ? "has a constant seed" : "is given the same seed again and again",
                        draw->inLoop                   ? "each turn of its loop"
                        : draw->source == ConstantSeed ? "all " + support::countOf(trace.calls, "call")
                                                       : "call after call");
        finding.fix = statelessCure;
        if (!trains && !draw->inLoop && draws.of(id).hasInputs && !isFedItsResult(input, id)) {
            finding.severity = Severity::Note;
            finding.message += " If the calls are meant to share their numbers, it is fine.";
        }
        addOnce(std::move(finding), findings);
    }
}

void findRepeatedRandomness(const RuleInput& input, std::vector<Finding>& findings) {
    RunDraws draws(input);
    for (const std::vector<PassUse>& passes : passesByPipeline(input, draws))
        PipelineJudge(input, draws, passes).judge(findings);
    findFrozenSeeds(input, draws, findings);
}

} // namespace

const FindingKind kinds::repeatedRandomness{
    .name = "repeated_randomness",
    .title = "Repeated randomness",
    .rule = findRepeatedRandomness,
    .redactedMessage = "Random draws that should differ are the same in each pass or call.",
    .redactedFix = "Draw from a `tf.random.Generator`, and put `cache()` before random stages.",
};

} // namespace tfscope::analysis
