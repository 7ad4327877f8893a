// HloProgram::asGraphDef, by which a compiled program is drawn like any other graph.

#include "formats/hlo.h"
#include "formats/hlo_shape.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <unordered_map>

namespace tfscope::formats {
namespace {

constexpr int64_t maxBufferBytes = int64_t{1} << 48;

/// Newer versions of XLA put the computation's id in the upper half of an instruction's, but not of an operand's.
uint32_t localId(int64_t id) {
    return static_cast<uint32_t>(id);
}

void setShape(const proto::HloShape& shape, proto::TensorShapeProto& target) {
    target.set_unknown_rank(isTuple(shape));
    for (int axis = 0; axis < shape.dimensions_size(); ++axis) {
        const bool bound = axis < shape.is_dynamic_dimension_size() && shape.is_dynamic_dimension(axis);
        target.add_dim()->set_size(bound ? -1 : shape.dimensions(axis));
    }
}

void addOutputs(const proto::HloShape& shape, proto::NodeDef& node) {
    auto& attributes = *node.mutable_attr();
    const auto add = [&](const proto::HloShape& output) {
        setShape(output, *attributes["_output_shapes"].mutable_list()->add_shape());
        attributes["_output_dtypes"].mutable_list()->add_type(dataTypeOf(output));
    };
    attributes["hlo_shape"].set_s(hloShapeText(shape));
    if (isTuple(shape))
        std::ranges::for_each(shape.tuple_shapes(), add);
    else
        add(shape);
}

void setValue(const proto::HloInstruction& constant, proto::TensorProto& tensor) {
    tensor.set_dtype(dataTypeOf(constant.shape()));
    setShape(constant.shape(), *tensor.mutable_tensor_shape());
    // With more axes, the order of the values depends on the layout that XLA chose.
    if (constant.shape().dimensions_size() > 1)
        return;
    const proto::HloLiteral& literal = constant.literal();
    *tensor.mutable_bool_val() = literal.preds();
    *tensor.mutable_int_val() = literal.s32s();
    *tensor.mutable_int64_val() = literal.s64s();
    *tensor.mutable_uint32_val() = literal.u32s();
    *tensor.mutable_uint64_val() = literal.u64s();
    *tensor.mutable_float_val() = literal.f32s();
    *tensor.mutable_double_val() = literal.f64s();
    tensor.set_tensor_content(literal.u8s() + literal.s8s() + literal.f16s() + literal.bf16s());
}

void addSettings(const proto::HloInstruction& instruction, proto::NodeDef& node) {
    auto& attributes = *node.mutable_attr();
    for (const auto& [name, text] : {std::pair{"op_name", &instruction.metadata().op_name()},
                                     {"op_type", &instruction.metadata().op_type()},
                                     {"kind", &instruction.fusion_kind()},
                                     {"target", &instruction.custom_call_target()},
                                     {"direction", &instruction.comparison_direction()}})
        if (!text->empty())
            attributes[name].set_s(*text);
    if (instruction.dimensions_size() > 0)
        *attributes["dimensions"].mutable_list()->mutable_i() = instruction.dimensions();
    if (instruction.opcode() == "parameter")
        attributes["index"].set_i(instruction.parameter_number());
    else if (instruction.opcode() == "get-tuple-element")
        attributes["index"].set_i(instruction.tuple_index());
    else if (instruction.opcode() == "constant")
        setValue(instruction, *attributes["value"].mutable_tensor());
}

class HloConverter {
public:
    HloConverter(const proto::HloProto& hlo, proto::GraphDef& graph) : m_module(hlo.hlo_module()), m_graph(graph) {
        for (const proto::HloComputation& computation : m_module.computations())
            m_computations.emplace(computation.id(), &computation);
        for (const auto& buffer : hlo.buffer_assignment().logical_buffers()) {
            int64_t& bytes = m_bufferBytes[buffer.defined_at().instruction_id()];
            bytes = std::min(bytes + std::clamp<int64_t>(buffer.size(), 0, maxBufferBytes), maxBufferBytes);
        }
    }

    void convert() {
        addNodes(computation(m_module.entry_computation_id()), *m_graph.mutable_node());
        while (!m_pending.empty()) {
            const proto::HloComputation& called = *m_pending.back();
            m_pending.pop_back();
            proto::FunctionDef& function = *m_graph.mutable_library()->add_function();
            function.mutable_signature()->set_name(called.name());
            addNodes(called, *function.mutable_node_def());
        }
    }

private:
    const proto::HloComputation& computation(int64_t id) const {
        const auto found = m_computations.find(id);
        return found == m_computations.end() ? proto::HloComputation::default_instance() : *found->second;
    }

    void addNodes(const proto::HloComputation& source, google::protobuf::RepeatedPtrField<proto::NodeDef>& nodes) {
        std::unordered_map<uint32_t, const std::string*> names;
        std::vector<const proto::HloInstruction*> ordered;
        for (const proto::HloInstruction& instruction : source.instructions()) {
            names.emplace(localId(instruction.id()), &instruction.name());
            ordered.push_back(&instruction);
        }
        std::ranges::stable_sort(ordered, {}, [](const proto::HloInstruction* instruction) {
            return std::pair(instruction->opcode() != "parameter", instruction->parameter_number());
        });
        const auto nameOf = [&](int64_t id) {
            const auto found = names.find(localId(id));
            return found == names.end() ? fmt::format("instruction {}", id) : *found->second;
        };

        for (const proto::HloInstruction* instruction : ordered) {
            proto::NodeDef& node = *nodes.Add();
            node.set_name(instruction->name());
            node.set_op(instruction->opcode());
            const bool picks = instruction->opcode() == "get-tuple-element";
            for (const int64_t operand : instruction->operand_ids())
                node.add_input(nameOf(operand) + (picks ? fmt::format(":{}", instruction->tuple_index()) : ""));
            for (const int64_t earlier : instruction->control_predecessor_ids())
                node.add_input("^" + nameOf(earlier));
            addOutputs(instruction->shape(), node);
            addSettings(*instruction, node);
            addCallees(*instruction, node);
            if (const auto buffer = m_bufferBytes.find(instruction->id()); buffer != m_bufferBytes.end())
                (*node.mutable_attr())["buffer_bytes"].set_i(buffer->second);
            if (localId(instruction->id()) == localId(source.root_id()))
                (*node.mutable_attr())["root"].set_b(true);
        }
    }

    void addCallees(const proto::HloInstruction& instruction, proto::NodeDef& node) {
        const auto& callees = instruction.called_computation_ids();
        if (callees.empty())
            return;
        auto& attributes = *node.mutable_attr();
        const std::string& opcode = instruction.opcode();
        if (opcode == "while" && callees.size() == 2) {
            call(callees[0], *attributes["body"].mutable_func());
            call(callees[1], *attributes["cond"].mutable_func());
        } else if (opcode == "conditional") {
            for (const int64_t branch : callees)
                call(branch, *attributes["branches"].mutable_list()->add_func());
        } else if (opcode == "fusion" || opcode == "call" || opcode == "async-start") {
            call(callees[0], *attributes["calls"].mutable_func());
        } else {
            // What a reduction or a sort applies to two elements says no more than its last instruction.
            const proto::HloComputation& applied = computation(callees[0]);
            if (applied.instructions_size() > 0)
                attributes["applies"].set_s(applied.instructions().rbegin()->opcode());
        }
    }

    void call(int64_t id, proto::NameAttrList& function) {
        function.set_name(computation(id).name());
        if (m_called.insert(id).second)
            m_pending.push_back(&computation(id));
    }

    const proto::HloModule& m_module;
    proto::GraphDef& m_graph;
    std::unordered_map<int64_t, const proto::HloComputation*> m_computations;
    std::unordered_map<int64_t, int64_t> m_bufferBytes; ///< By instruction.
    std::set<int64_t> m_called;
    std::vector<const proto::HloComputation*> m_pending;
};

} // namespace

std::shared_ptr<const proto::GraphDef> HloProgram::asGraphDef() const {
    auto graph = std::make_shared<proto::GraphDef>();
    HloConverter(*m_hlo, *graph).convert();
    return graph;
}

} // namespace tfscope::formats
