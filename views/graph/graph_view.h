#pragma once

#include "graph/graph_cursor.h"

#include <QWidget>

class QLabel;
class QMenu;

namespace tfscope::views {

class EmptyState;
class GraphBar;
class TracePicker;
class Workbench;
struct Selected;

/// The Graph page. It shows the selected trace or an opened file, and ties the graph's cursor to the shared selection.
class GraphView : public QWidget {
    Q_OBJECT

public:
    explicit GraphView(Workbench& bench);

    void openFile(const QString& path);
    void askToExport();
    /// Goes from an instruction to the node that it was compiled from.
    void showTracedNode(const QString& address, const session::Site& site);

    GraphModel& model() { return m_model; }
    GraphCursor& graphCursor() { return m_cursor; }
    SceneView& sceneView() { return *m_scene; }

signals:
    /// The context menu is about to open on a node of a trace: add actions to it.
    void nodeMenuOpening(QMenu* menu, tfscope::session::Id trace, const QString& node);

private:
    void addActions();
    void listKeys();
    void showContextMenu(const QPoint& position);
    void updateSource();
    void explainMissing();
    void adoptGraph();
    void follow(const Selected& selected);
    std::vector<int> nodesOf(const Selected& selected) const;
    void publish();
    void requestTimes();
    void showHeat();
    void updateTrail();
    void followCrumb(const QString& link);

    Workbench& m_bench;
    GraphModel m_model;
    SceneView* m_scene;
    GraphCursor m_cursor;
    QMenu* m_menu;
    TracePicker* m_picker;
    GraphBar* m_bar;
    EmptyState* m_state;
    QLabel* m_trail;
    QLabel* m_status;
    QAction* m_badges = nullptr;
    std::optional<layout::TimingQuery> m_query;
    session::Id m_followedProgram = 0;
    bool m_publishing = false;
    bool m_wasLive = false;
};

void installGraph(Workbench& bench);

} // namespace tfscope::views
