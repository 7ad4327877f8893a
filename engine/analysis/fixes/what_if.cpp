#include "analysis/fixes/what_if.h"

#include "analysis/fixes/key_algebra.h"
#include "analysis/fixes/signature.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <unordered_map>
#include <unordered_set>

namespace tfscope::analysis {
namespace {

using session::Key;
using session::KeyNode;

/// The keys that one tf.function object was asked for, in order.
struct Requests {
    std::vector<const Key*> keys;
    int64_t variableTraces = 0;
    bool reducesRetracing = false;
};

std::vector<Requests> requestsByObject(const Diagnosis& diagnosis, const FunctionDiagnosis& function) {
    const session::Run& run = *diagnosis.run;
    std::map<Id, std::multimap<int64_t, Id>> keysInTime;
    std::map<Id, int64_t> variableTraces;
    for (const Id id : function.traces) {
        const session::Trace& trace = run.trace(id);
        keysInTime[trace.object].emplace(trace.startNs, trace.key);
        variableTraces[trace.object] += diagnosis.trace(id).cause == Cause::VariableCreation;
    }
    for (const session::CallTotal& total : run.callTotals) {
        const auto keys = keysInTime.find(total.object);
        if (total.key && !(total.flags & (protocol::CallDirect | protocol::CallMiss)) && keys != keysInTime.end())
            keys->second.emplace(total.firstNs, total.key);
    }
    std::vector<Requests> all;
    for (const auto& [object, keys] : keysInTime) {
        Requests& requests = all.emplace_back(Requests{{}, variableTraces[object], run.object(object).reduceRetracing});
        for (const auto& [time, key] : keys)
            requests.keys.push_back(&run.key(key));
    }
    return all;
}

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

template <class Rewrite>
int64_t replay(const std::vector<Requests>& all, bool forceReducing, Rewrite rewrite) {
    int64_t traces = 0;
    for (const Requests& requests : all) {
        CacheModel cache(forceReducing || requests.reducesRetracing);
        for (const Key* key : requests.keys)
            traces += cache.request(rewrite(*key));
        traces += requests.variableTraces;
    }
    return traces;
}

/// The arguments, or the parts of them, whose retraces a conversion to a tensor could end.
std::set<std::string> pathsWorthConverting(const Diagnosis& diagnosis, const FunctionDiagnosis& function) {
    const session::Run& run = *diagnosis.run;
    std::set<std::string> paths;
    for (const Id id : function.traces) {
        const Key& key = run.key(run.trace(id).key);
        for (const Change& change : diagnosis.trace(id).changes) {
            if (change.cause == Cause::Shape || change.cause == Cause::DType || !change.before || !change.after ||
                !asTensor(*change.before) || !asTensor(*change.after))
                continue;
            // A list of numbers is best converted whole.
            const std::string whole = change.argument.substr(0, change.argument.find_first_of("[."));
            const auto parameter = std::ranges::find(key.parameters, whole, &session::KeyParameter::name);
            paths.insert(parameter != key.parameters.end() && asTensor(parameter->type) ? whole : change.argument);
        }
    }
    return paths;
}

void convertPaths(KeyNode& node, const std::string& path, const std::set<std::string>& paths) {
    if (const std::optional<KeyNode> tensor = paths.contains(path) ? asTensor(node) : std::nullopt)
        node = *tensor;
    for (KeyNode& item : node.items)
        convertPaths(item, path + item.step, paths);
}

void predictSignature(const Diagnosis& diagnosis, const FunctionDiagnosis& function, const std::vector<Requests>& all,
                      const std::string& tf, Prediction& prediction) {
    std::vector<const Key*> keys;
    for (const Requests& requests : all)
        keys.insert(keys.end(), requests.keys.begin(), requests.keys.end());
    const Signature signature = narrowestSignature(*diagnosis.run, diagnosis.run->function(function.id), keys, tf);
    prediction.obstacle = signature.obstacle;
    if (!signature.code.empty()) {
        prediction.code = "input_signature=" + signature.code;
        prediction.traces = replay(all, false, [](const Key& key) { return Key{.context = key.context}; });
    }
}

void predictTensors(const Diagnosis& diagnosis, const FunctionDiagnosis& function, const std::vector<Requests>& all,
                    const std::string& tf, Prediction& prediction) {
    const std::set<std::string> paths = pathsWorthConverting(diagnosis, function);
    if (paths.empty()) {
        prediction.obstacle = "no Python number, string or list of them changed";
        return;
    }
    prediction.arguments.assign(paths.begin(), paths.end());
    for (const std::string& path : paths)
        prediction.code += fmt::format("{}{}.convert_to_tensor({})", prediction.code.empty() ? "" : ", ", tf, path);
    prediction.traces = replay(all, false, [&](Key key) {
        for (session::KeyParameter& parameter : key.parameters)
            convertPaths(parameter.type, parameter.name, paths);
        return key;
    });
}

} // namespace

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

Prediction predict(const Diagnosis& diagnosis, const FunctionDiagnosis& function, Remedy remedy,
                   const std::string& tf) {
    Prediction prediction{remedy};
    const std::vector<Requests> all = requestsByObject(diagnosis, function);
    if (all.empty()) {
        prediction.obstacle = "it was never traced";
    } else if (diagnosis.run->function(function.id).library) {
        prediction.obstacle = "a library makes and calls it";
    } else if (!diagnosis.run->object(function.objects.front()).inputSignature.empty()) {
        prediction.obstacle = "it already has an `input_signature`";
    } else if (remedy == Remedy::InputSignature) {
        predictSignature(diagnosis, function, all, tf, prediction);
    } else if (remedy == Remedy::PassAsTensor) {
        predictTensors(diagnosis, function, all, tf, prediction);
    } else if (std::ranges::all_of(all, &Requests::reducesRetracing)) {
        prediction.obstacle = "it is already set";
    } else {
        prediction.code = "reduce_retracing=True";
        prediction.traces = replay(all, true, [](const Key& key) { return key; });
    }
    return prediction;
}

std::vector<Prediction> predictAll(const Diagnosis& diagnosis, const FunctionDiagnosis& function) {
    std::vector<Prediction> predictions;
    for (const Remedy remedy : {Remedy::InputSignature, Remedy::ReduceRetracing, Remedy::PassAsTensor})
        predictions.push_back(predict(diagnosis, function, remedy));
    return predictions;
}

} // namespace tfscope::analysis
