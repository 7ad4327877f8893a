#include "analysis/findings/retrace_needs.h"

#include "analysis/findings/graph_traits.h"

#include <algorithm>
#include <set>

namespace tfscope::analysis {
namespace {

/// A function that serves this many calls has begun to pay for its trace.
constexpr int64_t wellUsedCalls = 3;
/// One object may need this many more traces: a short last batch, a flag, a first state that is None.
constexpr int64_t usualVariants = 3;
/// Up to this many models that the run did not train can be an ensemble, or checkpoints under comparison.
constexpr size_t usualEnsemble = 6;

/// The variables behind the traces, and what the run did with them.
class ModelUse {
public:
    explicit ModelUse(const RuleInput& input) : m_input(input) {
        for (facts::VariablesUsed& fact : input.facts<facts::VariablesUsed>()) {
            for (const int64_t variable : fact.variables)
                m_users[{fact.process, variable}].push_back(fact.trace);
            m_facts.emplace(fact.trace, std::move(fact));
        }
    }

    const facts::VariablesUsed& of(Id trace) const {
        static const facts::VariablesUsed none;
        const auto found = m_facts.find(trace);
        return found == m_facts.end() ? none : found->second;
    }

    const GraphTraits& traits(Id trace) {
        const auto [entry, added] = m_traits.try_emplace(trace);
        if (added)
            entry->second = traitsOfGraph(m_input.session.graphDef(m_input.run.id, trace));
        return entry->second;
    }

    /// The traces that use the variable, in the order in which they ended.
    const std::vector<Id>& usersOf(Id trace, int64_t variable) { return m_users[{of(trace).process, variable}]; }

    bool isKerasTraining(Id trace) const {
        return m_input.run.functionOf(m_input.run.trace(trace)).kerasStep == "training";
    }

    bool trains(Id trace) {
        return isKerasTraining(trace) || (traits(trace).takesGradients && traits(trace).writesVariables);
    }

    /// How many Keras models the run trained.
    size_t trainedModels() const {
        std::set<std::vector<int64_t>> models;
        for (const auto& [trace, fact] : m_facts) {
            if (isKerasTraining(trace))
                models.insert(fact.variables);
        }
        return models.size();
    }

private:
    const RuleInput& m_input;
    std::map<Id, facts::VariablesUsed> m_facts;
    std::map<std::pair<Id, int64_t>, std::vector<Id>> m_users;
    std::map<Id, GraphTraits> m_traits;
};

/// Goes through one function's traces in order, and compares each with those before it.
class NeedJudge {
public:
    NeedJudge(const RuleInput& input, ModelUse& models, const FunctionDiagnosis& function)
        : m_diagnosis(input.diagnosis), m_run(input.run), m_models(models), m_entry(function),
          m_function(input.run.function(function.id)) {
        for (const Id id : function.traces) {
            ObjectUse& use = m_objects.try_emplace(m_run.trace(id).object, ObjectUse{.firstTrace = id}).first->second;
            use.calls += m_diagnosis.trace(id).calls;
            use.variants += id != use.firstTrace && m_diagnosis.trace(id).cause != Cause::VariableCreation;
        }
    }

    void judgeAll(std::map<Id, TraceNeed>& needs) {
        for (const Id id : m_entry.traces) {
            needs[id] = judge(id);
            remember(id);
        }
        if (m_throwaways.size() >= usualEnsemble && m_throwaways.size() > m_models.trainedModels()) {
            for (const Id id : m_throwaways)
                needs[id].need = Need::Avoidable;
        }
    }

private:
    struct ObjectUse {
        Id firstTrace = 0;
        int64_t calls = 0;
        int64_t variants = 0;
    };

    TraceNeed judge(Id id) {
        const session::Trace& trace = m_run.trace(id);
        const TraceDiagnosis& row = m_diagnosis.trace(id);
        const ObjectUse& object = m_objects[trace.object];
        if (row.cause == Cause::FirstCall || hasCallerToBlame(trace))
            return {};
        if (row.cause == Cause::VariableCreation || (id != object.firstTrace && object.variants <= usualVariants))
            return {.follows = object.firstTrace};
        const bool isNewObject = row.cause == Cause::NewFunction;
        // A place in the program that runs once has no earlier trace to reuse.
        if (!m_stacks.contains(trace.site))
            return {isNewObject && m_function.library ? Need::Needed : Need::Doubtful};
        if (isNewObject || row.cause == Cause::ObjectIdentity) {
            if (const std::optional<int64_t> variable = newVariableOf(id))
                return {judgeNewModel(id, *variable)};
        }
        if (trace.parent)
            return {Need::Doubtful};
        return isNewObject ? judgeNewObject(id, object) : TraceNeed{judgeNewArguments(id)};
    }

    /// Whether it was traced inside a retrace of another listed function, whose time includes its own.
    bool hasCallerToBlame(const session::Trace& trace) const {
        // The bound is for a damaged session, whose parents may go round in a circle.
        for (Id id = trace.parent, inner = trace.id; id && id < inner; inner = id, id = m_run.trace(id).parent) {
            const FunctionDiagnosis* caller = m_diagnosis.functionOfTrace(id);
            if (caller && !caller->internal && m_diagnosis.trace(id).cause != Cause::FirstCall)
                return true;
        }
        return false;
    }

    std::optional<int64_t> newVariableOf(Id id) const {
        const std::vector<int64_t>& variables = m_models.of(id).variables;
        const auto found = std::ranges::find_if(variables, [&](int64_t each) { return !m_variables.contains(each); });
        return found == variables.end() ? std::nullopt : std::optional(*found);
    }

    Need judgeNewModel(Id id, int64_t variable) {
        const std::vector<Id>& users = m_models.usersOf(id, variable);
        if (std::ranges::any_of(users, [&](Id user) { return m_models.trains(user); }))
            return Need::Needed;
        const std::string& digest = m_models.of(id).digest;
        if (!digest.empty() && m_digests.contains(digest))
            return Need::Avoidable; // The same model, built or loaded again.
        if (std::ranges::any_of(users, [&](Id user) { return m_diagnosis.trace(user).calls >= wellUsedCalls; }))
            return Need::Needed;
        m_throwaways.push_back(id);
        return Need::Doubtful;
    }

    TraceNeed judgeNewObject(Id id, const ObjectUse& object) {
        if (const Id training = trainingStepAfterSameCompile(id))
            return {.follows = training};
        const std::vector<int64_t>& variables = m_models.of(id).variables;
        if (m_models.isKerasTraining(id) && !variables.empty() && !m_variableSets.contains(variables))
            return {}; // Layers were frozen, which takes a `compile`.
        const bool isRepeat = m_graphs.contains(identityOfGraph(id));
        return {isRepeat && object.calls < wellUsedCalls ? Need::Avoidable : Need::Doubtful};
    }

    /// `compile` drops all of a model's steps, so it is the training step that shows whether that was needed.
    Id trainingStepAfterSameCompile(Id id) {
        const std::vector<int64_t>& variables = m_models.of(id).variables;
        if (m_function.kerasStep.empty() || m_models.isKerasTraining(id) || variables.empty())
            return 0;
        const std::vector<Id>& users = m_models.usersOf(id, variables.back());
        for (auto at = std::find(users.rbegin(), users.rend(), id); at != users.rend(); ++at) {
            if (*at != id && m_diagnosis.trace(*at).function == m_entry.id)
                break;
            if (m_models.isKerasTraining(*at))
                return firstTraceOfObject(*at);
        }
        return 0;
    }

    Id firstTraceOfObject(Id id) const {
        while (m_diagnosis.trace(id).cause != Cause::NewFunction && m_diagnosis.trace(id).nearest &&
               m_diagnosis.trace(id).nearest < id)
            id = m_diagnosis.trace(id).nearest;
        return id;
    }

    Need judgeNewArguments(Id id) {
        const TraceDiagnosis& row = m_diagnosis.trace(id);
        if (row.cause == Cause::Unknown)
            return Need::Doubtful;
        // Threads that make their first call together each trace.
        if (row.cause == Cause::Context && row.contextChanges.empty() &&
            m_run.trace(id).track != m_run.trace(row.nearest).track)
            return Need::Needed;
        // An option or a function that chooses other ops needs a graph of its own.
        const bool chooses = row.cause == Cause::PythonValue || row.cause == Cause::ObjectIdentity;
        return chooses && !m_graphs.contains(identityOfGraph(id)) ? Need::Doubtful : Need::Avoidable;
    }

    /// A library's function is given its work by closure, so only the shapes tell one job from another.
    std::pair<uint64_t, uint64_t> identityOfGraph(Id id) {
        const GraphTraits& traits = m_models.traits(id);
        return {traits.structure, m_function.library ? traits.shapes : 0};
    }

    void remember(Id id) {
        const facts::VariablesUsed& used = m_models.of(id);
        m_stacks.insert(m_run.trace(id).site);
        m_variables.insert(used.variables.begin(), used.variables.end());
        m_variableSets.insert(used.variables);
        m_digests.insert(used.digest);
        m_graphs.insert(identityOfGraph(id));
    }

    const Diagnosis& m_diagnosis;
    const session::Run& m_run;
    ModelUse& m_models;
    const FunctionDiagnosis& m_entry;
    const session::Function& m_function;
    std::map<Id, ObjectUse> m_objects;
    std::vector<Id> m_throwaways; ///< Traces of untrained models that were hardly used.
    // Of the traces so far.
    std::set<Id> m_stacks;
    std::set<int64_t> m_variables;
    std::set<std::vector<int64_t>> m_variableSets;
    std::set<std::string> m_digests;
    std::set<std::pair<uint64_t, uint64_t>> m_graphs;
};

} // namespace

std::map<Id, TraceNeed> judgeNeeds(const RuleInput& input, size_t fewestTraces) {
    std::map<Id, TraceNeed> needs;
    std::optional<ModelUse> models;
    for (const FunctionDiagnosis& function : input.diagnosis.functions) {
        for (const FunctionDiagnosis& part : splitByProcess(input.diagnosis, function)) {
            if (part.traces.size() >= fewestTraces)
                NeedJudge(input, models ? *models : models.emplace(input), part).judgeAll(needs);
        }
    }
    return needs;
}

} // namespace tfscope::analysis
