#include "window/doctor.h"

#include "common/runner.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QProcess>

namespace tfscope::gui {
namespace {

QJsonObject entryNamed(const QJsonValue& list, const QString& name) {
    for (const auto& entry : list.toArray()) {
        if (entry.toObject()["name"] == name)
            return entry.toObject();
    }
    return {};
}

} // namespace

Doctor::~Doctor() {
    stop();
}

void Doctor::stop() {
    if (!m_process)
        return;
    m_process->disconnect(this);
    m_process->kill();
    m_process->waitForFinished();
    delete std::exchange(m_process, nullptr);
}

void Doctor::ask(const QString& python) {
    if (m_python == python)
        return;
    stop();
    m_python = python;
    m_answer.reset();
    m_process = new QProcess(this);
    const auto finish = [this] {
        m_answer = QJsonDocument::fromJson(m_process->readAllStandardOutput()).object();
        m_failure = QString::fromUtf8(m_process->readAllStandardError()).trimmed();
        emit answered();
    };
    connect(m_process, &QProcess::finished, this, finish);
    connect(m_process, &QProcess::errorOccurred, this, finish);
    QStringList arguments{"doctor", "--format", "json"};
    if (!python.isEmpty())
        arguments << "--python" << python;
    m_process->start(views::Runner::program(), arguments);
}

QJsonObject Doctor::backendNamed(const QString& name) const {
    const QJsonValue backends = m_answer.value_or(QJsonObject()).value("backends");
    if (name != "auto")
        return entryNamed(backends, name);
    return entryNamed(backends, entryNamed(backends, "tensorflow")["available"].toBool() ? "tensorflow" : "embedded");
}

std::optional<Availability> Doctor::gpu(const QString& backend) const {
    if (!m_answer)
        return std::nullopt;
    const QJsonObject found = backendNamed(backend);
    if (found.isEmpty())
        return Availability{false, tr("`tfscope doctor` gave no answer. %1").arg(m_failure)};
    const QJsonObject subject = found["available"].toBool() ? entryNamed(found["devices"], "gpu") : found;
    return Availability{subject["available"].toBool(), subject["reason"].toString()};
}

} // namespace tfscope::gui
