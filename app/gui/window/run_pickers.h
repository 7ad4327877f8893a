#pragma once

#include "common/workbench.h"
#include "recorder/interpreters.h"
#include "window/doctor.h"

namespace tfscope::gui {

/// The menus that choose the backend, the interpreter and the device, and the run options.
class RunPickers : public QObject {
    Q_OBJECT

public:
    /// With `remember`, each script keeps its settings from one start of the window to the next.
    RunPickers(views::Workbench& bench, QWidget* window, bool remember);

    /// Asks which interpreter to run with. False if the user cancels.
    bool chooseEnvironment();
    /// The last run or comparison, with the settings as they are now.
    void runAgain();

private:
    QMenu* addPicker(const QString& name, int order, void (RunPickers::*fill)());
    void addChoice(QMenu* menu, const QString& text, const QString& tooltip, QString views::RunSettings::*setting,
                   const QString& value);
    void fillBackends();
    void fillInterpreters();
    void fillDevices();
    bool setPython(const QString& python);
    /// Sets the `tensorflow` backend, with an interpreter that has it. False if the user cancels.
    bool switchToTensorFlow();
    void showSettings();
    void loadSettings();
    void saveSettings();

    views::Workbench& m_bench;
    QWidget* m_window;
    QMenu* m_backends;
    QMenu* m_pythons;
    QMenu* m_devices;
    QAction* m_options;
    std::vector<recorder::Interpreter> m_interpreters;
    views::Job m_search;
    Doctor m_doctor;
};

} // namespace tfscope::gui
