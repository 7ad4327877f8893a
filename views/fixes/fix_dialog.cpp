#include "fixes/fix_dialog.h"

#include "analysis/fixes/relocation.h"
#include "common/text.h"
#include "common/theme.h"
#include "fixes/diff_html.h"
#include "fixes/diff_panel.h"

#include <QComboBox>
#include <QDialogButtonBox>
#include <QFileInfo>
#include <QLabel>
#include <QPushButton>
#include <QSplitter>
#include <QTextBrowser>
#include <QVBoxLayout>

namespace tfscope::views {

void FixDialog::open(Workbench& bench, QWidget* parent, int fix) {
    auto* dialog = new FixDialog(bench, parent);
    dialog->m_job.start([snapshot = dialog->m_snapshot](
                            const Cancelled&) { return mechanicalFixes(*snapshot.session, *snapshot.diagnosis).fixes; },
                        [dialog, fix](std::vector<analysis::Fix> fixes) { dialog->listFixes(std::move(fixes), fix); });
    dialog->QDialog::open();
}

FixDialog::FixDialog(Workbench& bench, QWidget* parent)
    : QDialog(parent), m_bench(bench), m_snapshot(bench.document().snapshot()), m_choice(new QComboBox),
      m_diff(new QTextBrowser), m_result(new DiffPanel) {
    setAttribute(Qt::WA_DeleteOnClose);
    setWindowTitle(tr("Try the Fix"));
    resize(860, 600);
    m_choice->setAccessibleName(tr("The fix"));
    m_choice->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    m_diff->setAccessibleName(tr("The change to the source"));
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Close);
    m_run = buttons->addButton(QString(), QDialogButtonBox::ActionRole);
    m_run->setObjectName("run");
    m_run->setDefault(true);
    m_accept = buttons->addButton(tr("&Accept and Change My File"), QDialogButtonBox::ApplyRole);
    m_accept->setObjectName("accept");
    auto* splitter = new QSplitter(Qt::Vertical);
    splitter->addWidget(m_diff);
    splitter->addWidget(m_result);
    splitter->setSizes({200, 280});

    auto* layout = new QVBoxLayout(this);
    layout->addWidget(m_choice);
    layout->addWidget(splitter, 1);
    layout->addWidget(plainLabel(tr("Trying it runs the script again, up to the same call as before. Any file that the "
                                    "script writes will be written again. Your source changes only if you accept.")));
    layout->addWidget(buttons);

    connect(m_choice, &QComboBox::currentIndexChanged, this, &FixDialog::showFix);
    connect(m_run, &QPushButton::clicked, this, &FixDialog::runOrStop);
    connect(m_accept, &QPushButton::clicked, this, &FixDialog::acceptFix);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    connect(&m_runner, &Runner::finished, this, &FixDialog::showTrial);
    connect(&bench.document(), &Document::reset, this, &QDialog::reject);
    updateButtons();
}

void FixDialog::listFixes(std::vector<analysis::Fix> fixes, int chosen) {
    m_fixes = std::move(fixes);
    for (const analysis::Fix& fix : m_fixes) {
        const QString predicted = fix.predictedTraces ? tr(": %1 predicted").arg(qs(fix.predictedCounts)) : QString();
        const analysis::LineEdit& first = fix.edits.front();
        m_choice->addItem(theme::icon("fix"), qs(fix.title).remove('`') + " (" +
                                                  qs(m_snapshot.run->place(first.file, first.line)) + ")" + predicted);
    }
    m_choice->setCurrentIndex(chosen);
}

void FixDialog::showFix() {
    m_runner.abandon();
    if (m_choice->currentIndex() >= 0)
        m_diff->setHtml(diffHtml(unifiedDiff(*m_snapshot.run, m_fixes[m_choice->currentIndex()])));
    m_result->showMessage(m_rejected.contains(m_choice->currentIndex()) ? tr("Its trial did not bear it out")
                                                                        : tr("Not tried yet"),
                          tr("Run it on a copy to see traces, time and output before and after."));
    updateButtons();
}

void FixDialog::runOrStop() {
    if (m_runner.running()) {
        m_runner.stop();
        return;
    }
    // The trial takes its options from the session, whatever the pickers say now.
    m_runner.start({.command = "fix",
                    .options = {"--try", QString::number(m_choice->currentIndex() + 1)},
                    .script = QFileInfo(qs(m_snapshot.session->path())).absoluteFilePath()},
                   {});
    m_result->showMessage(tr("Running a copy with the fix"), {});
    updateButtons();
}

void FixDialog::showTrial(int status, const QString& errors) {
    const bool isRejected = status == 1;
    if (isRejected)
        m_rejected.insert(m_choice->currentIndex());
    else if (status == 0)
        m_rejected.erase(m_choice->currentIndex());
    if (status == 0 || isRejected)
        m_result->compare(qs(m_snapshot.session->path()), m_runner.sessionPath(), {errors.trimmed(), isRejected});
    else
        m_result->showMessage(tr("The copy could not be run"), errors.trimmed());
    updateButtons();
}

void FixDialog::updateButtons() {
    m_run->setText(m_runner.running() ? tr("&Stop") : tr("&Run on a Copy"));
    m_run->setEnabled(m_choice->currentIndex() >= 0);
    m_accept->setEnabled(m_choice->currentIndex() >= 0 && !m_runner.running() &&
                         !m_rejected.contains(m_choice->currentIndex()));
}

void FixDialog::acceptFix() {
    QStringList files;
    try {
        const analysis::Relocation relocation(*m_snapshot.run, m_snapshot.session->path());
        const analysis::Fix fix = relocation(m_fixes[m_choice->currentIndex()]);
        // The open file goes through the editor, which keeps unsaved edits and can undo the fix.
        analysis::Fix elsewhere = fix;
        std::optional<std::string> edited;
        for (const analysis::LineEdit& edit : fix.edits) {
            files << qs(edit.file);
            if (!edited && m_bench.editor() && QFileInfo(qs(edit.file)) == QFileInfo(m_bench.path())) {
                edited = applyFix(fix, edit.file, m_bench.editor()->text().toStdString());
                const auto isHere = [&](const analysis::LineEdit& other) { return other.file == edit.file; };
                std::erase_if(elsewhere.edits, isHere);
                std::erase_if(elsewhere.premises, isHere);
            }
        }
        writeFix(elsewhere);
        if (edited) {
            m_bench.editor()->replaceText(qs(*edited));
            if (!m_bench.editor()->save())
                return reject();
        }
    } catch (const std::runtime_error& error) {
        m_result->showMessage(tr("The fix was not written"), QString::fromUtf8(error.what()));
        return;
    }
    files.removeDuplicates();
    m_bench.notify({.text = tr("The fix is written to %1. The views show the run before it.").arg(files.join(", ")),
                    .actionText = tr("Run again"),
                    .action = [&bench = m_bench] { bench.run(); }});
    accept();
}

} // namespace tfscope::views
