#pragma once

#include <QScrollArea>

class QGridLayout;
class QVBoxLayout;

namespace tfscope::views {

class Workbench;

/// What the window shows while no file is open: the samples, and recent files.
class StartPage : public QScrollArea {
public:
    explicit StartPage(Workbench& bench);

protected:
    void showEvent(QShowEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;

private:
    QWidget* makeSideColumn();
    void listRecentFiles();

    Workbench& m_bench;
    QVBoxLayout* m_recent;
    QGridLayout* m_grid;
    std::vector<QWidget*> m_cards;
    int m_columns = 0;
};

void installStart(Workbench& bench);

} // namespace tfscope::views
