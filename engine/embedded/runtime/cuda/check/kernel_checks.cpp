#include "bench.h"

#include <numeric>

namespace tfscope::cuda {
namespace {

// Odd sizes, so that no kernel's work divides evenly among its threads.
constexpr int64_t rows = 37, columns = 301, cells = rows * columns;
constexpr Extents matrixExtents{2, {rows, columns}};
constexpr Steps denseSteps{{columns, 1}}, rowSteps{{0, 1}};

struct FormulaReference {
    Formula formula;
    double (*of)(double x, double y);
    bool positive = false; ///< Defined only for positive operands.
};

constexpr double slope = 0.25;
const FormulaReference formulaReferences[] = {
    {Formula::Add, [](double x, double y) { return x + y; }},
    {Formula::Sub, [](double x, double y) { return x - y; }},
    {Formula::Mul, [](double x, double y) { return x * y; }},
    {Formula::Maximum, [](double x, double y) { return std::fmax(x, y); }},
    {Formula::Minimum, [](double x, double y) { return std::fmin(x, y); }},
    {Formula::SquaredDifference, [](double x, double y) { return std::pow(x - y, 2); }},
    {Formula::Neg, [](double x, double) { return -x; }},
    {Formula::Abs, [](double x, double) { return std::abs(x); }},
    {Formula::Sign, [](double x, double) { return x == 0 ? 0 : x / std::abs(x); }},
    {Formula::Square, [](double x, double) { return x * x; }},
    {Formula::Relu, [](double x, double) { return std::fmax(x, 0); }},
    {Formula::ReluGrad, [](double x, double y) { return y > 0 ? x : 0; }},
    {Formula::Div, [](double x, double y) { return x / y; }},
    {Formula::DivNoNan, [](double x, double y) { return x / y; }},
    {Formula::MulNoNan, [](double x, double y) { return x * y; }},
    {Formula::Pow, [](double x, double y) { return std::exp(y * std::log(x)); }, true},
    {Formula::Reciprocal, [](double x, double) { return 1 / x; }},
    {Formula::Sqrt, [](double x, double) { return std::pow(x, 0.5); }, true},
    {Formula::Rsqrt, [](double x, double) { return std::pow(x, -0.5); }, true},
    {Formula::Exp, [](double x, double) { return std::exp(x); }},
    {Formula::Expm1, [](double x, double) { return std::exp(x) - 1; }},
    {Formula::Log, [](double x, double) { return std::log(x); }, true},
    {Formula::Log1p, [](double x, double) { return std::log(1 + x); }, true},
    {Formula::Sin, [](double x, double) { return std::sin(x); }},
    {Formula::Cos, [](double x, double) { return std::cos(x); }},
    {Formula::Tanh, [](double x, double) { return std::sinh(x) / std::cosh(x); }},
    {Formula::Sigmoid, [](double x, double) { return (1 + std::tanh(x / 2)) / 2; }},
    {Formula::Erf, [](double x, double) { return 1 - std::erfc(x); }},
    {Formula::Floor, [](double x, double) { return std::floor(x); }},
    {Formula::Ceil, [](double x, double) { return -std::floor(-x); }},
    {Formula::Round, [](double x, double) { return x - std::remainder(x, 1); }},
    {Formula::Softplus, [](double x, double) { return std::log(1 + std::exp(x)); }},
    {Formula::Elu, [](double x, double) { return x > 0 ? x : std::exp(x) - 1; }},
    {Formula::LeakyRelu, [](double x, double) { return std::fmax(x, slope * x); }},
    {Formula::TanhGrad, [](double x, double y) { return y * (1 - x) * (1 + x); }},
    {Formula::SigmoidGrad, [](double x, double y) { return y * (x - x * x); }},
    {Formula::SqrtGrad, [](double x, double y) { return y / (2 * x); }},
    {Formula::RsqrtGrad, [](double x, double y) { return -y * std::pow(x, 3) / 2; }},
    {Formula::ReciprocalGrad, [](double x, double y) { return -y * std::pow(x, 2); }},
    {Formula::EluGrad, [](double x, double y) { return x * std::fmin(1, y + 1); }},
    {Formula::SoftplusGrad, [](double x, double y) { return x * (1 + std::tanh(y / 2)) / 2; }},
    {Formula::LeakyReluGrad, [](double x, double y) { return x * (y > 0 ? 1 : slope); }},
};

template <class T>
std::string named(const char* kernel, int variant = 0) {
    const char* kind = std::is_floating_point_v<T> ? "float" : "int";
    return std::string(kernel) + ' ' + std::to_string(variant) + " on " + kind + std::to_string(8 * sizeof(T));
}

template <class T>
void checkArithmetic(Bench& bench) {
    T* out = bench.room<T>(cells);
    for (const FormulaReference& reference : formulaReferences) {
        if (std::is_integral_v<T> && reference.formula >= firstFloatFormula)
            continue;
        const auto a = bench.random<T>(cells, reference.positive ? 0.1 : -4, 4);
        const auto b = bench.random<T>(columns, -4, 4);
        bench.device.launch(Arithmetic<T>{reference.formula,
                                          matrixExtents,
                                          {bench.put(a), {}, denseSteps},
                                          {bench.put(b), {}, rowSteps},
                                          out,
                                          T(slope)});
        bench.expect(named<T>("Arithmetic", int(reference.formula)), out, cells,
                     [&](size_t i) { return reference.of(a[i], b[i % columns]); });
    }
    const auto a = bench.random<T>(cells);
    bool* flags = bench.room<bool>(cells);
    for (int test = 0; test <= int(Test::GreaterEqual); ++test) {
        bench.device.launch(
            Predicate<T>{Test(test), matrixExtents, {bench.put(a), {}, denseSteps}, {nullptr, a[0]}, flags});
        bench.expect(named<T>("Predicate", test), flags, cells, [&](size_t i) {
            const char* truthByOrder[] = {"010", "101", "100", "110", "001", "011"};
            return truthByOrder[test][(a[i] >= a[0]) + (a[i] > a[0])] - '0';
        });
    }
}

void checkLogicAndCasts(Bench& bench) {
    const auto bits = bench.random<uint8_t>(cells, 0, 2);
    const auto* flags = reinterpret_cast<const bool*>(bench.put(bits));
    bool* out = bench.room<bool>(cells);
    for (const Test test : {Test::And, Test::Or, Test::Not}) {
        bench.device.launch(Predicate<bool>{test, matrixExtents, {flags, {}, denseSteps}, {flags, {}, rowSteps}, out});
        bench.expect(named<bool>("Predicate", int(test)), out, cells, [&](size_t i) {
            const int sum = bits[i] + bits[i % columns];
            return test == Test::Not ? 1 - bits[i] : sum >= (test == Test::And ? 2 : 1);
        });
    }
    const auto values = bench.random<float>(cells, -99, 99);
    const void* last = bench.put(values);
    Element from = Element::Float;
    for (const Element to : {Element::Double, Element::Int64, Element::Int32, Element::Byte, Element::Float}) {
        void* next = bench.room<double>(cells);
        bench.device.launch(Cast{cells, last, from, next, to});
        last = next;
        from = to;
    }
    bench.expect("Cast", static_cast<const float*>(last), cells,
                 [&](size_t i) { return (int(values[i]) + 256) % 256; });
}

template <class Word>
void checkMovement(Bench& bench) {
    const auto words = bench.random<Word>(cells, 0, 250);
    const auto picks = bench.random<int32_t>(columns, -2, rows + 2);
    const auto bits = bench.random<uint8_t>(columns, 0, 2);
    const Word* in = bench.put(words);
    const Indices indices{bench.put(picks), false};
    Word* out = bench.room<Word>(columns * columns);
    bench.device.launch(Move<Word>{matrixExtents, {in, {}, denseSteps}, out, {{1, rows}}});
    bench.expect(named<Word>("Move"), out, cells, [&](size_t i) { return words[i % rows * columns + i / rows]; });
    bench.device.launch(Gather<Word>{1, rows, columns, columns, in, indices, out});
    bench.expect(named<Word>("Gather"), out, columns * columns, [&](size_t i) {
        const int row = picks[i / columns];
        return row < 0 || row >= rows ? 0 : words[row * columns + i % columns];
    });
    bench.device.launch(OneHot<Word>{columns, rows, indices, 7, 2, out});
    bench.expect(named<Word>("OneHot"), out, cells, [&](size_t i) { return picks[i / rows] == int(i % rows) ? 7 : 2; });
    const auto* condition = reinterpret_cast<const bool*>(bench.put(bits));
    bench.device.launch(
        Select<Word>{matrixExtents, {condition, {}, rowSteps}, {in, {}, denseSteps}, {nullptr, 9}, out});
    bench.expect(named<Word>("Select"), out, cells, [&](size_t i) { return bits[i % columns] ? words[i] : 9; });
}

template <class T>
void checkReductions(Bench& bench) {
    const auto values = bench.random<T>(cells, 0.5, 1.5);
    const T* in = bench.put(values);
    T* halfway = bench.room<T>(5 * columns);
    T* out = bench.room<T>(columns);
    for (const Fold fold : {Fold::Sum, Fold::Product, Fold::Max, Fold::Min}) {
        bench.device.launch(Reduce<T>{fold, 1, rows, columns, 5, in, halfway});
        bench.device.launch(Reduce<T>{fold, 1, 5, columns, 1, halfway, out});
        bench.expect(named<T>("Reduce", int(fold)), out, columns, [&](size_t column) {
            double result = values[column];
            for (int64_t row = 1; row < rows; ++row) {
                const double x = values[row * columns + column];
                result = std::array{result + x, result * x, std::fmax(result, x), std::fmin(result, x)}[int(fold)];
            }
            return result;
        });
    }
    if constexpr (sizeof(T) > 1) {
        auto* places = bench.room<int64_t>(rows);
        for (const bool largest : {true, false}) {
            bench.device.launch(ArgExtreme<T>{largest, rows, columns, 1, in, places});
            bench.expect(named<T>("ArgExtreme", largest), places, rows, [&](size_t row) {
                const T* first = &values[row * columns];
                return (largest ? std::max_element(first, first + columns) : std::min_element(first, first + columns)) -
                       first;
            });
        }
    }
}

template <class T>
void checkSoftmaxAndScatter(Bench& bench) {
    const auto logits = bench.random<T>(cells, -9, 9);
    const auto labels = bench.random<int64_t>(rows, 0, 5);
    std::vector<double> totals(rows), sums(5 * columns);
    for (int64_t i = 0; i < cells; ++i) {
        totals[i / columns] += std::exp(double(logits[i]));
        sums[labels[i / columns] * columns + i % columns] -= logits[i];
    }
    const auto logShare = [&](size_t i) { return logits[i] - std::log(totals[i / columns]); };
    Softmax<T> softmax{{}, rows, columns, bench.put(logits), bench.room<T>(cells), true};
    bench.device.launch(softmax);
    bench.expect(named<T>("Softmax"), softmax.out, cells, logShare);
    softmax.logarithm = false;
    softmax.sparseLabels = {bench.put(labels), true};
    softmax.loss = bench.room<T>(rows);
    bench.device.launch(softmax);
    bench.expect(named<T>("Softmax", 1), softmax.out, cells,
                 [&](size_t i) { return std::exp(logShare(i)) - (labels[i / columns] == int(i % columns)); });
    bench.expect(named<T>("Softmax", 2), softmax.loss, rows,
                 [&](size_t row) { return -logShare(row * columns + labels[row]); });

    bench.device.clear(softmax.out, sums.size() * sizeof(T));
    bench.device.launch(ScatterAdd<T>{rows, 5, columns, softmax.in, softmax.sparseLabels, -1, softmax.out});
    bench.expect(named<T>("ScatterAdd"), softmax.out, sums.size(), [&](size_t i) { return sums[i]; });
}

template <class T>
void checkWindows(Bench& bench) {
    // Two images of 7 x 5 with one channel; 3 x 3 windows with stride 2 and one pixel of padding.
    const Windows windows{2, {7, 4, 3, 2, 1, 1}, {5, 3, 3, 2, 1, 1}, 1};
    const auto image = bench.random<T>(70);
    std::vector<double> patches, spread(70), peaks, means, peakHits(70), meanShares(70);
    for (int window = 0; window < 24; ++window) {
        std::vector<int> inside;
        for (int tap = 0; tap < 9; ++tap) {
            const int y = window / 3 % 4 * 2 + tap / 3 - 1, x = window % 3 * 2 + tap % 3 - 1;
            const bool real = y >= 0 && y < 7 && x >= 0 && x < 5;
            if (real)
                inside.push_back(window / 12 * 35 + y * 5 + x);
            patches.push_back(real ? image[inside.back()] : 0);
        }
        const int peak = *std::ranges::max_element(inside, {}, [&](int pixel) { return image[pixel]; });
        peaks.push_back(image[peak]);
        peakHits[peak] += image[window];
        means.push_back(0);
        for (const int pixel : inside) {
            spread[pixel] += image[pixel];
            means.back() += image[pixel] / double(inside.size());
            meanShares[pixel] += image[window] / double(inside.size());
        }
    }
    const auto expect = [&](const std::string& name, const auto& kernel, const std::vector<double>& values) {
        bench.device.launch(kernel);
        bench.expect(name, kernel.out, values.size(), [&](size_t i) { return values[i]; });
    };
    const T* in = bench.put(image);
    T* wide = bench.room<T>(patches.size());
    T* out = bench.room<T>(70);
    expect(named<T>("Patches"), Patches<T>{windows, in, wide}, patches);
    expect(named<T>("SumPatches"), SumPatches<T>{windows, wide, out}, spread);
    expect(named<T>("Pool"), Pool<T>{windows, false, in, nullptr, out}, peaks);
    expect(named<T>("Pool", 1), Pool<T>{windows, true, in, nullptr, out}, means);
    expect(named<T>("Pool", 2), Pool<T>{windows, false, in, in, out}, peakHits);
    expect(named<T>("Pool", 3), Pool<T>{windows, true, in, in, out}, meanShares);
}

template <class T>
void checkRandom(Bench& bench) {
    // The published answer of Philox 4x32-10 for a key and counter of zero.
    constexpr uint64_t bits[] = {0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8};
    Random<T> random{.count = 100'001, .out = bench.room<T>(100'001)};
    bench.device.launch(random);
    bench.expect(named<T>("Random"), random.out, Random<T>::perBlock, [&](size_t i) {
        return sizeof(T) == 4 ? std::ldexp(bits[i] % (1 << 23), -23)
                              : std::ldexp(bits[2 * i] % (1 << 20) << 32 | bits[2 * i + 1], -52);
    });
    random.normal = true;
    bench.device.launch(random);
    std::vector<T> values(random.count);
    bench.device.download(values.data(), random.out, values.size() * sizeof(T));
    const double mean = std::accumulate(values.begin(), values.end(), 0.0) / random.count;
    const double power = std::inner_product(values.begin(), values.end(), values.begin(), 0.0) / random.count;
    bench.judge(std::abs(mean) < 0.02 && std::abs(power - 1) < 0.02, named<T>("Random", 1) + ": not standard normal");
}

template <class T>
void checkProducts(Bench& bench) {
    constexpr int64_t m = 5, n = 9, k = 33, count = 3;
    const auto a = bench.random<T>(count * m * k), b = bench.random<T>(k * n);
    T* out = bench.room<T>(count * m * n);
    for (int flips = 0; flips < 4; ++flips) {
        const bool flipA = flips & 1, flipB = flips & 2;
        bench.device.multiply(
            blasCallFor(sizeof(T) == 8, m, n, k, {bench.put(a), flipA, m * k}, {bench.put(b), flipB, 0}, out, count));
        bench.expect(named<T>("Product", flips), out, count * m * n, [&](size_t i) {
            const size_t row = i / n % m, column = i % n;
            double sum = 0;
            for (int64_t j = 0; j < k; ++j)
                sum += double(a[i / (m * n) * m * k + (flipA ? j * m + row : row * k + j)]) *
                       b[flipB ? column * k + j : j * n + column];
            return sum;
        });
    }
}

template <class... Types, class Check>
void forTypes(Check check) {
    (check(Types()), ...);
}

} // namespace

void checkKernels(Bench& bench) {
    checkLogicAndCasts(bench);
    checkReductions<uint8_t>(bench);
    forTypes<uint8_t, uint16_t, uint32_t, uint64_t>([&]<class Word>(Word) { checkMovement<Word>(bench); });
    forTypes<float, double, int32_t, int64_t>([&]<class T>(T) {
        checkArithmetic<T>(bench);
        checkReductions<T>(bench);
    });
    forTypes<float, double>([&]<class T>(T) {
        checkSoftmaxAndScatter<T>(bench);
        checkWindows<T>(bench);
        checkRandom<T>(bench);
        checkProducts<T>(bench);
    });
}

} // namespace tfscope::cuda
