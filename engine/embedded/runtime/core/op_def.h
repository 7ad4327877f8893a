#pragma once

#include "runtime/core/attr.h"
#include "runtime/cpu/element_loop.h"

namespace tfscope::runtime {

class GradientContext;
class KernelContext;
class ShapeContext;

using ShapeRule = void (*)(ShapeContext&);
using Kernel = void (*)(KernelContext&);
using GradientRule = void (*)(GradientContext&);

enum class Effect : uint8_t {
    None,     ///< May be folded, merged or pruned.
    Random,   ///< Stateful, but pruned when unused and never ordered: random numbers, new resources.
    Reads,    ///< Reads its resource inputs.
    Writes,   ///< Always runs, in program order: assignments, prints, assertions, Python callbacks.
    OfBodies, ///< The strongest effect among its function attributes.
};

/// One input or output of an op, as in TensorFlow's OpDef.
struct ArgDef {
    std::string_view name;
    DType dtype = DType::Invalid; ///< When fixed.
    std::string_view typeAttr;
    std::string_view numberAttr;   ///< For a list of one dtype.
    std::string_view typeListAttr; ///< For a list of any dtypes.
    int typeIndex = -1;            ///< Of typeAttr in OpDef::attrs.

    bool isList() const { return !numberAttr.empty() || !typeListAttr.empty(); }
};

struct AttrDef {
    std::string_view name;
    AttrKind kind = AttrKind::None;
    AttrValue defaultValue;
    DTypeSet allowed = kAllTypes;
    int impliedBy = -1; ///< The input argument that settles it, for T, N and the like.
};

/// All that there is to know about one op. Eager runs, traces, gradients and GraphDef read this entry.
struct OpDef {
    std::string_view name;
    std::vector<ArgDef> inputs;
    std::vector<ArgDef> outputs;
    std::vector<AttrDef> attrs;
    Effect effect = Effect::None;
    ShapeRule shapeRule = nullptr; ///< Without one, output shapes are unknown.
    Kernel cpuKernel = nullptr;
    GradientRule gradientRule = nullptr;            ///< Without one, differentiating through the op is a LookupError.
    bool differentiable = true;                     ///< False makes gradients stop silently.
    const void* data = nullptr;                     ///< For rules and kernels that serve a family of ops.
    const cpu::ElementLoop* elementLoops = nullptr; ///< Of an elementwise op, by dtype.
    bool hasListInput = false;
    int index = 0; ///< Dense, from 0.

    const AttrDef* findAttr(std::string_view attr) const;
};

/// The flat loop of a unary or broadcasting binary op, for operands of a dtype. Null for other ops, and for dtypes that
/// only the kernel can handle.
inline cpu::ElementLoop elementLoopOf(const OpDef& op, DType dtype) {
    return op.elementLoops ? op.elementLoops[static_cast<int>(dtype)] : nullptr;
}

/// Fills in an OpDef. Attributes named in the signature exist already, and accept any dtype.
class OpBuilder {
public:
    explicit OpBuilder(OpDef& op) : m_op(op) {}

    OpBuilder& types(std::string_view attr, DTypeSet allowed, DType defaultType = DType::Invalid);
    OpBuilder& attr(std::string_view name, AttrValue defaultValue);
    OpBuilder& attr(std::string_view name, AttrKind requiredKind);
    OpBuilder& effect(Effect effect);
    OpBuilder& shape(ShapeRule rule);
    OpBuilder& kernel(Kernel kernel);
    OpBuilder& gradient(GradientRule rule);
    OpBuilder& noGradient();
    OpBuilder& data(const void* data);
    OpBuilder& elementLoops(const cpu::ElementLoop* loops);

private:
    OpDef& m_op;
};

/// Registers an op by its signature, with TensorFlow's argument names:
///
///     defineOp("MatMul(a: T, b: T) -> (product: T)").types("T", kNumericTypes).attr("transpose_a", false)...
///     defineOp("ConcatV2(values: N*T, axis: Tidx) -> (output: T)")
///     defineOp("If(cond: Tcond, input: list(Tin)) -> (output: list(Tout))")
///     defineOp("AssignVariableOp(resource: resource, value: dtype) -> ()")
///
/// A type is a dtype's name or else an attribute. Inputs may hold several lists if attributes give the lengths of all
/// but one. Ops that are ours alone begin with an underscore.
OpBuilder defineOp(std::string_view signature);

/// At namespace scope, `const OpGroup kMathOps(defineMathOps);` has that function run before the first lookup.
struct OpGroup {
    explicit OpGroup(void (*define)());
};

/// Null when there is no such op.
const OpDef* findOp(std::string_view name);
/// Throws NotFound.
const OpDef& opNamed(std::string_view name);
std::vector<const OpDef*> allOps();

} // namespace tfscope::runtime
