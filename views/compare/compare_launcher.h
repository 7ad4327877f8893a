#pragma once

#include "session/run.h"

#include <QObject>
#include <QSet>

class QAction;
class QMenu;

namespace tfscope::views {

class Workbench;
struct Place;

/// The ways to start a comparison: the Compare button, and the source's menu for one function.
class CompareLauncher : public QObject {
    Q_OBJECT

public:
    explicit CompareLauncher(Workbench& bench);

    /// The first time for a script, it says that the script will run twice, and waits for a yes.
    void compare(const QString& function = {});
    /// The last comparison again, on the other backend.
    void compareOnTensorFlow(const QString& function);
    bool canCompare() const;

private:
    void offerFunctionAt(QMenu* menu, const Place& place);

    Workbench& m_bench;
    QAction* m_action;
    QSet<QString> m_warnedScripts;
};

/// "Model.step" for a line in or on that function, or nothing outside any.
QString functionAtLine(const session::Source& source, int line);

} // namespace tfscope::views
