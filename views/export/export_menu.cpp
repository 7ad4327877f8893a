#include "export/export_menu.h"

#include "common/cards.h"
#include "common/text.h"
#include "common/workbench.h"
#include "export/pdf_report.h"
#include "session/output_file.h"

#include <QAction>
#include <QApplication>
#include <QCheckBox>
#include <QDesktopServices>
#include <QFileDialog>
#include <QGridLayout>
#include <QLabel>
#include <QPointer>
#include <QUrl>

namespace tfscope::views {

ExportMenu::ExportMenu(Workbench& bench)
    : QObject(&bench), m_bench(bench), m_noSource(new QAction(tr("&Leave Out Code and Values"))) {
    using report::ReportFormat;
    const std::vector<Choice> choices{
        {"html", tr("&HTML Report"), "html", ReportFormat::Html},
        {"pdf", tr("&PDF Report"), "pdf", std::nullopt},
        {"csv", tr("&CSV of Calls and Ops"), "csv", ReportFormat::Csv},
        {"json", tr("&JSON Report"), "json", ReportFormat::Json},
        {"perfetto", tr("Perfetto &Trace"), "trace.json", ReportFormat::Perfetto},
    };
    int order = 10;
    for (const Choice& choice : choices) {
        auto* action = new QAction(choice.title + "…");
        action->setObjectName("export-" + choice.name);
        action->setEnabled(false);
        if (choice.format == ReportFormat::Html)
            action->setShortcut(QKeySequence("Ctrl+E"));
        bench.addCommand({.action = action, .menu = Menu::Export, .order = order++});
        connect(action, &QAction::triggered, this, [this, choice] { askForPath(choice); });
        connect(&bench.document(), &Document::changed, action,
                [this, action] { action->setEnabled(bool(m_bench.document().snapshot())); });
    }
    m_noSource->setObjectName("export-no-source");
    m_noSource->setCheckable(true);
    bench.addCommand({.action = m_noSource, .menu = Menu::Export, .order = order});
}

void ExportMenu::askForPath(const Choice& choice) {
    const QString title = QString(choice.title).remove('&');
    const QDir folder(m_folder.isEmpty() ? QFileInfo(m_bench.path()).absolutePath() : m_folder);
    const QString name = QFileInfo(qs(m_bench.document().run().script)).completeBaseName() + "." + choice.suffix;
    auto* dialog = new QFileDialog(QApplication::activeWindow(), tr("Export %1").arg(title), folder.filePath(name),
                                   QString("%1 (*.%2)").arg(title, choice.suffix));
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setAcceptMode(QFileDialog::AcceptSave);
    dialog->setDefaultSuffix(choice.suffix);
    // A desktop's own dialog has no place for the switch.
    dialog->setOption(QFileDialog::DontUseNativeDialog);
    auto* leaveOut = new QCheckBox(m_noSource->text());
    leaveOut->setChecked(m_noSource->isChecked());
    connect(leaveOut, &QCheckBox::toggled, m_noSource, &QAction::setChecked);
    QLabel* caution = plainLabel(tr("A report holds lines of your source, the script's arguments, and Python values "
                                    "that it passed. Look before you share it."));
    caution->setObjectName("exportCaution");
    auto* grid = static_cast<QGridLayout*>(dialog->layout());
    grid->addWidget(new Callout(Colour::Warning, {caution, leaveOut}), grid->rowCount(), 0, 1, grid->columnCount());
    dialog->resize(760, 480);
    connect(dialog, &QFileDialog::fileSelected, this, [this, choice](const QString& path) { write(choice, path); });
    dialog->open();
}

void ExportMenu::write(const Choice& choice, const QString& path) {
    const Snapshot snapshot = m_bench.document().snapshot();
    if (!snapshot)
        return;
    m_folder = QFileInfo(path).absolutePath();
    const QString name = QFileInfo(path).fileName();
    // A job of its own, so that one export does not cancel another.
    const QPointer job(new Job(this));
    connect(job, &Job::failed, this, [this, job](const QString& message) {
        job->deleteLater();
        m_bench.notify({.level = Notice::Level::Error, .text = tr("The export failed: %1").arg(message)});
    });
    m_bench.notify(
        {.text = tr("Exporting %1…").arg(name), .actionText = tr("Cancel"), .action = [job] { delete job.data(); }});
    job->start(
        [session = snapshot.session, format = choice.format, file = path.toStdString(),
         withSource = !m_noSource->isChecked()](const Cancelled& cancelled) {
            const report::ReportData data = report::gatherReport(*session, 1, withSource);
            session::writeOutputFile(file, [&](const support::Sink& toFile) {
                const support::Sink out = [&](std::string_view text) {
                    if (cancelled)
                        throw std::runtime_error("it was cancelled");
                    toFile(text);
                };
                format ? writeReport(out, data, *format) : out(pdfReport(data));
            });
            return true;
        },
        [this, job, path, name](bool) {
            job->deleteLater();
            m_bench.notify({.text = tr("Exported %1.").arg(name), .actionText = tr("Open"), .action = [path] {
                                QDesktopServices::openUrl(QUrl::fromLocalFile(path));
                            }});
        });
}

} // namespace tfscope::views
