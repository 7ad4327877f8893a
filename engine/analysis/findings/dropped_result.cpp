#include "analysis/findings/rules.h"

#include "analysis/outline.h"
#include "analysis/source_text.h"
#include "analysis/steps/model_graph.h"

#include "graph.pb.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace tfscope::analysis {
namespace {

bool isAmong(std::string_view name, std::string_view names) {
    return !name.empty() && containsWord(names, name);
}

/// Even eagerly, nobody calls these but for their result.
bool isTensorUpdate(std::string_view name) {
    return name.starts_with("tensor_scatter_") ||
           isAmong(name, "set_diag clip_by_value clip_by_norm clip_by_global_norm stop_gradient");
}

/// These give a changed copy too, but eager code also calls them to time them.
bool isTensorChange(std::string_view name) {
    return isAmong(name, "reshape cast squeeze expand_dims transpose concat pad where add subtract multiply divide "
                         "maximum minimum shuffle sort reverse roll l2_normalize dropout") ||
           name.starts_with("random_flip_") || name.starts_with("adjust_");
}

bool isArrayUpdate(std::string_view name) {
    return isAmong(name, "write scatter unstack split");
}

bool comesFromTensorFlow(const Outline& outline, const Outline::Call& call) {
    const std::string_view root = std::string_view(call.callee).substr(0, call.callee.find('.'));
    return std::ranges::any_of(outline.imports, [&](const Outline::Import& import) {
        return import.name == root && (import.target == "tensorflow" || import.target.starts_with("tensorflow."));
    });
}

/// A notebook shows the value of a cell's last statement.
bool isShown(const session::Source& source, const Outline::Call& call) {
    if (source.cells.empty() || call.scope != 0 || call.start != offsetOfLine(source.text, call.line))
        return false;
    const auto next = std::ranges::upper_bound(source.cells, call.line);
    const size_t end = next == source.cells.end() ? source.text.size() : offsetOfLine(source.text, *next);
    const std::string_view rest = std::string_view(source.text).substr(call.end, std::max(end, call.end) - call.end);
    const size_t more = rest.find_first_not_of(" \t\n");
    return more == std::string_view::npos || rest[more] == '#';
}

/// What shows that a statement ran, and on what.
class DroppedCallEvidence {
public:
    explicit DroppedCallEvidence(const RuleInput& input) : m_input(input), m_made(input.facts<facts::DatasetMade>()) {}

    bool madeDataset(const std::string& file, const Outline::Call& call) const {
        return std::ranges::any_of(
            m_made, [&](const auto& fact) { return fact.method == call.name() && isAt(fact.site, file, call); });
    }

    bool ranEagerly(const std::string& file, const Outline::Call& call) const {
        return std::ranges::any_of(m_input.run.eagerTotals,
                                   [&](const session::EagerTotal& total) { return isAt(total.site, file, call); });
    }

    /// The trace and the last node that the call made in it, of a type that begins so.
    std::pair<Id, std::string> nodeOf(const std::string& file, const Outline::Call& call, std::string_view type) const {
        constexpr int tracesSearchedOfEach = 4;
        const auto& sites = m_input.run.sites;
        if (std::ranges::none_of(sites, [&](const auto& each) { return isAt(each.first, file, call); }))
            return {};
        for (const auto& [id, trace] : m_input.diagnosis.traces) {
            if (trace.number > tracesSearchedOfEach || !hasNodesAt(id, file, call))
                continue;
            const ModelGraph graph(m_input.session, m_input.run.id, id);
            for (auto node = graph.nodes().rbegin(); node != graph.nodes().rend(); ++node) {
                if (isAt(node->site, file, call) && node->def->op().starts_with(type))
                    return {id, node->address};
            }
        }
        return {};
    }

private:
    bool isAt(Id id, const std::string& file, const Outline::Call& call) const {
        const session::Site& site = m_input.run.site(id);
        return site.line >= call.line && site.line <= call.calleeLine && site.file == file;
    }

    bool hasNodesAt(Id trace, const std::string& file, const Outline::Call& call) const {
        const session::GraphDetails details = m_input.session.graphDetails(m_input.run.id, trace);
        return std::ranges::any_of(details.sites, [&](const auto& body) {
            return std::ranges::any_of(body.second, [&](Id site) { return isAt(site, file, call); });
        });
    }

    const RuleInput& m_input;
    std::vector<facts::DatasetMade> m_made;
};

/// What the statement should assign to: the method's object, or the function's first argument, if that is a name.
std::string receiverOf(const session::Source& source, const Outline::Call& call, bool isMethod) {
    std::string text = call.callee.substr(0, call.callee.rfind('.'));
    if (!isMethod && !call.arguments.empty()) {
        const Outline::Argument& first = call.arguments.front();
        text = source.text.substr(first.valueStart, first.valueEnd - first.valueStart);
    }
    const bool isName =
        std::ranges::all_of(text, [](unsigned char c) { return std::isalnum(c) || c == '_' || c == '.'; });
    return isName && !text.starts_with('.') ? text : "";
}

void judgeDroppedCall(const RuleInput& input, const DroppedCallEvidence& evidence, const session::Source& source,
                      const Outline& outline, const Outline::Call& call, std::vector<Finding>& findings) {
    const std::string_view name = call.name();
    const bool isFunction = (isTensorUpdate(name) || isTensorChange(name)) && comesFromTensorFlow(outline, call);
    std::pair<Id, std::string> node;
    std::string_view consequence;
    if (evidence.madeDataset(source.file, call)) {
        consequence = "returns a new dataset and leaves the old one as it is";
    } else if (isFunction) {
        node = evidence.nodeOf(source.file, call, "");
        if (node.first || (isTensorUpdate(name) && evidence.ranEagerly(source.file, call)))
            consequence = "returns a new tensor and changes nothing in place";
    } else if (isArrayUpdate(name)) {
        node = evidence.nodeOf(source.file, call, "TensorList");
        if (node.first)
            consequence = "changes a `TensorArray` in place only in eager code. In a graph it returns a new one";
    }
    if (consequence.empty() || isShown(source, call))
        return;
    Finding finding = findingAt(input.diagnosis, kinds::droppedResult, Severity::WrongResult, node.first, 0);
    finding.file = source.file;
    finding.line = call.line;
    finding.node = node.second;
    finding.subject = name;
    finding.message =
        fmt::format("`{}` {}, and this statement throws that away. So it has no effect.", name, consequence);
    const std::string receiver = receiverOf(source, call, !isFunction);
    finding.fix = receiver.empty() ? "Assign the result, and use that from here on."
                                   : fmt::format("Assign the result: `{} = {}(...)`.", receiver, call.callee);
    if (name.starts_with("tensor_scatter_"))
        finding.fix += " A variable is changed in place by its own `scatter_nd_update`.";
    findings.push_back(std::move(finding));
}

void findDroppedResults(const RuleInput& input, std::vector<Finding>& findings) {
    const DroppedCallEvidence evidence(input);
    Outlines outlines(input.run);
    for (const session::Source& source : input.run.sources) {
        const Outline& outline = outlines.of(source.file);
        for (const Outline::Call& call : outline.calls) {
            if (call.discarded)
                judgeDroppedCall(input, evidence, source, outline, call, findings);
        }
    }
}

} // namespace

const FindingKind kinds::droppedResult{
    .name = "dropped_result",
    .title = "Dropped result",
    .rule = findDroppedResults,
    .redactedMessage = "An operation that looks like an update returns a new value, which is thrown away.",
    .redactedFix = "Assign the result, and use that from there on.",
};

} // namespace tfscope::analysis
