#include "runtime/core/dispatch.h"
#include "runtime/cpu/thread_pool.h"
#include "runtime/exec/program.h"
#include "runtime/exec/runner.h"

#include <algorithm>
#include <cstring>

namespace tfscope::runtime {

namespace {

constexpr int64_t kBlockElements = 1024;
constexpr size_t kMaxChainLength = 48;
constexpr size_t kWidestFusedElement = 8;

/// The operands of a chain are numbered: first its inputs, and then the result of each link. The last is the output.
struct ChainLink {
    const OpDef* op;
    cpu::ElementLoop loop;
    int first;
    int second;
    int scratch = 0; ///< The block that takes its result.
};

struct ElementChain : Payload {
    std::vector<ChainLink> links;
    int scratchCount = 0;
};

/// How an input spreads over the result, whose element i comes from element `(i / repeat) % size` of the input.
struct Spread {
    const std::byte* data;
    size_t width;
    int64_t size;
    int64_t repeat;
};

/// 0 when the input's own axes are not one run of the result's.
int64_t repeatOf(const Shape& input, const Shape& result) {
    int64_t repeat = 1;
    bool started = false;
    bool ended = false;
    for (int back = 1; back <= input.rank(); ++back) {
        const int64_t size = result[result.rank() - back];
        const bool broadcast = input[input.rank() - back] != size;
        if (size == 1)
            continue;
        if (!broadcast && ended)
            return 0;
        ended |= broadcast && started;
        started |= !broadcast;
        repeat *= started ? 1 : size;
    }
    return repeat;
}

void spreadInto(std::byte* block, const Spread& input, int64_t begin, int64_t count) {
    int64_t source = begin / input.repeat % input.size;
    int64_t phase = begin % input.repeat;
    while (count > 0) {
        const int64_t run = std::min(count, input.repeat == 1 ? input.size - source : input.repeat - phase);
        const std::byte* from = input.data + source * input.width;
        if (input.repeat == 1) {
            std::memcpy(block, from, run * input.width);
        } else {
            std::memcpy(block, from, input.width);
            for (int64_t done = 1; done < run; done *= 2)
                std::memcpy(block + done * input.width, block, std::min(done, run - done) * input.width);
        }
        source = input.repeat == 1 || source + 1 == input.size ? 0 : source + 1;
        phase = 0;
        block += run * input.width;
        count -= run;
    }
}

void runChainRange(const ElementChain& chain, std::span<const Spread> inputs, Tensor& output, int64_t begin,
                   int64_t end) {
    constexpr size_t blockBytes = kBlockElements * kWidestFusedElement;
    Tensor scratch(DType::UInt8, {static_cast<int64_t>((chain.scratchCount + inputs.size()) * blockBytes)});
    SmallVector<const void*, 64> operands(inputs.size() + chain.links.size());
    SmallVector<bool, 64> isSingle(operands.size(), false);
    for (int64_t start = begin; start < end; start += kBlockElements) {
        const int64_t count = std::min(kBlockElements, end - start);
        for (size_t i = 0; i < inputs.size(); ++i) {
            const Spread& input = inputs[i];
            std::byte* block = scratch.data<std::byte>() + (chain.scratchCount + i) * blockBytes;
            if (input.size == output.size()) {
                operands[i] = input.data + start * input.width;
            } else if (input.size == 1) {
                operands[i] = input.data;
                isSingle[i] = true;
            } else {
                // A row that divides the block gives the same block every time.
                if (start == begin || kBlockElements % (input.size * input.repeat) != 0)
                    spreadInto(block, input, start, count);
                operands[i] = block;
            }
        }
        for (size_t i = 0; i < chain.links.size(); ++i) {
            const ChainLink& link = chain.links[i];
            std::byte* result = i + 1 == chain.links.size() ? output.data<std::byte>() + start * sizeOf(output.dtype())
                                                            : scratch.data<std::byte>() + link.scratch * blockBytes;
            using enum cpu::Repeated;
            const bool first = isSingle[link.first];
            const bool second = isSingle[link.second];
            link.loop(result, operands[link.first], operands[link.second], first && second ? 1 : count,
                      first == second ? Neither
                      : first         ? First
                                      : Second);
            operands[inputs.size() + i] = result;
            isSingle[inputs.size() + i] = first && second;
        }
    }
}

Tensor runChainOpByOp(const ElementChain& chain, const KernelContext& k) {
    Tensors operands;
    for (int i = 0; i < k.inputCount(); ++i)
        operands.push_back(k.input(i));
    for (const ChainLink& link : chain.links) {
        const Tensor inputs[] = {operands[link.first], operands[link.second]};
        operands.push_back(runOp(*link.op, std::span(inputs).first(link.op->inputs.size()))[0]);
    }
    return operands.back();
}

void runElementChain(KernelContext& k) {
    const auto& chain = static_cast<const ElementChain&>(*k.attr("chain").payload());
    Shape shape;
    int largest = 0;
    for (int i = 0; i < k.inputCount(); ++i) {
        shape = broadcastShapes(shape, k.input(i).shape());
        largest = k.input(i).size() > k.input(largest).size() ? i : largest;
    }
    SmallVector<Spread, 16> inputs;
    for (int i = 0; i < k.inputCount(); ++i) {
        const Tensor& input = k.input(i);
        inputs.push_back(
            {input.data<std::byte>(), sizeOf(input.dtype()), input.size(), repeatOf(input.shape(), shape)});
        if (inputs.back().repeat == 0 || input.size() == 0)
            return k.set(0, runChainOpByOp(chain, k));
    }
    Tensor& output = k.reuse(0, shape, {largest});
    const int64_t blocks = (output.size() + kBlockElements - 1) / kBlockElements;
    cpu::parallelFor(blocks, kBlockElements * std::ssize(chain.links), [&](int64_t first, int64_t last) {
        runChainRange(chain, inputs, output, first * kBlockElements, std::min(output.size(), last * kBlockElements));
    });
}

void defineFusedElementwise() {
    defineOp("_FusedElementwise(inputs: list(Targs)) -> (output: T)")
        .attr("fused_ops", AttrKind::Strings)
        .attr("chain", AttrKind::Payload)
        .kernel(runElementChain);
}

const OpGroup kFusedElementwise(defineFusedElementwise);

/// The op that does an instruction's work as a link, if any does.
const OpDef* linkOpOf(const Program& program, const Instruction& instruction) {
    if (!instruction.op || instruction.outputCount != 1 || instruction.inputs.empty())
        return nullptr;
    const ValueType& result = program.values[instruction.firstOutput].type;
    const ValueType& first = program.values[instruction.inputs.front()].type;
    const ValueType& second = program.values[instruction.inputs.back()].type;
    if (result.shape.isFullyKnown() && result.shape.elementCount() <= kMaxDirectElements)
        return nullptr;
    const OpDef* op = instruction.op;
    if (instruction.attrs.find("incompatible_shape_error") && !result.shape.hasRank())
        return nullptr;
    if (op->name == "BiasAdd" && attrOrDefault(*op, instruction.attrs, "data_format").string() == "NHWC" &&
        first.shape.rank() >= 2 && first.shape.dim(-1) >= 0 && second.shape == first.shape.slice(-1))
        op = &opNamed("AddV2");
    return sizeOf(first.dtype) <= kWidestFusedElement && elementLoopOf(*op, first.dtype) ? op : nullptr;
}

/// Gives each link a block that no later link still reads, and never one of its own operands', whose width may differ.
void assignScratch(ElementChain& chain, int inputCount) {
    std::vector<int> lastReader(inputCount + chain.links.size());
    for (int i = 0; i < std::ssize(chain.links); ++i)
        lastReader[chain.links[i].first] = lastReader[chain.links[i].second] = i;
    std::vector<int> busyUntil;
    for (int i = 0; i < std::ssize(chain.links); ++i) {
        const auto free = std::ranges::find_if(busyUntil, [&](int reader) { return reader < i; });
        const int block = static_cast<int>(free - busyUntil.begin());
        busyUntil.resize(std::max<size_t>(busyUntil.size(), block + 1));
        busyUntil[block] = lastReader[inputCount + i];
        chain.links[i].scratch = block;
    }
    chain.scratchCount = static_cast<int>(busyUntil.size());
}

/// `members` are in program order. The last becomes the fused instruction.
void fuseMembers(Program& program, const std::vector<int>& members) {
    Instruction fused = program.instructions[members.back()];
    fused.inputs.clear();
    const auto memberPosition = [&](int value) {
        return std::ranges::find(members, program.values[value].producer) - members.begin();
    };
    for (const int member : members) {
        for (const int input : program.instructions[member].inputs) {
            if (memberPosition(input) == std::ssize(members) && std::ranges::count(fused.inputs, input) == 0)
                fused.inputs.push_back(input);
        }
    }
    const auto operandOf = [&](int value) {
        const auto input = std::ranges::find(fused.inputs, value) - fused.inputs.begin();
        return static_cast<int>(input < std::ssize(fused.inputs) ? input : input + memberPosition(value));
    };
    auto chain = std::make_shared<ElementChain>();
    std::vector<std::string> names;
    for (const int member : members) {
        Instruction& instruction = program.instructions[member];
        const OpDef* op = linkOpOf(program, instruction);
        chain->links.push_back({op, elementLoopOf(*op, program.values[instruction.inputs[0]].type.dtype),
                                operandOf(instruction.inputs.front()), operandOf(instruction.inputs.back())});
        names.emplace_back(instruction.op->name);
        if (member != members.back())
            fused.origins.append(instruction.origins);
        instruction.op = nullptr;
    }
    assignScratch(*chain, static_cast<int>(fused.inputs.size()));
    fused.op = &opNamed("_FusedElementwise");
    fused.attrs = {{"T", program.values[fused.firstOutput].type.dtype},
                   {"fused_ops", std::move(names)},
                   {"chain", PayloadPtr(chain)}};
    program.instructions[members.back()] = std::move(fused);
}

} // namespace

void fuseElementwise(Program& program) {
    constexpr int unused = -1;
    constexpr int shared = -2;
    // For each value, the one group that all its readers are in.
    std::vector<int> readerGroup(program.values.size(), unused);
    for (const int result : program.results)
        readerGroup[result] = shared;
    std::vector<std::vector<int>> groups;
    for (int index = static_cast<int>(program.instructions.size()); index-- > 0;) {
        const Instruction& instruction = program.instructions[index];
        if (!instruction.op)
            continue;
        int group = shared;
        if (linkOpOf(program, instruction)) {
            group = readerGroup[instruction.firstOutput];
            const auto shapeAt = [&](int at) {
                return program.values[program.instructions[at].firstOutput].type.shape;
            };
            if (group < 0 || groups[group].size() == kMaxChainLength || shapeAt(groups[group][0]) != shapeAt(index)) {
                group = static_cast<int>(groups.size());
                groups.emplace_back();
            }
            groups[group].push_back(index);
        }
        for (const int input : instruction.inputs)
            readerGroup[input] = readerGroup[input] == unused || readerGroup[input] == group ? group : shared;
    }
    for (std::vector<int>& members : groups) {
        std::ranges::reverse(members);
        if (members.size() > 1)
            fuseMembers(program, members);
    }
}

} // namespace tfscope::runtime
