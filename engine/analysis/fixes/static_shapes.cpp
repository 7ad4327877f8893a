#include "analysis/fixes/static_shapes.h"

#include <fmt/core.h>

#include <algorithm>

namespace tfscope::analysis {
namespace {

class ShapeReader {
public:
    ShapeReader(Evidence& evidence, const OpenShapes& open, bool anywhere)
        : m_evidence(evidence), m_open(open), m_anywhere(anywhere),
          m_rankIsOpen(std::ranges::any_of(open, [](const auto& entry) { return !entry.second; })) {
        findChangingAxes();
    }

    std::optional<Hazard> firstNeed() {
        for (const Syntax* function : m_evidence.reachedFunctions()) {
            for (const Syntax& node : function->subtree()) {
                if (readsOpenSize(node)) {
                    const Syntax& whole = node.parent().is("Subscript") ? node.parent() : node;
                    return m_evidence.obstacleAt(
                        node, fmt::format("needs a size that would be unknown, in `{}`", whole.code()),
                        "Read sizes with `tf.shape` there.");
                }
                noteCall(node);
            }
        }
        if (m_library && (m_rankIsOpen || m_blurring)) {
            const std::string lost = m_blurring ? fmt::format("`{}` would lose", m_blurring->code()) : "would be open";
            return m_evidence.obstacleAt(
                *m_library,
                fmt::format("calls `{}`, which may need a shape that {}", m_library->child("func").code(), lost),
                m_blurring ? "Spell out the fixed sizes or the axis there." : "");
        }
        return std::nullopt;
    }

private:
    void findChangingAxes() {
        std::map<std::string, const TracedNode*> first;
        for (const Evidence::Sample& sample : m_evidence.samples()) {
            for (const TracedNode& node : sample.nodes) {
                const TracedNode& other = *first.emplace(node.name, &node).first->second;
                if (node.shapes.empty() || other.shapes.empty())
                    continue;
                const auto& ours = node.shapes.front();
                const auto& theirs = other.shapes.front();
                const int64_t rank = ours && theirs && ours->size() == theirs->size() ? std::ssize(*ours) : 0;
                for (int64_t axis = 0; ours && theirs && axis < rank; ++axis) {
                    if ((*ours)[axis] != (*theirs)[axis] && (rank > 1 || node.op == "Placeholder"))
                        m_changingAxes.insert({axis, axis - rank});
                    else if ((*ours)[axis] != (*theirs)[axis])
                        m_changingVectors.push_back(&node);
                }
            }
        }
    }

    bool readsOpenSize(const Syntax& node) {
        if (node.is("Attribute") && isAmong(node.text, "shape get_shape ndim") && node.tree->qualified(node).empty()) {
            const Syntax& shape = node.role == "func" ? node.parent() : node;
            const Syntax& user = shape.parent();
            const bool isRank = node.text == "ndim" || (user.is("Attribute") && isAmong(user.text, "rank ndims")) ||
                                (user.is("Call") && user.child("func").text == "len");
            return mayBeOpen(node.child("value")) &&
                   (isRank ? m_rankIsOpen : picksOpenAxis(shape, node.child("value")));
        }
        const Syntax& first = node.is("Call") ? node.child("args") : Syntax::none();
        if (!first)
            return false;
        const std::string callee = node.tree->qualified(node.child("func"));
        const std::string own = tensorflowName(node.child("func"));
        if (callee == "builtins.len")
            return first.text != "shape" && !isContainer(first) && mayBeOpen(first) && isOpenAxis(first, 0.0);
        if (own == "unstack") {
            const Syntax& axis = node.argument(2, "axis");
            return mayBeOpen(first) && isOpenAxis(first, axis ? constantNumber(axis) : 0.0);
        }
        const bool givesShape = own != "shape" && (callee.ends_with(".shape") || callee.ends_with(".int_shape"));
        return (givesShape && mayBeOpen(first) && picksOpenAxis(node, first)) ||
               (own == "get_static_value" && mayBeOpen(first));
    }

    bool picksOpenAxis(const Syntax& shape, const Syntax& tensor) {
        const Syntax& index = shape.role == "value" ? shape.parent().child("slice") : Syntax::none();
        if (!index.is("Slice"))
            return isOpenAxis(tensor, constantNumber(index));
        constexpr int deepest = 8;
        const std::optional<double> lower = constantNumber(index.child("lower"));
        if (!lower || std::abs(*lower) > deepest)
            return true;
        for (auto axis = static_cast<int>(*lower); axis < (*lower < 0 ? 0 : deepest); ++axis) {
            if (isOpenAxis(tensor, axis))
                return true;
        }
        return false;
    }

    bool isOpenAxis(const Syntax& tensor, std::optional<double> axis) {
        if (!axis || m_rankIsOpen || std::abs(*axis) > INT16_MAX)
            return true;
        const auto wanted = static_cast<int64_t>(*axis);
        if (const auto own = m_open.find(tensor.text); own != m_open.end() && isArgument(tensor)) {
            const std::vector<int64_t> sizes = own->second.value_or(std::vector<int64_t>());
            const int64_t position = wanted < 0 ? wanted + std::ssize(sizes) : wanted;
            return position >= 0 && position < std::ssize(sizes) && sizes[position] < 0;
        }
        // A vector's only axis is its last too, which counts when the tensor may be that vector.
        const std::vector<const Syntax*> makers =
            tensor.is("Name") ? tensor.tree->reaching(tensor) : std::vector{&tensor};
        const auto mayBeIt = [&](const TracedNode* vector) {
            return std::ranges::any_of(makers, [&](const Syntax* maker) { return m_evidence.madeBy(*vector, *maker); });
        };
        return m_changingAxes.contains(wanted) || (wanted == 0 && !m_changingVectors.empty()) ||
               (wanted == -1 && std::ranges::any_of(m_changingVectors, mayBeIt)) || blursShapes();
    }

    bool isArgument(const Syntax& name) {
        return name.is("Name") &&
               name.tree->reaching(name) == std::vector{&m_evidence.definition().parameter(name.text)};
    }

    bool isContainer(const Syntax& name) { return isArgument(name) && !m_open.contains(name.text); }

    /// Whether anything in the expression comes from an argument with an open shape.
    bool mayBeOpen(const Syntax& expression) {
        std::set<const Syntax*> seen;
        for (std::vector<const Syntax*> pending{&expression}; !pending.empty();) {
            const Syntax& next = *pending.back();
            pending.pop_back();
            for (const Syntax& node : next.subtree()) {
                for (const Syntax* binding :
                     node.is("Name") ? node.tree->reaching(node) : std::vector<const Syntax*>()) {
                    if (!binding->function().above || !seen.insert(binding).second)
                        continue;
                    if (binding->is("arg") && isOpenParameter(*binding))
                        return true;
                    const Syntax& source = binding->scope().is("ListComp SetComp DictComp GeneratorExp")
                                               ? binding->scope().child("generators")
                                               : binding->statement();
                    for (const Syntax* part : source.all("value iter"))
                        pending.push_back(part);
                }
            }
        }
        return false;
    }

    bool isOpenParameter(const Syntax& parameter) {
        const Syntax& function = parameter.scope();
        if (parameter.text == "self" ||
            (&function != &m_evidence.definition() && function.contains(m_evidence.definition())))
            return false;
        if (m_anywhere || &function != &m_evidence.definition() || parameter.role == "kwarg")
            return true;
        return std::ranges::any_of(m_open, [&](const auto& entry) {
            return entry.first.substr(0, entry.first.find_first_of("[.")) == parameter.text;
        });
    }

    /// Whether the call gives a tensor whose fixed sizes TensorFlow can no longer work out.
    bool blurs(const Syntax& call) {
        const std::string function = call.is("Call") ? tensorflowName(call.child("func")) : "";
        if (function == "squeeze")
            return !call.argument(1, "axis") && mayBeOpen(call);
        if (function != "reshape")
            return false;
        const std::vector<const Syntax*>& sizes = call.argument(1, "shape").children;
        return std::ranges::any_of(sizes, [](const Syntax* size) { return constantNumber(*size) == -1; }) &&
               std::ranges::any_of(sizes, [&](const Syntax* size) {
                   return !size->is("Subscript") ? mayBeOpen(*size) : isDynamic(*size);
               });
    }

    /// As `tf.shape(x)[0]` is, and `x.shape[1]` is not.
    bool isDynamic(const Syntax& size) { return size.child("value").text != "shape" && mayBeOpen(size); }

    bool blursShapes() {
        return std::ranges::any_of(m_evidence.reachedFunctions(), [&](const Syntax* function) {
            return std::ranges::any_of(function->subtree(), [&](const Syntax& node) { return blurs(node); });
        });
    }

    /// Keeps a call of a layer or the like that gets an open tensor, after any call that blurs shapes.
    void noteCall(const Syntax& node) {
        if (!node.is("Call") || m_library)
            return;
        const Syntax& callee = node.child("func");
        const std::string own = tensorflowName(callee);
        const bool isLibrary = (own.empty() || own.starts_with("keras.")) && !m_evidence.program.calleeOf(node) &&
                               !node.tree->qualified(callee).starts_with("builtins.") &&
                               !isAmong(callee.text, "gradient watch assign assign_add assign_sub apply_gradients");
        const auto inside = std::ranges::find_if(node.subtree(), [&](const Syntax& each) { return blurs(each); });
        if (inside != node.subtree().end())
            m_blurring = &*inside;
        if (isLibrary && (m_blurring || m_rankIsOpen) && mayBeOpen(node))
            m_library = &node;
    }

    Evidence& m_evidence;
    const OpenShapes& m_open;
    bool m_anywhere;
    bool m_rankIsOpen;
    std::set<int64_t> m_changingAxes; ///< Of any tensor in the graphs, counted from both ends.
    std::vector<const TracedNode*> m_changingVectors;
    const Syntax* m_blurring = nullptr;
    const Syntax* m_library = nullptr;
};

} // namespace

std::optional<Hazard> needOfStaticShapes(Evidence& evidence, const OpenShapes& open, bool anywhere) {
    if (open.empty() && !anywhere)
        return std::nullopt;
    for (const Id id : evidence.function.traces) {
        if (const Id parent = evidence.run.trace(id).parent) {
            return Hazard{fmt::format("it is called while `{}` is traced, which may need the shapes of its results",
                                      evidence.run.functionOf(evidence.run.trace(parent)).name)};
        }
    }
    return ShapeReader(evidence, open, anywhere).firstNeed();
}

} // namespace tfscope::analysis
