#pragma once

#include "common/document.h"
#include "layout/timing.h"

namespace tfscope::views {

/// Which graph to show: a trace of the session, or a file.
struct GraphSource {
    session::Id trace = 0;
    session::GraphVariant variant = session::GraphVariant::Traced;
    session::Id compilation = 0; ///< As compiled: which of the trace's, if not the one that ran most.
    session::Id program = 0;     ///< Or else the one that made this, as an op names it.
    session::Id diffWith = 0;
    bool fusions = false;
    QString file;
    std::optional<std::string> function; ///< In the file. Empty for its main graph; unset for its most telling one.
    bool badges = true;

    bool operator==(const GraphSource&) const = default;
};

struct LoadedGraph {
    GraphSource source;
    layout::Graph graph;
    layout::Hierarchy hierarchy;
    std::shared_ptr<const proto::GraphDef> fileGraph; ///< The whole of a file.
};

/// A graph, how it is folded, its picture and its times. All the work happens in the background.
class GraphModel : public QObject {
    Q_OBJECT

public:
    explicit GraphModel(QObject* parent = nullptr);

    /// Groups that the user has opened or closed stay so, wherever the new graph has them too.
    void load(const GraphSource& source, const Snapshot& snapshot);
    void clear();
    const GraphSource& source() const { return m_source; }
    bool loading() const { return m_loading; }

    /// Null until a graph has been loaded. It always belongs with `scene`.
    const std::shared_ptr<const LoadedGraph>& loaded() const { return m_loaded; }
    const layout::Graph& graph() const { return m_loaded->graph; }
    const layout::Hierarchy& hierarchy() const { return m_loaded->hierarchy; }
    const std::shared_ptr<const layout::Scene>& scene() const { return m_scene; }

    layout::Fold fold(int item) const { return m_folding[item]; }
    void setFold(int item, layout::Fold fold);
    void openAll();
    void closeAll();
    /// Opens what hides the item. Returns whether a new scene will follow.
    bool unfoldTo(int item);
    /// The group that fills the picture.
    int root() const { return m_root; }
    void setRoot(int item);

    void time(std::optional<layout::TimingQuery> query, const Snapshot& snapshot);
    /// Null while timing is off.
    const layout::NodeTimes* times() const { return m_times.get(); }

signals:
    /// Comes before the new graph's `sceneChanged`. Nodes and items of the earlier one are void.
    void graphChanged();
    void sceneChanged();
    void timesChanged();
    /// The session has no such graph.
    void missing();
    void failed(const QString& message);

private:
    struct SharedPlacer;

    void drop();
    void layOut();

    GraphSource m_source;
    bool m_loading = false;
    std::shared_ptr<const LoadedGraph> m_loaded;
    std::shared_ptr<const layout::Scene> m_scene;
    std::shared_ptr<const layout::NodeTimes> m_times;
    layout::Folding m_folding;
    int m_root = layout::none;
    std::map<std::string, layout::Fold> m_chosenFolds; ///< By the item's path.
    std::shared_ptr<SharedPlacer> m_placer;
    Job m_job;
    Job m_timingJob;
};

} // namespace tfscope::views
