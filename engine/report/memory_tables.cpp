#include "report/memory_tables.h"

#include "report/terminal_text.h"
#include "support/format.h"

#include <fmt/format.h>

#include <cmath>

namespace tfscope::report {

using support::formatBytes;

namespace {

/// What tapes and functions keep lies inside TensorFlow.
std::string sizeOfHolder(const facts::MemoryHolder& holder) {
    if (holder.sort == "tapes" || holder.sort == "functions")
        return "unknown";
    return (holder.sampled ? "≈ " : "") + formatBytes(holder.bytes);
}

} // namespace

std::string memorySummary(const session::Run& run, const analysis::MemoryStudy& study) {
    std::string text = fmt::format("Peak {} resident", formatBytes(study.use.peakBytes));
    if (const std::optional<analysis::Growth>& growth = study.growth) {
        const std::optional<double> each = growth->bytesPerStep();
        text += fmt::format(", growing by {}{},", formatBytes(each ? std::llround(*each) : growth->bytes),
                            each ? " a step" : "");
    }
    return text + fmt::format(" on {}, without tfscope's own {}.", run.label(), formatBytes(study.use.ownBytes));
}

PlacedTable holderTable(const session::Run& run, const analysis::MemoryUse& use) {
    constexpr size_t mostHolders = 12;
    PlacedTable table{{"Held by", "At most", "Of", "Items", "Line"}, "lrlrl"};
    for (const facts::MemoryHolder& holder : use.holders()) {
        const session::Site& site = run.site(holder.site);
        if (table.rows.size() < mostHolders && (holder.bytes || holder.items))
            table.rows.push_back({{holder.name, sizeOfHolder(holder), holder.sort,
                                   holder.items ? support::formatCount(holder.items) : "",
                                   site.line ? run.place(site.file, site.line) : ""},
                                  0,
                                  site.file,
                                  site.line});
    }
    return table;
}

std::string stepPeakCaption(const session::Run& run, const analysis::StepPeak& peak) {
    return fmt::format("A call of {} peaks at {}, {}", run.functionOf(run.trace(peak.trace)).title(),
                       formatBytes(peak.bytes), peak.sourceText());
}

PlacedTable stepPeakTable(const session::Run& run, const analysis::StepPeak& peak, size_t most) {
    PlacedTable table{{"Alive at the peak", "Size", "Shape", "Layer", "Line"}, "lrlll"};
    for (const analysis::MemoryRole role : analysis::allMemoryRoles) {
        if (!peak.bytesOf(role))
            continue;
        table.rows.push_back(
            {.cells = {std::string(titleOf(role)), formatBytes(peak.bytesOf(role)), "", "", ""}, .marked = true});
        size_t listed = 0;
        for (const analysis::LiveTensor& tensor : peak.tensors) {
            const session::Site& site = run.site(tensor.site);
            if (tensor.role == role && listed++ < most)
                table.rows.push_back({{tensor.name, formatBytes(tensor.bytes), tensor.shape, tensor.layer,
                                       site.line ? run.place(site.file, site.line) : ""},
                                      1,
                                      site.file,
                                      site.line});
        }
    }
    return table;
}

std::string memoryText(const session::Run& run, const analysis::MemoryStudy& study) {
    constexpr size_t holdersShown = 3;
    constexpr int64_t notableBytes = 1'000'000;
    if (study.use.samples.empty())
        return {};
    std::string text = wrapped("Memory: ", memorySummary(run, study));
    std::vector<std::string> parts;
    for (const PlacedTable::Row& row : holderTable(run, study.use).rows) {
        if (parts.size() < holdersShown)
            parts.push_back(
                fmt::format("{} {}{}", row.cells[0], row.cells[1], row.line ? " (" + row.cells[4] + ")" : ""));
    }
    text += parts.empty() ? "" : wrapped("  Held by: ", fmt::format("{}.", fmt::join(parts, ", ")));
    if (!study.step || study.step->bytes < notableBytes)
        return text;
    parts.clear();
    for (const PlacedTable::Row& row : stepPeakTable(run, *study.step, 0).rows)
        parts.push_back(static_cast<char>(std::tolower(row.cells[0][0])) + row.cells[0].substr(1) + " " + row.cells[1]);
    return text + wrapped("  ", fmt::format("{}: {}.", stepPeakCaption(run, *study.step), fmt::join(parts, ", ")));
}

} // namespace tfscope::report
