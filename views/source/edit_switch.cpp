#include "source/edit_switch.h"

#include "common/cards.h"
#include "common/text.h"
#include "source/code_editor.h"
#include "source/script_buffer.h"

#include <QAction>
#include <QLabel>
#include <QPushButton>

namespace tfscope::views {

EditSwitch::EditSwitch(Workbench& bench, ScriptBuffer& buffer, CodeEditor& editor)
    : QObject(&editor), m_bench(bench), m_buffer(buffer), m_editor(editor),
      m_edit(new QAction(theme::icon("edit"), tr("&Edit the Script"), this)) {
    m_edit->setCheckable(true);
    m_edit->setShortcut(Qt::Key_F2);
    m_edit->setToolTip(tr("Edit the script, or lock it again (F2)"));
    addCommands();

    auto* save = new QPushButton(tr("Save"));
    auto* discard = new QPushButton(tr("Discard"));
    m_unsaved = new Callout(Colour::Warning, {plainLabel(tr("Unsaved edits. Running saves them.")), save, discard});
    m_unsaved->setObjectName("unsavedEdits");
    connect(save, &QPushButton::clicked, m_save, &QAction::trigger);
    connect(discard, &QPushButton::clicked, &buffer, &ScriptBuffer::discardEdits);

    const auto lock = [this] { m_edit->setChecked(false); };
    connect(&bench, &Workbench::scriptChanged, this, lock);
    connect(&bench.runner(), &Runner::started, this, lock);
    connect(&editor, &CodeEditor::escapePressed, this, lock);
    connect(&editor, &CodeEditor::typedWhileLocked, this, [this] {
        if (m_buffer.editable())
            m_bench.showStatus(tr("The source is read-only. Press F2 to edit it."));
    });
    connect(m_edit, &QAction::toggled, this, &EditSwitch::update);
    connect(&buffer, &ScriptBuffer::reloaded, this, &EditSwitch::update);
    connect(&editor, &QPlainTextEdit::undoAvailable, this, &EditSwitch::update);
    connect(&editor, &QPlainTextEdit::redoAvailable, this, &EditSwitch::update);
    connect(&editor, &QPlainTextEdit::modificationChanged, this, &EditSwitch::update);
    update();
}

void EditSwitch::addCommands() {
    const auto add = [this](const QString& text, const QKeySequence& keys, Menu menu, int order, auto slot) {
        auto* action = new QAction(text, this);
        action->setShortcut(keys);
        connect(action, &QAction::triggered, this, slot);
        m_bench.addCommand({action, menu, order});
        return action;
    };
    m_bench.addCommand({m_edit, Menu::Edit, 0});
    m_save = add(tr("&Save Script"), QKeySequence::Save, Menu::File, 100, [this] { m_buffer.save(); });
    m_undo = add(tr("&Undo"), QKeySequence::Undo, Menu::Edit, 1, [this] { m_editor.undo(); });
    m_redo = add(tr("&Redo"), QKeySequence::Redo, Menu::Edit, 2, [this] { m_editor.redo(); });
}

void EditSwitch::update() {
    const bool editing = m_edit->isChecked() && m_buffer.editable();
    if (m_editor.isReadOnly() == editing)
        m_editor.setLocked(!editing);
    m_edit->setEnabled(m_buffer.editable());
    m_edit->setIconText(editing ? tr("Editing") : tr("Edit"));
    m_save->setEnabled(m_buffer.modified());
    m_undo->setEnabled(editing && m_editor.document()->isUndoAvailable());
    m_redo->setEnabled(editing && m_editor.document()->isRedoAvailable());
    m_unsaved->setHidden(!m_buffer.modified());
    if (std::exchange(m_wasModified, m_buffer.modified()) != m_buffer.modified()) {
        m_bench.setBadge("source", m_wasModified ? "●" : "");
        emit m_bench.modifiedChanged(m_wasModified);
    }
}

} // namespace tfscope::views
