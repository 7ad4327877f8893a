#pragma once

#include <QJsonObject>
#include <QObject>

#include <optional>

class QProcess;

namespace tfscope::gui {

struct Availability {
    bool available = false;
    QString reason; ///< Why not.
};

/// Asks `tfscope doctor` what works with an interpreter. That imports TensorFlow, so it is asked only when needed.
class Doctor : public QObject {
    Q_OBJECT

public:
    using QObject::QObject;
    ~Doctor() override;

    /// Does nothing if it was last asked about the same one.
    void ask(const QString& python);
    /// Nothing until the answer is there. `backend` may be "auto".
    std::optional<Availability> gpu(const QString& backend) const;

signals:
    void answered();

private:
    void stop();
    QJsonObject backendNamed(const QString& name) const;

    QProcess* m_process = nullptr;
    std::optional<QString> m_python;
    std::optional<QJsonObject> m_answer;
    QString m_failure;
};

} // namespace tfscope::gui
