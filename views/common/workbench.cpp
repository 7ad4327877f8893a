#include "common/workbench.h"

#include "common/source_marks.h"
#include "formats/file_kind.h"

#include <QAction>
#include <QFileInfo>
#include <QObjectCleanupHandler>
#include <QWidget>

namespace tfscope::views {
namespace {

template <class Item>
void insertInOrder(std::vector<Item>& items, const Item& item) {
    items.insert(std::ranges::upper_bound(items, item.order, {}, &Item::order), item);
}

/// Why the path is no script, or nothing if it may be one.
QString whyNoScript(const QFileInfo& info) {
    constexpr qint64 largestScript = qint64{64} << 20;
    if (info.isDir())
        return Workbench::tr("it is a folder with no saved_model.pb in it");
    if (!info.isFile())
        return Workbench::tr("it is not a regular file");
    QFile file(info.filePath());
    if (!file.open(QIODevice::ReadOnly))
        return file.errorString().toLower();
    if (file.read(8192).contains('\0'))
        return Workbench::tr("it is not a script, notebook, session, GraphDef or SavedModel");
    if (info.size() > largestScript)
        return Workbench::tr("a script or notebook may have up to 64 MB");
    return {};
}

} // namespace

Workbench::Workbench()
    : m_selection(m_document), m_marks(std::make_unique<SourceMarks>()),
      m_owned(std::make_unique<QObjectCleanupHandler>()) {
    connect(&m_document, &Document::changed, this, &Workbench::adoptSessionScript);
    connect(&m_document, &Document::failed, this, [this](const QString& message) {
        notify({Notice::Level::Error, message});
    });
    connect(&m_runner, &Runner::started, this, [this] { m_document.follow(m_runner.sessionPath()); });
    connect(&m_runner, &Runner::finished, this, [this](int, const QString& errors) { finishRun(errors); });
}

Workbench::~Workbench() {
    m_owned.reset();
}

void Workbench::addView(const View& view) {
    m_owned->add(view.widget);
    m_owned->add(view.controls);
    insertInOrder(m_views, view);
}

void Workbench::addCommand(const Command& command) {
    if (!command.action->parent())
        command.action->setParent(this);
    insertInOrder(m_commands, command);
}

void Workbench::addInspectorPage(const InspectorPage& page) {
    m_owned->add(page.widget);
    insertInOrder(m_inspectorPages, page);
}

void Workbench::addFileOpener(const FileOpener& opener) {
    m_fileOpeners.push_back(opener);
}

QWidget* Workbench::view(const QString& name) const {
    const auto found = std::ranges::find(m_views, name, &View::name);
    return found == m_views.end() ? nullptr : found->widget;
}

bool Workbench::open(const QString& path) {
    const QFileInfo info(path);
    const QString absolute = info.absoluteFilePath();
    const auto refuse = [&](const QString& reason) {
        notify({Notice::Level::Error, tr("Cannot open %1: %2.").arg(absolute, reason)});
        return false;
    };
    if (!info.exists())
        return refuse(tr("there is no such file"));

    if (info.isFile() && (info.suffix() == "tfscope" || session::isSessionFile(absolute.toStdString()))) {
        try {
            const session::Session readable(absolute.toStdString());
        } catch (const std::exception& error) {
            notify({Notice::Level::Error, QString::fromUtf8(error.what())});
            return false;
        }
        if (!switchTo(absolute, {}))
            return false;
        m_document.open(absolute);
        return true;
    }
    for (const FileOpener& opener : m_fileOpeners) {
        if (!opener.accepts(absolute))
            continue;
        if (!switchTo(absolute, {}))
            return false;
        opener.open(absolute);
        return true;
    }
    if (const formats::FileKind* kind = info.isFile() ? formats::fileKindOf(absolute.toStdString()) : nullptr) {
        notify({Notice::Level::Error, QString::fromStdString(kind->refusal(absolute.toStdString(), "a script"))});
        return false;
    }
    if (const QString reason = whyNoScript(info); !reason.isEmpty())
        return refuse(reason);
    return switchTo(absolute, absolute);
}

bool Workbench::close() {
    return switchTo({}, {});
}

bool Workbench::switchTo(const QString& path, const QString& script) {
    if (m_editor && !m_editor->confirmClose())
        return false;
    if (m_runner.running()) {
        m_runner.abandon();
        emit m_runner.finished(0, {});
    }
    m_path = path;
    m_document.close();
    m_marks->setBreakpoints({});
    m_marks->setExecutionPoint({});
    m_script = script;
    emit opened();
    emit scriptChanged();
    return true;
}

void Workbench::setScript(const QString& script) {
    m_script = script;
    emit scriptChanged();
}

void Workbench::adoptSessionScript() {
    const QFileInfo recorded(QString::fromStdString(m_document.run().script));
    if (m_script.isEmpty() && recorded.isAbsolute() && !m_document.run().imported() && whyNoScript(recorded).isEmpty())
        setScript(recorded.filePath());
}

bool Workbench::run(RunRequest request) {
    if (request.script.isEmpty())
        request.script = m_script;
    if (request.script.isEmpty() || (m_editor && m_editor->modified() && !m_editor->save()))
        return false;
    m_runner.start(request, m_runSettings);
    return true;
}

bool Workbench::recording() const {
    const std::vector<session::RunInfo>& runs = m_document.snapshot().runs;
    return m_runner.running() || (!runs.empty() && runs.back().ending == session::Ending::Running);
}

void Workbench::finishRun(const QString& errors) {
    const bool recorded = QFileInfo::exists(m_runner.sessionPath());
    m_document.stopFollowing();
    if (!recorded && !errors.isEmpty())
        emit runRefused(errors);
}

} // namespace tfscope::views
