#include "report/sarif_report.h"

#include "analysis/findings/kinds.h"
#include "support/json_fields.h"
#include "support/version.h"

#include <fmt/core.h>

#include <algorithm>

namespace tfscope::report {
namespace {

using support::Json;

std::string uriOfPath(std::string_view path) {
    std::string uri;
    for (const unsigned char c : path) {
        const bool isPlain =
            (c < 0x80 && std::isalnum(c)) || std::string_view("/-._~").find(char(c)) != std::string::npos;
        uri += isPlain ? std::string(1, static_cast<char>(c)) : fmt::format("%{:02X}", c);
    }
    return uri;
}

/// In a message, "[text](target)" is a link and "{0}" a placeholder. A script's text must be neither.
Json sarifMessage(std::string_view text) {
    std::string escaped;
    for (const char c : text) {
        if (c == '[' || c == ']' || c == '\\')
            escaped += '\\';
        escaped.append(c == '{' || c == '}' ? 2 : 1, c);
    }
    return {{"text", escaped}};
}

class SarifWriter {
public:
    SarifWriter(const analysis::Diagnosis& diagnosis, const std::string& root)
        : m_diagnosis(diagnosis), m_run(*diagnosis.run), m_root(root.ends_with('/') ? root : root + '/') {}

    Json log(const std::vector<JudgedFinding>& findings, const std::string& obstacle) const {
        Json results = Json::array();
        for (const auto& [finding, fails] : findings)
            results.push_back(result(finding, fails));
        const Json driver{{"name", "tfscope"}, {"version", support::releaseVersion()}, {"rules", rules()}};
        const Json run{{"tool", {{"driver", driver}}},
                       {"originalUriBaseIds", {{"SRCROOT", {{"uri", "file://" + uriOfPath(m_root)}}}}},
                       {"invocations", Json::array({invocation(obstacle)})},
                       {"results", std::move(results)},
                       {"properties", {{"measuredOn", m_run.label()}}}};
        return {
            {"$schema", "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"},
            {"version", "2.1.0"},
            {"runs", Json::array({run})}};
    }

private:
    static Json rules() {
        Json all = Json::array();
        for (const analysis::FindingKind* kind : analysis::kinds::all) {
            all.push_back({{"id", kind->name},
                           {"shortDescription", {{"text", kind->title}}},
                           {"fullDescription", {{"text", kind->redactedMessage}}},
                           {"help", {{"text", kind->redactedFix}}}});
        }
        return all;
    }

    Json invocation(const std::string& obstacle) const {
        Json notes = Json::array();
        if (!obstacle.empty())
            notes.push_back({{"level", "error"}, {"message", sarifMessage("Could not check: " + obstacle)}});
        for (const analysis::NotSeen& gap : m_diagnosis.notSeen)
            notes.push_back({{"level", "warning"}, {"message", sarifMessage("Not seen: " + gap.message)}});
        return {{"executionSuccessful", obstacle.empty()}, {"toolExecutionNotifications", std::move(notes)}};
    }

    bool isNotebook(const std::string& file) const {
        const session::Source* source = m_run.source(file);
        return source && !source->cells.empty();
    }

    /// The lines of a notebook's code are not those of its file, so its messages name the cell instead.
    Json location(const std::string& file, int line) const {
        const bool isBelow = file.starts_with(m_root);
        Json artifact{{"uri", isBelow                 ? uriOfPath(file.substr(m_root.size()))
                              : file.starts_with('/') ? "file://" + uriOfPath(file)
                                                      : uriOfPath(file)}};
        if (isBelow)
            artifact["uriBaseId"] = "SRCROOT";
        const Json region{{"startLine", isNotebook(file) ? 1 : std::max(line, 1)}};
        return {{"physicalLocation", {{"artifactLocation", std::move(artifact)}, {"region", region}}}};
    }

    std::string cellOf(const std::string& file, int line) const {
        return isNotebook(file) ? m_run.place(file, line) + ": " : "";
    }

    Json result(const analysis::Finding& finding, bool fails) const {
        const auto& kinds = analysis::kinds::all;
        const std::string text = fmt::format("{}{}{}{}{}", cellOf(finding.file, finding.line), finding.message,
                                             finding.costNs ? " Measured on " + m_run.label() + "." : "",
                                             finding.fix.empty() ? "" : "\nFix: ", finding.fix);
        const bool isNote = finding.severity == analysis::Severity::Note;
        Json found{
            {"ruleId", finding.kind->name},
            {"ruleIndex", std::ranges::find(kinds, finding.kind) - kinds.begin()},
            {"level", fails    ? "error"
                      : isNote ? "note"
                               : "warning"},
            {"message", sarifMessage(text)},
            {"locations", Json::array({location(finding.file.empty() ? m_run.script : finding.file, finding.line)})},
            {"properties", {{"severity", nameOf(finding.severity)}}}};
        for (const analysis::RelatedPlace& place : finding.related) {
            Json related = location(place.file, place.line);
            related["id"] = found["relatedLocations"].size();
            related["message"] = sarifMessage(cellOf(place.file, place.line) + place.text);
            found["relatedLocations"].push_back(std::move(related));
        }
        return found;
    }

    const analysis::Diagnosis& m_diagnosis;
    const session::Run& m_run;
    std::string m_root;
};

} // namespace

std::string sarifReport(const analysis::Diagnosis& diagnosis, const std::vector<JudgedFinding>& findings,
                        const std::string& root, const std::string& obstacle) {
    return SarifWriter(diagnosis, root).log(findings, obstacle).dump(2, ' ', false, Json::error_handler_t::replace) +
           '\n';
}

} // namespace tfscope::report
