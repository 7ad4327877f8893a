#include "formats/hlo.h"

#include "formats/format_error.h"
#include "formats/hlo_shape.h"
#include "hlo.pb.h"

#include <algorithm>
#include <cctype>
#include <limits>

namespace tfscope::formats {
namespace {

constexpr size_t maxFusedNames = 256;
constexpr int maxFusedInstructions = 4096;
constexpr size_t maxLiteralBytes = 4096;
constexpr int64_t maxAllocationBytes = int64_t{1} << 48;

void addOpNames(std::string_view joined, std::vector<std::string>& names) {
    for (const std::string_view name : splitOpNames(joined))
        if (names.size() < maxFusedNames && std::ranges::find(names, name) == names.end())
            names.emplace_back(name);
}

} // namespace

HloProgram::HloProgram(std::string_view bytes) {
    auto hlo = std::make_shared<proto::HloProto>();
    if (bytes.size() > std::numeric_limits<int>::max() ||
        !hlo->ParseFromArray(bytes.data(), static_cast<int>(bytes.size())))
        throw FormatError("An XLA program is damaged.");
    m_hlo = std::move(hlo);
}

int64_t HloProgram::id() const {
    return m_hlo->hlo_module().id();
}

const std::string& HloProgram::name() const {
    return m_hlo->hlo_module().name();
}

HloMemory HloProgram::memory() const {
    HloMemory memory;
    for (const auto& allocation : m_hlo->buffer_assignment().buffer_allocations()) {
        if (allocation.is_thread_local())
            continue;
        int64_t& sum = allocation.is_entry_computation_parameter() ? memory.arguments
                       : allocation.is_constant()                  ? memory.constants
                       : allocation.maybe_live_out()               ? memory.results
                                                                   : memory.temporary;
        sum = std::min(sum + std::clamp<int64_t>(allocation.size(), 0, maxAllocationBytes), maxAllocationBytes);
    }
    return memory;
}

std::vector<HloBuffer> HloProgram::temporaries() const {
    const proto::HloBuffers& assignment = m_hlo->buffer_assignment();
    if (assignment.heaps().empty())
        return {};
    std::map<int64_t, const proto::HloInstruction*> instructions;
    for (const proto::HloComputation& computation : m_hlo->hlo_module().computations())
        for (const proto::HloInstruction& instruction : computation.instructions())
            instructions[instruction.id()] = &instruction;
    std::map<int64_t, HloBuffer> described;
    for (const auto& buffer : assignment.logical_buffers()) {
        const proto::HloInstruction* maker = instructions[buffer.defined_at().instruction_id()];
        described[buffer.id()] = {maker ? maker->name() : "", maker ? hloShapeText(maker->shape()) : "",
                                  std::clamp<int64_t>(buffer.size(), 0, maxAllocationBytes)};
    }

    const auto& events =
        std::ranges::max_element(assignment.heaps(), {}, &proto::HloBuffers::Heap::events_size)->events();
    std::vector<HloBuffer> buffers;
    std::vector<int> holders; // Of each of those.
    std::map<int64_t, size_t> positions;
    for (int index = 0; index < events.size(); ++index) {
        const auto& event = events[index];
        const double moment = static_cast<double>(index) / events.size();
        const auto known = positions.find(event.kind() == 2 ? event.shared_with() : event.buffer());
        const bool isLive = known != positions.end() && holders[known->second] > 0;
        if (event.kind() == 1) {
            if (isLive && --holders[known->second] == 0)
                buffers[known->second].died = moment;
        } else if (isLive) {
            ++holders[positions[event.buffer()] = known->second];
        } else {
            positions[event.buffer()] = positions[event.kind() == 2 ? event.shared_with() : event.buffer()] =
                buffers.size();
            buffers.emplace_back(described[event.buffer()]).born = moment;
            holders.push_back(1);
        }
    }
    return buffers;
}

std::map<std::string, HloInstruction, std::less<>> HloProgram::instructions() const {
    std::map<int64_t, const proto::HloComputation*> computations;
    for (const proto::HloComputation& computation : m_hlo->hlo_module().computations())
        computations[computation.id()] = &computation;

    std::map<std::string, HloInstruction, std::less<>> instructions;
    for (const proto::HloComputation& computation : m_hlo->hlo_module().computations()) {
        for (const proto::HloInstruction& instruction : computation.instructions()) {
            HloInstruction decoded{instruction.opcode(), instruction.metadata().op_type(), {}};
            addOpNames(instruction.metadata().op_name(), decoded.opNames);
            const auto fused = instruction.opcode() == "fusion" && instruction.called_computation_ids_size() > 0
                                   ? computations.find(instruction.called_computation_ids(0))
                                   : computations.end();
            if (fused != computations.end()) {
                const auto& parts = fused->second->instructions();
                for (int i = 0; i < std::min(parts.size(), maxFusedInstructions); ++i)
                    if (!isSharedOpcode(parts[i].opcode()))
                        addOpNames(parts[i].metadata().op_name(), decoded.opNames);
            }
            instructions[instruction.name()] = std::move(decoded);
        }
    }
    return instructions;
}

std::string HloProgram::compactBytes() const {
    proto::HloProto hlo = *m_hlo;
    for (proto::HloComputation& computation : *hlo.mutable_hlo_module()->mutable_computations()) {
        for (proto::HloInstruction& instruction : *computation.mutable_instructions()) {
            if (instruction.literal().ByteSizeLong() > maxLiteralBytes)
                instruction.clear_literal();
            if (instruction.has_metadata())
                instruction.mutable_metadata()->clear_source_file();
        }
    }
    return hlo.SerializeAsString();
}

bool isNamedAfter(std::string_view hloName, std::string_view function) {
    // XLA replaces what an identifier cannot hold, and keeps two leading underscores for itself.
    std::string spelled(function);
    std::ranges::replace_if(
        spelled, [](unsigned char c) { return c > '~' || (!std::isalnum(c) && c != '-' && c != '.'); }, '_');
    if (spelled.starts_with("__"))
        spelled[0] = 'a';
    if (spelled.empty() || !hloName.starts_with(spelled))
        return false;
    // A function's name ends in a number, so more of one means another function: f_9 against f_96 or f_9_120.
    hloName.remove_prefix(spelled.size());
    hloName.remove_prefix(hloName.starts_with('_') ? 1 : 0);
    return hloName.empty() || !std::isdigit(static_cast<unsigned char>(hloName[0]));
}

std::vector<std::string_view> splitOpNames(std::string_view joined) {
    std::vector<std::string_view> names;
    while (!joined.empty() && names.size() < maxFusedNames) {
        const std::string_view name = joined.substr(0, joined.find(';'));
        if (!name.empty())
            names.push_back(name);
        joined.remove_prefix(std::min(joined.size(), name.size() + 1));
    }
    return names;
}

bool isSharedOpcode(std::string_view opcode) {
    return opcode == "constant" || opcode == "broadcast";
}

} // namespace tfscope::formats
