#pragma once

#include "runtime/graph/function.h"

namespace tfscope::runtime {

/// A traced node, seen from the function being compiled.
struct Origin {
    const Node* node = nullptr;
    /// The called function that it was inlined from, if any.
    const Function* function = nullptr;
};

/// One op of a program. Values are numbered, and the outputs of an instruction are consecutive.
struct Instruction {
    const OpDef* op = nullptr; ///< Null once it has been removed.
    Attrs attrs;
    SmallVector<int, 3> inputs;
    int firstOutput = 0;
    int outputCount = 0;
    Effect effect = Effect::None;
    /// The traced nodes that it stands for. It takes its name from the first.
    SmallVector<Origin, 1> origins;
};

struct ProgramValue {
    ValueType type;
    Tensor constant;
    int producer = -1; ///< The instruction, unless it is an argument or a constant.
    Origin origin;     ///< Of an argument or a constant.
};

/// A function as a straight line of instructions, which optimisations rewrite. The first values are the arguments.
struct Program {
    /// How many instructions and results use each value.
    std::vector<int> useCounts() const;

    std::vector<ProgramValue> values;
    std::vector<Instruction> instructions;
    int argumentCount = 0;
    std::vector<int> results;
    /// Keeps the origins alive.
    std::vector<FunctionPtr> inlined;
};

/// An instruction for each node, constants and arguments included.
Program lowerAsTraced(const Function& function);

/// Inlines calls, drops identities, folds constants, merges repeated work and prunes what nothing needs.
Program lowerSimplified(const Function& function);

/// Turns a matrix product with a bias, and an activation if one follows, into one instruction.
void fuseProductEpilogues(Program& program);

/// Turns each tree of large elementwise ops into one instruction that works block by block, in the cache.
void fuseElementwise(Program& program);

} // namespace tfscope::runtime
