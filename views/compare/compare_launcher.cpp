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

QString functionAtLine(const session::Source& source, int line) {
    const std::shared_ptr<const analysis::Outline> outline = analysis::outlineOf(source);
    const analysis::Outline::Scope* function = outline->functionAt(line);
    return function ? qs(outline->pathOf(*function)) : QString();
}

CompareLauncher::CompareLauncher(Workbench& bench)
    : QObject(&bench), m_bench(bench), m_action(new QAction(theme::icon("compare"), tr("&Compare Eager and Graph"))) {
    m_action->setObjectName("compare");
    m_action->setIconText(tr("Compare"));
    m_action->setShortcut(QKeySequence("Ctrl+Shift+R"));
    m_action->setToolTip(tr("Run the script with graphs and then eagerly, and say which is faster (Ctrl+Shift+R)"));
    bench.addCommand({.action = m_action, .menu = Menu::Run, .order = 150, .toolbar = true});
    connect(m_action, &QAction::triggered, this, [this] { compare(); });

    const auto enable = [this] { m_action->setEnabled(canCompare()); };
    connect(&bench, &Workbench::scriptChanged, m_action, enable);
    connect(&bench.runner(), &Runner::started, m_action, enable);
    connect(&bench.runner(), &Runner::finished, m_action, enable);
    connect(&bench, &Workbench::opened, m_action, enable);
    connect(&bench, &Workbench::sourceMenuOpening, this, &CompareLauncher::offerFunctionAt);
    enable();
}

bool CompareLauncher::canCompare() const {
    return !m_bench.script().isEmpty() && !m_bench.runner().running();
}

void CompareLauncher::compare(const QString& function) {
    const RunRequest request{.command = "compare",
                             .options = function.isEmpty() ? QStringList() : QStringList{"--function", function},
                             .view = "compare"};
    const QString script = m_bench.script();
    if (m_warnedScripts.contains(script)) {
        m_bench.run(request);
        return;
    }
    const int bound = m_bench.runSettings().maxCalls;
    auto* box =
        new QMessageBox(QMessageBox::Question, tr("Compare"), {}, QMessageBox::Cancel, QApplication::activeWindow());
    box->setAttribute(Qt::WA_DeleteOnClose);
    box->setTextFormat(Qt::PlainText);
    box->setText(tr("%1 will run twice, with graphs and then eagerly, so it writes its files twice.\n\n%2")
                     .arg(QFileInfo(script).fileName(),
                          bound ? tr("Both runs stop recording after %1.").arg(countText(bound, "call"))
                                : tr("Both runs go to the script's end. For a long job, set a bound on calls in the "
                                     "run options.")));
    QPushButton* accept = box->addButton(tr("Run Twice"), QMessageBox::AcceptRole);
    box->setDefaultButton(accept);
    connect(accept, &QPushButton::clicked, this, [this, script, request] {
        m_warnedScripts.insert(script);
        m_bench.run(request);
    });
    box->open();
}

void CompareLauncher::compareOnTensorFlow(const QString& function) {
    m_bench.runSettings().backend = "tensorflow";
    emit m_bench.runSettingsChanged();
    compare(function);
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
}

} // namespace tfscope::views
