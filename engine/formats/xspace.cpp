#include "formats/xspace.h"

#include "formats/format_error.h"
#include "xspace.pb.h"

#include <algorithm>
#include <limits>

namespace tfscope::formats {
namespace {

constexpr int64_t latestProfileNs = int64_t{1} << 61;
constexpr int maxSharedStats = 16;

ProfileStat decodeStat(const proto::XStat& stat, const proto::XPlane& plane) {
    const auto nameOf = [&](int64_t id) -> std::string_view {
        const auto found = plane.stat_metadata().find(id);
        return found == plane.stat_metadata().end() ? std::string_view() : found->second.name();
    };
    ProfileStat decoded;
    decoded.name = nameOf(stat.metadata_id());
    switch (stat.value_case()) {
    case proto::XStat::kUint64Value: decoded.number = static_cast<int64_t>(stat.uint64_value()); break;
    case proto::XStat::kInt64Value: decoded.number = stat.int64_value(); break;
    case proto::XStat::kStrValue: decoded.text = stat.str_value(); break;
    case proto::XStat::kBytesValue: decoded.text = stat.bytes_value(); break;
    case proto::XStat::kRefValue: decoded.text = nameOf(static_cast<int64_t>(stat.ref_value())); break;
    case proto::XStat::VALUE_NOT_SET: break;
    }
    return decoded;
}

ProfileLine decodeProfileLine(const proto::XLine& line, const proto::XPlane& plane) {
    ProfileLine decoded{line.id(), line.name(), {}};
    const int64_t base = std::clamp<int64_t>(line.timestamp_ns(), 0, latestProfileNs);
    decoded.events.reserve(line.events_size());
    for (const proto::XEvent& event : line.events()) {
        const auto metadata = plane.event_metadata().find(event.metadata_id());
        if (metadata == plane.event_metadata().end())
            continue;
        ProfileEvent& added = decoded.events.emplace_back();
        added.name = metadata->second.name();
        added.startNs = base + event.offset_ps() / 1000;
        added.endNs = added.startNs + std::max<int64_t>(event.duration_ps(), 0) / 1000;
        for (const proto::XStat& stat : event.stats())
            added.stats.push_back(decodeStat(stat, plane));
        for (int i = 0; i < std::min(metadata->second.stats_size(), maxSharedStats); ++i)
            added.stats.push_back(decodeStat(metadata->second.stats(i), plane));
    }
    std::ranges::stable_sort(decoded.events, [](const ProfileEvent& a, const ProfileEvent& b) {
        return a.startNs != b.startNs ? a.startNs < b.startNs : a.endNs > b.endNs;
    });
    return decoded;
}

} // namespace

std::optional<int64_t> ProfileEvent::number(std::string_view stat) const {
    const auto found = std::ranges::find(stats, stat, &ProfileStat::name);
    return found == stats.end() ? std::nullopt : found->number;
}

std::string_view ProfileEvent::text(std::string_view stat) const {
    const auto found = std::ranges::find(stats, stat, &ProfileStat::name);
    return found == stats.end() ? std::string_view() : found->text;
}

Profile decodeXSpace(std::string_view bytes) {
    auto space = std::make_shared<proto::XSpace>();
    if (bytes.size() > std::numeric_limits<int>::max() ||
        !space->ParseFromArray(bytes.data(), static_cast<int>(bytes.size())))
        throw FormatError("The profile is not an XSpace, or is damaged.");

    Profile profile;
    profile.errors.assign(space->errors().begin(), space->errors().end());
    profile.errors.insert(profile.errors.end(), space->warnings().begin(), space->warnings().end());
    for (const proto::XPlane& plane : space->planes()) {
        ProfilePlane& decoded = profile.planes.emplace_back();
        decoded.name = plane.name();
        for (const proto::XLine& line : plane.lines())
            decoded.lines.push_back(decodeProfileLine(line, plane));
        for (const auto& entry : plane.event_metadata()) {
            for (const proto::XStat& stat : entry.second.stats()) {
                if (const ProfileStat program = decodeStat(stat, plane); program.name == "Hlo Proto")
                    profile.programs[entry.first] = program.text;
            }
        }
    }
    profile.storage = std::move(space);
    return profile;
}

} // namespace tfscope::formats
