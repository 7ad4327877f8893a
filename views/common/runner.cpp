#include "common/runner.h"

#include "support/files.h"

#include <QCoreApplication>
#include <QDateTime>
#include <QDir>
#include <QJsonDocument>
#include <QJsonObject>
#include <QProcess>
#include <QStandardPaths>
#include <QTimer>

#include <utility>

namespace tfscope::views {
namespace {

constexpr int ourFailure = 125;
constexpr int killAfterMs = 8000;

/// Sessions that were never saved are kept for a while, so that closing the window loses nothing at once.
void pruneOldSessions(const QDir& folder) {
    constexpr int kept = 12;
    const QDateTime idleSince = QDateTime::currentDateTime().addSecs(-3600);
    for (const QFileInfo& old : folder.entryInfoList({"*.tfscope"}, QDir::Files, QDir::Time).mid(kept)) {
        if (old.lastModified() < idleSince) {
            for (const char* suffix : {"", "-wal", "-shm"})
                QFile::remove(old.filePath() + suffix);
        }
    }
}

} // namespace

QString freshSessionPath(const QString& script) {
    static int count = 0;
    const QDir folder(QStandardPaths::writableLocation(QStandardPaths::CacheLocation) + "/sessions");
    folder.mkpath(".");
    pruneOldSessions(folder);
    return folder.filePath(QString("%1-%2-%3-%4.tfscope")
                               .arg(QFileInfo(script).completeBaseName().left(60),
                                    QDateTime::currentDateTime().toString("yyyyMMdd-HHmmss"),
                                    QString::number(QCoreApplication::applicationPid()), QString::number(++count)));
}

QStringList RunSettings::arguments() const {
    QStringList list{"--backend", backend, "--op-timing", opTiming};
    if (!device.isEmpty())
        list << "--device" << device;
    if (!python.isEmpty())
        list << "--python" << python;
    if (skipCalls > 0)
        list << "--skip-calls" << QString::number(skipCalls);
    if (maxCalls > 0)
        list << "--max-calls" << QString::number(maxCalls);
    if (maxCalls > 0 && keepRunning)
        list << "--keep-running";
    if (!watch)
        list << "--no-watch";
    if (!children)
        list << "--no-children";
    for (const QString& package : includes)
        list << "--include" << package;
    if (!scriptArguments.isEmpty())
        list << "--" << scriptArguments;
    return list;
}

Runner::Runner(QObject* parent) : QObject(parent) {}

Runner::~Runner() {
    abandon();
    for (QProcess* process : findChildren<QProcess*>())
        process->waitForFinished(3000);
}

QString Runner::program() {
    return QString::fromStdString(support::installedPath("bin/tfscope"));
}

void Runner::start(const RunRequest& request, const RunSettings& settings) {
    abandon();
    m_request = request;
    m_sessionPath = freshSessionPath(request.script);
    m_errors.clear();

    m_process = new QProcess(this);
    m_process->setWorkingDirectory(QFileInfo(request.script).absolutePath());
    // The console reads the script's output from the session.
    m_process->setStandardOutputFile(QProcess::nullDevice());
    connect(m_process, &QProcess::readyReadStandardError, this,
            [this] { m_errors = (m_errors + m_process->readAllStandardError()).right(4000); });
    connect(m_process, &QProcess::finished, this, [this](int status, QProcess::ExitStatus exit) {
        finish(exit == QProcess::NormalExit ? status : ourFailure);
    });
    connect(m_process, &QProcess::errorOccurred, this, [this](QProcess::ProcessError error) {
        if (error != QProcess::FailedToStart)
            return;
        m_errors = tr("Cannot start %1: %2. Reinstall tfscope.").arg(program(), m_process->errorString()).toUtf8();
        finish(ourFailure);
    });
    emit started();
    m_process->start(program(), QStringList{request.command, request.script, "--control", "-q", "-o", m_sessionPath} +
                                    request.options + settings.arguments());
}

void Runner::send(const QJsonObject& command) {
    if (m_process)
        m_process->write(QJsonDocument(command).toJson(QJsonDocument::Compact) + '\n');
}

void Runner::stop() {
    if (!m_process)
        return;
    send({{"command", "stop"}});
    QTimer::singleShot(killAfterMs, m_process, &QProcess::kill);
}

void Runner::abandon() {
    if (!m_process)
        return;
    stop();
    QProcess* process = std::exchange(m_process, nullptr);
    process->disconnect(this);
    process->closeWriteChannel();
    connect(process, &QProcess::finished, process, &QObject::deleteLater);
}

void Runner::finish(int status) {
    m_process->disconnect(this);
    std::exchange(m_process, nullptr)->deleteLater();
    emit finished(status, QString::fromUtf8(m_errors).trimmed());
}

} // namespace tfscope::views
