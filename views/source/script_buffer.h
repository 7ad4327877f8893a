#pragma once

#include "common/workbench.h"
#include "source/script_file.h"

#include <QFileSystemWatcher>
#include <QTimer>

namespace tfscope::views {

class CodeEditor;

/// Keeps an editor and the script on disk in step: loads, saves, reloads what changed elsewhere, and keeps a copy of
/// unsaved edits, which comes back after a crash.
class ScriptBuffer : public QObject, public ScriptEditor {
    Q_OBJECT

public:
    ScriptBuffer(Workbench& bench, CodeEditor* editor);

    const QString& path() const { return m_path; }
    const ScriptFile& file() const { return m_file; }
    /// Why the script could not be read, if so.
    const QString& failure() const { return m_failure; }
    /// Whether saving it would keep all that the file holds.
    bool editable() const { return m_editable; }
    void discardEdits() { adopt(m_file); }

    /// An empty path closes it.
    void load(const QString& path);

    QString text() const override;
    void replaceText(const QString& text) override;
    bool modified() const override;
    bool save() override;
    bool confirmClose() override;

signals:
    void reloaded();

private:
    ScriptFile readFile() const;
    void adopt(ScriptFile file);
    void checkDisk();
    void watch();
    QString recoveryPath() const;
    void writeRecovery();
    void recover();

    Workbench& m_bench;
    CodeEditor* m_editor;
    QString m_path;
    QString m_failure;
    bool m_editable = false;
    ScriptFile m_file;
    QByteArray m_reportedBytes;
    QFileSystemWatcher m_watcher;
    QTimer m_diskTimer;
    QTimer m_recoveryTimer;
};

} // namespace tfscope::views
