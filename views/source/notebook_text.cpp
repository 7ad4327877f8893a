#include "source/notebook_text.h"

#include <nlohmann/json.hpp>

namespace tfscope::views {
namespace {

using NotebookJson = nlohmann::ordered_json;

NotebookJson parseNotebook(const QString& json) {
    constexpr int deepest = 200;
    const auto limitDepth = [](int depth, NotebookJson::parse_event_t, NotebookJson&) {
        if (depth > deepest)
            throw std::runtime_error("it is nested more than 200 deep, which no notebook is");
        return true;
    };
    NotebookJson notebook = NotebookJson::parse(json.toStdString(), limitDepth, false);
    if (notebook.is_discarded())
        throw std::runtime_error("it is not valid JSON, so the notebook is cut off or damaged");
    if (!notebook.is_object() || !notebook.contains("cells") || !notebook["cells"].is_array())
        throw std::runtime_error("it has no list of cells. Save it as a version 4 notebook");
    return notebook;
}

std::vector<NotebookJson*> codeCellsOf(NotebookJson& notebook) {
    std::vector<NotebookJson*> cells;
    for (NotebookJson& cell : notebook["cells"]) {
        if (cell.is_object() && cell.contains("cell_type") && cell["cell_type"] == "code")
            cells.push_back(&cell);
    }
    return cells;
}

QStringList linesOfCell(const NotebookJson& cell) {
    QString text;
    // A string iterates as itself, so this reads both forms of a source.
    for (const NotebookJson& piece : cell.value("source", NotebookJson()))
        text += QString::fromStdString(piece.is_string() ? piece.get<std::string>() : "");
    text.replace("\r\n", "\n").replace('\r', '\n');
    if (text.endsWith('\n'))
        text.chop(1);
    return text.split('\n');
}

} // namespace

ScriptText codeOfNotebook(const QString& json) {
    NotebookJson notebook = parseNotebook(json);
    QStringList lines;
    std::vector<int> starts;
    for (const NotebookJson* cell : codeCellsOf(notebook)) {
        starts.push_back(int(lines.size()) + 1);
        lines += linesOfCell(*cell);
    }
    return {lines.join('\n') + '\n', starts};
}

QString notebookWithCode(const QString& json, const ScriptText& code) {
    NotebookJson notebook = parseNotebook(json);
    const std::vector<NotebookJson*> cells = codeCellsOf(notebook);
    if (cells.empty() || cells.size() != code.cells.size())
        throw std::runtime_error("its cells are no longer those that were edited. Copy your code, and reload it");
    const QStringList all = (code.text.endsWith('\n') ? code.text.chopped(1) : code.text).split('\n');
    for (size_t i = 0; i < cells.size(); ++i) {
        const int first = i == 0 ? 0 : code.cells[i] - 1;
        const QStringList lines = all.mid(first, i + 1 < cells.size() ? code.cells[i + 1] - 1 - first : -1);
        if (lines == linesOfCell(*cells[i]))
            continue;
        NotebookJson source = NotebookJson::array();
        for (qsizetype line = 0; line < lines.size(); ++line)
            source.push_back((line + 1 < lines.size() ? lines[line] + '\n' : lines[line]).toStdString());
        (*cells[i])["source"] = source;
    }
    const int indent = json.startsWith("{\n") ? int(json.indexOf('"')) - 2 : -1;
    return QString::fromStdString(notebook.dump(indent)) + (json.endsWith('\n') ? "\n" : "");
}

} // namespace tfscope::views
