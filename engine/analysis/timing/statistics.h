#pragma once

// Summaries of call times. Samples are nanoseconds, in the order in which they were measured.

#include <cstdint>
#include <span>
#include <vector>

namespace tfscope::analysis {

struct Distribution {
    int64_t count = 0;
    double min = 0;
    double lowerQuartile = 0;
    double median = 0;
    double upperQuartile = 0;
    double p95 = 0;
    double max = 0;
    double mean = 0;
};

struct Interval {
    double low = 0;
    double high = 0;
};

/// What stands for "the time of a call". The median ignores hiccups; the mean is for calls that do unequal work.
enum class Center { Median, Mean };

/// Interpolates between the two nearest of the ascending values. 0 when there are none.
double quantile(std::span<const double> sorted, double fraction);
Distribution summarize(std::span<const double> samples);
double centerOf(std::span<const double> samples, Center center);

/// Values that the center could as well have had, the same ones for the same seed. Neighbouring calls share their
/// noise, so whole stretches of calls are resampled: single calls would give an interval that is far too narrow.
std::vector<double> resampleCenter(std::span<const double> samples, Center center, uint32_t seed);
/// The central 95% of resampled values.
Interval confidenceInterval(std::vector<double> values);

} // namespace tfscope::analysis
