#include "report/memory_json.h"

#include <nlohmann/json.hpp>

#include <cmath>

namespace tfscope::report {
namespace {

using MemoryJson = nlohmann::ordered_json;

MemoryJson atSite(MemoryJson json, const session::Run& run, session::Id id) {
    const session::Site& site = run.site(id);
    json["file"] = site.line ? MemoryJson(run.shortPath(site.file)) : MemoryJson();
    json["line"] = site.line ? MemoryJson(site.line) : MemoryJson();
    return json;
}

MemoryJson stepPeakJson(const session::Run& run, const analysis::StepPeak& peak) {
    MemoryJson roles = MemoryJson::object();
    for (const analysis::MemoryRole role : analysis::allMemoryRoles)
        roles[std::string(nameOf(role))] = peak.bytesOf(role);
    MemoryJson tensors = MemoryJson::array();
    for (const analysis::LiveTensor& tensor : peak.tensors) {
        tensors.push_back(atSite({{"name", tensor.name},
                                  {"role", nameOf(tensor.role)},
                                  {"bytes", tensor.bytes},
                                  {"shape", tensor.shape},
                                  {"node", tensor.node},
                                  {"layer", tensor.layer}},
                                 run, tensor.site));
    }
    return {{"function", run.functionOf(run.trace(peak.trace)).name},
            {"source", std::array{"allocator", "xla", "computed"}.at(static_cast<size_t>(peak.source))},
            {"peak_bytes", peak.bytes},
            {"roles", std::move(roles)},
            {"tensors", std::move(tensors)}};
}

} // namespace

MemoryJson memoryJson(const ReportData& data) {
    const analysis::MemoryStudy& study = data.memory;
    const session::Run& run = data.run();
    if (study.use.samples.empty())
        return nullptr;
    MemoryJson holders = MemoryJson::array();
    for (const facts::MemoryHolder& holder : study.use.holders()) {
        holders.push_back(atSite({{"what", holder.name},
                                  {"sort", holder.sort},
                                  {"bytes", holder.bytes},
                                  {"items", holder.items},
                                  {"sampled", holder.sampled}},
                                 run, holder.site));
    }
    MemoryJson allocators = MemoryJson::object();
    for (const facts::Memory& sample : study.use.samples) {
        for (const facts::AllocatorUse& use : sample.allocators)
            allocators[use.device] = std::max(use.bytes, allocators.value(use.device, int64_t{0}));
    }
    MemoryJson modes = MemoryJson::object();
    for (const auto& [mode, bytes] : data.comparison ? data.comparison->peakBytes : std::map<analysis::Mode, int64_t>())
        modes[std::string(modeName(mode))] = bytes;
    return {{"peak_bytes", study.use.peakBytes},
            {"own_bytes", study.use.ownBytes},
            {"growth_bytes_per_step", study.growth ? std::llround(study.growth->bytesPerStep().value_or(0)) : 0},
            {"holders", std::move(holders)},
            {"allocators", std::move(allocators)},
            {"peak_bytes_by_mode", std::move(modes)},
            {"step", study.step ? stepPeakJson(run, *study.step) : MemoryJson()}};
}

} // namespace tfscope::report
