#pragma once

#include "common/workbench.h"

#include <QMainWindow>

class QStackedWidget;

namespace tfscope::gui {

class Banner;
class PageArea;
class RunPickers;

/// "light" or "dark"; anything else follows the system.
void applyTheme(const QString& name);

class MainWindow : public QMainWindow {
    Q_OBJECT

public:
    /// Whether the layout, the run settings and the recent files are read and kept.
    enum class Memory { On, Off };

    explicit MainWindow(Memory memory);
    ~MainWindow() override;

    views::Workbench& bench() { return *m_bench; }
    QString noticeText() const;
    /// Shows a view or the start page, and gives it the keyboard.
    void goTo(const QString& view);
    void saveSession(const QString& path);

protected:
    void closeEvent(QCloseEvent* event) override;
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;

private:
    QAction* addCommand(const QString& text, const QKeySequence& keys, views::Command where, std::function<void()> run);
    void addFileCommands();
    void addRunCommands();
    void addThemeCommands();
    void chooseFile();
    void chooseSessionPath();
    void showFile();
    void updateCommands();
    void selectFirstTrace();
    void showOutcome();
    void showRefusal(const QString& why);

    Memory m_memory;
    std::unique_ptr<views::Workbench> m_bench;
    Banner* m_banner;
    QStackedWidget* m_pages;
    PageArea* m_area = nullptr;
    RunPickers* m_pickers = nullptr;
    QAction* m_run = nullptr;
    QAction* m_stop = nullptr;
    QAction* m_saveSession = nullptr;
    QAction* m_close = nullptr;
    views::Id m_firstTrace = 0;
    views::Job m_saving;
};

} // namespace tfscope::gui
