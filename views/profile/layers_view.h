#pragma once

#include "study/study_source.h"

class QComboBox;
class QLabel;
class QToolButton;

namespace tfscope::views {

class ChartWidget;
class EmptyState;
class PlacedTree;

/// One steady step by layer, with a roofline once the machine's peak has been measured.
class LayersView : public StudyView {
public:
    LayersView(Workbench& bench, StudySource& source);

protected:
    void showEvent(QShowEvent* event) override;

private:
    void refresh() override;
    void showModel();
    void showSelection();
    const analysis::ModelStep* shown() const;

    QComboBox* m_models;
    QAction* m_measure;
    QToolButton* m_measureButton;
    QLabel* m_caption;
    PlacedTree* m_tree;
    QWidget* m_rooflinePane;
    ChartWidget* m_roofline;
    EmptyState* m_state;
};

} // namespace tfscope::views
