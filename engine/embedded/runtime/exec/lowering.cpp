#include "runtime/core/dispatch.h"
#include "runtime/exec/program.h"
#include "runtime/exec/runner.h"

#include <algorithm>
#include <unordered_map>

namespace tfscope::runtime {

namespace {

constexpr int64_t kMaxFoldedElements = 1 << 16;
constexpr size_t kMaxMergedConstantBytes = 256;

using ValueNumbers = SmallVector<int, 3>;

class Lowering {
public:
    Lowering(const Function& function, bool simplify) : m_simplify(simplify) {
        m_program.values.reserve(function.nodeCount() + function.inputs().size());
        m_program.instructions.reserve(function.nodeCount());
        ValueNumbers arguments;
        for (const Output& input : function.inputs())
            arguments.push_back(addValue({.type = input.type(), .origin = {input.node}}));
        m_program.argumentCount = static_cast<int>(arguments.size());
        const ValueNumbers results = lower(function, arguments, nullptr);
        m_program.results.assign(results.begin(), results.end());
    }

    Program take() { return std::move(m_program); }

private:
    ValueNumbers lower(const Function& function, const ValueNumbers& arguments, const Function* inlinedAs) {
        std::vector<ValueNumbers> numbers(function.graph()->nodeCount());
        for (size_t i = 0; i < arguments.size(); ++i)
            numbers[function.inputs()[i].node->index] = {arguments[i]};
        for (const Node* node : function.graph()->nodesInOrder(function.nodeCount())) {
            ValueNumbers& outputs = numbers[node->index];
            const Origin origin{node, inlinedAs};
            if (!outputs.empty() && !m_simplify) {
                outputs = emit(opNamed("Identity"), {}, outputs, origin);
            } else if (m_simplify && node->is("Const")) {
                outputs = {addConstant(node->attr("value").tensor(), origin)};
            } else if (outputs.empty()) {
                ValueNumbers inputs;
                for (const Output& input : node->inputs)
                    inputs.push_back(numbers[input.node->index][input.index]);
                outputs = m_simplify ? simplified(origin, inputs) : emit(*node->op, node->attrs, inputs, origin);
            }
        }
        ValueNumbers results;
        for (const Output& output : function.outputs())
            results.push_back(numbers[output.node->index][output.index]);
        return results;
    }

    ValueNumbers simplified(Origin origin, const ValueNumbers& inputs) {
        const Node& node = *origin.node;
        if (node.is("Identity") || node.is("IdentityN") || node.is("StopGradient") || node.is("NoOp"))
            return inputs;
        if (node.is("PartitionedCall") || node.is("StatefulPartitionedCall")) {
            const FunctionPtr& callee = node.attr("f").function();
            m_program.inlined.push_back(callee);
            return lower(*callee, inputs, callee.get());
        }
        if (!isFoldable(*node.op))
            return emit(*node.op, node.attrs, inputs, origin);
        if (ValueNumbers constants = folded(origin, inputs); !constants.empty())
            return constants;

        size_t hash = node.op->index;
        for (const int input : inputs)
            hash = hash * 1000003 + input;
        for (auto [known, end] = m_instructionsByHash.equal_range(hash); known != end; ++known) {
            Instruction& twin = m_program.instructions[known->second];
            if (twin.op == node.op && twin.inputs == inputs && twin.attrs == node.attrs) {
                twin.origins.push_back(origin);
                return outputsOf(twin);
            }
        }
        m_instructionsByHash.emplace(hash, m_program.instructions.size());
        return emit(*node.op, node.attrs, inputs, origin);
    }

    /// Nothing when the node has to run.
    ValueNumbers folded(Origin origin, const ValueNumbers& inputs) {
        const Node& node = *origin.node;
        if (inputs.size() == 1 && node.outputs.size() == 1) {
            if (Tensor answer = answerFromShape(*node.op, node.inputs[0].type(), node.outputs[0].dtype))
                return {addConstant(std::move(answer), origin)};
        }
        Tensors operands;
        for (const int input : inputs) {
            const Tensor& operand = m_program.values[input].constant;
            if (!operand || operand.size() > kMaxFoldedElements)
                return {};
            operands.push_back(operand);
        }
        try {
            for (const ValueType& output : node.outputs) {
                if (!output.shape.isFullyKnown() || output.shape.elementCount() > kMaxFoldedElements)
                    return {};
            }
            ValueNumbers constants;
            for (Tensor& result : runOp(*node.op, operands, node.attrs))
                constants.push_back(addConstant(std::move(result), origin));
            return constants;
        } catch (const Error&) {
            return {}; // It fails again when it runs, if anything needs it.
        }
    }

    int addValue(ProgramValue value) {
        m_program.values.push_back(std::move(value));
        return static_cast<int>(m_program.values.size()) - 1;
    }

    int addConstant(Tensor tensor, Origin origin) {
        if (kPlainTypes.contains(tensor.dtype()) && tensor.byteSize() <= kMaxMergedConstantBytes) {
            const size_t hash = std::hash<std::string_view>()({tensor.data<char>(), tensor.byteSize()});
            for (auto [known, end] = m_constantsByHash.equal_range(hash); known != end; ++known) {
                if (m_program.values[known->second].constant.hasSameContents(tensor))
                    return known->second;
            }
            m_constantsByHash.emplace(hash, m_program.values.size());
        }
        const ValueType type = ValueType::of(tensor);
        return addValue({.type = type, .constant = std::move(tensor), .origin = origin});
    }

    ValueNumbers emit(const OpDef& op, const Attrs& attrs, const ValueNumbers& inputs, Origin origin) {
        const Node& node = *origin.node;
        const int first = static_cast<int>(m_program.values.size());
        for (const ValueType& type : node.outputs)
            addValue({.type = type, .producer = static_cast<int>(m_program.instructions.size())});
        m_program.instructions.push_back(
            {&op, attrs, inputs, first, static_cast<int>(node.outputs.size()), node.effect(), {origin}});
        return outputsOf(m_program.instructions.back());
    }

    static ValueNumbers outputsOf(const Instruction& instruction) {
        ValueNumbers outputs;
        for (int i = 0; i < instruction.outputCount; ++i)
            outputs.push_back(instruction.firstOutput + i);
        return outputs;
    }

    bool m_simplify;
    Program m_program;
    std::unordered_multimap<size_t, int> m_instructionsByHash;
    std::unordered_multimap<size_t, int> m_constantsByHash;
};

template <class Predicate>
void pruneUnneeded(Program& program, const Predicate& mustRun) {
    std::vector<bool> needed(program.values.size());
    for (const int result : program.results)
        needed[result] = true;
    for (auto instruction = program.instructions.rbegin(); instruction != program.instructions.rend(); ++instruction) {
        const auto outputs = needed.begin() + instruction->firstOutput;
        if (!mustRun(*instruction) && std::count(outputs, outputs + instruction->outputCount, true) == 0) {
            instruction->op = nullptr;
            continue;
        }
        for (const int input : instruction->inputs)
            needed[input] = true;
    }
}

} // namespace

std::vector<int> Program::useCounts() const {
    std::vector<int> counts(values.size());
    for (const Instruction& instruction : instructions) {
        for (const int input : instruction.inputs)
            counts[input] += instruction.op != nullptr;
    }
    for (const int result : results)
        ++counts[result];
    return counts;
}

Program lowerAsTraced(const Function& function) {
    Program program = Lowering(function, false).take();
    // Another view of the same graph may have left placeholders that this one does not feed.
    pruneUnneeded(program, [](const Instruction& instruction) { return instruction.op->name != "Placeholder"; });
    return program;
}

Program lowerSimplified(const Function& function) {
    Program program = Lowering(function, true).take();
    pruneUnneeded(program, [](const Instruction& instruction) { return instruction.effect == Effect::Writes; });
    return program;
}

} // namespace tfscope::runtime
