#include "analysis/memory/growth.h"

#include "analysis/outline.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <set>

namespace tfscope::analysis {
namespace {

using Cause = Growth::Cause;
using session::Id;
using session::TimeRange;

constexpr int64_t megabyte = 1'000'000;
constexpr int64_t leastHeld = 32 * megabyte;
/// An allocator drifts by less than this.
constexpr int64_t leastUnheld = 128 * megabyte;
constexpr int64_t manyRounds = 10;

/// Something that the run did again and again.
struct Repetition {
    Cause cause = Cause::Unknown;
    TimeRange range{std::numeric_limits<int64_t>::max(), 0};
    int64_t count = 0;
    Id site = 0;
    int64_t mostBytesEach = std::numeric_limits<int64_t>::max(); ///< Above this, it is no explanation.

    void add(int64_t startNs, int64_t endNs, int64_t times = 1) {
        range = {std::min(range.startNs, startNs), std::max(range.endNs, endNs)};
        count += times;
    }
};

class GrowthFinder {
public:
    GrowthFinder(const session::Session& session, const session::Run& run, const MemoryUse& use)
        : m_session(session), m_run(run), m_use(use) {
        for (const session::CallTotal& total : run.callTotals) {
            if ((total.flags & protocol::CallFailed) && !(total.flags & protocol::CallNested) &&
                run.object(total.object).process == use.process)
                m_failures.push_back(&total);
        }
    }

    std::optional<Growth> find() const {
        std::optional<Growth> held = growingHolder();
        std::optional<Growth> other = steadyRise();
        // Blocks that come and go leave gaps in the heap, which can reach twice the size of those that are alive.
        if (other && !held && (other->cause == Cause::Unknown ? 4 : 2) * heldGainIn(other->range) >= other->bytes)
            other = sharedByHolders(*other);
        if (other && other->cause == Cause::Unknown)
            blameLastingTape(*other);
        std::optional<Growth>& growth = held && (!other || 2 * held->bytes >= other->bytes) ? held : other;
        if (growth)
            countSteps(*growth);
        return std::move(growth);
    }

private:
    /// What filled early and then stayed as it was for most of the run is a buffer, a cache or the data.
    bool wentOn(int64_t startNs, int64_t grownNs) const {
        // TensorFlow's allocator can wait ten seconds for memory before it fails the call.
        int64_t failingNs = 0;
        for (const session::CallTotal* total : m_failures)
            failingNs += total->firstNs >= startNs ? total->executeNs : 0;
        return static_cast<double>(grownNs - startNs) >= 0.45 * static_cast<double>(m_use.endNs - failingNs - startNs);
    }

    int64_t riseIn(TimeRange range) const {
        return usedBytes(m_use.at(range.endNs)) - usedBytes(m_use.at(range.startNs));
    }

    using Sightings = std::vector<std::pair<int64_t, const facts::MemoryHolder*>>;

    std::optional<Growth> judgeHolder(const Sightings& sightings) const {
        const auto& [firstNs, first] = sightings.front();
        const bool isSized = first->sort != "tapes" && first->sort != "functions" && first->sort != "datasets";
        const auto amountOf = [&](const auto& sighting) {
            return isSized ? sighting.second->bytes : sighting.second->items;
        };
        const auto largest = std::ranges::max_element(sightings, {}, amountOf);
        int rises = 0;
        for (auto at = std::next(sightings.begin()); at <= largest; ++at)
            rises += amountOf(*at) > amountOf(*std::prev(at));
        const auto mostly = std::ranges::find_if(
            sightings, [&](const auto& each) { return 5 * amountOf(each) >= 4 * amountOf(*largest); });
        const bool wasEmptied = 2 * amountOf(sightings.back()) < amountOf(*largest);
        if (rises < 2 || first->bounded || wasEmptied || !wentOn(firstNs, mostly->first))
            return std::nullopt;

        const facts::MemoryHolder& holder = *largest->second;
        Growth growth{Cause::Holder, {firstNs, largest->first}};
        const int64_t riseBytes = usedBytes(peakWithin(growth.range)) - usedBytes(m_use.at(firstNs));
        growth.gainBytes = isSized ? holder.bytes - first->bytes : riseBytes;
        growth.bytes = isSized ? holder.bytes : riseBytes;
        growth.steps = holder.items - first->items;
        growth.holder = holder;
        growth.site = holder.adds ? holder.site : siteOfRise(growth.range);
        if (growth.bytes < (isSized ? leastHeld : leastUnheld) || 2 * riseBytes < growth.gainBytes)
            return std::nullopt;
        return growth;
    }

    std::optional<Growth> growingHolder() const {
        std::map<std::string, Sightings> byName;
        for (const facts::MemoryHolders& search : m_use.searches) {
            for (const facts::MemoryHolder& holder : search.holders)
                byName[holder.name].emplace_back(search.timeNs, &holder);
        }
        std::optional<Growth> worst;
        for (const auto& [name, sightings] : byName) {
            std::optional<Growth> growth = judgeHolder(sightings);
            // One that can only be counted is given the whole rise, so one that was measured goes first.
            const auto weightOf = [](const Growth& each) {
                return each.bytes == each.holder.bytes ? 2 * each.bytes : each.bytes;
            };
            if (growth && (!worst || weightOf(*growth) > weightOf(*worst)))
                worst = std::move(growth);
        }
        return worst;
    }

    /// How much more each name held at the end of the range than at its start.
    std::map<std::string, facts::MemoryHolder> gainsIn(TimeRange range) const {
        std::map<std::string, facts::MemoryHolder> gains;
        std::map<std::string, int64_t> before;
        for (const facts::MemoryHolders& search : m_use.searches) {
            for (const facts::MemoryHolder& holder : search.holders) {
                if (search.timeNs <= range.startNs)
                    before[holder.name] = holder.bytes;
                else if (search.timeNs <= range.endNs)
                    (gains[holder.name] = holder).bytes -= before[holder.name];
            }
        }
        return gains;
    }

    int64_t heldGainIn(TimeRange range) const {
        int64_t sum = 0;
        for (const auto& [name, gain] : gainsIn(range))
            sum += std::max<int64_t>(0, gain.bytes);
        return sum;
    }

    bool roseThroughout(const std::string& name, TimeRange range) const {
        int64_t most = 0;
        int64_t atHalfTime = 0;
        for (const facts::MemoryHolders& search : m_use.searches) {
            const auto holder = std::ranges::find(search.holders, name, &facts::MemoryHolder::name);
            if (holder == search.holders.end())
                continue;
            if (5 * holder->bytes < 4 * most)
                return false;
            most = std::max(most, holder->bytes);
            atHalfTime = search.timeNs <= std::midpoint(range.startNs, range.endNs) ? most : atHalfTime;
        }
        return 4 * atHalfTime < 3 * most;
    }

    /// The user's names explain the rise, though none passed as growing. It is a leak if the largest has no limit, a
    /// statement adds to it, and it neither shrank nor levelled off.
    std::optional<Growth> sharedByHolders(Growth growth) const {
        const auto gains = gainsIn(growth.range);
        const auto largest = std::ranges::max_element(gains, {}, [](const auto& entry) { return entry.second.bytes; });
        if (largest == gains.end() || largest->second.bounded || !largest->second.adds || largest->second.items < 3 ||
            !roseThroughout(largest->first, growth.range))
            return std::nullopt;
        const std::vector<facts::MemoryHolder> holders = m_use.holders();
        growth.holder = *std::ranges::find(holders, largest->first, &facts::MemoryHolder::name);
        growth.cause = Cause::Holder;
        growth.site = growth.holder.site;
        growth.steps = growth.holder.items;
        growth.bytes = growth.holder.bytes;
        return growth;
    }

    /// One tape that was still in use in searches that lie a third of the rise apart.
    void blameLastingTape(Growth& growth) const {
        std::map<std::string, int64_t> firstNs;
        for (const facts::MemoryHolders& search : m_use.searches) {
            for (const facts::MemoryHolder& holder : search.holders) {
                if (holder.sort != "tapes" || holder.items || !growth.range.overlaps(search.timeNs, search.timeNs))
                    continue;
                const int64_t sinceNs = firstNs.try_emplace(holder.name, search.timeNs).first->second;
                if (3 * riseIn({sinceNs, search.timeNs}) >= growth.bytes) {
                    growth.cause = Cause::Tape;
                    growth.holder = holder;
                    growth.site = holder.site ? holder.site : growth.site;
                }
            }
        }
    }

    const facts::Memory& peakWithin(TimeRange range) const {
        const facts::Memory* highest = &m_use.at(range.startNs);
        for (const facts::Memory& sample : m_use.samples) {
            if (range.overlaps(sample.timeNs, sample.timeNs) && usedBytes(sample) > usedBytes(*highest))
                highest = &sample;
        }
        return *highest;
    }

    Id siteOfRise(TimeRange range) const {
        std::map<Id, int64_t> rises{{0, 0}};
        int64_t highest = usedBytes(m_use.at(range.startNs));
        for (const facts::Memory& sample : m_use.samples) {
            if (range.overlaps(sample.timeNs, sample.timeNs) && usedBytes(sample) > highest) {
                rises[sample.site] += sample.site ? usedBytes(sample) - highest : 0;
                highest = usedBytes(sample);
            }
        }
        return std::ranges::max_element(rises, {}, [](const auto& entry) { return entry.second; })->first;
    }

    /// Whether the least that was in use rose in nearly every part of the range, and in the last.
    bool risesSteadily(TimeRange range) const {
        constexpr int64_t parts = 6;
        std::array<int64_t, parts> floors{};
        const int64_t lengthNs = std::max<int64_t>(1, range.endNs - range.startNs);
        for (int64_t part = 0; part < parts; ++part)
            floors[part] = usedBytes(m_use.at(range.startNs + lengthNs * (part + 1) / parts));
        for (const facts::Memory& sample : m_use.samples) {
            if (range.startNs <= sample.timeNs && sample.timeNs < range.endNs) {
                int64_t& floor = floors[(sample.timeNs - range.startNs) * parts / lengthNs];
                floor = std::min(floor, usedBytes(sample) - sample.resident + sample.low);
            }
        }
        std::array<int64_t, parts - 1> rises{};
        for (size_t part = 0; part < rises.size(); ++part)
            rises[part] = floors[part + 1] - floors[part];
        const int64_t lastRise = rises.back();
        std::ranges::sort(rises);
        const int64_t median = rises[rises.size() / 2];
        return median * parts >= leastUnheld && 4 * rises[1] >= median && 4 * lastRise >= median;
    }

    std::vector<Repetition> thingsMadeAgain() const {
        std::map<std::tuple<Cause, std::string, int>, Repetition> byLine;
        const auto entryOf = [&](Cause cause, Id site, int64_t mostBytesEach) -> Repetition& {
            const session::Site& place = m_run.site(site);
            Repetition& entry = byLine[{cause, place.file, place.line}];
            entry.mostBytesEach = entry.count ? std::max(entry.mostBytesEach, mostBytesEach) : mostBytesEach;
            std::tie(entry.cause, entry.site) = std::tie(cause, site);
            return entry;
        };
        std::set<Id> released;
        for (const facts::FunctionDied& fact : session::factsOf<facts::FunctionDied>(m_session, m_run.id))
            released.insert(fact.object);
        std::map<std::pair<std::string, int>, Id> firstFunctions; // A dataset traces several, and counts once.
        for (const auto& [id, trace] : m_run.traces) {
            const session::FunctionObject& object = m_run.object(trace.object);
            const session::Site& site = m_run.site(trace.site);
            const int64_t graphBytes = 30 * megabyte + 20 * trace.retainedBytes;
            if (object.role == "dataset" && m_run.function(object.function).file.ends_with("/from_generator_op.py")) {
                if (firstFunctions.try_emplace({site.file, -site.line}, object.function).first->second ==
                    object.function)
                    entryOf(Cause::Generators, trace.site, std::numeric_limits<int64_t>::max())
                        .add(trace.startNs, trace.endNs);
            } else if (object.role == "dataset") {
                if (firstFunctions.try_emplace({site.file, site.line}, object.function).first->second ==
                    object.function)
                    entryOf(Cause::Datasets, trace.site, graphBytes).add(trace.startNs, trace.endNs);
            } else if (object.role.empty() && !released.contains(trace.object) && !trace.parent) {
                entryOf(Cause::Traces, trace.site, graphBytes).add(trace.startNs, trace.endNs);
            }
        }
        for (const auto& [id, compilation] : m_run.compilations)
            entryOf(Cause::Compilations, compilation.site, 200 * megabyte).add(compilation.startNs, compilation.endNs);
        for (const facts::ModelsMade& fact : session::factsOf<facts::ModelsMade>(m_session, m_run.id))
            entryOf(Cause::Models, fact.site, std::numeric_limits<int64_t>::max())
                .add(fact.timeNs - fact.spanNs, fact.timeNs, fact.count);
        std::vector<Repetition> found;
        for (const auto& [line, repetition] : byLine) {
            if (repetition.count >= manyRounds)
                found.push_back(repetition);
        }
        return found;
    }

    /// The busiest function's calls, and the busiest line of eager ops.
    std::vector<Repetition> loops() const {
        std::map<Id, Repetition> byFunction;
        for (const session::CallTotal& total : m_run.callTotals) {
            if (m_run.object(total.object).process == m_use.process &&
                !(total.flags &
                  (protocol::CallNested | protocol::CallMiss | protocol::CallCompiled | protocol::CallReplay)))
                byFunction[m_run.object(total.object).function].add(total.firstNs, total.lastNs, total.count);
        }
        std::vector<Repetition> found;
        for (const auto& [function, calls] : byFunction) {
            if (calls.count >= manyRounds)
                found.push_back(calls);
        }
        // A line that builds a large model runs many ops too, and is no loop.
        Outlines outlines(m_run);
        for (const session::EagerTotal& total : m_run.eagerTotals) {
            const auto isInLoop = [&](const session::Site* site) {
                return !outlines.of(site->file).loopsAround(site->line).empty();
            };
            if (total.process == m_use.process && total.count >= 2 * manyRounds &&
                riseIn({total.firstNs, total.lastNs}) >= leastUnheld &&
                std::ranges::any_of(m_run.stack(total.site), isInLoop))
                found.push_back({.range = {total.firstNs, total.lastNs}, .count = total.count});
        }
        return found;
    }

    std::optional<Growth> steadyRise() const {
        if (usedBytes(peakWithin({})) - usedBytes(m_use.samples.front()) < leastUnheld)
            return std::nullopt;
        std::vector<Repetition> candidates = thingsMadeAgain();
        std::ranges::move(loops(), std::back_inserter(candidates));
        std::optional<Growth> best;
        for (const Repetition& each : candidates) {
            // The first rounds warm up.
            const TimeRange range{each.range.startNs + (each.range.endNs - each.range.startNs) / 10, each.range.endNs};
            const int64_t bytes = riseIn(each.range);
            if (!wentOn(each.range.startNs, range.endNs) || !risesSteadily(range) ||
                bytes / each.count > each.mostBytesEach)
                continue;
            // A cause goes before none, unless it covers only a small part of the rise.
            if (!best || bytes > 2 * best->bytes) {
                const bool isKnown = each.cause != Cause::Unknown;
                best = Growth{.cause = each.cause,
                              .range = each.range,
                              .bytes = bytes,
                              .gainBytes = bytes,
                              .steps = isKnown ? each.count : 0,
                              .site = isKnown ? each.site : siteOfRise(range),
                              .made = each.count};
            }
        }
        return best;
    }

    void countSteps(Growth& growth) const {
        std::map<Id, int64_t> calls{{0, 0}};
        const auto count = [&](const session::Call& call) {
            if (!(call.flags & protocol::CallNested) && m_run.object(call.object).role.empty() &&
                m_run.object(call.object).process == m_use.process)
                calls[m_run.object(call.object).function] += call.count;
            return true;
        };
        m_session.forEachCall(m_run.id, count, growth.range);
        const auto& [function, most] =
            *std::ranges::max_element(calls, {}, [](const auto& entry) { return entry.second; });
        if (most >= std::max<int64_t>(3, growth.steps / 2))
            std::tie(growth.function, growth.steps) = std::tie(function, most);
    }

    const session::Session& m_session;
    const session::Run& m_run;
    const MemoryUse& m_use;
    std::vector<const session::CallTotal*> m_failures;
};

} // namespace

std::optional<Growth> findGrowth(const session::Session& session, const session::Run& run, const MemoryUse& use) {
    return use.samples.empty() ? std::nullopt : GrowthFinder(session, run, use).find();
}

} // namespace tfscope::analysis
