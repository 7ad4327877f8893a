#include "window/main_window.h"

#include "analysis/diagnosis.h"
#include "common/text.h"
#include "common/theme.h"
#include "common/widgets.h"
#include "start/file_lists.h"
#include "window/all_views.h"
#include "window/banner.h"
#include "window/command_bars.h"
#include "window/page_area.h"
#include "window/run_pickers.h"
#include "window/status_bar.h"
#include "window/view_commands.h"

#include <QActionGroup>
#include <QApplication>
#include <QCloseEvent>
#include <QFileDialog>
#include <QMenu>
#include <QMimeData>
#include <QScreen>
#include <QSettings>

namespace tfscope::gui {

using views::Menu;
using views::Notice;

namespace {

/// The first graph of the user's own that ran, and failing that the library's largest, such as Keras's training step.
views::Id traceToShowFirst(const analysis::Diagnosis& diagnosis) {
    views::Id best = 0;
    std::tuple<bool, bool, int64_t> bestRank;
    for (const analysis::FunctionDiagnosis& function : diagnosis.functions) {
        const bool own = !diagnosis.run->function(function.id).library;
        for (const views::Id trace : function.traces) {
            const std::tuple rank(own, diagnosis.trace(trace).calls > 0,
                                  own ? -trace : diagnosis.run->trace(trace).nodes);
            if (!best || rank > bestRank) {
                best = trace;
                bestRank = rank;
            }
        }
    }
    return best;
}

} // namespace

void applyTheme(const QString& name) {
    using Mode = views::Theme::Mode;
    views::Theme::instance().apply(name == "light" ? Mode::Light : name == "dark" ? Mode::Dark : Mode::System);
}

MainWindow::MainWindow(Memory memory)
    : m_memory(memory), m_bench(std::make_unique<views::Workbench>()), m_banner(new Banner(*m_bench)),
      m_pages(new QStackedWidget) {
    views::Workbench& bench = *m_bench;
    views::installAllViews(bench);
    m_pickers = new RunPickers(bench, this, memory == Memory::On);
    setCentralWidget(views::stacked({m_banner, m_pages}));
    m_pages->addWidget(bench.view("start"));
    m_area = new PageArea(bench, m_pages);
    m_pages->addWidget(m_area);
    setStatusBar(new StatusBar(bench));
    setAcceptDrops(true);
    addFileCommands();
    addRunCommands();
    addLayoutCommands(bench, *m_area);
    addThemeCommands();
    buildCommandBars(*this, bench);

    connect(&bench, &views::Workbench::opened, this, &MainWindow::showFile);
    connect(&bench, &views::Workbench::openDialogRequested, this, &MainWindow::chooseFile);
    connect(&bench, &views::Workbench::modifiedChanged, this, [this](bool modified) {
        setWindowModified(modified);
        m_run->setText(modified ? tr("Save and &Run") : tr("&Run"));
    });
    connect(&bench, &views::Workbench::runRefused, this, &MainWindow::showRefusal);
    connect(m_area, &PageArea::pageTurned, m_banner, &Banner::dismissIfFleeting);
    connect(&bench, &views::Workbench::scriptChanged, this, &MainWindow::updateCommands);
    connect(&bench.runner(), &views::Runner::started, this, [this] {
        m_area->goTo("overview");
        m_area->goTo(m_bench->runner().request().view);
        updateCommands();
    });
    connect(&bench.runner(), &views::Runner::finished, this, &MainWindow::updateCommands);
    connect(&bench.document(), &views::Document::reset, this, [this] { m_firstTrace = 0; });
    connect(&bench.document(), &views::Document::changed, this, &MainWindow::updateCommands);
    connect(&bench.document(), &views::Document::changed, this, &MainWindow::selectFirstTrace);
    connect(&bench.document(), &views::Document::loaded, this, &MainWindow::showOutcome);
    connect(&m_saving, &views::Job::failed, this, [this](const QString& message) {
        m_bench->notify({Notice::Level::Error, message});
    });

    resize(1440, 900);
    if (memory == Memory::On) {
        const QSettings settings;
        if (!restoreGeometry(settings.value("geometry").toByteArray()) &&
            size().boundedTo(screen()->availableSize()) != size()) {
            // Only the window manager knows how much room its frame takes.
            resize(size().boundedTo(screen()->availableSize()));
            setWindowState(Qt::WindowMaximized);
        }
        m_area->restore(settings);
        connect(&bench, &views::Workbench::opened, this, [this] { views::addRecentFile(m_bench->path()); });
    }
    showFile();
}

MainWindow::~MainWindow() {
    // Widgets may use the workbench until they are gone.
    delete takeCentralWidget();
    delete statusBar();
    delete m_pickers;
}

QAction* MainWindow::addCommand(const QString& text, const QKeySequence& keys, views::Command where,
                                std::function<void()> run) {
    where.action = new QAction(text, this);
    where.action->setShortcut(keys);
    connect(where.action, &QAction::triggered, this, std::move(run));
    m_bench->addCommand(where);
    return where.action;
}

void MainWindow::addFileCommands() {
    addCommand(tr("&Open…"), QKeySequence::Open, {.menu = Menu::File, .toolbar = true}, [this] {
        chooseFile();
    })->setIcon(views::theme::icon("open"));
    m_saveSession = addCommand(tr("Save Sessio&n As…"), tr("Ctrl+Shift+S"), {.menu = Menu::File, .order = 110},
                               [this] { chooseSessionPath(); });
    m_close = addCommand(tr("&Close"), tr("Ctrl+W"), {.menu = Menu::File, .order = 900}, [this] { m_bench->close(); });
    addCommand(tr("&Quit"), tr("Ctrl+Q"), {.menu = Menu::File, .order = 910}, [this] { close(); });
}

void MainWindow::addRunCommands() {
    m_run = addCommand(tr("&Run"), tr("Ctrl+R"), {.order = 100, .toolbar = true}, [this] { m_bench->run(); });
    m_run->setIcon(views::theme::icon("run", views::Colour::Success));
    m_stop =
        addCommand(tr("S&top"), tr("Shift+F5"), {.order = 190, .toolbar = true}, [this] { m_bench->runner().stop(); });
    m_stop->setIcon(views::theme::icon("stop", views::Colour::Error));
}

void MainWindow::addThemeCommands() {
    auto* themes = new QMenu(tr("&Theme"), this);
    auto* group = new QActionGroup(themes);
    for (const auto& [name, title] :
         {std::pair(QString(), tr("&System")), {"light", tr("&Light")}, {"dark", tr("&Dark")}}) {
        QAction* action = themes->addAction(title, this, [this, theme = name] {
            applyTheme(theme);
            if (m_memory == Memory::On)
                QSettings().setValue("theme", theme);
        });
        action->setCheckable(true);
        action->setChecked(QSettings().value("theme").toString() == name);
        group->addAction(action);
    }
    m_bench->addCommand({themes->menuAction(), Menu::View, 900});
}

QString MainWindow::noticeText() const {
    return m_banner->text();
}

void MainWindow::goTo(const QString& view) {
    if (view == "start")
        m_pages->setCurrentIndex(0);
    m_area->goTo(view);
}

void MainWindow::chooseFile() {
    QStringList filters{tr("Scripts and notebooks (*.py *.ipynb)"), tr("Sessions (*.tfscope)")};
    for (const views::FileOpener& opener : m_bench->fileOpeners())
        filters << opener.filter;
    QStringList patterns;
    for (const QString& filter : filters)
        patterns << filter.section('(', -1).chopped(1);
    filters.prepend(tr("All that tfscope opens (%1)").arg(patterns.join(' ')));
    filters << tr("All files (*)");
    const QString path =
        QFileDialog::getOpenFileName(this, tr("Open"), QFileInfo(m_bench->path()).path(), filters.join(";;"));
    if (!path.isEmpty())
        m_bench->open(path);
}

void MainWindow::chooseSessionPath() {
    const QFileInfo opened(m_bench->path());
    QFileDialog dialog(this, tr("Save Session"), opened.dir().filePath(opened.completeBaseName() + ".tfscope"),
                       tr("Sessions (*.tfscope)"));
    dialog.setAcceptMode(QFileDialog::AcceptSave);
    dialog.setDefaultSuffix("tfscope");
    if (dialog.exec() == QDialog::Accepted && m_bench->document().snapshot())
        saveSession(dialog.selectedFiles().constFirst());
}

void MainWindow::saveSession(const QString& path) {
    m_saving.refresh(
        [session = m_bench->document().snapshot().session, path](const views::Cancelled&) {
            session->saveCopy(path.toStdString());
            return path;
        },
        [this](const QString& saved) {
            if (m_memory == Memory::On)
                views::addRecentFile(saved);
            m_bench->showStatus(tr("Saved %1").arg(saved));
        });
}

void MainWindow::showFile() {
    const QString& path = m_bench->path();
    setWindowTitle(path.isEmpty() ? "tfscope[*]" : QFileInfo(path).fileName() + "[*] – tfscope");
    m_pages->setCurrentIndex(path.isEmpty() ? 0 : 1);
    m_area->beginFile(!path.isEmpty() && m_bench->script().isEmpty() && !session::isSessionFile(path.toStdString()));
    if (path.isEmpty()) {
        m_bench->view("start")->setFocus();
    } else if (path == m_bench->script()) {
        // Until it has run, the pages have nothing to say of a script.
        m_area->fill(PageArea::Source);
        m_area->goTo("source");
    } else {
        m_area->goTo(m_area->page());
    }
    updateCommands();
}

void MainWindow::updateCommands() {
    m_run->setEnabled(!m_bench->script().isEmpty() && !m_bench->runner().running());
    m_stop->setEnabled(m_bench->runner().running());
    m_saveSession->setEnabled(bool(m_bench->document().snapshot()));
    m_close->setEnabled(!m_bench->path().isEmpty());
    findChild<QMenu*>("exportMenu")->menuAction()->setEnabled(!m_bench->path().isEmpty());
}

void MainWindow::selectFirstTrace() {
    const views::Snapshot& snapshot = m_bench->document().snapshot();
    const views::Selected& now = m_bench->selection().current();
    // The choice is made once as soon as there is a trace, and again at the end unless the user has made their own.
    const bool stillOurs = now.focus == views::Selected::Focus::Trace && now.trace == m_firstTrace && !snapshot.live();
    if (!snapshot || !(stillOurs || (m_firstTrace == 0 && now.trace == 0)))
        return;
    m_firstTrace = traceToShowFirst(*snapshot.diagnosis);
    if (m_firstTrace != now.trace)
        m_bench->selection().selectTrace(m_firstTrace);
}

void MainWindow::showOutcome() {
    const session::Run& run = m_bench->document().run();
    const bool failed = run.error || run.ending == session::Ending::Failed;
    Notice notice{.level = failed ? Notice::Level::Error : Notice::Level::Warning,
                  .text = views::qs(run.outcome()),
                  .place = {views::qs(run.endFile), run.endLine}};
    if (run.ending == session::Ending::Failed && !run.notices.empty())
        notice.text += ' ' + views::qs(run.notices.back());
    // What the script itself raised is shown as it is.
    if (run.ending == session::Ending::Failed || (run.error && run.backend == "embedded"))
        notice.text = views::inWindowTerms(notice.text);
    if (run.ending == session::Ending::MaxCalls || (run.complete() && run.status == 0))
        notice.level = Notice::Level::Info;
    if (run.error && !run.error->missingName.empty() && !m_bench->script().isEmpty()) {
        notice.actionText = tr("Run on TensorFlow");
        notice.action = [this] { m_bench->withTensorFlow([this] { m_pickers->runAgain(); }); };
    }
    if (failed || notice.place || !run.complete() || run.status != 0)
        m_bench->notify(notice);
    if (notice.place && notice.level != Notice::Level::Info)
        m_bench->selection().selectLine(notice.place);
}

void MainWindow::showRefusal(const QString& why) {
    const QString prefix = "tfscope: ";
    m_bench->notify({.level = Notice::Level::Error,
                     .text = views::inWindowTerms(why.startsWith(prefix) ? why.mid(prefix.size()) : why),
                     .actionText = tr("Choose an Environment…"),
                     .action = [this] {
                         if (m_pickers->chooseEnvironment())
                             m_pickers->runAgain();
                     }});
}

void MainWindow::closeEvent(QCloseEvent* event) {
    if (!m_bench->editor()->confirmClose()) {
        event->ignore();
        return;
    }
    if (m_memory == Memory::On) {
        QSettings settings;
        settings.setValue("geometry", saveGeometry());
        m_area->save(settings);
    }
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
    if (event->mimeData()->urls().value(0).isLocalFile())
        event->acceptProposedAction();
}

void MainWindow::dropEvent(QDropEvent* event) {
    m_bench->open(event->mimeData()->urls().value(0).toLocalFile());
}

} // namespace tfscope::gui
