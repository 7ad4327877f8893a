// Random ops: those with a hidden stream, stateless ones, and the step of a generator's variable.

#include "runtime/ops/distributions.h"
#include "runtime/ops/random_streams.h"
#include "runtime/ops/shape_rules.h"
#include "runtime/ops/tensor_math.h"
#include "runtime/ops/tensor_moves.h"
#include "runtime/ops/variable_access.h"

#include <sys/random.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <tuple>

namespace tfscope::runtime::ops {
namespace {

uint64_t unpredictableWord() {
    uint64_t word = 0;
    if (getentropy(&word, sizeof word) != 0)
        fail(ErrorCode::Unavailable, "the system gave no random seed");
    return word;
}

/// How far each stream has got. TensorFlow keeps this in its kernel objects: one per graph node, and one per op, seeds
/// and dtype in eager mode. A node is known by the payload in its `_stream` attribute.
class StreamPositions {
public:
    Philox reserve(const KernelContext& c, uint64_t blocks) {
        const int64_t seed = c.attr("seed").integer();
        const int64_t seed2 = c.attr("seed2").integer();
        const AttrValue* node = c.attrs().find("_stream");
        const std::lock_guard lock(m_mutex);
        if (seed == 0 && seed2 == 0)
            return std::exchange(m_unseeded, m_unseeded.after(blocks));
        uint64_t& position =
            node ? positionOfNode(node->payload()) : m_shared[{c.op().index, c.outputType(0), seed, seed2}];
        return {static_cast<uint64_t>(seed), std::exchange(position, position + blocks), static_cast<uint64_t>(seed2)};
    }

    void reset() {
        const std::lock_guard lock(m_mutex);
        m_shared.clear();
        m_ofNodes.clear();
    }

private:
    uint64_t& positionOfNode(const PayloadPtr& node) {
        if (m_ofNodes.size() >= m_sweepAt) {
            std::erase_if(m_ofNodes, [](const auto& entry) { return entry.first.expired(); });
            m_sweepAt = 2 * m_ofNodes.size() + 64;
        }
        return m_ofNodes[node];
    }

    std::mutex m_mutex;
    Philox m_unseeded{unpredictableWord(), 0, unpredictableWord()};
    std::map<std::tuple<int, DType, int64_t, int64_t>, uint64_t> m_shared;
    std::map<std::weak_ptr<Payload>, uint64_t, std::owner_less<>> m_ofNodes;
    size_t m_sweepAt = 64;
};

StreamPositions& streamPositions() {
    static auto& positions = *new StreamPositions;
    return positions;
}

Philox streamOfSeed(const Tensor& seed) {
    mergeShapes(seed.shape(), {2});
    // One block under a fixed key scrambles the seed, so that nearby seeds give unrelated streams.
    const Philox::Block mixed = Philox(0x02461e293ec8f720, seed.integerAt(0), seed.integerAt(1)).nextBlock();
    return {uint64_t{mixed[1]} << 32 | mixed[0], 0, uint64_t{mixed[3]} << 32 | mixed[2]};
}

void requirePhilox(const Tensor& algorithm) {
    if (algorithm.integerAt() != 1 && algorithm.integerAt() != 3)
        fail(ErrorCode::Unimplemented, "Philox is the only random algorithm on the embedded backend");
}

template <void (*fill)(Tensor&, Philox)>
void sampleKernel(KernelContext& c) {
    Tensor& out = c.allocate(0);
    fill(out, streamFor(c, out.size() * kBlocksPerSample));
}

void integerSampleKernel(KernelContext& c) {
    Tensor& out = c.allocate(0);
    fillIntegers(out, streamFor(c, out.size() * kBlocksPerSample), c.input(c.inputCount() - 2),
                 c.input(c.inputCount() - 1));
}

void shuffleKernel(KernelContext& c) {
    const Tensor& x = c.input(0);
    c.set(0, shuffledRows(x, streamFor(c, x.size() <= 1 ? 0 : (x.dim(0) + 2) / 4)));
}

void sampleShape(ShapeContext& c) {
    withRank(c.shape(0), 1, "the shape");
    const std::optional<Dims> sizes = knownIntegers(c, 0);
    // TensorFlow takes -1 for unknown here, and rejects it only in the run.
    c.set(0, sizes && std::ranges::count(*sizes, -1) == 0 ? shapeFromInput(c, 0) : c.valueAsShape(0));
}

void integerSampleShape(ShapeContext& c) {
    withRank(c.shape(c.inputCount() - 2), 0, "minval");
    withRank(c.shape(c.inputCount() - 1), 0, "maxval");
    sampleShape(c);
}

void classesShape(ShapeContext& c) {
    const std::optional<int64_t> count = knownInteger(c, 1);
    if (count && *count < 0)
        fail("the number of samples cannot be {}", *count);
    c.set(0, {withRank(c.shape(0), 2, "the logits")[0], count.value_or(kUnknownDim)});
}

void classesKernel(KernelContext& c) {
    const Shape shape = c.inferredShape(0);
    const uint64_t wordsPerRow = (shape[1] + 3) / 4 * 4 * (c.input(0).dtype() == DType::Float64 ? 2 : 1);
    const Philox stream =
        c.inputCount() == 3 ? streamOfSeed(c.input(2)) : streamFor(c, shape[0] * wordsPerRow * kBlocksPerSample);
    setNarrowed(c, 0, sampleClasses(c.input(0), shape[1], stream));
}

OpBuilder defineSeededOp(std::string_view signature) {
    return defineOp(signature).attr("seed", 0).attr("seed2", 0).effect(Effect::Random).noGradient();
}

void defineSeededOps() {
    const auto defineSampler = [](std::string_view name, Kernel kernel) {
        defineSeededOp(fmt::format("{}(shape: T) -> (output: dtype)", name))
            .types("T", kIndexTypes)
            .types("dtype", kFloatTypes)
            .shape(sampleShape)
            .kernel(kernel);
    };
    defineSampler("RandomUniform", sampleKernel<fillUniform>);
    defineSampler("RandomStandardNormal", sampleKernel<fillNormal>);
    defineSampler("TruncatedNormal", sampleKernel<fillTruncatedNormal>);
    defineSeededOp("RandomUniformInt(shape: T, minval: Tout, maxval: Tout) -> (output: Tout)")
        .types("T", kIndexTypes)
        .types("Tout", kIndexTypes)
        .shape(integerSampleShape)
        .kernel(integerSampleKernel);
    defineSeededOp("RandomShuffle(value: T) -> (output: T)").shape(shapeOfFirstInput).kernel(shuffleKernel);
    defineSeededOp("Multinomial(logits: T, num_samples: int32) -> (output: output_dtype)")
        .types("T", kRealTypes)
        .types("output_dtype", kIndexTypes, DType::Int64)
        .shape(classesShape)
        .kernel(classesKernel);
    defineOp("_ResetRandomStreams() -> ()").effect(Effect::Writes).kernel([](KernelContext&) {
        streamPositions().reset();
    });
}

void keyAndCounterKernel(KernelContext& c) {
    const Philox stream = streamOfSeed(c.input(0));
    *c.allocate(0).data<uint64_t>() = stream.key();
    auto* counter = c.allocate(1).data<uint64_t>();
    counter[0] = stream.counterLow();
    counter[1] = stream.counterHigh();
}

/// A generator's state is two words of counter and then the key.
void readAndSkipKernel(KernelContext& c) {
    requirePhilox(c.input(1));
    withRank(c.input(2).shape(), 0, "delta");
    updateVariable(c, DType::Int64, [&](Tensor& state) {
        mergeShapes(state.shape(), {3});
        c.set(0, std::exchange(state, state.clone()));
        auto* words = state.data<uint64_t>();
        const Philox next = Philox(words[2], words[0], words[1]).after(*c.input(2).data<uint64_t>() * kBlocksPerSample);
        words[0] = next.counterLow();
        words[1] = next.counterHigh();
    });
}

void defineStatelessOps() {
    constexpr DTypeSet wordTypes = kIndexTypes | DTypeSet{DType::UInt32, DType::UInt64};
    const auto defineSampler = [](std::string_view name, std::string_view bounds, Kernel kernel) {
        return defineOp(fmt::format("{}(shape: Tshape, key: uint64, counter: uint64, alg: int32{}) -> (output: dtype)",
                                    name, bounds))
            .types("Tshape", kIndexTypes, DType::Int32)
            .shape(bounds.empty() ? sampleShape : integerSampleShape)
            .kernel(kernel)
            .noGradient();
    };
    defineSampler("StatelessRandomUniformV2", "", sampleKernel<fillUniform>)
        .types("dtype", kFloatTypes, DType::Float32);
    defineSampler("StatelessRandomNormalV2", "", sampleKernel<fillNormal>).types("dtype", kFloatTypes, DType::Float32);
    defineSampler("StatelessTruncatedNormalV2", "", sampleKernel<fillTruncatedNormal>)
        .types("dtype", kFloatTypes, DType::Float32);
    defineSampler("StatelessRandomUniformFullIntV2", "", sampleKernel<fillBits>)
        .types("dtype", wordTypes, DType::UInt64);
    defineSampler("StatelessRandomUniformIntV2", ", minval: dtype, maxval: dtype", integerSampleKernel)
        .types("dtype", wordTypes);
    defineOp("StatelessShuffle(value: T, key: uint64, counter: uint64, alg: int32) -> (output: T)")
        .shape(shapeOfFirstInput)
        .kernel(shuffleKernel)
        .noGradient();
    defineOp("StatelessMultinomial(logits: T, num_samples: int32, seed: Tseed) -> (output: output_dtype)")
        .types("T", kRealTypes)
        .types("Tseed", kIndexTypes, DType::Int64)
        .types("output_dtype", kIndexTypes, DType::Int64)
        .shape(classesShape)
        .kernel(classesKernel)
        .noGradient();
    defineOp("StatelessRandomGetKeyCounter(seed: Tseed) -> (key: uint64, counter: uint64)")
        .types("Tseed", kIndexTypes, DType::Int64)
        .shape([](ShapeContext& c) {
            mergeShapes(c.shape(0), {2});
            c.set(0, {1});
            c.set(1, {2});
        })
        .kernel(keyAndCounterKernel)
        .noGradient();
    defineOp("RngReadAndSkip(resource: resource, alg: int32, delta: uint64) -> (value: int64)")
        .effect(Effect::Writes)
        .shape([](ShapeContext& c) { c.set(0, {3}); })
        .kernel(readAndSkipKernel)
        .noGradient();
}

const OpGroup kSeededOps(defineSeededOps);
const OpGroup kStatelessOps(defineStatelessOps);

} // namespace

Philox streamFor(const KernelContext& c, uint64_t blocks) {
    if (c.op().effect != Effect::None)
        return streamPositions().reserve(c, blocks);
    if (c.input(1).size() != 1 || c.input(2).size() < 2)
        fail("the key must have one word and the counter two");
    requirePhilox(c.input(3));
    const auto* counter = c.input(2).data<uint64_t>();
    return {*c.input(1).data<uint64_t>(), counter[0], counter[1]};
}

} // namespace tfscope::runtime::ops
