#include "analysis/profile/wall_shares.h"

#include "analysis/profile/op_profile.h"
#include "formats/op_traits.h"

#include <algorithm>

namespace tfscope::analysis {
namespace {

void addSharesOfCall(const session::Call& call, const std::vector<session::Op>& ops, WallShares& shares) {
    struct Moment {
        int64_t ns;
        int step; ///< 1 as the op starts, and -1 as it ends.
        session::Id name;
    };
    std::vector<Moment> moments;
    for (const session::Op& op : ops) {
        const int64_t startNs = std::min(std::max(op.startNs, call.executeNs), call.endNs);
        moments.push_back({startNs, 1, op.name});
        moments.push_back({std::max(std::min(op.endNs, call.endNs), startNs), -1, op.name});
    }
    std::ranges::stable_sort(moments, {}, &Moment::ns);
    // What an op that ran from the call's start would have been given so far.
    double givenNs = 0;
    int64_t lastNs = 0;
    int running = 0;
    for (const Moment& moment : moments) {
        givenNs += running > 0 ? static_cast<double>(moment.ns - lastNs) / running : 0;
        lastNs = moment.ns;
        running += moment.step;
        WallShares::Share& share = shares.byName[moment.name];
        share.ns -= moment.step * givenNs;
        share.runs += moment.step > 0;
    }
}

} // namespace

WallShares shareWallTime(const session::Session& session, const session::Run& run,
                         std::span<const session::Call> calls) {
    WallShares shares{.onGpu = !calls.empty() && hasGpuTimes(run, calls.front().trace)};
    for (const session::Call& call : calls) {
        std::vector<session::Op> ops = session.opsOfCall(run.id, call.id);
        std::erase_if(ops, [&](const session::Op& op) {
            const session::OpName& name = run.opName(op.name);
            return ranOnGpu(name) != shares.onGpu || formats::runsBodies(formats::opKind(name.type));
        });
        if (ops.empty())
            continue;
        ++shares.calls;
        shares.callNs += static_cast<double>(call.endNs - call.executeNs);
        addSharesOfCall(call, ops, shares);
    }
    const auto count = static_cast<double>(std::max<int64_t>(1, shares.calls));
    shares.callNs /= count;
    for (auto& [name, share] : shares.byName)
        share = {std::max(0.0, share.ns) / count, share.runs / count};
    return shares;
}

} // namespace tfscope::analysis
