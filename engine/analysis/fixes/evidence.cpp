#include "analysis/fixes/evidence.h"

#include <algorithm>

namespace tfscope::analysis {
namespace {

const session::KeyNode* nodeBelow(const session::KeyNode& node, std::string_view steps) {
    if (steps.empty())
        return &node;
    for (const session::KeyNode& item : node.items) {
        if (const auto* found =
                steps.starts_with(item.step) ? nodeBelow(item, steps.substr(item.step.size())) : nullptr)
            return found;
    }
    return nullptr;
}

/// Half from the start, where a flag or a warm-up shows, and half spread up to the end.
std::set<size_t> sampledPositions(size_t count) {
    constexpr size_t half = 6;
    std::set<size_t> positions;
    for (size_t index = 0; index < std::min(half, count); ++index)
        positions.insert({index, (count - 1) * (index + 1) / half});
    return positions;
}

} // namespace

Evidence::Evidence(const session::Session& session, const Diagnosis& diagnosis, const FunctionDiagnosis& function)
    : session(session), diagnosis(diagnosis), run(*diagnosis.run), function(function), program(run) {
    std::map<Id, std::multimap<int64_t, Request>> inTime;
    for (const Id id : function.traces) {
        const session::Trace& trace = run.trace(id);
        inTime[trace.object].emplace(trace.startNs, Request{&run.key(trace.key), trace.site});
    }
    for (const session::CallTotal& total : run.callTotals) {
        const auto requests = inTime.find(total.object);
        if (total.key && !(total.flags & (protocol::CallDirect | protocol::CallMiss)) && requests != inTime.end())
            requests->second.emplace(total.firstNs, Request{&run.key(total.key), total.site});
    }
    std::set<const session::Key*> seen;
    for (const auto& [object, requests] : inTime) {
        for (const auto& [time, request] : requests) {
            m_requests[object].push_back(request);
            if (seen.insert(request.key).second)
                m_keys.push_back(request.key);
        }
    }
}

const Syntax& Evidence::definition() {
    if (!m_definition)
        m_definition = &program.definitionOf(run.function(function.id));
    return *m_definition;
}

const std::vector<Evidence::Sample>& Evidence::samples() {
    if (m_samples.empty()) {
        std::vector<Id> whole = function.traces;
        std::erase_if(whole, [&](Id id) { return !run.trace(id).finished || run.trace(id).error; });
        for (const size_t position : sampledPositions(whole.size())) {
            const Id id = whole[position];
            m_samples.push_back({id, &run.key(run.trace(id).key), tracedNodes(session, run.id, id)});
        }
    }
    return m_samples;
}

const std::set<const Syntax*>& Evidence::calledFunctions() {
    for (std::vector<const Syntax*> pending{&definition()}; !pending.empty();) {
        const Syntax& next = *pending.back();
        pending.pop_back();
        if (!next || !m_called.insert(&next).second)
            continue;
        for (const Syntax& node : next.subtree()) {
            if (node.is("Call"))
                pending.push_back(&program.calleeOf(node));
        }
    }
    return m_called;
}

const std::set<const Syntax*>& Evidence::reachedFunctions() {
    if (!m_reached.empty())
        return m_reached;
    m_reached = calledFunctions();
    std::set<std::pair<std::string, int>> inside;
    std::set<std::pair<std::string, int>> callers;
    for (const Sample& sample : samples()) {
        for (const session::Site* site : run.stack(run.trace(sample.trace).site))
            callers.emplace(site->file, site->line);
        std::set<Id> sites;
        for (const TracedNode& node : sample.nodes)
            sites.insert(node.site);
        for (const Id id : sites) {
            for (const session::Site* site : run.stack(id))
                inside.emplace(site->file, site->line);
        }
    }
    for (const auto& place : inside) {
        const Syntax& found = program.tree(place.first).functionAt(place.second);
        if (found && !callers.contains(place) && !definition().contains(found))
            m_reached.insert(&found);
    }
    return m_reached;
}

bool Evidence::madeBy(const TracedNode& node, const Syntax& at) const {
    const Syntax& statement = at.statement();
    const Syntax& block = statement.child("body");
    const int last = block ? std::max({block.line - 1, statement.line, at.endLine}) : statement.endLine;
    return std::ranges::any_of(run.stack(node.site), [&](const session::Site* site) {
        return statement.line <= site->line && site->line <= last && site->file == at.tree->file();
    });
}

Hazard Evidence::obstacleAt(const Syntax& node, const std::string& what, std::string cure) const {
    return {program.place(node) + ' ' + what, std::move(cure)};
}

const session::KeyNode* nodeAt(const session::Key& key, std::string_view path) {
    for (const session::KeyParameter& parameter : key.parameters) {
        const bool begins = path.starts_with(parameter.name);
        if (const auto* found = begins ? nodeBelow(parameter.type, path.substr(parameter.name.size())) : nullptr)
            return found;
    }
    return nullptr;
}

bool isTfFunction(const Syntax& decorator) {
    return tensorflowName(decorator.is("Call") ? decorator.child("func") : decorator) == "function";
}

const Syntax& foreignDecorator(const Syntax& function) {
    for (const Syntax* decorator : function.all("decorator_list")) {
        if (!isTfFunction(*decorator) &&
            !isAmong(function.tree->qualified(*decorator), "builtins.staticmethod builtins.classmethod"))
            return *decorator;
    }
    return Syntax::none();
}

} // namespace tfscope::analysis
