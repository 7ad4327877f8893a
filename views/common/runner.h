#pragma once

#include <QObject>
#include <QStringList>

class QJsonObject;
class QProcess;

namespace tfscope::views {

/// What the pickers and the run options say.
struct RunSettings {
    QString backend = "auto";
    QString python; ///< Empty for the one on the PATH.
    QString device; ///< Empty for the backend's own choice.
    QString opTiming = "sampled";
    int skipCalls = 0;
    int maxCalls = 0; ///< 0 for no bound.
    bool keepRunning = false;
    bool watch = true;
    bool children = true;
    QStringList includes; ///< Installed packages that count as the user's own code.
    QStringList scriptArguments;

    /// As options of `tfscope run`, ending with the script's own arguments.
    QStringList arguments() const;
};

struct RunRequest {
    QString command = "run"; ///< A subcommand of `tfscope` that takes the options of `run`.
    QStringList options;     ///< Beyond those of the settings.
    QString script;          ///< Empty for the one that is open.
    QString view;            ///< To show in place of the Overview.
};

/// In the cache folder, and named after the file.
QString freshSessionPath(const QString& script);

/// One `tfscope` recording at a time, as a child process that ends with the runner.
class Runner : public QObject {
    Q_OBJECT

public:
    explicit Runner(QObject* parent = nullptr);
    ~Runner() override;

    /// Runs in the script's folder, into a fresh session in the cache folder. Ends any earlier run silently.
    void start(const RunRequest& request, const RunSettings& settings);
    /// A command for the worker.
    void send(const QJsonObject& command);
    void stop();
    /// Ends the run without a `finished` signal.
    void abandon();

    bool running() const { return m_process != nullptr; }
    const RunRequest& request() const { return m_request; }
    const QString& sessionPath() const { return m_sessionPath; }

    /// The `tfscope` that was installed with this window.
    static QString program();

signals:
    void started();
    /// `errors` is the end of its stderr, which says why when it recorded nothing.
    void finished(int status, const QString& errors);

private:
    void finish(int status);

    QProcess* m_process = nullptr;
    RunRequest m_request;
    QString m_sessionPath;
    QByteArray m_errors;
};

} // namespace tfscope::views
