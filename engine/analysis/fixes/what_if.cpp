#include "analysis/fixes/what_if.h"

#include "analysis/fixes/call_sites.h"
#include "analysis/fixes/key_algebra.h"
#include "analysis/fixes/lost_retraces.h"
#include "analysis/fixes/plan.h"
#include "analysis/fixes/static_shapes.h"
#include "analysis/xla/padding.h"
#include "support/format.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <unordered_map>
#include <unordered_set>

namespace tfscope::analysis {
namespace {

using session::Key;
using session::KeyNode;

/// A function's cache, as far as counting its traces needs.
class CacheModel {
public:
    explicit CacheModel(bool reducesRetracing) : m_reducesRetracing(reducesRetracing) {}

    /// Returns whether it traced.
    bool request(Key key) {
        const std::string exact = fingerprint(key, true);
        if (!m_requested.insert(exact).second)
            return false;
        // Only a key with something left open can serve another, and only one that differs in shapes alone.
        std::vector<Key>& alike = m_alike[fingerprint(key, false)];
        if (std::ranges::any_of(alike, [&](const Key& cached) { return countArgumentChanges(cached, key) == 0; }))
            return false;
        for (size_t index = 0; m_reducesRetracing && index < key.parameters.size(); ++index) {
            for (const Key& cached : alike)
                widenShapes(key.parameters[index].type, cached.parameters[index].type);
        }
        if (m_reducesRetracing || std::ranges::any_of(key.parameters, isOpen, &session::KeyParameter::type))
            alike.push_back(std::move(key));
        return true;
    }

private:
    static bool isOpen(const KeyNode& node) {
        const bool isShaped = node.kind == KeyNode::Kind::Tensor || node.kind == KeyNode::Kind::Variable;
        return (isShaped && (!node.shape || std::ranges::count(*node.shape, -1) > 0)) ||
               std::ranges::any_of(node.items, isOpen);
    }

    bool m_reducesRetracing;
    std::unordered_set<std::string> m_requested;
    std::unordered_map<std::string, std::vector<Key>> m_alike;
};

/// `rewrite` gives the key that a request would have had.
template <class Rewrite>
int64_t replay(const Evidence& evidence, bool forceReducing, Rewrite rewrite) {
    int64_t traces = std::ranges::count_if(
        evidence.function.traces, [&](Id id) { return evidence.diagnosis.trace(id).cause == Cause::VariableCreation; });
    for (const auto& [object, requests] : evidence.requests()) {
        CacheModel cache(forceReducing || evidence.run.object(object).reduceRetracing);
        for (const Evidence::Request& request : requests)
            traces += cache.request(rewrite(request));
    }
    return traces;
}

/// The arguments, or the parts of them, whose retraces a conversion to a tensor could end.
std::set<std::string> pathsWorthConverting(const Diagnosis& diagnosis, const FunctionDiagnosis& function) {
    const session::Run& run = *diagnosis.run;
    std::set<std::string> paths;
    for (const Id id : function.traces) {
        const Key& key = run.key(run.trace(id).key);
        std::map<std::string, bool> isWhole;
        for (const Change& change : diagnosis.trace(id).changes) {
            if (change.cause == Cause::Shape || change.cause == Cause::DType || !change.before || !change.after ||
                !asTensor(*change.before) || !asTensor(*change.after))
                continue;
            // A list of numbers is best converted whole.
            const std::string whole = change.argument.substr(0, change.argument.find_first_of("[."));
            const auto parameter = std::ranges::find(key.parameters, whole, &session::KeyParameter::name);
            if (!isWhole.contains(whole))
                isWhole[whole] = parameter != key.parameters.end() && asTensor(parameter->type);
            paths.insert(isWhole[whole] ? whole : change.argument);
        }
    }
    return paths;
}

/// The key with the possible conversions made, except of those that the call leaves to their defaults.
Key convertedKey(Key key, const Conversions& conversions, const std::vector<const Syntax*>& calls) {
    for (session::KeyParameter& parameter : key.parameters) {
        if (!calls.empty() && !passedFor(*calls.front(), key, parameter.name))
            continue;
        forEachPath(parameter.type, parameter.name, [&](KeyNode& node, const std::string& path) {
            const auto conversion = conversions.possible.find(path);
            if (const auto tensor = conversion != conversions.possible.end() ? asTensor(node) : std::nullopt) {
                node = *tensor;
                node.dtype = conversion->second.dtype;
            }
        });
    }
    return key;
}

int64_t replayConverted(Evidence& evidence, const Conversions& conversions) {
    std::map<Id, std::vector<const Syntax*>> calls;
    return replay(evidence, false, [&](const Evidence::Request& request) {
        if (!calls.contains(request.site))
            calls[request.site] = callsAt(evidence, request.site);
        return convertedKey(*request.key, conversions, calls[request.site]);
    });
}

/// The shapes that differ between calls, with what differs left open.
OpenShapes changingShapes(const Evidence& evidence, const Conversions& conversions) {
    std::map<std::string, KeyNode> widest;
    for (const Key* recorded : evidence.keys()) {
        const Key key = convertedKey(*recorded, conversions, {});
        for (const session::KeyParameter& parameter : key.parameters) {
            forEachPath(parameter.type, parameter.name, [&](const KeyNode& node, const std::string& path) {
                if (node.kind == KeyNode::Kind::Tensor && node.items.empty())
                    widenShapes(widest.emplace(path, node).first->second, node);
            });
        }
    }
    OpenShapes open;
    for (const auto& [path, node] : widest) {
        if (!node.shape || std::ranges::count(*node.shape, -1) > 0)
            open[path] = node.shape;
    }
    return open;
}

std::string spelledWithTf(const std::string& name) {
    return "tf." + name;
}

void planSignature(Evidence& evidence, Plan& plan) {
    plan.prediction.obstacle = narrowestSignature(evidence, {}, spelledWithTf).obstacle;
    if (!plan.prediction.obstacle.empty())
        return;
    plan.conversions = judgeConversions(evidence, pathsThatASignatureConverts(evidence));
    if (!plan.conversions.refused.empty())
        plan.hazard = plan.conversions.refused.begin()->second;
    plan.prediction.code = "input_signature=" + narrowestSignature(evidence, plan.conversions, spelledWithTf).code;
    plan.prediction.traces =
        replay(evidence, false, [](const Evidence::Request& request) { return Key{.context = request.key->context}; });
}

void planTensors(Evidence& evidence, Plan& plan) {
    const std::set<std::string> paths = pathsWorthConverting(evidence.diagnosis, evidence.function);
    Prediction& prediction = plan.prediction;
    if (paths.empty()) {
        prediction.obstacle = "no Python number, string or list of them changed";
        return;
    }
    plan.conversions = judgeConversions(evidence, paths);
    for (const auto& [path, conversion] : plan.conversions.possible)
        prediction.code += (prediction.code.empty() ? "" : ", ") + conversionCode(path, conversion);
    prediction.traces = replayConverted(evidence, plan.conversions);
    if (!plan.conversions.refused.empty() && prediction.traces >= std::ssize(evidence.function.traces)) {
        // Blame the one that took the most values.
        const auto valuesOf = [&](const auto& entry) {
            std::set<int64_t> values;
            for (const Key* key : evidence.keys())
                values.insert(nodeAt(*key, entry.first) ? nodeAt(*key, entry.first)->eq : 0);
            return values.size();
        };
        plan.hazard = std::ranges::max_element(plan.conversions.refused, {}, valuesOf)->second;
    }
}

/// What a remedy that saves traces would break.
std::optional<Hazard> hazardOf(Evidence& evidence, const Plan& plan, bool reduces) {
    if (std::optional<Hazard> need = needOfRetracing(evidence))
        return need;
    const bool opens = reduces || plan.prediction.remedy != Remedy::PassAsTensor;
    return needOfStaticShapes(evidence, opens ? changingShapes(evidence, plan.conversions) : OpenShapes(),
                              plan.conversions.opensShapes);
}

} // namespace

std::string Prediction::counts() const {
    std::string text = traces ? support::countOf(*traces, "trace") : "";
    if (compilations)
        text += (compilationsAreLeast ? " and at least " : " and ") + support::countOf(*compilations, "compilation");
    return text;
}

std::string_view titleOf(Remedy remedy) {
    return remedy == Remedy::InputSignature    ? "Add an input_signature"
           : remedy == Remedy::ReduceRetracing ? "Set reduce_retracing"
                                               : "Pass values as tensors";
}

std::string_view nameOf(Remedy remedy) {
    return remedy == Remedy::InputSignature    ? "input_signature"
           : remedy == Remedy::ReduceRetracing ? "reduce_retracing"
                                               : "pass_as_tensor";
}

Plan planRemedy(Evidence& evidence, Remedy remedy) {
    Plan plan{.prediction = {remedy}};
    Prediction& prediction = plan.prediction;
    const session::Run& run = evidence.run;
    const bool reduces = std::ranges::all_of(
        evidence.requests(), [&](const auto& entry) { return run.object(entry.first).reduceRetracing; });
    if (evidence.requests().empty()) {
        prediction.obstacle = "it was never traced";
    } else if (run.function(evidence.function.id).library) {
        prediction.obstacle = "a library makes and calls it";
    } else if (!run.object(evidence.function.objects.front()).inputSignature.empty()) {
        prediction.obstacle = "it already has an `input_signature`";
    } else if (remedy == Remedy::InputSignature) {
        planSignature(evidence, plan);
    } else if (remedy == Remedy::PassAsTensor) {
        planTensors(evidence, plan);
    } else if (reduces) {
        prediction.obstacle = "it is already set";
    } else {
        prediction.code = "reduce_retracing=True";
        prediction.traces = replay(evidence, true, [](const Evidence::Request& request) { return *request.key; });
    }

    const bool saves = prediction.traces && *prediction.traces < std::ssize(evidence.function.traces);
    if (!saves && remedy != Remedy::PassAsTensor)
        plan.hazard.reset();
    if (saves && !plan.hazard)
        plan.hazard = hazardOf(evidence, plan, reduces);
    if (plan.hazard)
        prediction = {.remedy = remedy, .obstacle = plan.hazard->reason};
    if (prediction.traces && !evidence.function.compilations.empty()) {
        prediction.compilationsAreLeast = saves && !plan.conversions.possible.empty();
        prediction.compilations =
            saves ? std::max(*prediction.traces, compilationsUnderOneTrace(evidence.diagnosis, evidence.function,
                                                                           prediction.compilationsAreLeast))
                  : std::ssize(evidence.function.compilations);
    }
    return plan;
}

std::vector<Prediction> predictAll(const session::Session& session, const Diagnosis& diagnosis,
                                   const FunctionDiagnosis& function) {
    Evidence evidence(session, diagnosis, function);
    std::vector<Prediction> predictions;
    for (const Remedy remedy : {Remedy::InputSignature, Remedy::ReduceRetracing, Remedy::PassAsTensor})
        predictions.push_back(planRemedy(evidence, remedy).prediction);
    return predictions;
}

} // namespace tfscope::analysis
