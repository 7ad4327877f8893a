#include "common/theme.h"
#include "window/all_views.h"
#include "window/main_window.h"
#include "window/screenshot.h"

#include <QApplication>
#include <QCommandLineParser>
#include <QFileInfo>
#include <QSettings>

#include <cstdio>

namespace tfscope::gui {
namespace {

constexpr int badUsage = 2;
constexpr int cannotDoIt = 125;

struct UsageError : std::runtime_error {
    explicit UsageError(const QString& message) : std::runtime_error(message.toStdString()) {}
};

QString choice(const QCommandLineParser& parser, const QString& option, const QStringList& allowed) {
    QString value = parser.value(option);
    if (parser.isSet(option) && !allowed.contains(value))
        throw UsageError(QString("--%1 takes %2, not '%3'.").arg(option, allowed.join(", "), value));
    return value;
}

QSize sizeOf(const QString& text) {
    const QSize size(text.section('x', 0, 0).toInt(), text.section('x', 1).toInt());
    if (size.width() < 640 || size.height() < 400 || size.width() > 8192 || size.height() > 8192)
        throw UsageError(QString("--size takes WxH from 640x400 to 8192x8192, not '%1'.").arg(text));
    return size;
}

void parse(QCommandLineParser& parser) {
    parser.setApplicationDescription("The window of tfscope, an inspector and profiler for tf.function.");
    parser.addPositionalArgument("FILE", "A script, notebook, session, GraphDef or SavedModel.", "[FILE]");
    parser.addOptions({
        {{"h", "help"}, "Print this help."},
        {"version", "Print the version."},
        {"run", "Run the script at once."},
        {"backend", "auto, embedded or tensorflow.", "NAME"},
        {"python", "The interpreter to run it with.", "EXE"},
        {"view", "The view to show, such as overview, graph, timeline, compare, layers or memory.", "NAME"},
        {"screenshot", "Draw the window once it has settled, and exit. Runs a script if the view needs that.", "PNG"},
        {"size", "The window's size.", "WxH"},
        {"theme", "light or dark.", "NAME"},
    });
    if (!parser.parse(QCoreApplication::arguments()))
        throw UsageError(parser.errorText() + " See --help.");
    if (parser.isSet("help"))
        parser.showHelp();
    if (parser.isSet("version"))
        parser.showVersion();
    if (parser.positionalArguments().size() > 1)
        throw UsageError("name one file.");
}

int runTask(const QStringList& arguments) {
    views::Theme::instance().apply(views::Theme::Mode::Light);
    views::Workbench bench;
    views::installAllViews(bench);
    const auto task = std::ranges::find(bench.tasks(), arguments.value(0), &views::Task::name);
    if (task == bench.tasks().end())
        throw UsageError(QString("there is no task '%1'.").arg(arguments.value(0)));
    task->run(arguments.mid(1));
    return 0;
}

int runWindow() {
    QCommandLineParser parser;
    parse(parser);
    const bool screenshot = parser.isSet("screenshot");
    QString theme = choice(parser, "theme", {"light", "dark"});
    if (theme.isEmpty() && !screenshot)
        theme = QSettings().value("theme").toString();
    applyTheme(theme);

    MainWindow window(screenshot ? MainWindow::Memory::Off : MainWindow::Memory::On);
    views::Workbench& bench = window.bench();
    QStringList viewNames;
    for (const views::View& view : bench.views())
        viewNames << view.name;
    viewNames.sort();
    const QString view = choice(parser, "view", viewNames);
    const QString backend = choice(parser, "backend", {"auto", "embedded", "tensorflow"});
    if (parser.isSet("size"))
        window.resize(sizeOf(parser.value("size")));
    window.show();

    const QString file = parser.positionalArguments().value(0);
    if (!file.isEmpty() && !bench.open(file) && screenshot)
        throw std::runtime_error(window.noticeText().toStdString());
    if (!backend.isEmpty())
        bench.runSettings().backend = backend;
    if (const QString python = parser.value("python"); !python.isEmpty())
        bench.runSettings().python = python.contains('/') ? QFileInfo(python).absoluteFilePath() : python;
    emit bench.runSettingsChanged();

    window.goTo(view);
    const bool showsResults = !view.isEmpty() && view != "source" && view != "start";
    if (bench.script() == bench.path() && (parser.isSet("run") || (screenshot && showsResults)))
        bench.run({.command = view == "compare" ? "compare" : "run", .view = view});
    if (!screenshot)
        return QApplication::exec();
    takeScreenshot(window, view, parser.value("screenshot"));
    return 0;
}

/// With no display, Qt would abort before any option was read.
bool choosePlatform(int argc, char** argv) {
    if (!qEnvironmentVariableIsEmpty("QT_QPA_PLATFORM"))
        return true;
    const bool windowless = std::any_of(argv + 1, argv + argc, [](std::string_view word) {
        return word.starts_with("--screenshot") || word == "--task" || word == "--help" || word == "-h" ||
               word == "--version";
    });
    if (windowless)
        qputenv("QT_QPA_PLATFORM", "offscreen");
    return windowless || !qEnvironmentVariableIsEmpty("DISPLAY") || !qEnvironmentVariableIsEmpty("WAYLAND_DISPLAY");
}

/// Drawing offscreen makes Qt warn of what such a run has no use for.
void printUnlessNoise(QtMsgType, const QMessageLogContext&, const QString& message) {
    if (!message.startsWith("This plugin does not support") && !message.contains("XDG_RUNTIME_DIR"))
        std::fprintf(stderr, "%s\n", qPrintable(message));
}

int start(int argc, char** argv) {
    try {
        const bool platformWasSet = qEnvironmentVariableIsSet("QT_QPA_PLATFORM");
        if (!choosePlatform(argc, argv))
            throw std::runtime_error("there is no display. Use --screenshot, or `tfscope run` and `tfscope report`.");
        qInstallMessageHandler(printUnlessNoise);
        const QApplication application(argc, argv);
        if (!platformWasSet)
            qunsetenv("QT_QPA_PLATFORM"); // The script inherits our environment.
        QApplication::setOrganizationName("tfscope");
        QApplication::setApplicationName("tfscope");
        QApplication::setApplicationVersion(TFSCOPE_VERSION);
        QApplication::setDesktopFileName("tfscope");
        QApplication::setWindowIcon(QIcon(":/icons/tfscope.svg"));
        const QStringList arguments = QApplication::arguments();
        return arguments.value(1) == "--task" ? runTask(arguments.mid(2)) : runWindow();
    } catch (const std::exception& error) {
        std::fprintf(stderr, "tfscope-gui: %s\n", error.what());
        return dynamic_cast<const UsageError*>(&error) ? badUsage : cannotDoIt;
    }
}

} // namespace
} // namespace tfscope::gui

int main(int argc, char** argv) {
    return tfscope::gui::start(argc, argv);
}
