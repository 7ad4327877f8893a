#include "formats/op_traits.h"

#include <algorithm>
#include <unordered_map>
#include <vector>

namespace tfscope::formats {
namespace {

struct OpGroup {
    OpKind kind;
    OpFamily family;
    std::vector<std::string_view> types;
};

const OpGroup* groupOfOp(std::string_view type) {
    static const OpGroup groups[] = {
        {OpKind::Constant, OpFamily::Shaping, {"Const", "HostConst"}},
        {OpKind::Argument, OpFamily::Shaping, {"Placeholder", "_Arg", "_DeviceArg"}},
        {OpKind::Result, OpFamily::Shaping, {"_Retval", "_DeviceRetval"}},
        {OpKind::Identity, OpFamily::Shaping, {"Identity", "IdentityN", "NoOp"}},
        {OpKind::Variable, OpFamily::Effect, {"VarHandleOp", "Variable", "VariableV2"}},
        {OpKind::VariableRead, OpFamily::Effect, {"ReadVariableOp"}},
        {OpKind::Call, OpFamily::Control, {"PartitionedCall", "StatefulPartitionedCall", "TPUPartitionedCall"}},
        {OpKind::Loop, OpFamily::Control, {"While", "StatelessWhile", "_While", "XlaWhile", "For", "ReduceDataset"}},
        {OpKind::Branch, OpFamily::Control, {"If", "StatelessIf", "_If", "XlaIf", "Case", "StatelessCase"}},
        {OpKind::Routing,
         OpFamily::Control,
         {"Switch", "_SwitchN", "Merge", "Enter", "Exit", "NextIteration", "LoopCond"}},
        {OpKind::XlaLaunch, OpFamily::Control, {"XlaLaunch", "_XlaRun"}},
        {OpKind::IteratorRead,
         OpFamily::Effect,
         {"IteratorGetNext", "IteratorGetNextAsOptional", "IteratorGetNextSync"}},
        {OpKind::Random,
         OpFamily::Effect,
         {"RandomUniform", "RandomUniformInt", "RandomStandardNormal", "RandomGamma", "RandomPoisson",
          "RandomPoissonV2", "RandomShuffle", "RandomCrop", "RandomDataset", "RandomDatasetV2", "Multinomial",
          "TruncatedNormal", "ParameterizedTruncatedNormal"}},
        {OpKind::Other,
         OpFamily::Reduction,
         {"Sum", "Mean", "Max", "Min", "Prod", "All", "Any", "ArgMax", "ArgMin", "Cumsum", "AddN"}},
        {OpKind::Other,
         OpFamily::Shaping,
         {"Reshape", "Transpose", "Cast", "Pack", "Unpack", "Squeeze", "ExpandDims", "Tile", "Fill", "Range", "Size",
          "Rank", "StopGradient", "StringFormat"}},
        // XLA's instructions.
        {OpKind::Other, OpFamily::Linear, {"dot", "convolution"}},
        {OpKind::Other, OpFamily::Reduction, {"reduce", "reduce-window"}},
        {OpKind::Other, OpFamily::Activation, {"tanh", "logistic"}},
        {OpKind::Other,
         OpFamily::Shaping,
         {"bitcast", "broadcast", "concatenate", "convert", "copy", "dynamic-slice", "dynamic-update-slice", "gather",
          "get-tuple-element", "iota", "pad", "reshape", "reverse", "slice", "transpose", "tuple"}},
    };
    static const auto byType = [] {
        std::unordered_map<std::string_view, const OpGroup*> index;
        for (const OpGroup& group : groups)
            for (const std::string_view member : group.types)
                index.emplace(member, &group);
        return index;
    }();
    const auto found = byType.find(type);
    return found == byType.end() ? nullptr : found->second;
}

} // namespace

bool writesVariable(std::string_view type) {
    static constexpr std::string_view prefixes[] = {"Assign", "ResourceApply", "ResourceSparseApply", "ResourceScatter",
                                                    "ResourceStridedSliceAssign"};
    return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return type.starts_with(prefix); });
}

OpKind opKind(std::string_view type) {
    const OpGroup* group = groupOfOp(type);
    return group ? group->kind : OpKind::Other;
}

OpFamily opFamily(std::string_view type) {
    static const std::pair<OpFamily, std::vector<std::string_view>> families[] = {
        {OpFamily::Linear, {"MatMul", "Conv2D", "Conv2d", "Conv3D", "Einsum", "Pool", "BatchNorm"}},
        {OpFamily::Effect,
         {"Variable", "Resource", "Assign", "Print", "Assert", "Random", "Iterator", "Dataset", "PyFunc"}},
        {OpFamily::Activation, {"Relu", "Softmax", "Sigmoid", "Tanh", "Softplus", "Elu", "Selu"}},
        {OpFamily::Shaping, {"Shape", "Slice", "TensorList", "Gather", "Concat", "Split", "Broadcast", "Pad", "Like"}},
    };
    if (const OpGroup* group = groupOfOp(type))
        return group->family;
    for (const auto& [family, words] : families)
        if (std::ranges::any_of(words, [&](std::string_view word) { return type.find(word) != type.npos; }))
            return family;
    return OpFamily::Arithmetic;
}

bool runsBodies(OpKind kind) {
    return kind == OpKind::Call || kind == OpKind::Loop || kind == OpKind::Branch;
}

bool drawsFromSeed(std::string_view type) {
    constexpr std::string_view families[] = {
        "StatelessRandom",        "StatelessTruncatedNormal", "StatelessMultinomial",
        "StatelessShuffle",       "StatelessParameterized",   "StatefulUniform",
        "StatefulStandardNormal", "StatefulTruncatedNormal",  "StatefulRandom"};
    return std::ranges::any_of(families, [&](std::string_view family) { return type.starts_with(family); });
}

bool isPlumbing(OpKind kind) {
    return kind == OpKind::Constant || kind == OpKind::Argument || kind == OpKind::Result || kind == OpKind::Identity ||
           runsBodies(kind);
}

} // namespace tfscope::formats
