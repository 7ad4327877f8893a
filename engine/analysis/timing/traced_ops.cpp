#include "analysis/timing/traced_ops.h"

#include "formats/op_traits.h"

#include "graph.pb.h"

#include <algorithm>
#include <set>

namespace tfscope::analysis {
namespace {

using NodeList = google::protobuf::RepeatedPtrField<proto::NodeDef>;

std::string producerOf(std::string_view input) {
    input.remove_prefix(input.starts_with('^') ? 1 : 0);
    return std::string(input.substr(0, input.find(':')));
}

void addTracedOps(const NodeList& nodes, const std::string& function, std::vector<std::string> wanted,
                  std::map<std::string, TracedOp>& ops) {
    std::map<std::string, const proto::NodeDef*> byName;
    for (const proto::NodeDef& node : nodes)
        byName[node.name()] = &node;
    std::set<std::string> used;
    while (!wanted.empty()) {
        const auto found = byName.find(producerOf(wanted.back()));
        wanted.pop_back();
        if (found != byName.end() && used.insert(found->first).second)
            wanted.insert(wanted.end(), found->second->input().begin(), found->second->input().end());
    }
    for (const proto::NodeDef& node : nodes) {
        if (!isPlumbing(formats::opKind(node.op()))) {
            TracedOp op{node.op(), ops.size(), used.contains(node.name())};
            ops[function.empty() ? node.name() : function + "::" + node.name()] = std::move(op);
        }
    }
}

} // namespace

std::map<std::string, TracedOp> tracedOps(const session::Session& session, session::Id run, session::Id trace) {
    proto::GraphDef graph;
    std::map<std::string, TracedOp> ops;
    if (!graph.ParseFromString(session.graphDef(run, trace)))
        return ops;

    // tf.function passes each result through an Identity, and hangs the effects on those or on a NoOp.
    std::vector<std::string> results;
    for (const proto::NodeDef& node : graph.node()) {
        if (node.op() == "NoOp" || (node.op() == "Identity" && node.name().starts_with("Identity")))
            results.push_back(node.name());
    }
    addTracedOps(graph.node(), "", std::move(results), ops);
    for (const proto::FunctionDef& function : graph.library().function()) {
        std::vector<std::string> returned;
        for (const auto* outputs : {&function.ret(), &function.control_ret()})
            for (const auto& [name, value] : *outputs)
                returned.push_back(value);
        const std::string& name = function.signature().name();
        addTracedOps(function.node_def(), name, std::move(returned), ops);
    }
    return ops;
}

std::optional<OptimizedOps> countOptimizedOps(const session::Session& session, session::Id run, session::Id trace) {
    proto::GraphDef asRun;
    if (!asRun.ParseFromString(session.graphDef(run, trace, session::GraphVariant::AsRun)) || asRun.node().empty())
        return std::nullopt;
    const auto origins = session.graphDetails(run, trace, session::GraphVariant::AsRun).origins;
    if (origins.empty())
        return std::nullopt;
    std::set<std::string> constants;
    for (const proto::NodeDef& node : asRun.node())
        if (formats::opKind(node.op()) == formats::OpKind::Constant)
            constants.insert(node.name());
    for (const proto::FunctionDef& function : asRun.library().function())
        for (const proto::NodeDef& node : function.node_def())
            if (formats::opKind(node.op()) == formats::OpKind::Constant)
                constants.insert(function.signature().name() + "::" + node.name());

    const std::map<std::string, TracedOp> ops = tracedOps(session, run, trace);
    OptimizedOps counts{.traced = std::ssize(ops)};
    std::set<std::string> running;
    for (const auto& [node, sources] : origins) {
        if (constants.contains(node))
            continue;
        const auto merged = std::count_if(sources.begin(), sources.end(), [&](const std::string& source) {
            return ops.contains(source) && running.insert(source).second;
        });
        counts.fused += std::max<int64_t>(0, merged - 1);
    }
    for (const auto& [name, op] : ops) {
        if (!running.contains(name))
            ++(op.used ? counts.folded : counts.pruned);
    }
    return counts;
}

} // namespace tfscope::analysis
