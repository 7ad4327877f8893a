#pragma once

#include "objects.h"

namespace tfscope::python {

/// The kinds of inspect.Parameter, by value.
enum class Passing { PositionalOnly, PositionalOrKeyword, VarPositional, KeywordOnly, VarKeyword };

struct Parameter {
    Ref name;
    Passing passing;
    Ref defaultValue; ///< Null when it is required.
};

/// A call's arguments in one spelling: all that can be positional are, defaults are filled in, and further keywords are
/// sorted. It borrows the objects.
struct BoundArguments {
    /// Throws TypeError as Python would.
    BoundArguments(std::span<const Parameter> parameters, PyObject* args, PyObject* kwargs);

    runtime::SmallVector<PyObject*, 8> values;
    /// Those of the last values.
    runtime::SmallVector<PyObject*, 4> keywords;
};

/// What a call must share with an earlier one to be served by the same trace: the flat form of its trace type, which
/// the stand-in package builds as a tree only when it has to trace, generalise or explain.
struct CallKey {
    /// Comparing objects may run Python code.
    bool equals(const CallKey& other) const;

    runtime::SmallVector<int64_t, 24> tokens;
    /// Literals, classes, and the trace types of other objects.
    runtime::SmallVector<Ref, 4> objects;
    size_t hash = 0;
};

/// Walks the arguments, making their key and collecting the tensors that the graph takes.
class ArgumentWalk {
public:
    /// False when the call has no flat key, and only Python can say what to do with it.
    bool run(const BoundArguments& arguments);

    CallKey key;
    runtime::SmallVector<Value, 8> tensors;
    /// The object that each tensor came from.
    runtime::SmallVector<Ref, 8> sources;

private:
    void addToken(int64_t token);
    void addObject(PyObject* object);
    void addType(DType dtype, const runtime::Shape& shape);
    void addArgument(PyObject* object, int depth);
    void addVariable(PyObject* object, const VariableObject& variable);
    void addItems(PyObject* sequence, int depth);
    void addDict(PyObject* dict, int depth);
};

} // namespace tfscope::python
