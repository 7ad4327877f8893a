#pragma once

#include "analysis/timing/comparison.h"

#include <QObject>
#include <QSet>

class QAction;
class QMenu;

namespace tfscope::views {

class Workbench;
struct Place;

/// The ways to start a comparison: the Compare button, the choices with XLA, and the source's menu for one function.
class CompareLauncher : public QObject {
    Q_OBJECT

public:
    explicit CompareLauncher(Workbench& bench);
    ~CompareLauncher() override;

    using Modes = std::vector<analysis::Mode>;

    /// The first time for a script, it says how often the script will run, and waits for a yes.
    void compare(const QString& function = {}, const Modes& modes = {analysis::Mode::Graph, analysis::Mode::Eager});
    /// Of the comparison that was started last.
    const Modes& modes() const { return m_modes; }
    /// Has an entry for each choice of modes.
    QMenu* menu() const { return m_menu.get(); }
    /// The last comparison again, on the other backend.
    void compareOnTensorFlow(const QString& function);
    bool canCompare() const;

private:
    void addXlaActions();
    void offerFunctionAt(QMenu* menu, const Place& place);

    Workbench& m_bench;
    QAction* m_action;
    std::unique_ptr<QMenu> m_menu;
    Modes m_modes;
    QSet<std::pair<QString, size_t>> m_warned; ///< A script, and a number of runs.
};

/// "Model.step" for a line in or on that function, or nothing outside any.
QString functionAtLine(const session::Source& source, int line);

} // namespace tfscope::views
