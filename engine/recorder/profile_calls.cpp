#include "recorder/profile_calls.h"

#include "recorder/profile_events.h"

#include <algorithm>

namespace tfscope::recorder {
namespace {

/// "step" for "__inference_step_40", and "gradient of step" for "__inference___backward_step_31_45".
std::string functionOfGraph(std::string_view graph) {
    const auto unwrap = [&](std::string_view prefix) {
        if (!graph.starts_with(prefix))
            return false;
        graph.remove_prefix(prefix.size());
        graph = graph.substr(0, graph.rfind('_'));
        return true;
    };
    if (!unwrap("__inference_"))
        unwrap("__forward_");
    const bool isGradient = unwrap("__backward_");
    return (isGradient ? "gradient of " : "") + std::string(graph);
}

void extendSpan(std::optional<ProfileSpan>& span, const formats::ProfileEvent& event) {
    span = {span ? std::min(span->startNs, event.startNs) : event.startNs,
            span ? std::max(span->endNs, event.endNs) : event.endNs};
}

class ActivityFinder {
public:
    explicit ActivityFinder(std::span<const formats::ProfileLine* const> lines) : m_lines(lines) {}

    ProfiledActivity find() {
        for (const formats::ProfileLine* line : m_lines)
            walkNested<Around>(*line, [&](const auto& event, Around& around) { take(*line, event, around); });
        addCallsForStrayOps();
        std::ranges::stable_sort(m_found.calls, {}, &ProfiledCall::startNs);
        markXla();
        return std::move(m_found);
    }

private:
    struct Around {
        std::optional<size_t> call; ///< The one whose Python is running, and has not begun to execute.
        bool inTrace = false;
        bool inEagerCall = false;
        bool executing = false;
    };

    ProfiledCall& begin(const formats::ProfileLine& line, const formats::ProfileEvent& event, std::string function) {
        return m_found.calls.emplace_back(
            ProfiledCall{{event.startNs, event.endNs}, &line, std::move(function), {}, event.startNs});
    }

    void take(const formats::ProfileLine& line, const formats::ProfileEvent& event, Around& around) {
        if (event.number("step_num") && event.name != "SessionRun")
            m_found.steps.push_back({{event.startNs, event.endNs}, &line, event.name});
        // What a body does under tracing is a part of that trace, and a callback's Python a part of its op.
        if (around.executing || (around.inTrace && event.name != "EagerExecute"))
            return;
        if (const std::string_view how = event.text("tf_function_call"); !how.empty()) {
            ProfiledCall& call = begin(line, event, std::string(event.name));
            call.jitCompile = how.ends_with("-xla");
            call.eager = how == "eager";
            call.traced = how.starts_with("traced");
            around.inEagerCall |= call.eager;
            around.call = call.eager ? std::nullopt : std::optional(m_found.calls.size() - 1);
        } else if (event.name == "tf.function-graph_building") {
            around.inTrace = true;
            if (around.call) {
                extendSpan(m_found.calls[*around.call].tracing, event);
                m_found.calls[*around.call].executeNs = event.endNs;
            }
            m_explained.push_back({event.startNs, event.endNs});
        } else if (event.name == "EagerExecute") {
            around.executing = true;
            takeExecution(line, event, around);
        } else if (event.name == "SessionRun") {
            around.executing = true;
            begin(line, event, "Session.run").direct = true;
        }
    }

    void takeExecution(const formats::ProfileLine& line, const formats::ProfileEvent& event, const Around& around) {
        const std::string_view name = event.text("eager_op");
        if (around.inTrace)
            return;
        if (event.number("is_func") == 0) {
            if (!around.call)
                m_found.eagerOps.push_back({{event.startNs, event.endNs}, &line, name, around.inEagerCall});
            m_explained.push_back({event.startNs, event.endNs});
            return;
        }
        // The last of a call's graphs is its own. Any before it initialised variables.
        ProfiledCall& call = around.call ? m_found.calls[*around.call] : begin(line, event, functionOfGraph(name));
        call.direct = !around.call;
        call.graph = name;
        call.executeNs = event.startNs;
    }

    /// The profiler drops an event that it did not see both begin and end, but keeps the ops inside it.
    void addCallsForStrayOps() {
        m_explained.insert(m_explained.end(), m_found.calls.begin(), m_found.calls.end());
        std::ranges::sort(m_explained, {}, &ProfileSpan::startNs);
        for (size_t index = 1; index < m_explained.size(); ++index)
            m_explained[index].endNs = std::max(m_explained[index].endNs, m_explained[index - 1].endNs);
        std::map<ptrdiff_t, std::optional<ProfileSpan>> gaps;
        for (const formats::ProfileLine* line : m_lines) {
            if (line->name.starts_with("tf_data"))
                continue;
            for (const formats::ProfileEvent& event : line->events) {
                if (!isOpEvent(event.name) && event.text("hlo_op").empty())
                    continue;
                const auto next = std::ranges::upper_bound(m_explained, event.startNs, {}, &ProfileSpan::startNs);
                if (next == m_explained.begin() || std::prev(next)->endNs < event.startNs)
                    extendSpan(gaps[next - m_explained.begin()], event);
            }
        }
        for (const auto& [place, span] : gaps) {
            if (span)
                m_found.calls.push_back({*span, nullptr, "<ops of no recorded call>", {}, span->startNs, true});
        }
    }

    /// XLA's events name no call, so they go to the latest one that was executing.
    void markXla() {
        std::vector<ProfiledCall>& calls = m_found.calls;
        for (const formats::ProfileLine* line : m_lines) {
            const formats::ProfileEvent* op = nullptr;
            for (const formats::ProfileEvent& event : line->events) {
                op = isOpEvent(event.name) ? &event : op;
                const bool ran = !event.text("hlo_op").empty();
                const bool compiled =
                    event.name.starts_with("HLO pass") || event.name.find("Compiler::") != std::string_view::npos;
                if (!ran && !compiled)
                    continue;
                const auto next = std::ranges::upper_bound(calls, event.startNs, {}, &ProfiledCall::startNs);
                if (next == calls.begin())
                    continue;
                ProfiledCall& call = *std::prev(next);
                if (call.executeNs > event.startNs || call.endNs < event.startNs)
                    continue;
                call.ranXla = true;
                if (ran)
                    continue;
                extendSpan(call.compiling, event);
                // Lowering the graph has no event, and begins with the op that wants the program.
                if (op && op->endNs >= event.endNs)
                    call.compiling->startNs = std::min(call.compiling->startNs, op->startNs);
            }
        }
    }

    std::span<const formats::ProfileLine* const> m_lines;
    ProfiledActivity m_found;
    std::vector<ProfileSpan> m_explained; ///< Where an op needs no call of its own.
};

} // namespace

ProfiledActivity findActivity(std::span<const formats::ProfileLine* const> hostLines) {
    return ActivityFinder(hostLines).find();
}

} // namespace tfscope::recorder
