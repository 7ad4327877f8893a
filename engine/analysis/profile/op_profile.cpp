#include "analysis/profile/op_profile.h"

#include "analysis/profile/enclosing_ops.h"
#include "analysis/profile/ranges.h"
#include "analysis/profile/timed_calls.h"
#include "formats/op_traits.h"
#include "support/format.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

namespace tfscope::analysis {
namespace {

using session::Id;

class OpProfiler {
public:
    OpProfiler(const session::Session& session, const session::Run& run, const OpScope& scope,
               const ProfileOptions& options)
        : m_session(session), m_run(run), m_scope(scope), m_options(options),
          m_range(scope.range.value_or(session::TimeRange())), m_enclosing(m_range) {}

    OpProfile profile() {
        chooseCalls();
        findEagerCalls();
        if (totalsSuffice())
            addTotals();
        else
            addSpans();
        return cancelled() ? OpProfile() : finish();
    }

private:
    /// What the scope makes of one op name, and the sum of its executions so far.
    struct Tally {
        bool wanted = false;
        bool onlyInEagerCalls = false;
        bool runsBodies = false;
        OpProfile::Entry entry;
    };

    bool cancelled() const { return m_options.cancelled && *m_options.cancelled; }

    Tally& tallyOf(Id id) {
        const auto [at, isNew] = m_tallies.try_emplace(id);
        Tally& tally = at->second;
        if (isNew) {
            const session::OpName& name = m_run.opName(id);
            tally.onlyInEagerCalls = !name.trace && !m_eagerCalls.empty();
            tally.wanted = (!m_scope.function || tally.onlyInEagerCalls ||
                            m_run.functionOf(m_run.trace(name.trace)).id == m_scope.function) &&
                           (!m_scope.trace || name.trace == m_scope.trace) && (!m_scope.named || m_scope.named(name));
            tally.runsBodies = !ranOnGpu(name) && formats::runsBodies(formats::opKind(name.type));
        }
        return tally;
    }

    void chooseCalls() {
        if (m_scope.call || m_scope.range)
            return;
        const TimedCalls timed = timedCallsOf(m_session, m_run);
        const auto count = [&](const session::Call& call) {
            const Id function = m_run.object(call.object).function;
            if ((!m_scope.function || function == m_scope.function) && (!m_scope.trace || call.trace == m_scope.trace))
                ++m_profile.calls[function];
        };
        std::ranges::for_each(timed.warm, count);
        const bool hasWarm = !m_profile.calls.empty();
        for (const session::Call& call : timed.warmUp) {
            if (hasWarm && !m_scope.withWarmUp)
                m_warmUpCalls.insert(call.id);
            else
                count(call);
        }
        m_profile.onlyWarmUp = !hasWarm && !m_profile.calls.empty();
    }

    void leaveOut(const session::Op& op) {
        if (const Tally& tally = tallyOf(op.name); !tally.runsBodies)
            m_profile.warmUp += {1, op.endNs - op.startNs, op.endNs - op.startNs, op.bytes};
    }

    /// An eager op has no trace, so only its call tells its function.
    void findEagerCalls() {
        const auto timedEagerly = [&](const auto& calls) {
            return calls.flags & protocol::CallEager && calls.flags & protocol::CallOpsTimed &&
                   m_run.object(calls.object).function == m_scope.function;
        };
        if (!m_scope.function || std::ranges::none_of(m_run.callTotals, timedEagerly))
            return;
        const auto note = [&](const session::Call& call) {
            if (timedEagerly(call))
                m_eagerCalls.insert(call.id);
            return !cancelled();
        };
        m_session.forEachCall(m_run.id, note, m_range);
    }

    bool totalsSuffice() {
        if (m_scope.call || m_scope.range || m_options.durations || !m_eagerCalls.empty())
            return false;
        // Only spans tell what ran inside a loop, branch or call. Reading them all again each time that a run grows
        // would take the processor from the script being timed, so that waits for its end.
        return m_run.ending == session::Ending::Running || std::ranges::none_of(m_run.opTotals, [&](const auto& total) {
                   const Tally& tally = tallyOf(total.first);
                   return tally.wanted && tally.runsBodies;
               });
    }

    void addTotals() {
        for (const auto& [name, total] : m_run.opTotals)
            if (Tally& tally = tallyOf(name); tally.wanted)
                tally.entry.time = {total.count, total.totalNs, total.totalNs, total.bytes};
        for (const Id call : m_warmUpCalls) {
            for (const session::Op& op : m_session.opsOfCall(m_run.id, call)) {
                if (Tally& tally = tallyOf(op.name); tally.wanted) {
                    tally.entry.time += {-1, op.startNs - op.endNs, op.startNs - op.endNs, -op.bytes};
                    leaveOut(op);
                }
            }
        }
    }

    void addSpans() {
        forEachSpan(m_range, [&](const session::Op& op) { addOrHold(op); });
        // What ran inside an op can lie outside the range, and still comes off its whole duration.
        if (const auto extent = m_enclosing.extent(); extent && (m_spansOverlap || m_scope.range))
            forEachSpan(*extent, [&](const session::Op& op) { m_enclosing.takeOut(op); });
        for (const EnclosingOps::OwnTime& own : m_enclosing.ownTimes())
            add(tallyOf(own.op.name), {1, own.inRangeNs, own.wholeNs, own.op.bytes});
    }

    template <class Visit>
    void forEachSpan(session::TimeRange range, const Visit& visit) {
        if (m_scope.call) {
            if (m_opsOfCall.empty())
                m_opsOfCall = m_session.opsOfCall(m_run.id, m_scope.call);
            std::ranges::for_each(m_opsOfCall, visit);
            return;
        }
        const auto visitUntilCancelled = [&](const session::Op& op) {
            visit(op);
            return !cancelled();
        };
        m_session.forEachOp(m_run.id, visitUntilCancelled, range);
    }

    /// An op that may have others inside it is held back until those are known.
    void addOrHold(const session::Op& op) {
        int64_t& reachedNs = m_reachedNs[op.track];
        m_spansOverlap |= op.startNs < reachedNs;
        reachedNs = std::max(reachedNs, op.endNs);

        Tally& tally = tallyOf(op.name);
        if (!tally.wanted || !holdsPartOf(m_range, op.startNs, op.endNs) ||
            (tally.onlyInEagerCalls && !m_eagerCalls.contains(op.call)))
            return;
        if (m_warmUpCalls.contains(op.call))
            leaveOut(op);
        else if (tally.runsBodies)
            m_enclosing.add(op);
        else
            add(tally, {1, lengthInside(m_range, op.startNs, op.endNs), op.endNs - op.startNs, op.bytes});
    }

    void add(Tally& tally, const OpTime& execution) const {
        tally.entry.time += execution;
        if (m_options.durations)
            tally.entry.durations.push_back(static_cast<float>(execution.uncutNs));
    }

    OpProfile finish() {
        OpProfile profile = std::move(m_profile);
        for (auto& [name, tally] : m_tallies) {
            if (tally.entry.time.count <= 0)
                continue;
            (ranOnGpu(m_run.opName(name)) ? profile.gpu : profile.cpu) += tally.entry.time;
            profile.byName.emplace(name, std::move(tally.entry));
        }
        return profile;
    }

    const session::Session& m_session;
    const session::Run& m_run;
    const OpScope& m_scope;
    const ProfileOptions& m_options;
    session::TimeRange m_range;
    OpProfile m_profile;
    std::unordered_set<Id> m_eagerCalls;
    std::unordered_set<Id> m_warmUpCalls;
    std::unordered_map<Id, Tally> m_tallies;
    std::vector<session::Op> m_opsOfCall;
    EnclosingOps m_enclosing;
    std::unordered_map<Id, int64_t> m_reachedNs; ///< By track.
    bool m_spansOverlap = false;
};

} // namespace

OpTime& OpTime::operator+=(const OpTime& other) {
    count += other.count;
    totalNs += other.totalNs;
    uncutNs += other.uncutNs;
    bytes += other.bytes;
    return *this;
}

OpProfile profileOps(const session::Session& session, const session::Run& run, const OpScope& scope,
                     const ProfileOptions& options) {
    OpProfile profile = OpProfiler(session, run, scope, options).profile();
    if (profile.byName.empty() && profile.warmUp.count > 0) {
        OpScope wider = scope;
        wider.withWarmUp = true;
        profile = OpProfiler(session, run, wider, options).profile();
        profile.onlyWarmUp = true;
    }
    return profile;
}

std::string describeSample(const OpProfile& profile, const OpScope& scope) {
    constexpr int64_t enoughCalls = 3;
    int64_t calls = 0;
    for (const auto& [function, count] : profile.calls)
        calls += count;
    if (profile.onlyWarmUp)
        return "only warm-up, as no warm call was timed";
    if (!calls || scope.withWarmUp)
        return calls ? support::countOf(calls, "call") + ", with warm-up" : "";
    const std::string apart = support::formatDuration(static_cast<double>(profile.warmUp.totalNs));
    return fmt::format("{}{}{}", calls < enoughCalls ? "only " : "", support::countOf(calls, "warm call"),
                       profile.warmUp.count ? ", without " + apart + " of warm-up" : "");
}

bool hasGpuTimes(const session::Run& run, session::Id trace) {
    return std::ranges::any_of(
        run.opNames, [&](const auto& entry) { return entry.second.trace == trace && ranOnGpu(entry.second); });
}

} // namespace tfscope::analysis
