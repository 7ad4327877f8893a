#include "runtime/core/dispatch.h"
#include "runtime/exec/program.h"
#include "runtime/exec/runner.h"
#include "runtime/ops/matmul.h"

namespace tfscope::runtime {

namespace {

struct ProductEpilogue : Payload {
    Attrs productAttrs;
    bool transposeA = false;
    bool transposeB = false;
    const OpDef* activation = nullptr;
};

Tensor runProductOpByOp(const ProductEpilogue& epilogue, const KernelContext& k) {
    const Tensor product = runOp(opNamed("MatMul"), Tensors{k.input(0), k.input(1)}, epilogue.productAttrs)[0];
    Tensor sum = runOp(opNamed("AddV2"), Tensors{product, k.input(2)})[0];
    return epilogue.activation ? runOp(*epilogue.activation, {&sum, 1})[0] : sum;
}

void runFusedProduct(KernelContext& k) {
    const auto& epilogue = static_cast<const ProductEpilogue&>(*k.attr("epilogue").payload());
    const Tensor& a = k.input(0);
    const Tensor& b = k.input(1);
    const Tensor& bias = k.input(2);
    // A concrete function lets shapes through that differ from the traced ones.
    if (a.rank() != 2 || b.rank() != 2 || bias.rank() != 1 || a.size() == 0 || b.size() == 0 ||
        a.shape()[!epilogue.transposeA] != b.shape()[epilogue.transposeB] ||
        bias.size() != b.shape()[!epilogue.transposeB])
        return k.set(0, runProductOpByOp(epilogue, k));
    const cpu::ElementLoop activation = epilogue.activation ? elementLoopOf(*epilogue.activation, a.dtype()) : nullptr;
    k.set(0, ops::multiplyMatrices(a, b, epilogue.transposeA, epilogue.transposeB, &bias, activation));
}

void defineFusedProduct() {
    defineOp("_FusedMatMul(a: T, b: T, bias: T) -> (product: T)")
        .attr("fused_ops", AttrKind::Strings)
        .attr("epilogue", AttrKind::Payload)
        .kernel(runFusedProduct);
}

const OpGroup kFusedProduct(defineFusedProduct);

class EpilogueFusion {
public:
    explicit EpilogueFusion(Program& program) : m_program(program), m_uses(program.useCounts()) {}

    void run() {
        for (Instruction& instruction : m_program.instructions) {
            if (!instruction.op)
                continue;
            const std::string_view name = instruction.op->name;
            if (name == "AddV2" || name == "BiasAdd")
                static_cast<void>(fuseBias(instruction, 0) || fuseBias(instruction, 1));
            else if (name == "Relu" || name == "Tanh" || name == "Sigmoid")
                fuseActivation(instruction);
        }
    }

private:
    /// The instruction of that op which makes the value, if nothing else reads it.
    Instruction* soleFeeder(int value, std::string_view op) {
        const int producer = m_program.values[value].producer;
        Instruction* feeder = producer < 0 ? nullptr : &m_program.instructions[producer];
        return feeder && feeder->op->name == op && m_uses[value] == 1 ? feeder : nullptr;
    }

    static void absorb(Instruction& last, Instruction& feeder, std::shared_ptr<ProductEpilogue> epilogue) {
        std::vector<std::string> names{"BiasAdd"};
        if (epilogue->activation)
            names.emplace_back(epilogue->activation->name);
        last.op = &opNamed("_FusedMatMul");
        last.attrs = {{"fused_ops", std::move(names)}, {"epilogue", PayloadPtr(std::move(epilogue))}};
        last.inputs = feeder.inputs;
        last.origins.append(feeder.origins);
        feeder.op = nullptr;
    }

    bool fuseBias(Instruction& sum, int side) {
        Instruction* product = soleFeeder(sum.inputs[side], "MatMul");
        const int bias = sum.inputs[1 - side];
        const ValueType& type = m_program.values[sum.inputs[side]].type;
        if (!product || (type.dtype != DType::Float32 && type.dtype != DType::Float64) || type.shape.dim(-1) < 0 ||
            m_program.values[bias].type.shape != type.shape.slice(-1))
            return false;
        auto epilogue = std::make_shared<ProductEpilogue>();
        epilogue->productAttrs = product->attrs;
        epilogue->transposeA = attrOrDefault(*product->op, product->attrs, "transpose_a").flag();
        epilogue->transposeB = attrOrDefault(*product->op, product->attrs, "transpose_b").flag();
        absorb(sum, *product, std::move(epilogue));
        sum.inputs.push_back(bias);
        return true;
    }

    void fuseActivation(Instruction& activation) {
        Instruction* product = soleFeeder(activation.inputs[0], "_FusedMatMul");
        if (!product || !elementLoopOf(*activation.op, m_program.values[activation.inputs[0]].type.dtype))
            return;
        auto epilogue = std::static_pointer_cast<ProductEpilogue>(product->attrs.find("epilogue")->payload());
        if (!epilogue->activation) {
            epilogue->activation = activation.op;
            absorb(activation, *product, std::move(epilogue));
        }
    }

    Program& m_program;
    std::vector<int> m_uses;
};

} // namespace

void fuseProductEpilogues(Program& program) {
    EpilogueFusion(program).run();
}

} // namespace tfscope::runtime
