#include "source/script_buffer.h"

#include "common/text.h"
#include "session/output_file.h"
#include "source/code_editor.h"
#include "support/files.h"

#include <QCryptographicHash>
#include <QDataStream>
#include <QDir>
#include <QMessageBox>
#include <QSaveFile>
#include <QStandardPaths>

namespace tfscope::views {
namespace {

QMessageBox::StandardButton askAboutScript(QWidget* parent, const QString& question,
                                           QMessageBox::StandardButtons buttons) {
    QMessageBox box(QMessageBox::Question, "tfscope", {}, buttons | QMessageBox::Cancel, parent);
    box.setTextFormat(Qt::PlainText);
    box.setText(question);
    return QMessageBox::StandardButton(box.exec());
}

} // namespace

ScriptBuffer::ScriptBuffer(Workbench& bench, CodeEditor* editor) : QObject(editor), m_bench(bench), m_editor(editor) {
    // Editors write a file in several steps, so wait for the last.
    m_diskTimer.setSingleShot(true);
    m_diskTimer.setInterval(100);
    connect(&m_diskTimer, &QTimer::timeout, this, &ScriptBuffer::checkDisk);
    connect(&m_watcher, &QFileSystemWatcher::fileChanged, &m_diskTimer, qOverload<>(&QTimer::start));
    connect(&m_watcher, &QFileSystemWatcher::directoryChanged, this, [this] {
        if (m_watcher.files().isEmpty())
            m_diskTimer.start();
    });

    m_recoveryTimer.setSingleShot(true);
    m_recoveryTimer.setInterval(300);
    connect(&m_recoveryTimer, &QTimer::timeout, this, &ScriptBuffer::writeRecovery);
    connect(editor, &QPlainTextEdit::textChanged, this, [this] {
        if (!m_recoveryTimer.isActive())
            m_recoveryTimer.start();
    });
}

ScriptFile ScriptBuffer::readFile() const {
    return {QByteArray::fromStdString(support::readFile(m_path.toStdString())),
            m_path.endsWith(".ipynb", Qt::CaseInsensitive)};
}

void ScriptBuffer::load(const QString& path) {
    m_path = path;
    m_failure.clear();
    m_file = {};
    if (const QStringList watched = m_watcher.files() + m_watcher.directories(); !watched.isEmpty())
        m_watcher.removePaths(watched);
    try {
        if (!path.isEmpty())
            m_file = readFile();
    } catch (const std::exception& error) {
        m_failure = tr("Cannot open %1: %2.").arg(path, qs(error.what()));
        m_bench.notify({Notice::Level::Error, m_failure});
    }
    m_editor->load(m_file.content());
    // Qt's editor cannot hold a few characters, such as U+2029, and saving would lose them.
    m_editable = !path.isEmpty() && m_failure.isEmpty() && text() == m_file.content().text;
    if (!path.isEmpty()) {
        watch();
        recover();
    }
    emit reloaded();
}

void ScriptBuffer::watch() {
    // Replacing a file ends the watch on it, and only its folder tells when it is back.
    if (m_watcher.files().isEmpty() && QFileInfo::exists(m_path))
        m_watcher.addPath(m_path);
    if (m_watcher.directories().isEmpty())
        m_watcher.addPath(QFileInfo(m_path).absolutePath());
}

void ScriptBuffer::adopt(ScriptFile file) {
    m_file = std::move(file);
    m_editor->replaceText(m_file.content().text);
    m_editor->setCells(m_file.content().cells);
    m_editor->document()->setModified(false);
    writeRecovery();
    emit reloaded();
}

void ScriptBuffer::checkDisk() {
    if (m_path.isEmpty())
        return;
    watch();
    ScriptFile file;
    try {
        file = readFile();
    } catch (const std::exception&) {
        return; // Gone or half written. The editor keeps what it has, and Save writes that back.
    }
    if (!m_failure.isEmpty()) {
        load(m_path);
    } else if (file.content() == m_file.content()) {
        m_file = std::move(file);
    } else if (!modified()) {
        adopt(std::move(file));
        m_bench.showStatus(tr("Reloaded %1").arg(QFileInfo(m_path).fileName()));
    } else if (std::exchange(m_reportedBytes, file.bytes()) != file.bytes()) {
        m_bench.notify(
            {.level = Notice::Level::Warning,
             .text = tr("%1 has changed on disk, and you have unsaved edits.").arg(QFileInfo(m_path).fileName()),
             .actionText = tr("Reload"),
             .action = [this] {
                 m_editor->document()->setModified(false);
                 checkDisk();
             }});
    }
}

QString ScriptBuffer::text() const {
    return m_editor->content().text;
}

void ScriptBuffer::replaceText(const QString& text) {
    if (m_editable)
        m_editor->replaceText(text);
}

bool ScriptBuffer::modified() const {
    return m_editor->document()->isModified();
}

bool ScriptBuffer::save() {
    if (m_path.isEmpty() || !m_editable)
        return false;
    const QString name = QFileInfo(m_path).fileName();
    try {
        if (QFileInfo::exists(m_path)) {
            if (!QFileInfo(m_path).isWritable())
                throw std::runtime_error("the file is read-only. Make it writable, or edit a copy");
            ScriptFile onDisk = readFile();
            if (onDisk.content() == m_file.content())
                m_file = std::move(onDisk);
            else if (askAboutScript(m_editor, tr("%1 has changed on disk. Replace it with your version?").arg(name),
                                    QMessageBox::Save) != QMessageBox::Save)
                return false;
        }
        session::writeOutputFile(m_path.toStdString(), m_file.encode(m_editor->content()).toStdString());
        m_file = readFile();
    } catch (const std::exception& error) {
        QString reason = qs(error.what());
        m_bench.notify(
            {Notice::Level::Error, tr("Cannot save %1: %2").arg(name, reason.endsWith('.') ? reason : reason + '.')});
        return false;
    }
    m_editor->document()->setModified(false);
    writeRecovery();
    m_bench.showStatus(tr("Saved %1").arg(name));
    return true;
}

bool ScriptBuffer::confirmClose() {
    if (!modified())
        return true;
    const auto answer = askAboutScript(m_editor, tr("Save your changes to %1?").arg(QFileInfo(m_path).fileName()),
                                       QMessageBox::Save | QMessageBox::Discard);
    if (answer == QMessageBox::Discard)
        adopt(m_file);
    return answer == QMessageBox::Discard || (answer == QMessageBox::Save && save());
}

QString ScriptBuffer::recoveryPath() const {
    return QStandardPaths::writableLocation(QStandardPaths::AppDataLocation) + "/unsaved/" +
           QCryptographicHash::hash(m_path.toUtf8(), QCryptographicHash::Sha1).toHex();
}

void ScriptBuffer::writeRecovery() {
    m_recoveryTimer.stop();
    if (m_path.isEmpty() || !m_editable)
        return;
    if (!modified()) {
        QFile::remove(recoveryPath());
        return;
    }
    QDir().mkpath(QFileInfo(recoveryPath()).path());
    QSaveFile file(recoveryPath());
    const ScriptText content = m_editor->content();
    if (file.open(QIODevice::WriteOnly)) {
        file.setPermissions(QFile::ReadOwner | QFile::WriteOwner);
        QDataStream stream(&file);
        stream << m_file.content().text << content.text << QList<int>(content.cells.begin(), content.cells.end());
    }
    if (!file.commit())
        m_bench.showStatus(tr("Cannot keep a copy of your unsaved edits: %1").arg(file.errorString()));
}

void ScriptBuffer::recover() {
    QFile file(recoveryPath());
    if (!m_editable || !file.open(QIODevice::ReadOnly))
        return;
    QString base;
    QString edited;
    QList<int> cells;
    QDataStream stream(&file);
    stream >> base >> edited >> cells;
    if (stream.status() != QDataStream::Ok || edited == text())
        return;
    m_editor->replaceText(edited);
    m_editor->setCells({cells.begin(), cells.end()});
    const QString caution =
        base == m_file.content().text ? "" : tr(" The file has changed on disk since you made them.");
    m_bench.notify({.level = Notice::Level::Warning,
                    .text = tr("Your unsaved edits to %1 were restored.").arg(QFileInfo(m_path).fileName()) + caution,
                    .actionText = tr("Discard them"),
                    .action = [this] { adopt(m_file); }});
}

} // namespace tfscope::views
