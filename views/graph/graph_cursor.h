#pragma once

#include "graph/graph_model.h"

#include <QPointF>

namespace tfscope::views {

class SceneView;

/// What is chosen, highlighted and found in the graph, and the moves between them. It keeps the scene view in step
/// with the model.
class GraphCursor : public QObject {
    Q_OBJECT

public:
    enum class Highlight { Nothing, Upstream, Downstream, CriticalPath };

    GraphCursor(GraphModel& model, SceneView& view);

    /// `none` for nothing. A group has no node, unless it is a call; a badge has the item that it sits on.
    int item() const { return m_item; }
    int node() const { return m_node; }

    // These are the user's own choices, and emit `chosen`.
    void chooseItem(int item);
    /// Opens whatever hides it, and scrolls to it.
    void goToNode(int node);
    void clear();

    /// Shows nodes that were chosen elsewhere.
    void show(const std::vector<int>& nodes);

    void toggle();
    void setFold(layout::Fold fold);
    /// Fills the picture with a group.
    void enter(int item);
    /// Closes the group around the chosen item, or else leaves the group that fills the picture.
    void goUp();
    /// Follows an edge up or down. Sideways, it tries the other edges of that step.
    void walk(int dx, int dy);

    Highlight highlight() const { return m_highlight; }
    void setHighlight(Highlight highlight);

    void search(const QString& text);
    void nextMatch(int step);
    /// "3 of 41", or empty with no search.
    QString searchStatus() const;

signals:
    void chosen();
    /// Anything that the cursor holds has changed.
    void changed();

private:
    enum class Arrival { Overview, Stay, Reveal };

    int boxOf(int item) const;
    void setCurrent(int item, int node);
    void click(int box, int chip);
    void adoptScene();
    void revealCurrent(bool unfold);
    void refresh();
    std::vector<bool> boxesOf(const std::vector<bool>& nodes) const;

    GraphModel& m_model;
    SceneView& m_view;
    int m_item = layout::none;
    int m_node = layout::none;
    std::vector<int> m_shown;
    Highlight m_highlight = Highlight::Nothing;
    QString m_query;
    std::vector<int> m_matches;
    int m_match = layout::none;
    std::vector<int> m_alternatives; ///< The boxes that the last step along an edge could have reached.
    Arrival m_arrival = Arrival::Overview;
    std::optional<QPointF> m_anchor; ///< Where the top of the item being folded is on the screen.
};

} // namespace tfscope::views
