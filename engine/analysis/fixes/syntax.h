#pragma once

// The whole syntax tree of the user's files, and what the names in it mean. engine/worker/source/tree.py writes it.

#include "analysis/outline.h"

#include <span>

namespace tfscope::analysis {

class SyntaxTree;

/// A node of Python's `ast`. Asking for one that is not there gives the empty node, which is false.
struct Syntax {
    std::string kind;     ///< Its class: "BinOp".
    std::string role;     ///< The field of its parent that holds it: "left".
    std::string text;     ///< Its name, the class of its operator, or a literal's `repr`.
    std::string imported; ///< What an `alias` binds its name to: "tensorflow.cast".
    bool stored = false;
    int line = 0;
    int endLine = 0;
    size_t start = 0;
    size_t end = 0;
    const SyntaxTree* tree = nullptr;
    const Syntax* above = nullptr;
    std::vector<const Syntax*> children;
    size_t size = 0; ///< Of its subtree.

    static const Syntax& none();
    explicit operator bool() const { return !kind.empty(); }
    /// `kinds` is a list with spaces between.
    bool is(std::string_view kinds) const;

    const Syntax& parent() const { return above ? *above : none(); }
    const Syntax& child(std::string_view wanted) const;
    std::vector<const Syntax*> all(std::string_view wanted) const;
    /// Itself and everything below it.
    std::span<const Syntax> subtree() const { return {this, size}; }
    bool contains(const Syntax& other) const;

    const Syntax& statement() const;
    /// The function, class, comprehension or module whose names it sees first.
    const Syntax& scope() const;
    /// The innermost `def` or lambda that runs it, or the module.
    const Syntax& function() const;
    /// Of a `def` or lambda: the `arg` with that name.
    const Syntax& parameter(std::string_view name) const;
    /// Of a call: the argument that is passed by this keyword, or else at this position.
    const Syntax& argument(size_t position, std::string_view keyword) const;
    /// Of a call: whether it has `*values` or `**values`.
    bool unpacksArguments() const;
    /// Its source, shortened to fit in a sentence.
    std::string code() const;
};

/// Whether a list with spaces between its words has this one.
bool isAmong(std::string_view word, std::string_view words);

class SyntaxTree {
public:
    SyntaxTree(std::string file, std::string_view text, const Outline& outline);
    SyntaxTree(const SyntaxTree&) = delete;
    SyntaxTree& operator=(const SyntaxTree&) = delete;

    const std::string& file() const { return m_file; }
    const std::string& encoding() const { return m_encoding; }
    std::string_view text() const { return m_text; }
    /// Empty for a file that does not parse.
    std::span<const Syntax> nodes() const { return m_nodes; }

    /// Every name, parameter, definition and import that binds the variable which `name` means at that node.
    const std::vector<const Syntax*>& bindings(const std::string& name, const Syntax& at) const;
    /// Those of them whose value a name that is read can have.
    std::vector<const Syntax*> reaching(const Syntax& name) const;
    /// "tensorflow.math.add" for `tf.math.add`, and "builtins.len". Empty unless it surely is that.
    std::string qualified(const Syntax& expression) const;
    /// The innermost `def` or lambda that the line is a part of, with its decorators.
    const Syntax& functionAt(int line) const;

private:
    void readRows(const std::string& rows);
    void indexBindings();
    const Syntax* ownerOf(const std::string& name, const Syntax& scope) const;

    using Variable = std::pair<const Syntax*, std::string>;
    std::string m_file;
    std::string m_encoding;
    std::string_view m_text;
    std::vector<Syntax> m_nodes;
    std::map<Variable, std::vector<const Syntax*>> m_bindings;
    std::map<Variable, const Syntax*> m_declarations; ///< `global` and `nonlocal`.
};

/// The user's files of one run, each read when it is first asked for.
class Program {
public:
    explicit Program(const session::Run& run) : m_run(run) {}

    const SyntaxTree& tree(const std::string& file);
    /// The `def` or lambda of a traced function.
    const Syntax& definitionOf(const session::Function& function);
    /// The user's own function that a call surely runs.
    const Syntax& calleeOf(const Syntax& call);
    /// "train.py:20".
    std::string place(const Syntax& node) const;

private:
    const Syntax& importedDefinition(std::string_view qualified);

    const session::Run& m_run;
    std::map<std::string, SyntaxTree> m_trees;
};

/// "cast" for `tf.cast`, however it was imported, and empty for what is not TensorFlow's.
std::string tensorflowName(const Syntax& expression);
/// What an assignment of one value gives to this target.
const Syntax& assignedValue(const Syntax& target);
/// The value of arithmetic on literals, and on names that are bound to such once.
std::optional<double> constantNumber(const Syntax& expression, int depth = 0);
/// What Python's operator of that class gives.
std::optional<double> applyOperator(std::string_view name, double left, double right);
/// The parameters of a `def` or lambda that a call's positional arguments fill, without `self`.
std::vector<const Syntax*> positionalParameters(const Syntax& function);

} // namespace tfscope::analysis
