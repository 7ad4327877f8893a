#include "analysis/profile/op_table.h"

#include "analysis/timing/statistics.h"

#include <algorithm>
#include <tuple>

namespace tfscope::analysis {
namespace {

/// The device, function, node, type, file and line, as far as the grouping tells them apart.
using OpRowKey = std::tuple<bool, session::Id, std::string, std::string, std::string, int>;

struct OpRowParts {
    OpRow row;
    int64_t longestNs = -1;
    std::vector<const std::vector<float>*> durations;
};

OpRow rowOfOpName(const session::OpName& name, OpGrouping grouping, const session::Run& run, const OpSites& sites) {
    OpSite origin = sites.of(run, name);
    const session::Site& site = run.site(origin.site);
    return {.node = grouping == OpGrouping::Node ? name.node : "",
            .type = grouping == OpGrouping::Line ? "" : name.type,
            .trace = name.trace,
            .tracedNode = std::move(origin.node),
            .file = site.file,
            .line = site.line,
            .gpu = ranOnGpu(name)};
}

OpRowKey keyOfOpRow(const OpRow& row, OpGrouping grouping, const session::Run& run) {
    if (grouping == OpGrouping::Type)
        return {row.gpu, 0, "", row.type, "", 0};
    // The traces of one function share their node names, and are added up where they share the line too.
    const session::Id function = grouping == OpGrouping::Node ? run.functionOf(run.trace(row.trace)).id : 0;
    return {row.gpu, function, row.node, row.type, row.file, row.line};
}

void addToOpRow(OpRowParts& parts, const OpRow& member, const OpProfile::Entry& entry) {
    OpRow& row = parts.row;
    row.time += entry.time;
    parts.durations.push_back(&entry.durations);
    if (row.line != member.line || row.file != member.file)
        row.line = 0;
    if (entry.time.totalNs > parts.longestNs) {
        parts.longestNs = entry.time.totalNs;
        row.trace = member.trace;
        row.tracedNode = member.tracedNode;
    }
}

OpRow finishOpRow(OpRowParts parts, const OpProfile& profile) {
    OpRow& row = parts.row;
    const int64_t wholeNs = profile.device(row.gpu).totalNs;
    row.share = wholeNs > 0 ? static_cast<double>(row.time.totalNs) / static_cast<double>(wholeNs) : 0;
    std::vector<double> sorted;
    for (const std::vector<float>* durations : parts.durations)
        sorted.insert(sorted.end(), durations->begin(), durations->end());
    if (!sorted.empty()) {
        std::sort(sorted.data(), sorted.data() + sorted.size());
        row.medianNs = quantile(sorted, 0.5);
        row.p95Ns = quantile(sorted, 0.95);
    }
    return std::move(row);
}

} // namespace

OpTable tabulateOps(const OpProfile& profile, OpGrouping grouping, const session::Run& run, const OpSites& sites) {
    std::map<OpRowKey, OpRowParts> groups;
    for (const auto& [name, entry] : profile.byName) {
        const OpRow member = rowOfOpName(run.opName(name), grouping, run, sites);
        OpRowParts& parts = groups.try_emplace(keyOfOpRow(member, grouping, run), OpRowParts{member}).first->second;
        addToOpRow(parts, member, entry);
        if (const auto calls = profile.calls.find(run.functionOf(run.trace(member.trace)).id);
            calls != profile.calls.end())
            parts.row.perStepNs = parts.row.perStepNs.value_or(0) +
                                  static_cast<double>(entry.time.totalNs) / static_cast<double>(calls->second);
    }
    OpTable table{.cpu = profile.cpu, .gpu = profile.gpu};
    table.rows.reserve(groups.size());
    for (auto& [key, parts] : groups)
        table.rows.push_back(finishOpRow(std::move(parts), profile));
    std::ranges::stable_sort(table.rows, std::greater(), [](const OpRow& row) { return row.time.totalNs; });
    return table;
}

} // namespace tfscope::analysis
