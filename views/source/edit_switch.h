#pragma once

#include <QObject>

class QAction;
class QWidget;

namespace tfscope::views {

class CodeEditor;
class ScriptBuffer;
class Workbench;

/// Reading never edits: the script is locked until the user chooses to edit it, and again once it runs.
class EditSwitch : public QObject {
public:
    EditSwitch(Workbench& bench, ScriptBuffer& buffer, CodeEditor& editor);

    /// Checked while the script can be edited.
    QAction* action() const { return m_edit; }
    /// A strip that shows while there are unsaved edits. The caller places it.
    QWidget* unsavedStrip() const { return m_unsaved; }

private:
    void addCommands();
    void update();

    Workbench& m_bench;
    ScriptBuffer& m_buffer;
    CodeEditor& m_editor;
    QAction* m_edit;
    QAction* m_save = nullptr;
    QAction* m_undo = nullptr;
    QAction* m_redo = nullptr;
    QWidget* m_unsaved = nullptr;
    bool m_wasModified = false;
};

} // namespace tfscope::views
