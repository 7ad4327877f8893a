#include "analysis/fixes/value_flow.h"

#include "analysis/fixes/tensor_parameters.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace tfscope::analysis {
namespace {

using session::KeyNode;
using CallStack = std::vector<const Syntax*>; ///< The calls that led from the traced function into a helper.

constexpr std::string_view arithmeticOps = "AddV2 Add Sub Mul RealDiv FloorDiv FloorMod Pow Cast";
constexpr std::string_view comparingOps = "Less LessEqual Greater GreaterEqual Equal NotEqual";

/// "['ids']" or ".h", as a key spells the step. Empty for one that only running could tell.
std::string stepSpelledBy(const Syntax& access) {
    const Syntax& index = access.child("slice");
    return access.is("Attribute") ? '.' + access.text : index.is("Constant") ? '[' + index.text + ']' : "";
}

/// What each key holds for `x` or `batch["ids"]`, if that is a part of the traced function's arguments.
std::vector<const KeyNode*> keyedValues(Evidence& evidence, const Syntax& expression) {
    std::string steps;
    const Syntax* root = &expression;
    for (; root->is("Attribute Subscript") && !stepSpelledBy(*root).empty(); root = &root->child("value"))
        steps.insert(0, stepSpelledBy(*root));
    const bool isParameter =
        root->is("Name") &&
        root->tree->reaching(*root) == std::vector<const Syntax*>{&evidence.definition().parameter(root->text)};
    if (!isParameter && !(root->is("arg") && &root->scope() == &evidence.definition()))
        return {};
    std::vector<const KeyNode*> values;
    for (const session::Key* key : evidence.keys()) {
        if (!values.emplace_back(nodeAt(*key, root->text + steps)))
            return {};
    }
    return values;
}

const Syntax& argumentPassedFor(const Syntax& parameter, const Syntax& call) {
    const std::vector<const Syntax*> positional = positionalParameters(parameter.scope());
    const auto found = std::ranges::find(positional, &parameter);
    return call.argument(found == positional.end() ? SIZE_MAX : found - positional.begin(), parameter.text);
}

class TensorProof {
public:
    explicit TensorProof(Evidence& evidence) : m_evidence(evidence) {}

    bool holds(const Syntax& expression, const CallStack& calls) {
        constexpr int mostSteps = 2000;
        if (++m_steps > mostSteps)
            return false;
        if (const auto values = keyedValues(m_evidence, expression); !values.empty()) {
            return std::ranges::all_of(values, [](const KeyNode* value) {
                return value->kind == KeyNode::Kind::Tensor || value->kind == KeyNode::Kind::Variable;
            });
        }
        if (expression.is("Call"))
            return givesTensor(expression);
        if (expression.is("Subscript"))
            return holds(expression.child("value"), calls);
        if (expression.is("BinOp UnaryOp Compare"))
            return std::ranges::any_of(expression.children, [&](const Syntax* side) { return holds(*side, calls); });
        std::vector<const Syntax*> bindings;
        if (expression.is("Name")) {
            bindings = expression.tree->reaching(expression);
        } else if (expression.is("Attribute") && expression.child("value").text == "self") {
            for (const Syntax& node : expression.tree->nodes()) {
                if (node.stored && node.is("Attribute") && node.text == expression.text)
                    bindings.push_back(&node);
            }
        }
        return !bindings.empty() &&
               std::ranges::all_of(bindings, [&](const Syntax* binding) { return bindsTensor(*binding, calls); });
    }

private:
    bool bindsTensor(const Syntax& binding, const CallStack& calls) {
        if (binding.is("arg")) {
            if (calls.empty() || &m_evidence.program.calleeOf(*calls.back()) != &binding.scope())
                return holds(binding, calls);
            return holds(argumentPassedFor(binding, *calls.back()), {calls.begin(), calls.end() - 1});
        }
        // What a loop computes from a tensor stays one.
        if (!m_assumed.insert(&binding).second)
            return true;
        const Syntax& statement = binding.parent();
        const bool proven = statement.is("AugAssign") ? holds(statement.child("value"), calls) || holds(binding, calls)
                            : statement.is("For")     ? holds(statement.child("iter"), calls)
                                                      : holds(assignedValue(binding), calls);
        m_assumed.erase(&binding);
        return proven;
    }

    Evidence& m_evidence;
    std::set<const Syntax*> m_assumed;
    int m_steps = 0;
};

/// The value, or what has been made of it so far.
struct Carried {
    std::string steps;
    bool isList = false;
    bool derived = false;
    bool computed = false;
    bool inexact = false;
    bool overflows = false;
    bool mayBeTensor = false; ///< It met an operand of an unknown type.
    /// Each recorded value as Python computes it and as float32 would. Empty once an operand is unknown.
    std::vector<std::pair<double, float>> numbers;
    CallStack calls;
};

class ValueFollower {
public:
    ValueFollower(Evidence& evidence, const FollowedValue& value) : m_evidence(evidence), m_value(value) {}

    ValueFlow follow() {
        Carried carried{.steps = m_value.steps, .isList = m_value.isList};
        for (const double number : m_value.numbers)
            carried.numbers.emplace_back(number, static_cast<float>(number));
        followBinding(*m_value.binding, carried);
        return std::move(m_flow);
    }

private:
    void followBinding(const Syntax& binding, const Carried& carried) {
        constexpr int mostBindings = 200;
        if (++m_bindings > mostBindings || !m_following.insert(&binding).second)
            return refuse(binding, "feeds `{}` back into itself in Python");
        bool isRead = false;
        for (const Syntax& read : binding.function().subtree()) {
            if (read.text == binding.text && read.is("Name") && (!read.stored || read.parent().is("AugAssign")) &&
                std::ranges::count(read.tree->reaching(read), &binding) > 0) {
                isRead = true;
                followUp(read, carried);
            }
        }
        if (carried.computed && !isRead)
            refuse(binding, "computes `{1}` from `{0}` and never uses it, so no graph shows its dtype", binding.text);
        m_following.erase(&binding);
    }

    /// `node` is an expression that has the value. Its parent says what happens to it.
    void followUp(const Syntax& node, Carried carried) {
        const Syntax& user = node.parent();
        if (m_flow.obstacle)
            return;
        if (user.is("keyword") || (user.is("Call") && node.role == "args"))
            return followArgument(user.is("Call") ? user : user.parent(), node, std::move(carried));
        if (user.is("Assign AnnAssign")) {
            for (const Syntax* target : user.all("targets target"))
                followTarget(*target, carried);
        } else if (!carried.steps.empty()) {
            followStep(node, std::move(carried));
        } else if (user.is("BinOp AugAssign") || (user.is("UnaryOp") && user.text == "USub")) {
            followArithmetic(node, std::move(carried));
        } else if (user.is("Compare")) {
            followComparison(node, carried);
        } else if (user.is("Return") || (user.is("Lambda") && node.role == "body")) {
            followResult(node, std::move(carried));
        } else if (user.is("IfExp") && node.role != "test") {
            if (TensorProof(m_evidence).holds(user.child("test"), carried.calls))
                use(node, ValueUse::Kind::Operand, carried); // A branch of a graph's conditional gives a tensor.
            else
                followUp(user, std::move(carried));
        } else if (user.is("Tuple") && user.parent().is("Return") && carried.calls.empty()) {
            followResult(node, std::move(carried));
        } else if (const Syntax& indexed = subscriptAround(node)) {
            followIndex(indexed, node, carried);
        } else if (user.is("List Tuple") && !m_value.isText && isTensorArgument(user)) {
            carried.derived = true;
            followUp(user, std::move(carried));
        } else if (user.is("Subscript") && carried.isList && user.child("slice").is("Constant")) {
            followUp(user, {.derived = true, .calls = carried.calls});
        } else {
            refuseUse(node);
        }
    }

    void followTarget(const Syntax& target, const Carried& carried) {
        const auto isOwn = [&](const Syntax* binding) { return &binding->scope() == &target.scope(); };
        const auto declares = [&](const Syntax& node) { return node.is("Global") && isAmong(target.text, node.text); };
        if (!target.is("Name") || !std::ranges::all_of(target.tree->bindings(target.text, target), isOwn) ||
            std::ranges::any_of(target.function().subtree(), declares))
            return refuse(target, "stores `{}` in `{}`, where Python would then find a graph tensor", target.code());
        followBinding(target, carried);
    }

    /// The node is a container, in which `carried.steps` lead to the value.
    void followStep(const Syntax& node, Carried carried) {
        const Syntax& user = node.parent();
        const std::string step = user.is("Attribute Subscript") && node.role == "value" ? stepSpelledBy(user) : "";
        if (step.empty() || user.role == "func")
            return refuse(node, "uses all of `{1}`, so `{0}` cannot be followed", node.code());
        const std::string_view rest =
            std::string_view(carried.steps).substr(std::min(step.size(), carried.steps.size()));
        if (carried.steps.starts_with(step) && (rest.empty() || rest.front() == '.' || rest.front() == '[')) {
            carried.steps.erase(0, step.size());
            followUp(user, std::move(carried));
        } else if (step.front() != carried.steps.front()) {
            refuse(node, "reads `{1}`, which may be `{0}`", user.code());
        }
    }

    void followArithmetic(const Syntax& node, Carried carried) {
        const Syntax& operation = node.parent();
        const bool isLeft = node.role == "left" || node.role == "target";
        const Syntax& other = operation.child(isLeft ? (operation.is("BinOp") ? "right" : "value")
                                                     : (operation.is("BinOp") ? "left" : "target"));
        const std::optional<double> operand = operation.is("UnaryOp") ? 0.0 : knownNumber(other);
        if (!operand && (TensorProof(m_evidence).holds(other, carried.calls) ||
                         (!carried.derived && m_value.fedOp(node, opsOfOperator(operation.text), false))))
            return use(node, ValueUse::Kind::Operand, carried);
        if (other.is("JoinedStr") || (other.is("Constant") && !operand) || m_value.isText)
            return refuse(node, "makes a Python string of `{}`", "", "Build the text outside the function.");
        const std::string name = operation.is("UnaryOp") ? "Sub" : operation.text;
        if (carried.isList || other.is("List Tuple ListComp") || !applyOperator(name, 1, 1))
            return refuse(node, "has `{1}`, which means something else once `{0}` is a tensor", operation.code());

        compute(name, operand, isLeft, carried);
        const bool goesOn = operation.parent().is("BinOp") || isTensorArgument(operation);
        if (carried.mayBeTensor && !goesOn && m_value.fedOp(node, arithmeticOps, true))
            use(node, ValueUse::Kind::Operand, carried);
        else if (operation.is("AugAssign"))
            followTarget(operation.child("target"), carried);
        else
            followUp(operation, std::move(carried));
    }

    static std::string_view opsOfOperator(std::string_view name) {
        return name == "Mult"  ? "Mul"
               : name == "Add" ? "Add AddV2"
               : name == "Div" ? "RealDiv"
               : name == "Mod" ? "FloorMod"
                               : name;
    }

    /// A literal, or an argument that is the same number in every call.
    std::optional<double> knownNumber(const Syntax& expression) {
        const std::vector<const KeyNode*> values = keyedValues(m_evidence, expression);
        const auto isSame = [&](const KeyNode* value) { return value->eq == values.front()->eq; };
        if (values.empty() || values.front()->kind != KeyNode::Kind::Literal || !std::ranges::all_of(values, isSame))
            return constantNumber(expression);
        return constantNumber({.kind = "Constant", .text = values.front()->text});
    }

    static void compute(const std::string& name, std::optional<double> operand, bool isLeft, Carried& carried) {
        carried.derived = carried.computed = true;
        carried.mayBeTensor |= !operand;
        if (!operand)
            carried.numbers.clear();
        // Unless the numbers show otherwise, these three can turn a rounding error into another result.
        carried.inexact |= carried.numbers.empty() && isAmong(name, "Sub FloorDiv Mod");
        const double wide = operand.value_or(0);
        const auto narrow = static_cast<float>(wide);
        for (auto& [exact, rounded] : carried.numbers) {
            exact = applyOperator(name, isLeft ? exact : wide, isLeft ? wide : exact).value_or(0);
            carried.overflows |= std::abs(exact) > INT32_MAX;
            rounded = applyOperator(name, isLeft ? rounded : narrow, isLeft ? narrow : rounded).value_or(0);
        }
    }

    void followComparison(const Syntax& node, const Carried& carried) {
        const Syntax& comparison = node.parent();
        const Syntax& other = comparison.child(node.role == "left" ? "comparators" : "left");
        if (comparison.children.size() == 2 && isAmong(comparison.text, "Lt LtE Gt GtE Eq NotEq") &&
            (TensorProof(m_evidence).holds(other, carried.calls) ||
             (!knownNumber(other) && m_value.fedOp(node, comparingOps, carried.derived))))
            return use(node, ValueUse::Kind::Operand, carried);
        refuse(node, "compares `{}` in Python, in `{}`", comparison.code(),
               "Pass the outcome of the comparison as a flag of its own, or choose with `tf.where` or `tf.cond`.");
    }

    /// The `x[...]` that the node is an index or a bound of.
    static const Syntax& subscriptAround(const Syntax& node) {
        const Syntax* part = node.parent().is("Slice") ? &node.parent() : &node;
        part = part->parent().is("Tuple") ? &part->parent() : part;
        return part->role == "slice" ? part->parent() : Syntax::none();
    }

    void followIndex(const Syntax& subscript, const Syntax& node, const Carried& carried) {
        const Syntax& indexed = subscript.child("value");
        if (!carried.isList && !subscript.stored && TensorProof(m_evidence).holds(indexed, carried.calls))
            return use(node, ValueUse::Kind::Index, carried);
        refuse(node, "indexes `{1}` with `{0}`, and only a tensor can be indexed with a tensor", indexed.code(),
               fmt::format("Keep `{}` in a tensor, or look the item up outside the function.", indexed.code()));
    }

    void followResult(const Syntax& node, Carried carried) {
        const Syntax& function = node.function();
        if (!carried.calls.empty() && &m_evidence.program.calleeOf(*carried.calls.back()) == &function) {
            const Syntax& call = *carried.calls.back();
            carried.calls.pop_back();
            followUp(call, std::move(carried));
        } else if (&function == &m_evidence.definition() && !carried.isList) {
            use(function, ValueUse::Kind::Operand, carried);
        } else {
            refuse(node, "returns `{}` to code that may need a Python value");
        }
    }

    static bool isTensorArgument(const Syntax& node) {
        const Syntax& call = node.parent().is("keyword") ? node.parent().parent() : node.parent();
        return call.is("Call") && takesTensor(call, node);
    }

    void followArgument(const Syntax& call, const Syntax& node, Carried carried) {
        const Syntax& callee = call.child("func");
        if (const Syntax& helper = m_evidence.program.calleeOf(call);
            helper && !foreignDecorator(helper) && !call.unpacksArguments()) {
            carried.calls.push_back(&call);
            for (const Syntax* parameter : helper.child("args").all("posonlyargs args kwonlyargs")) {
                if (&argumentPassedFor(*parameter, call) == &node)
                    return followBinding(*parameter, carried);
            }
        } else if (carried.steps.empty() && followIntoTensorFlow(call, node, carried)) {
            return;
        }
        const std::string qualified = call.tree->qualified(callee);
        if (qualified == "builtins.range") {
            refuse(node, "counts to `{}` with Python's `range`", "", "Loop over `tf.range` there.");
        } else if (callee.is("Attribute") && isAmong(callee.text, "append extend insert")) {
            refuse(node, "adds `{}` to the Python list `{}`", callee.child("value").code(),
                   "Add it to the list outside the function.");
        } else if (isAmong(qualified, "builtins.print builtins.str") || callee.text == "format") {
            refuse(node, "formats `{}` in Python", "", "Use `tf.print`, or report it outside the function.");
        } else {
            refuse(node, "passes `{}` to `{}`, which is not known to take a tensor there", callee.code(),
                   qualified.starts_with("math.") || qualified.starts_with("numpy.") ||
                           qualified.starts_with("builtins.")
                       ? "Compute that with TensorFlow's ops, or outside the function."
                       : "");
        }
    }

    bool followIntoTensorFlow(const Syntax& call, const Syntax& node, const Carried& carried) {
        const Syntax& callee = call.child("func");
        const std::string function = tensorflowName(callee);
        const bool assigns = callee.is("Attribute") && isAmong(callee.text, "assign assign_add assign_sub");
        if (function == "print" && node.role == "args" && !carried.isList) {
            use(node, ValueUse::Kind::Printed, carried);
        } else if (assigns && &call.argument(0, "") == &node) {
            use(node, ValueUse::Kind::Operand, carried);
        } else if (!takesTensor(call, node) || (function == "constant" && call.argument(2, "shape"))) {
            return false;
        } else {
            if (function == "constant")
                m_flow.constants.push_back(&call);
            use(node, isAmong(function, "cast dtypes.cast") ? ValueUse::Kind::Cast : ValueUse::Kind::Operand, carried);
        }
        return true;
    }

    void use(const Syntax& node, ValueUse::Kind kind, const Carried& carried) {
        constexpr double tolerance = 1e-5;
        const bool drifts = std::ranges::any_of(carried.numbers, [](const std::pair<double, float>& number) {
            const auto exact = static_cast<float>(number.first);
            return !(std::abs(number.second - exact) <= tolerance * std::abs(exact));
        });
        m_flow.uses.push_back(
            {&node, kind, carried.derived, carried.computed, carried.inexact || drifts, carried.overflows});
    }

    void refuseUse(const Syntax& node) {
        const Syntax& user = node.parent();
        if (node.role == "test" || user.is("BoolOp UnaryOp"))
            refuse(node, "branches on `{}` in Python", "", "Choose with `tf.where` or `tf.cond` there.");
        else if (user.is("FormattedValue"))
            refuse(node, "formats `{}` in Python", "", "Use `tf.print`, or report it outside the function.");
        else if (node.role == "iter")
            refuse(node, "loops over `{}` in Python", "", "Work on all of it at once with tensor ops.");
        else
            refuse(node, "uses `{}` as a Python value, in `{}`", user.code());
    }

    /// `what` is given the value's name and `detail`.
    void refuse(const Syntax& node, std::string_view what, const std::string& detail = {}, std::string cure = {}) {
        if (!m_flow.obstacle) {
            m_flow.obstacle =
                m_evidence.obstacleAt(node, fmt::format(fmt::runtime(what), m_value.name, detail), std::move(cure));
        }
    }

    Evidence& m_evidence;
    const FollowedValue& m_value;
    ValueFlow m_flow;
    std::set<const Syntax*> m_following;
    int m_bindings = 0;
};

} // namespace

ValueFlow followValue(Evidence& evidence, const FollowedValue& value) {
    return ValueFollower(evidence, value).follow();
}

bool wasTensor(Evidence& evidence, const Syntax& expression) {
    return TensorProof(evidence).holds(expression, {});
}

} // namespace tfscope::analysis
