#include "analysis/timing/statistics.h"

#include <algorithm>
#include <numeric>
#include <random>

namespace tfscope::analysis {
namespace {

constexpr size_t maxStretches = 20;
constexpr int resampleRounds = 1000;

std::vector<double> ascending(std::span<const double> samples) {
    std::vector<double> sorted(samples.begin(), samples.end());
    std::sort(sorted.begin(), sorted.end());
    return sorted;
}

} // namespace

double quantile(std::span<const double> sorted, double fraction) {
    if (sorted.empty())
        return 0;
    const double position = fraction * static_cast<double>(sorted.size() - 1);
    const auto below = static_cast<size_t>(position);
    const size_t above = std::min(below + 1, sorted.size() - 1);
    return sorted[below] + (sorted[above] - sorted[below]) * (position - static_cast<double>(below));
}

Distribution summarize(std::span<const double> samples) {
    const std::vector<double> sorted = ascending(samples);
    return {
        .count = std::ssize(sorted),
        .min = quantile(sorted, 0),
        .lowerQuartile = quantile(sorted, 0.25),
        .median = quantile(sorted, 0.5),
        .upperQuartile = quantile(sorted, 0.75),
        .p95 = quantile(sorted, 0.95),
        .max = quantile(sorted, 1),
        .mean = centerOf(samples, Center::Mean),
    };
}

double centerOf(std::span<const double> samples, Center center) {
    if (center == Center::Median || samples.empty())
        return quantile(ascending(samples), 0.5);
    return std::accumulate(samples.begin(), samples.end(), 0.0) / static_cast<double>(samples.size());
}

std::vector<double> resampleCenter(std::span<const double> samples, Center center, uint32_t seed) {
    const size_t count = std::min(samples.size(), maxStretches);
    std::vector<double> stretches;
    for (size_t i = 0; i < count; ++i) {
        const size_t first = samples.size() * i / count;
        stretches.push_back(centerOf(samples.subspan(first, samples.size() * (i + 1) / count - first), center));
    }
    // The center of the stretches' centers is only close to that of all samples, which the interval has to surround.
    const double ofStretches = centerOf(stretches, center);
    const double scale = ofStretches > 0 ? centerOf(samples, center) / ofStretches : 1;

    std::mt19937 random(seed);
    std::vector<double> drawn(count);
    std::vector<double> centers;
    centers.reserve(resampleRounds);
    for (int round = 0; round < resampleRounds; ++round) {
        for (double& value : drawn)
            value = stretches[random() % count];
        centers.push_back(centerOf(drawn, center) * scale);
    }
    return centers;
}

Interval confidenceInterval(std::vector<double> values) {
    std::sort(values.begin(), values.end());
    return {quantile(values, 0.025), quantile(values, 0.975)};
}

} // namespace tfscope::analysis
