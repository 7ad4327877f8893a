#pragma once

// The syntax of a file of the user's, as Python's own parser saw it. engine/worker/source/summary.py writes it.
// Lines count from 1, and offsets are bytes of the session's text.

#include "session/run.h"
#include "support/json_record.h"

namespace tfscope::analysis {

struct Outline {
    struct Parameter {
        std::string name;
        std::string defaultValue; ///< Its `repr`, if it is a literal.
        TFSCOPE_FIELDS(name, defaultValue)
    };

    /// The module, which is the first, or a `def`, `class` or `lambda`.
    struct Scope {
        std::string kind;
        std::string name;
        int parent = -1;
        int firstLine = 0; ///< Of its decorators, if it has any.
        int line = 0;
        int endLine = 0;
        std::vector<Parameter> parameters;
        std::vector<std::string> names; ///< Those that it binds in any way but by an import.
        TFSCOPE_FIELDS(kind, name, parent, firstLine, line, endLine, parameters, names)
    };

    struct Import {
        int scope = 0;
        int line = 0;
        std::string name;   ///< That it binds: "tf".
        std::string target; ///< What that stands for: "tensorflow", "tensorflow.function".
        TFSCOPE_FIELDS(scope, line, name, target)
    };

    /// A `for` or `while` statement, without its `else`.
    struct Loop {
        int scope = 0;
        std::string keyword;
        int line = 0;
        int endLine = 0;
        TFSCOPE_FIELDS(scope, keyword, line, endLine)
    };

    struct Argument {
        std::string keyword;
        bool starred = false;
        size_t start = 0;
        size_t valueStart = 0; ///< After `keyword=`.
        size_t valueEnd = 0;   ///< Before any bracket that closes around the value.
        size_t end = 0;
        bool makesText = false;          ///< It formats values into a string, by whatever means.
        std::vector<std::string> pieces; ///< For a plain f-string, the code of each text and field.
        TFSCOPE_FIELDS(keyword, starred, start, valueStart, valueEnd, end, makesText, pieces)
    };

    /// A call, or a decorator that has no brackets.
    struct Call {
        int scope = 0;
        int line = 0;
        int calleeLine = 0;     ///< Where the callee ends, which differs in a chain of methods.
        std::string callee;     ///< "tf.function". It starts with a dot if an expression comes before that.
        std::string assignedTo; ///< The last name of the target, if the call is all that a statement assigns.
        bool hasBrackets = true;
        /// A loop repeats it on new arguments, and nothing in the loop waits for its result: it is only collected.
        bool independent = false;
        bool discarded = false; ///< It is a whole statement.
        size_t start = 0;
        size_t end = 0;
        std::vector<Argument> arguments; ///< In the order of the text.
        TFSCOPE_FIELDS(scope, line, calleeLine, callee, assignedTo, hasBrackets, independent, discarded, start, end,
                       arguments)

        /// "function" for "tf.function".
        std::string_view name() const { return std::string_view(callee).substr(callee.rfind('.') + 1); }
    };

    std::string encoding; ///< Of the file, by Python's name for it.
    /// Each in the order of the text. All are empty for a file that does not parse.
    std::vector<Scope> scopes;
    std::vector<Import> imports;
    std::vector<Loop> loops;
    std::vector<Call> calls;
    std::string tree; ///< Every node, for fixes/syntax.h. It stays text here, since few files need it.
    TFSCOPE_FIELDS(encoding, tree, scopes, imports, loops, calls)

    /// The innermost `def` that the line is a part of, with its decorators. Null if there is none.
    const Scope* functionAt(int line) const;
    /// "Model.step".
    std::string pathOf(const Scope& scope) const;
    /// The loops of the line's own function that it is in or begins, outermost first.
    std::vector<const Loop*> loopsAround(int line) const;
    /// The calls that Python may report as being on the line.
    std::vector<const Call*> callsOn(int line) const;
    /// A name that means the module in code of that scope.
    std::optional<std::string> nameOfModule(std::string_view module, int scope) const;
};

/// The outline that the worker stored. Without one, as in a session of format 1 or of a script that was killed, the
/// installation's own Python parses the text, which takes some 30 ms and runs none of it.
std::shared_ptr<const Outline> outlineOf(const session::Source& source);

/// The outlines of a run's files, each read when it is first asked for.
class Outlines {
public:
    explicit Outlines(const session::Run& run) : m_run(run) {}

    /// Empty for a file that the run does not hold.
    const Outline& of(const std::string& file);

private:
    const session::Run& m_run;
    std::map<std::string, std::shared_ptr<const Outline>> m_read;
};

} // namespace tfscope::analysis
