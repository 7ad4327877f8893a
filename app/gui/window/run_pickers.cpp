#include "window/run_pickers.h"

#include "common/text.h"
#include "common/theme.h"
#include "window/environment_dialog.h"
#include "window/run_options_dialog.h"

#include <QActionGroup>
#include <QCryptographicHash>
#include <QFileInfo>
#include <QLabel>
#include <QMenu>
#include <QSettings>
#include <QWidgetAction>

namespace tfscope::gui {
namespace {

using recorder::Interpreter;
using views::RunSettings;

/// "venv" for /project/venv/bin/python.
QString environmentName(const QString& python) {
    return python.section('/', -2, -2) == "bin" && python.count('/') > 3 ? python.section('/', -3, -3) : python;
}

QString settingsGroupOf(const QString& script) {
    return "scripts/" + QCryptographicHash::hash(script.toUtf8(), QCryptographicHash::Sha1).toHex();
}

void addMenuNote(QMenu* menu, const QString& text) {
    QLabel* label = views::plainLabel(text, views::TextStyle::Muted);
    label->setContentsMargins(26, 0, 12, 8);
    label->setFixedWidth(340);
    auto* action = new QWidgetAction(menu);
    action->setDefaultWidget(label);
    action->setText(text);
    action->setEnabled(false);
    menu->addAction(action);
    label->setFixedHeight(label->heightForWidth(label->width()));
}

} // namespace

RunPickers::RunPickers(views::Workbench& bench, QWidget* window, bool remember)
    : QObject(window), m_bench(bench), m_window(window),
      m_backends(addPicker(tr("&Backend"), 200, &RunPickers::fillBackends)),
      m_pythons(addPicker(tr("&Python"), 210, &RunPickers::fillInterpreters)),
      m_devices(addPicker(tr("&Device"), 220, &RunPickers::fillDevices)),
      m_options(new QAction(views::theme::icon("settings"), tr("Run &Options…"), this)) {
    m_options->setShortcut(tr("Ctrl+,"));
    bench.addCommand({m_options, views::Menu::Run, 230, true});
    connect(m_options, &QAction::triggered, this, [this] {
        if (editRunOptions(m_window, m_bench.runSettings()))
            emit m_bench.runSettingsChanged();
    });
    connect(&bench, &views::Workbench::runSettingsChanged, this, &RunPickers::showSettings);
    connect(&bench, &views::Workbench::scriptChanged, this, [this, remember] {
        if (remember)
            loadSettings();
        if (!m_bench.script().isEmpty())
            m_search.start([folder = QFileInfo(m_bench.script()).path()](
                               const views::Cancelled&) { return recorder::findInterpreters(folder.toStdString()); },
                           [this](std::vector<Interpreter> found) { m_interpreters = std::move(found); });
        showSettings();
    });
    if (remember)
        connect(&bench, &views::Workbench::runSettingsChanged, this, &RunPickers::saveSettings);
    connect(&bench, &views::Workbench::tensorFlowWanted, this, [this](const std::function<void()>& then) {
        if (switchToTensorFlow())
            then();
    });
    connect(&m_doctor, &Doctor::answered, this, &RunPickers::fillDevices, Qt::QueuedConnection);
    showSettings();
}

QMenu* RunPickers::addPicker(const QString& name, int order, void (RunPickers::*fill)()) {
    auto* menu = new QMenu(name, m_window);
    menu->setObjectName(QString(name).remove('&').toLower() + "Picker");
    menu->setToolTipsVisible(true);
    new QActionGroup(menu);
    connect(menu, &QMenu::aboutToShow, this, fill);
    m_bench.addCommand({menu->menuAction(), views::Menu::Run, order, true});
    return menu;
}

void RunPickers::addChoice(QMenu* menu, const QString& text, const QString& tooltip, QString RunSettings::*setting,
                           const QString& value) {
    QAction* action = menu->addAction(views::plainTitle(text), this, [this, setting, value] {
        m_bench.runSettings().*setting = value;
        emit m_bench.runSettingsChanged();
    });
    action->setToolTip(views::plainTooltip(tooltip));
    action->setCheckable(true);
    action->setChecked(m_bench.runSettings().*setting == value);
    menu->findChild<QActionGroup*>()->addAction(action);
}

void RunPickers::fillBackends() {
    m_backends->clear();
    addChoice(m_backends, tr("Auto"), tr("TensorFlow if the interpreter has it, and else the embedded engine"),
              &RunSettings::backend, "auto");
    addChoice(m_backends, tr("Embedded"), tr("tfscope's own engine: it starts at once, and has no Keras"),
              &RunSettings::backend, "embedded");
    addChoice(m_backends, tr("TensorFlow"), tr("The TensorFlow of the chosen interpreter"), &RunSettings::backend,
              "tensorflow");
}

void RunPickers::fillInterpreters() {
    m_pythons->clear();
    addChoice(m_pythons, tr("python3 on the PATH"), {}, &RunSettings::python, {});
    const QString& chosen = m_bench.runSettings().python;
    if (!chosen.isEmpty() && std::ranges::count(m_interpreters, chosen.toStdString(), &Interpreter::python) == 0)
        addChoice(m_pythons, environmentName(chosen), chosen, &RunSettings::python, chosen);
    for (const Interpreter& one : m_interpreters) {
        addChoice(m_pythons, views::qs(one.name) + '\t' + tensorFlowOf(one), views::qs(one.python),
                  &RunSettings::python, views::qs(one.python));
    }
    m_pythons->addSeparator();
    m_pythons->addAction(tr("Other…"), this, [this] { setPython(browseForPython(m_window)); });
}

void RunPickers::fillDevices() {
    m_doctor.ask(m_bench.runSettings().python);
    m_devices->clear();
    addChoice(m_devices, tr("Auto"), tr("The CPU on the embedded engine; TensorFlow makes its own choice"),
              &RunSettings::device, {});
    addChoice(m_devices, tr("CPU"), {}, &RunSettings::device, "cpu");
    addChoice(m_devices, tr("GPU"), {}, &RunSettings::device, "gpu");
    const std::optional<Availability> gpu = m_doctor.gpu(m_bench.runSettings().backend);
    if (!gpu || !gpu->available) {
        m_devices->actions().constLast()->setEnabled(false);
        addMenuNote(m_devices, gpu ? views::inWindowTerms(gpu->reason) : tr("Looking for a GPU…"));
    }
}

bool RunPickers::setPython(const QString& python) {
    if (python.isEmpty())
        return false;
    m_bench.runSettings().python = python;
    emit m_bench.runSettingsChanged();
    return true;
}

bool RunPickers::chooseEnvironment() {
    return setPython(askForEnvironment(m_window, m_interpreters));
}

bool RunPickers::switchToTensorFlow() {
    RunSettings& settings = m_bench.runSettings();
    const auto chosen = std::ranges::find(m_interpreters, settings.python.toStdString(), &Interpreter::python);
    const bool mayLackIt = settings.python.isEmpty() || (chosen != m_interpreters.end() && chosen->tensorflow.empty());
    const auto nearest =
        std::ranges::find_if(m_interpreters, [](const Interpreter& one) { return !one.tensorflow.empty(); });
    if (mayLackIt && !(nearest == m_interpreters.end() ? chooseEnvironment() : setPython(views::qs(nearest->python))))
        return false;
    settings.backend = "tensorflow";
    emit m_bench.runSettingsChanged();
    return true;
}

void RunPickers::runAgain() {
    const views::RunRequest& last = m_bench.runner().request();
    m_bench.run(last.command == "compare" && last.script == m_bench.script() ? last : views::RunRequest());
}

void RunPickers::showSettings() {
    const RunSettings& settings = m_bench.runSettings();
    const QMap<QString, QString> backends{
        {"auto", tr("Auto")}, {"embedded", tr("Embedded")}, {"tensorflow", tr("TensorFlow")}};
    const QString python = settings.python.isEmpty() ? "python3" : environmentName(settings.python);
    m_backends->menuAction()->setIconText(tr("Backend: %1").arg(backends.value(settings.backend)));
    m_pythons->menuAction()->setIconText(
        tr("Python: %1").arg(views::plainTitle(m_window->fontMetrics().elidedText(python, Qt::ElideMiddle, 130))));
    m_devices->menuAction()->setIconText(
        tr("Device: %1").arg(settings.device.isEmpty() ? tr("Auto") : settings.device.toUpper()));
    const int unusual = (settings.opTiming != "sampled") + (settings.skipCalls > 0) + (settings.maxCalls > 0) +
                        !settings.scriptArguments.isEmpty() + !settings.watch + !settings.children +
                        !settings.includes.isEmpty();
    m_options->setIconText(unusual > 0 ? tr("Options (%1)").arg(unusual) : tr("Options"));
    for (QAction* action : {m_backends->menuAction(), m_pythons->menuAction(), m_devices->menuAction(), m_options})
        action->setEnabled(!m_bench.script().isEmpty());
}

void RunPickers::loadSettings() {
    QSettings stored;
    // A script that is new here starts on the interpreter that was chosen last.
    const QString lastPython = stored.value("python").toString();
    stored.beginGroup(settingsGroupOf(m_bench.script()));
    m_bench.runSettings() = {.backend = stored.value("backend", "auto").toString(),
                             .python =
                                 stored.value("python", QFileInfo::exists(lastPython) ? lastPython : "").toString(),
                             .device = stored.value("device").toString(),
                             .opTiming = stored.value("opTiming", "sampled").toString(),
                             .skipCalls = stored.value("skipCalls").toInt(),
                             .maxCalls = stored.value("maxCalls").toInt(),
                             .keepRunning = stored.value("keepRunning").toBool(),
                             .watch = stored.value("watch", true).toBool(),
                             .children = stored.value("children", true).toBool(),
                             .includes = stored.value("includes").toStringList(),
                             .scriptArguments = stored.value("arguments").toStringList()};
}

void RunPickers::saveSettings() {
    const RunSettings& settings = m_bench.runSettings();
    if (m_bench.script().isEmpty())
        return;
    QSettings stored;
    stored.setValue("python", settings.python);
    stored.beginGroup(settingsGroupOf(m_bench.script()));
    stored.setValue("backend", settings.backend);
    stored.setValue("python", settings.python);
    stored.setValue("device", settings.device);
    stored.setValue("opTiming", settings.opTiming);
    stored.setValue("skipCalls", settings.skipCalls);
    stored.setValue("maxCalls", settings.maxCalls);
    stored.setValue("keepRunning", settings.keepRunning);
    stored.setValue("watch", settings.watch);
    stored.setValue("children", settings.children);
    stored.setValue("includes", settings.includes);
    stored.setValue("arguments", settings.scriptArguments);
}

} // namespace tfscope::gui
