#pragma once

#include "common/workbench.h"
#include "source/line_diff.h"

#include <QTimer>
#include <QWidget>

class QComboBox;
class QLabel;
class QStackedWidget;

namespace tfscope::views {

class EditSwitch;
class EmptyState;
class FindBar;
class MarkedEditor;
class ScriptBuffer;

/// The script, to edit, and the files that the session recorded, to read. Marks name lines as they were recorded, and
/// follow them through later edits.
class SourceView : public QWidget {
    Q_OBJECT

public:
    explicit SourceView(Workbench& bench);

    /// The one on show.
    MarkedEditor* editor() const;
    QAction* editAction() const;

private:
    void addCommands();
    void beginEditing();
    void connectEditor(MarkedEditor* editor);
    void openMenu(const QPoint& point);
    void listFiles();
    void showChosenFile();
    void followEdits();
    void decorate();
    void reveal(const Place& place);
    void toggleBreakpoint(int line);

    bool showsScript() const;
    const session::Source* recordedScript() const;
    /// The name that places have for the file on show.
    QString shownFile() const;
    Place placeOfLine(int line) const;
    int lineOfPlace(const Place& place) const;

    Workbench& m_bench;
    MarkedEditor* m_script;
    MarkedEditor* m_recorded;
    ScriptBuffer* m_buffer;
    QStackedWidget* m_editors;
    EmptyState* m_state;
    QComboBox* m_files;
    QLabel* m_caption;
    QWidget* m_bar;
    FindBar* m_find;
    EditSwitch* m_switch;
    QTimer m_editTimer;
    QStringList m_lastLines;
    std::vector<LineHunk> m_editsSinceRun;
    /// An opened session shows the script that it ran, even if the file has changed since.
    bool m_preferRecorded = false;
};

void installSource(Workbench& bench);

} // namespace tfscope::views
