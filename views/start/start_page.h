#pragma once

#include <QScrollArea>

class QVBoxLayout;

namespace tfscope::views {

class Workbench;
struct Sample;

/// What the window shows while no file is open: three starters, the other samples, and recent files.
class StartPage : public QScrollArea {
public:
    explicit StartPage(Workbench& bench);

protected:
    void showEvent(QShowEvent* event) override;

private:
    void build();
    QWidget* makeSideColumn();
    QWidget* makeSamples();
    void listRecentFiles();
    void openSample(const Sample& sample);

    Workbench& m_bench;
    QVBoxLayout* m_recent = nullptr;
    QMetaObject::Connection m_guidance;
};

void installStart(Workbench& bench);

} // namespace tfscope::views
