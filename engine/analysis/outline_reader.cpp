#include "analysis/outline.h"

#include "support/child_program.h"
#include "support/engine_python.h"

#include <algorithm>
#include <mutex>

namespace tfscope::analysis {
namespace {

constexpr unsigned parsingSeconds = 20;
constexpr size_t mostRememberedTexts = 256;

/// A session can come from anywhere, so its indices and offsets are trusted only after this.
bool fitsText(const Outline& outline, size_t size) {
    for (int index = 0; index < std::ssize(outline.scopes); ++index) {
        if (outline.scopes[index].parent >= index)
            return false;
    }
    const auto hasScope = [&](const auto& row) { return row.scope >= 0 && row.scope < std::ssize(outline.scopes); };
    const auto isInOrder = [&](const Outline::Call& call) {
        std::vector<size_t> offsets{call.start};
        for (const Outline::Argument& argument : call.arguments)
            offsets.insert(offsets.end(), {argument.start, argument.valueStart, argument.valueEnd, argument.end});
        offsets.insert(offsets.end(), {call.end, size});
        return hasScope(call) && call.start < call.end && std::ranges::is_sorted(offsets);
    };
    return std::ranges::all_of(outline.imports, hasScope) && std::ranges::all_of(outline.loops, hasScope) &&
           std::ranges::all_of(outline.calls, isInOrder);
}

/// Null unless the JSON is an outline of a text of that size.
std::shared_ptr<const Outline> decodeOutline(std::string_view json, size_t size) {
    auto outline = std::make_shared<Outline>();
    try {
        support::readRecord(support::parseJson(json), *outline);
    } catch (const support::RecordError&) {
        return nullptr;
    }
    return fitsText(*outline, size) ? outline : nullptr;
}

std::shared_ptr<const Outline> parseWithPython(const session::Source& source) {
    const std::string request = support::dumpJson({{"text", source.text}, {"cells", source.cells}});
    // A running session is diagnosed again and again, and has no outlines until it ends.
    static std::mutex mutex;
    static std::map<std::string, std::shared_ptr<const Outline>> remembered;
    const std::lock_guard lock(mutex);
    if (const auto known = remembered.find(request); known != remembered.end())
        return known->second;
    const std::vector<std::string> command{support::enginePython(), "-I", "-S",
                                           support::workerEntry("outline_text.py")};
    const auto outline =
        decodeOutline(support::runProgram(command, request, parsingSeconds).output, source.text.size());
    if (remembered.size() >= mostRememberedTexts)
        remembered.clear();
    return remembered[request] = outline ? outline : std::make_shared<const Outline>();
}

} // namespace

std::shared_ptr<const Outline> outlineOf(const session::Source& source) {
    const std::shared_ptr<const Outline> stored = decodeOutline(source.outline, source.text.size());
    return stored ? stored : parseWithPython(source);
}

} // namespace tfscope::analysis
