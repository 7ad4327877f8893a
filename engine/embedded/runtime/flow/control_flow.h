#pragma once

#include "runtime/autodiff/gradient.h"

/// Branches and loops as nodes with bodies, in the form that TensorFlow gives them.
namespace tfscope::runtime {

/// A traced body that is not yet a function.
struct Body {
    std::string name;
    GraphPtr graph;
    std::vector<Value> arguments; ///< Placeholders.
    std::vector<Value> results;
};

/// Adds an If (a bool selector, and the true branch first) or a Case (an int32 selector) to the current graph. The
/// branches take no arguments and agree in their results' dtypes.
Values addConditional(const Value& selector, std::span<const Body> branches, bool indexed, std::string_view name);

/// Adds a While to the current graph. Test and body take one argument per initial value. The outputs are the final
/// values, followed by what the two captured.
Values addLoop(const Body& test, const Body& body, std::span<const Value> initial, std::string_view name,
               int64_t parallelIterations = 10);

/// The bodies of an If or a Case, in the order of selection.
std::vector<FunctionPtr> branchesOf(const Attrs& attrs);
Attrs branchAttrs(const std::vector<FunctionPtr>& branches, bool indexed);
Attrs loopAttrs(const FunctionPtr& test, const FunctionPtr& body);

void conditionalGradient(GradientContext& context);
void loopGradient(GradientContext& context);

/// Whether a gradient can pass through such a value. A list of integers cannot carry one.
bool mayHaveGradient(const ValueType& type);

/// `value` as the current graph sees it, known from now on to be of `type`. For what a gradient reads of the forward
/// pass, whose type is lost on the way through a node's outputs.
Value restoreType(const Value& value, const ValueType& type);

/// The gradient of a body, as a function of the upstream gradients and then of `needs`: values of the forward body, or
/// of graphs around it.
struct BodyGradient {
    /// `upstream` gives the type of each target's gradient. With `dense`, a source with no gradient gets zeros.
    BodyGradient(const Function& forward, std::span<const Output> targets, std::span<const ValueType> upstream,
                 std::span<const Output> sources, bool dense);

    /// Applies it in the current graph. Sources with no gradient give no value.
    std::vector<Value> inlineWith(std::span<const Value> arguments) const;

    FunctionPtr function;
    std::vector<Value> needs;
    std::vector<bool> reached; ///< By source.
};

/// Where a value that a gradient needs comes from.
struct Provenance {
    enum Kind : uint8_t { Outside, Constant, Input, Computed };
    Kind kind;
    size_t input = 0; ///< Among the forward function's.
};
Provenance provenanceOf(const Value& needed, const Function& forward);

} // namespace tfscope::runtime
