#include "analysis/outline.h"

#include <algorithm>

namespace tfscope::analysis {

const Outline::Scope* Outline::functionAt(int line) const {
    const auto found = std::find_if(scopes.rbegin(), scopes.rend(), [line](const Scope& scope) {
        return scope.kind == "def" && scope.firstLine <= line && line <= scope.endLine;
    });
    return found == scopes.rend() ? nullptr : &*found;
}

std::string Outline::pathOf(const Scope& scope) const {
    std::string path = scope.name;
    for (int outer = scope.parent; outer > 0; outer = scopes[outer].parent)
        path.insert(0, scopes[outer].name + '.');
    return path;
}

std::vector<const Outline::Loop*> Outline::loopsAround(int line) const {
    const Scope* function = functionAt(line);
    std::vector<const Loop*> around;
    for (const Loop& loop : loops) {
        if (loop.line <= line && line <= loop.endLine && (!function || loop.line > function->line))
            around.push_back(&loop);
    }
    return around;
}

std::vector<const Outline::Call*> Outline::callsOn(int line) const {
    std::vector<const Call*> found;
    for (const Call& call : calls) {
        if (call.line == line || call.calleeLine == line)
            found.push_back(&call);
    }
    return found;
}

std::optional<std::string> Outline::nameOfModule(std::string_view module, int scope) const {
    std::vector<std::string> hidden;
    for (int at = scope; at >= 0; at = scopes[at].parent) {
        if (at != scope && scopes[at].kind == "class") // A method does not see the names of its class.
            continue;
        hidden.insert(hidden.end(), scopes[at].names.begin(), scopes[at].names.end());
        for (const Import& import : imports) {
            if (import.scope == at && import.target != module)
                hidden.push_back(import.name);
        }
        for (const Import& import : imports) {
            if (import.scope == at && std::ranges::count(hidden, import.name) == 0)
                return import.name;
        }
    }
    return std::nullopt;
}

const Outline& Outlines::of(const std::string& file) {
    std::shared_ptr<const Outline>& outline = m_read[file];
    if (!outline) {
        const session::Source* source = m_run.source(file);
        outline = source ? outlineOf(*source) : std::make_shared<const Outline>();
    }
    return *outline;
}

} // namespace tfscope::analysis
