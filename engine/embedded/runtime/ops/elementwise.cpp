#include "runtime/ops/elementwise.h"

#include "runtime/cpu/thread_pool.h"
#include "runtime/ops/tensor_moves.h"

namespace tfscope::runtime::ops {
namespace {

constinit LoopTable loopTables[128];

const LoopTable& loopTableOf(const OpDef& op) {
    return *static_cast<const LoopTable*>(op.data);
}

ElementLoop requireLoop(const OpDef& op, DType dtype) {
    const ElementLoop loop = elementLoopOf(op, dtype);
    if (!loop)
        failUnsupported(dtype);
    return loop;
}

DType wideResultType(const KernelContext& context) {
    return context.outputType(0) == DType::Bool ? DType::Bool : wideTypeOf(context.outputType(0));
}

void runUnary(const OpDef& op, Tensor& out, const Tensor& x) {
    const ElementLoop loop = requireLoop(op, x.dtype());
    cpu::parallelFor(x.size(), loopTableOf(op).cost, [&](int64_t begin, int64_t end) {
        loop(addressOf(out, begin), addressOf(x, begin), nullptr, end - begin, Repeated::Neither);
    });
}

void unaryKernel(KernelContext& context) {
    const Tensor& x = context.input(0);
    if (elementLoopOf(context.op(), x.dtype()))
        return runUnary(context.op(), context.reuse(0, x.shape(), {0}), x);
    Tensor result(wideResultType(context), x.shape());
    runUnary(context.op(), result, widened(x));
    setNarrowed(context, 0, result);
}

void useVectorLoops(LoopTable& table, ElementLoop forFloat, ElementLoop forDouble, int64_t cost) {
    table.cost = cost;
    table.loops[static_cast<int>(DType::Float32)] = forFloat;
    if (forDouble)
        table.loops[static_cast<int>(DType::Float64)] = forDouble;
}

OpBuilder defineElementwise(std::string_view signature, std::string_view usualArguments, DTypeSet allowed,
                            const LoopTable& table) {
    if (signature.find('(') == std::string_view::npos)
        signature = intern(std::string(signature).append(usualArguments));

    OpBuilder op = defineOp(signature);
    if (signature.find(": T") != std::string_view::npos)
        op.types("T", allowed);
    static size_t used = 0;
    if (used == std::size(loopTables))
        fail(ErrorCode::Internal, "there is no room for the loops of {}", signature);
    const LoopTable& kept = loopTables[used++] = table;
    return op.data(&kept).elementLoops(kept.loops);
}

} // namespace

void binaryKernel(KernelContext& context) {
    const Tensor& a = context.input(0);
    const Tensor& b = context.input(1);
    const Shape shape = broadcastShapes(a.shape(), b.shape());
    const int64_t cost = loopTableOf(context.op()).cost;
    if (const ElementLoop loop = elementLoopOf(context.op(), a.dtype()))
        return runBroadcast(loop, context.reuse(0, shape, {0, 1}), a, b, cost);
    Tensor result(wideResultType(context), shape);
    runBroadcast(requireLoop(context.op(), wideTypeOf(a.dtype())), result, widened(a), widened(b), cost);
    setNarrowed(context, 0, result);
}

OpBuilder defineUnary(std::string_view signature, DTypeSet allowed, LoopTable table, cpu::Unary vectorised) {
    if (vectorised != cpu::Unary::None) {
        const int index = static_cast<int>(vectorised);
        const bool cheap = vectorised <= cpu::Unary::Square || vectorised == cpu::Unary::Relu;
        useVectorLoops(table, cpu::loops().f32.unary[index], cpu::loops().f64.unary[index], cheap ? 1 : 4);
    }
    return defineElementwise(signature, "(x: T) -> (y: T)", allowed, table)
        .shape(shapeOfFirstInput)
        .kernel(unaryKernel);
}

OpBuilder defineBinary(std::string_view signature, DTypeSet allowed, LoopTable table, cpu::Binary vectorised) {
    if (vectorised != cpu::Binary::None) {
        const int index = static_cast<int>(vectorised);
        useVectorLoops(table, cpu::loops().f32.binary[index], cpu::loops().f64.binary[index], 1);
    }
    return defineElementwise(signature, "(x: T, y: T) -> (z: T)", allowed, table)
        .shape(broadcastShapeOfInputs)
        .kernel(binaryKernel);
}

void setBinaryGradients(GradientContext& context, PartialRule forX, PartialRule forY) {
    const BinaryTerms terms{context, context.upstream()};
    for (int input = 0; input < 2; ++input) {
        if (!context.needs(input))
            continue;
        const Value full = (input == 0 ? forX : forY)(terms);
        // Against a scalar, an operand has the output's shape even if that is unknown.
        context.set(input,
                    context.input(1 - input).shape().isScalar() ? full : sumToShapeOf(full, context.input(input)));
    }
}

} // namespace tfscope::runtime::ops
