#pragma once

#include "common/widgets.h"
#include "graph/graph_model.h"

class QActionGroup;
class QComboBox;
class QMenu;

namespace tfscope::views {

/// The controls that say which graph is shown, and with which times.
class GraphBar : public ViewBar {
    Q_OBJECT

public:
    GraphBar(QWidget* picker, QMenu* moreActions);

    /// For another file: no search, as traced, and no times.
    void reset();

    QLineEdit* search() const { return m_search; }

    /// Offers the other traces of the trace's function. If it is a trace of the same function, the diff stays on.
    void offerTrace(const Snapshot& snapshot, session::Id trace);
    void offerFile(const LoadedGraph& loaded);
    /// Offers GPU time if the graph has any.
    void offerLoaded(const LoadedGraph& loaded, const session::Run& run);
    /// Does nothing unless it is on offer.
    void chooseCompilation(session::Id compilation);
    /// Sets the source's variant, compilation, diff, function and fusions from the controls.
    void apply(GraphSource& source) const;
    void showTraced();

    /// Unset while timing is off. The caller adds the call or range.
    std::optional<layout::TimingQuery> timing() const;
    bool timesSelection() const;
    QAction* timingAction() const { return m_timing; }
    QAction* criticalPathAction() const { return m_criticalPath; }

signals:
    void sourceChanged();
    void timingChanged();

private:
    QMenu* makeTimingMenu();
    void offerCompilations(const Snapshot& snapshot, session::Id trace);
    bool showsCompiled() const;

    QLineEdit* m_search;
    QComboBox* m_function;
    QComboBox* m_variant;
    QComboBox* m_compilation;
    QComboBox* m_diff;
    QToolButton* m_timingButton;
    QAction* m_timing;
    QAction* m_gpu = nullptr;
    QAction* m_warmUp = nullptr;
    QAction* m_selectionOnly = nullptr;
    QAction* m_criticalPath = nullptr;
    QActionGroup* m_measures = nullptr;
    session::Id m_offered = 0;
    size_t m_offeredCount = 0;
};

} // namespace tfscope::views
