#include "compare/compare_launcher.h"

#include "analysis/outline.h"
#include "common/text.h"
#include "common/theme.h"
#include "common/workbench.h"

#include <QAction>
#include <QApplication>
#include <QFileInfo>
#include <QMenu>
#include <QMessageBox>
#include <QPushButton>

namespace tfscope::views {

using analysis::Mode;

QString functionAtLine(const session::Source& source, int line) {
    const std::shared_ptr<const analysis::Outline> outline = analysis::outlineOf(source);
    const analysis::Outline::Scope* function = outline->functionAt(line);
    return function ? qs(outline->pathOf(*function)) : QString();
}

CompareLauncher::CompareLauncher(Workbench& bench)
    : QObject(&bench), m_bench(bench), m_action(new QAction(theme::icon("compare"), tr("&Compare Eager and Graph"))),
      m_menu(std::make_unique<QMenu>()) {
    m_action->setObjectName("compare");
    m_action->setIconText(tr("Compare"));
    m_action->setShortcut(QKeySequence("Ctrl+Shift+R"));
    m_action->setToolTip(tr("Run the script with graphs and then eagerly, and say which is faster (Ctrl+Shift+R)"));
    bench.addCommand({.action = m_action, .menu = Menu::Run, .order = 150, .toolbar = true});
    connect(m_action, &QAction::triggered, this, [this] { compare(); });

    m_menu->addAction(m_action);
    addXlaActions();

    const auto enable = [this] {
        for (QAction* action : m_menu->actions())
            action->setEnabled(canCompare());
    };
    connect(&bench, &Workbench::scriptChanged, m_action, enable);
    connect(&bench.runner(), &Runner::started, m_action, enable);
    connect(&bench.runner(), &Runner::finished, m_action, enable);
    connect(&bench, &Workbench::opened, m_action, enable);
    connect(&bench, &Workbench::sourceMenuOpening, this, &CompareLauncher::offerFunctionAt);
    enable();
}

CompareLauncher::~CompareLauncher() = default;

void CompareLauncher::addXlaActions() {
    const std::tuple<const char*, QString, Modes> choices[] = {
        {"compare-all", tr("Compare Eager, Graph and &XLA"), {Mode::Graph, Mode::Xla, Mode::Eager}},
        {"compare-graph-xla", tr("Compare Graph and XLA"), {Mode::Graph, Mode::Xla}},
        {"compare-eager-xla", tr("Compare Eager and XLA"), {Mode::Xla, Mode::Eager}},
    };
    int order = 150;
    for (const auto& [name, text, modes] : choices) {
        auto* action = new QAction(text);
        action->setObjectName(name);
        connect(action, &QAction::triggered, this, [this, chosen = modes] { compare({}, chosen); });
        m_bench.addCommand({.action = action, .menu = Menu::Run, .order = ++order});
        m_menu->addAction(action);
    }
}

bool CompareLauncher::canCompare() const {
    return !m_bench.script().isEmpty() && !m_bench.runner().running();
}

void CompareLauncher::compare(const QString& function, const Modes& modes) {
    QStringList names;
    for (const Mode mode : modes)
        names << qs(modeName(mode));
    RunRequest request{.command = "compare", .options = {"--modes", names.join(',')}, .view = "compare"};
    if (!function.isEmpty())
        request.options << "--function" << function;
    const QString script = m_bench.script();
    const auto start = [this, script, request, modes] {
        m_warned.insert({script, modes.size()});
        m_modes = modes;
        m_bench.run(request);
    };
    if (m_warned.contains({script, modes.size()}))
        return start();
    const int bound = m_bench.runSettings().maxCalls;
    auto* box =
        new QMessageBox(QMessageBox::Question, tr("Compare"), {}, QMessageBox::Cancel, QApplication::activeWindow());
    box->setAttribute(Qt::WA_DeleteOnClose);
    box->setTextFormat(Qt::PlainText);
    box->setText(tr("%1 will run %2.\n\n%3")
                     .arg(QFileInfo(script).fileName(), qs(analysis::describeRuns(modes)),
                          bound ? tr("Each run stops recording after %1.").arg(countText(bound, "call"))
                                : tr("Each run goes to the script's end. For a long job, set a bound on calls in the "
                                     "run options.")));
    QPushButton* accept =
        box->addButton(modes.size() == 2 ? tr("Run Twice") : tr("Run Three Times"), QMessageBox::AcceptRole);
    box->setDefaultButton(accept);
    connect(accept, &QPushButton::clicked, this, start);
    box->open();
}

void CompareLauncher::compareOnTensorFlow(const QString& function) {
    m_bench.withTensorFlow([this, function] { compare(function); });
}

void CompareLauncher::offerFunctionAt(QMenu* menu, const Place& place) {
    const session::Source* recorded = m_bench.document().run().source(place.file.toStdString());
    const bool edited = m_bench.editor() && place.file == m_bench.script();
    session::Source source = recorded ? *recorded : session::Source();
    if (edited && m_bench.editor()->text() != qs(source.text))
        source = {.text = m_bench.editor()->text().toStdString()};
    const QString function = functionAtLine(source, place.line);
    if (function.isEmpty())
        return;
    QAction* action =
        menu->addAction(theme::icon("compare"), tr("Try %1 as a Graph and Eagerly").arg(plainTitle(function)));
    action->setEnabled(canCompare());
    connect(action, &QAction::triggered, this, [this, function] { compare(function); });
    action = menu->addAction(tr("Try %1 under XLA Too").arg(plainTitle(function)));
    action->setEnabled(canCompare());
    connect(action, &QAction::triggered, this, [this, function] {
        compare(function, {Mode::Graph, Mode::Xla, Mode::Eager});
    });
}

} // namespace tfscope::views
