#include "analysis/fixes/splices.h"

#include "analysis/source_text.h"

#include <fmt/core.h>

#include <algorithm>

namespace tfscope::analysis {
namespace {

constexpr std::string_view tensorflowModules = "tensorflow tensorflow.compat.v1 tensorflow.compat.v2";

/// Whether code at that node finds the import under its name, and nothing else.
bool isInForce(const Syntax& alias, const Syntax& at) {
    const std::vector<const Syntax*>& bound = at.tree->bindings(alias.text, at);
    const bool hasRun = &alias.function() != &at.function() || &alias < &at;
    return hasRun && std::ranges::count(bound, &alias) > 0 &&
           std::ranges::all_of(bound, [&](const Syntax* each) { return each->imported == alias.imported; });
}

/// "tensorflow" for an import of "tensorflow.cast".
std::string_view moduleOf(const Syntax& alias) {
    return std::string_view(alias.imported).substr(0, alias.imported.rfind('.'));
}

std::string importedAs(const std::string& name, const Syntax& at) {
    for (const Syntax& alias : at.tree->nodes()) {
        if (alias.imported.empty() || !isInForce(alias, at))
            continue;
        if (isAmong(alias.imported, tensorflowModules))
            return alias.text + '.' + name;
        if (isAmong(moduleOf(alias), tensorflowModules) && alias.imported.ends_with('.' + name))
            return alias.text;
    }
    return {};
}

} // namespace

void Splices::replace(const Syntax& near, size_t start, size_t end, std::string text) {
    if (end < start || near.tree->text().substr(start, end - start).find('\n') != std::string_view::npos)
        refuse(m_evidence.obstacleAt(near, "goes on over several lines"));
    else
        m_splices[{near.tree->file(), start}] = {end - start, std::move(text)};
}

std::string Splices::function(const std::string& name, const Syntax& at) {
    if (std::string known = importedAs(name, at); !known.empty())
        return known;
    const auto nodes = at.tree->nodes();
    const bool isFree =
        std::ranges::none_of(nodes, [&](const Syntax& node) { return node.text == name && !node.is("Attribute"); });
    for (const Syntax& alias : nodes) {
        // Python 3.9 does not tell where in its statement a name is.
        if (isFree && alias.parent().is("ImportFrom") && isAmong(moduleOf(alias), tensorflowModules) &&
            alias.text != "*" && alias.start != alias.parent().start && isInForce(alias, at)) {
            std::string& added = m_splices[{at.tree->file(), alias.start}].second;
            replace(alias, alias.start, alias.start, containsWord(added, name) ? added : added + name + ", ");
            return name;
        }
    }
    refuse(m_evidence.obstacleAt(at, "has no name for TensorFlow in scope", "Import it there."));
    return name;
}

std::string Splices::dtype(const std::string& name, const Syntax& at) const {
    const std::string known = importedAs(name, at);
    return known.empty() ? '"' + name + '"' : known;
}

void Splices::refuse(Hazard obstacle) {
    if (!m_obstacle)
        m_obstacle = std::move(obstacle);
}

std::vector<LineEdit> Splices::edits() const {
    std::vector<LineEdit> edits;
    for (auto splice = m_splices.rbegin(); splice != m_splices.rend(); ++splice) {
        const auto& [file, offset] = splice->first;
        const std::string_view text = m_evidence.program.tree(file).text();
        const int line = 1 + static_cast<int>(std::ranges::count(text.substr(0, offset), '\n'));
        if (edits.empty() || edits.back().file != file || edits.back().line != line)
            edits.push_back(recordedLine(m_evidence, file, line));
        std::string& after = edits.back().after;
        after.replace(std::min(offset - offsetOfLine(text, line), after.size()), splice->second.first,
                      splice->second.second);
    }
    std::ranges::reverse(edits);
    return edits;
}

LineEdit recordedLine(Evidence& evidence, const std::string& file, int line) {
    const std::string text(sourceLine(evidence.run, file, line));
    return {file, line, text, text, evidence.program.tree(file).encoding(), !evidence.run.source(file)->cells.empty()};
}

} // namespace tfscope::analysis
