// tfscope-gpu-check PLUGIN: checks what only a GPU can confirm. Exits with 0 if all is well.

#include "bench.h"

#include <chrono>
#include <map>

namespace tfscope::cuda {
namespace {

int64_t monotonicNs() {
    return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

Arithmetic<float> doubling(const float* in, float* out, int64_t count) {
    return {Formula::Mul, {1, {count}}, {in, 0, {{1}}}, {nullptr, 2}, out};
}

/// Gives each of many pieces of work an owner, and checks that every record comes back with it, in its time.
void checkAttribution(Bench& bench) {
    constexpr int64_t side = 64, count = side * side;
    // The GPU's times are interpolated onto the CPU's clock, with a small error.
    constexpr int64_t slackNs = 200'000;
    Device& device = bench.device;
    std::vector<float> host(count, 1);
    float* in = bench.put(host);
    float* out = bench.room<float>(count);
    const std::pair<Activity::Kind, std::function<void()>> jobs[] = {
        {Activity::Kind::Kernel, [&] { device.launch(doubling(in, out, count)); }},
        {Activity::Kind::Kernel, [&] { device.multiply(blasCallFor(false, side, side, side, {in}, {in}, out)); }},
        {Activity::Kind::Fill, [&] { device.clear(out, count * 4); }},
        {Activity::Kind::Copy, [&] { device.upload(in, host.data(), count * 4); }},
        {Activity::Kind::Copy, [&] { device.download(host.data(), out, count * 4); }}};
    device.synchronize();
    if (const std::string problem = device.startTracing(); !problem.empty())
        return bench.judge(false, "tracing: " + problem);
    std::map<uint64_t, int64_t> givenAt;
    for (uint64_t owner = 1; owner <= 500; ++owner) {
        givenAt[owner] = monotonicNs();
        device.pushOwner(owner);
        jobs[owner % std::size(jobs)].second();
        device.popOwner();
    }
    const Activities activities = device.collect();
    const int64_t finished = monotonicNs();
    device.stopTracing();

    std::map<uint64_t, int64_t> unseen = givenAt;
    int unattributed = 0, outOfTime = 0;
    for (const Activity& activity : activities.timed) {
        const auto given = givenAt.find(activity.owner);
        if (given == givenAt.end()) {
            ++unattributed;
            continue;
        }
        if (activity.kind == jobs[activity.owner % std::size(jobs)].first)
            unseen.erase(activity.owner);
        outOfTime += activity.launchNs < given->second - slackNs || activity.startNs < activity.launchNs - slackNs ||
                     activity.endNs > finished + slackNs;
    }
    std::printf(
        "Tracing: %zu records; %d unattributed, %d dropped, %d untimed, %d out of time; %zu of %zu launches unseen\n",
        activities.timed.size(), unattributed, int(activities.dropped), int(activities.untimed), outOfTime,
        unseen.size(), givenAt.size());
    bench.judge(unattributed + activities.dropped + activities.untimed + outOfTime == 0 && unseen.empty(),
                "tracing: not every record belongs to its launch");
}

/// The median of five timings of `repeats` launches, in seconds for each.
double secondsPer(Device& device, int repeats, const std::function<void()>& launch) {
    std::array<double, 5> timings{};
    for (double& timing : timings) {
        device.synchronize();
        const int64_t start = monotonicNs();
        for (int repeat = 0; repeat < repeats; ++repeat)
            launch();
        device.synchronize();
        timing = static_cast<double>(monotonicNs() - start) / 1e9 / repeats;
    }
    std::ranges::sort(timings);
    return timings[2];
}

void measure(Bench& bench) {
    constexpr int64_t count = int64_t{1} << 26;
    Device& device = bench.device;
    float* in = bench.room<float>(count);
    float* out = bench.room<float>(count);
    device.clear(in, count * 4);
    const double copy = secondsPer(device, 10, [&] { device.copy(out, in, count * 4); });
    const double kernel = secondsPer(device, 10, [&] { device.launch(doubling(in, out, count)); });
    std::printf("Bandwidth: an elementwise kernel moves %.0f GB/s, %.2f of a device copy's %.0f GB/s\n",
                8e-9 * count / kernel, copy / kernel, 8e-9 * count / copy);

    const auto small = [&] {
        device.pushOwner(1);
        device.launch(doubling(in, out, 1024));
        device.popOwner();
    };
    const double plain = secondsPer(device, 2000, small);
    if (!device.startTracing().empty())
        return;
    const double traced = secondsPer(device, 2000, small);
    device.collect();
    device.stopTracing();
    std::printf("Overhead: a small launch takes %.2f µs traced and %.2f µs untraced, %.2f times as long\n",
                traced * 1e6, plain * 1e6, traced / plain);
}

} // namespace
} // namespace tfscope::cuda

int main(int argc, char** argv) {
    using namespace tfscope::cuda;
    if (argc != 2) {
        std::fputs("usage: tfscope-gpu-check PLUGIN\n", stderr);
        return 2;
    }
    try {
        Bench bench(openDevice(argv[1]));
        std::printf("Device: %s\n", bench.device.name().c_str());
        checkKernels(bench);
        checkAttribution(bench);
        checkAttribution(bench); // A second trace in one process is a case of its own.
        if (!bench.device.isEmulated())
            measure(bench);
        std::printf("%d checks passed, and %d failed\n", bench.passed, bench.failed);
        return bench.failed == 0 ? 0 : 1;
    } catch (const DeviceError& error) {
        std::fprintf(stderr, "tfscope-gpu-check: %s\n", error.what());
        return 125;
    }
}
