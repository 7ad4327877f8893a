#include "analysis/xla/padding.h"

#include "analysis/xla/recompile_groups.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <numeric>
#include <set>

namespace tfscope::analysis {
namespace {

using session::KeyNode;

/// Above any real size, and low enough to round up.
constexpr int64_t largestSize = int64_t{1} << 40;

/// The compilations that one program would have made, had one trace served them all.
struct Family {
    std::vector<const session::Compilation*> members;
    std::map<std::pair<size_t, size_t>, VaryingAxis> axes; ///< By input and axis.
};

/// Gives the size that an axis is padded to.
using PaddingRule = std::function<int64_t(int64_t size, const VaryingAxis&)>;

void spellWithoutSizes(const KeyNode& node, bool anyValue, std::string& text) {
    const bool isValue = anyValue && node.kind == KeyNode::Kind::Literal;
    text += fmt::format("({} {} {} {}", node.step, isValue ? 0 : node.eq, node.dtype,
                        node.shape ? std::ssize(*node.shape) : -1);
    for (const KeyNode& item : node.items)
        spellWithoutSizes(item, anyValue, text);
    text += ')';
}

std::string familyName(const session::Run& run, const session::Compilation& compilation, bool anyValue) {
    const session::Trace& trace = run.trace(compilation.trace);
    std::string text = fmt::format("{} {}", trace.object, compilation.kind);
    for (const session::KeyParameter& parameter : run.key(trace.tracedKey).parameters)
        spellWithoutSizes(parameter.type, anyValue, text);
    for (const session::KeyParameter& input : run.key(compilation.key).parameters)
        text += fmt::format("{}/{} ", input.type.dtype, input.type.shape ? input.type.shape->size() : 0);
    return text;
}

template <class Visit>
void forEachSize(const session::Key& key, Visit visit) {
    for (size_t input = 0; input < key.parameters.size(); ++input) {
        const auto& shape = key.parameters[input].type.shape;
        for (size_t axis = 0; shape && axis < shape->size(); ++axis)
            visit(input, axis, std::clamp<int64_t>((*shape)[axis], 0, largestSize));
    }
}

void findVaryingAxes(const session::Run& run, Family& family) {
    std::map<std::pair<size_t, size_t>, std::set<int64_t>> sizesOfAxes;
    for (const session::Compilation* member : family.members)
        forEachSize(run.key(member->key), [&](size_t input, size_t axis, int64_t size) {
            sizesOfAxes[{input, axis}].insert(size);
        });
    const auto& inputs = run.key(family.members.front()->key).parameters;
    for (const auto& [place, sizes] : sizesOfAxes) {
        if (sizes.size() < 2 || place.first >= inputs.size())
            continue;
        VaryingAxis axis{inputs[place.first].name, place.second, *sizes.begin(), *sizes.rbegin(), 0, std::ssize(sizes)};
        for (const int64_t size : sizes)
            axis.step = std::gcd(axis.step, size - axis.smallest);
        family.axes[place] = std::move(axis);
    }
}

/// Without gradients, whose inputs are the function's inner tensors.
std::vector<Family> familiesOf(const session::Run& run, const FunctionDiagnosis& function, bool anyValue) {
    std::map<std::pair<std::string, int>, Family> families;
    std::map<std::pair<std::string, Id>, int> alikeInTrace;
    for (const std::vector<Id>& program : programsOf(run, function)) {
        const session::Compilation& first = run.compilation(program.front());
        if (first.kind == "gradient")
            continue;
        const std::string name = familyName(run, first, anyValue);
        Family& family = families[{name, alikeInTrace[{name, first.trace}]++}];
        for (const Id id : program)
            family.members.push_back(&run.compilation(id));
    }
    std::vector<Family> found;
    for (auto& [name, family] : families) {
        findVaryingAxes(run, family);
        found.push_back(std::move(family));
    }
    return found;
}

PaddingPrediction replayShapes(const session::Run& run, const FunctionDiagnosis& function,
                               const std::vector<Family>& families, const PaddingRule& rule) {
    double before = 0;
    double after = 0;
    double realElements = 0;
    double paddedElements = 0;
    for (const Family& family : families) {
        std::set<std::vector<int64_t>> signatures;
        for (const session::Compilation* member : family.members) {
            const session::Key& key = run.key(member->key);
            std::vector<int64_t> signature;
            std::vector<std::pair<double, double>> elements(key.parameters.size(), {member->runs, member->runs});
            std::set<size_t> paddedInputs;
            forEachSize(key, [&](size_t input, size_t axis, int64_t size) {
                const auto varying = family.axes.find({input, axis});
                if (varying != family.axes.end())
                    paddedInputs.insert(input);
                signature.push_back(varying == family.axes.end() ? size : rule(size, varying->second));
                elements[input].first *= static_cast<double>(size);
                elements[input].second *= static_cast<double>(signature.back());
            });
            for (const size_t input : paddedInputs) {
                realElements += elements[input].first;
                paddedElements += elements[input].second;
            }
            for (const session::KeyParameter& input : key.parameters)
                signature.push_back(input.type.eq);
            signatures.insert(std::move(signature));
        }
        before += static_cast<double>(family.members.size());
        after += static_cast<double>(signatures.size());
    }
    // A gradient is compiled whenever its function is.
    const double share = before > 0 ? after / before : 1;
    return {.compilations = std::llround(share * static_cast<double>(function.compilations.size())),
            .waste = paddedElements > 0 ? 1 - realElements / paddedElements : 0};
}

} // namespace

std::string_view nameOf(Padding padding) {
    return padding == Padding::FixedSize ? "fixed_size" : padding == Padding::Multiple ? "multiple" : "power_of_two";
}

std::string PaddingPrediction::target() const {
    return padding == Padding::FixedSize  ? "a fixed size"
           : padding == Padding::Multiple ? fmt::format("multiples of {}", multiple)
                                          : "powers of two";
}

PaddingStudy studyPadding(const Diagnosis& diagnosis, const FunctionDiagnosis& function) {
    const session::Run& run = *diagnosis.run;
    const std::vector<Family> families = familiesOf(run, function, false);
    PaddingStudy study;
    int64_t largest = 0;
    for (const bool ofArguments : {true, false}) {
        for (const Family& family : families) {
            for (const auto& [place, axis] : family.axes) {
                const auto& inputs = run.key(family.members.front()->key).parameters;
                if ((inputs[place.first].passing == "argument") == ofArguments)
                    study.axes.push_back(axis);
                largest = std::max(largest, axis.largest);
            }
        }
    }
    if (study.axes.empty())
        return study;

    const auto replay = [&](Padding padding, int64_t multiple) {
        PaddingPrediction prediction =
            replayShapes(run, function, families, [&](int64_t size, const VaryingAxis& axis) {
                return padding == Padding::FixedSize ? axis.largest
                       : padding == Padding::Multiple
                           ? (size + multiple - 1) / multiple * multiple
                           : static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(size)));
            });
        prediction.padding = padding;
        prediction.multiple = multiple;
        return prediction;
    };
    // The smallest multiple that leaves a few compilations for each one that no padding can spare.
    constexpr int64_t fewBuckets = 4;
    const PaddingPrediction fixed = replay(Padding::FixedSize, 0);
    PaddingPrediction multiple = replay(Padding::Multiple, 8);
    while (multiple.compilations > fewBuckets * fixed.compilations && multiple.multiple < largest)
        multiple = replay(Padding::Multiple, multiple.multiple * 2);
    study.predictions = {fixed, multiple, replay(Padding::PowerOfTwo, 0)};
    return study;
}

int64_t compilationsUnderOneTrace(const Diagnosis& diagnosis, const FunctionDiagnosis& function, bool anyValue) {
    const session::Run& run = *diagnosis.run;
    const auto unpadded = [](int64_t size, const VaryingAxis&) { return size; };
    return replayShapes(run, function, familiesOf(run, function, anyValue), unpadded).compilations;
}

} // namespace tfscope::analysis
