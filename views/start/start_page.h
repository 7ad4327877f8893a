#pragma once

#include <QScrollArea>

class QGridLayout;
class QVBoxLayout;

namespace tfscope::views {

class Workbench;
struct Sample;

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
    void openSample(const Sample& sample);

    Workbench& m_bench;
    QVBoxLayout* m_recent;
    QGridLayout* m_grid;
    std::vector<QWidget*> m_cards;
    int m_columns = 0;
    QMetaObject::Connection m_guidance;
};

void installStart(Workbench& bench);

} // namespace tfscope::views
