#include "session/process_ids.h"

#include "support/json_fields.h"

#include <fmt/core.h>

namespace tfscope::session {
namespace {

using support::Json;

/// Those from here on are the recorder's own, and so the run's already.
constexpr Id firstRecorderId = Id{1} << 32;

void translateAll(Json& value, IdKind kind, const IdTranslation& translate) {
    if (value.is_number_integer())
        value = translate(kind, value.get<Id>());
    else if (value.is_structured())
        for (Json& item : value)
            translateAll(item, kind, translate);
}

/// A field of one of these names holds ids, in whichever fact it is, unless it holds text.
void translateFields(Json& value, bool isLayer, const IdTranslation& translate) {
    static const std::map<std::string, IdKind, std::less<>> kinds{
        {"site", IdKind::Site},        {"sites", IdKind::Site},    {"function_site", IdKind::Site},
        {"python_site", IdKind::Site}, {"consumer", IdKind::Site}, {"compiled_at", IdKind::Site},
        {"readers", IdKind::Site},     {"cut", IdKind::Site},      {"tape", IdKind::Site},
        {"fork", IdKind::Site},        {"node", IdKind::Site},     {"function", IdKind::Function},
        {"object", IdKind::Object},    {"traces", IdKind::Trace},  {"op", IdKind::OpName},
        {"layer", IdKind::Layer},      {"layers", IdKind::Layer}};
    if (!value.is_structured())
        return;
    for (auto item = value.begin(); item != value.end(); ++item) {
        const auto kind =
            !value.is_object() ? kinds.end() : kinds.find(isLayer && item.key() == "parent" ? "layer" : item.key());
        if (kind == kinds.end())
            translateFields(*item, false, translate);
        else
            translateAll(*item, kind->second, translate);
    }
}

} // namespace

std::string translateFact(std::string_view kind, std::string_view data, const IdTranslation& translate) {
    Json json = support::parseJson(data);
    translateFields(json, kind == "layer", translate);
    return json.is_object() ? support::dumpJson(json) : std::string(data);
}

std::string translateDetails(std::string_view details, const IdTranslation& translate) {
    return translateFact("", details, translate);
}

void ProcessIds::addProcess(Id forkOf) {
    m_maps.emplace_back();
    m_forkOf.push_back(forkOf);
}

Id ProcessIds::operator()(IdKind kind, Id local) {
    if (local <= 0 || local >= firstRecorderId)
        return local;
    for (Id process = m_process; process; process = kind == IdKind::Track ? 0 : m_forkOf[process - 1]) {
        const auto& known = m_maps[process - 1][static_cast<size_t>(kind)];
        if (const auto found = known.find(local); found != known.end())
            return found->second;
        if (process == 1)
            return local;
    }
    return define(kind, local);
}

Id ProcessIds::define(IdKind kind, Id local) {
    if (m_process == 1 || local <= 0 || local >= firstRecorderId)
        return local;
    return map(kind).try_emplace(local, m_last + 1).second ? ++m_last : map(kind)[local];
}

bool ProcessIds::isNewTrack(Id local) const {
    return m_process > 1 && local > 0 && local < firstRecorderId &&
           !m_maps[m_process - 1][static_cast<size_t>(IdKind::Track)].contains(local);
}

bool ProcessIds::define(Site& site) {
    const Id local = site.id;
    site.caller = (*this)(IdKind::Site, site.caller);
    // A site comes after its caller.
    const Id fresh = m_process == 1 && site.caller < (Id{1} << 30) ? local : ++m_last;
    const auto [row, added] = m_sites.try_emplace({site.file, site.line, site.function, site.caller}, fresh, m_process);
    const bool isShared = !added && (m_process != 1 || row->second.second != 1);
    site.id = isShared ? row->second.first : fresh;
    if (site.id != local || m_process != 1)
        map(IdKind::Site)[local] = site.id;
    return !isShared;
}

bool ProcessIds::define(Function& function) {
    const Id local = function.id;
    const std::string name =
        fmt::format("{}:{} {} {}", function.file, function.line, function.qualifiedName, function.kerasStep);
    std::vector<Id>& known = m_functions[name];
    const size_t position = m_functionCounts[{m_process, name}]++;
    const bool isNew = position == known.size();
    if (isNew)
        known.push_back(m_process == 1 ? local : ++m_last);
    function.id = known[position];
    if (function.id != local || m_process != 1)
        map(IdKind::Function)[local] = function.id;
    return isNew;
}

} // namespace tfscope::session
