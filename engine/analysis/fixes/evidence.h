#pragma once

// What a run shows of one function: its source, its keys and its graphs. An edit is written only on this evidence.

#include "analysis/diagnosis.h"
#include "analysis/fixes/syntax.h"
#include "analysis/fixes/traced_graph.h"

#include <set>

namespace tfscope::analysis {

/// Why an edit would break the script, or might.
struct Hazard {
    std::string reason; ///< A clause: "train.py:8 indexes `WEIGHTS` with `n` in Python".
    std::string cure;   ///< What would clear it, as a sentence, if that is known.
};

class Evidence {
public:
    struct Sample {
        Id trace = 0;
        const session::Key* key = nullptr;
        std::vector<TracedNode> nodes;
    };

    /// The keys that calls asked for, and from where.
    struct Request {
        const session::Key* key = nullptr;
        Id site = 0;
    };

    Evidence(const session::Session& session, const Diagnosis& diagnosis, const FunctionDiagnosis& function);

    const session::Session& session;
    const Diagnosis& diagnosis;
    const session::Run& run;
    const FunctionDiagnosis& function;
    Program program;

    const std::string& name() const { return run.function(function.id).name; }
    /// Its `def` or lambda.
    const Syntax& definition();
    /// In order, for each of its objects.
    const std::map<Id, std::vector<Request>>& requests() const { return m_requests; }
    /// Every key that it was asked for.
    const std::vector<const session::Key*>& keys() const { return m_keys; }
    /// The graphs of a few of its traces, from first to last.
    const std::vector<Sample>& samples();
    /// Its definition, and those of the user's functions that it calls by name.
    const std::set<const Syntax*>& calledFunctions();
    /// Those, and the user's functions that added to its graphs by way of a library.
    const std::set<const Syntax*>& reachedFunctions();

    /// Whether the statement that `at` is a part of made the node, itself or by what it called.
    bool madeBy(const TracedNode& node, const Syntax& at) const;
    /// "train.py:8 " and then `what`.
    Hazard obstacleAt(const Syntax& node, const std::string& what, std::string cure = {}) const;

private:
    const Syntax* m_definition = nullptr;
    std::map<Id, std::vector<Request>> m_requests;
    std::vector<const session::Key*> m_keys;
    std::vector<Sample> m_samples;
    std::set<const Syntax*> m_called;
    std::set<const Syntax*> m_reached;
};

/// The part of a key at "batch['ids']", or null.
const session::KeyNode* nodeAt(const session::Key& key, std::string_view path);

/// Whether a decorator is `tf.function`, with or without options.
bool isTfFunction(const Syntax& decorator);
/// A decorator that stands between a caller, or the `tf.function` above it, and the function's own code.
const Syntax& foreignDecorator(const Syntax& function);

} // namespace tfscope::analysis
