#include "console/console_view.h"

#include "common/find_bar.h"
#include "common/text.h"
#include "common/theme.h"
#include "session/output_file.h"
#include "support/files.h"

#include <QAction>
#include <QFileDialog>
#include <QLabel>
#include <QPlainTextEdit>
#include <QRegularExpression>
#include <QScrollBar>
#include <QTextBlock>

namespace tfscope::views {
namespace {

template <class Visit>
void forEachConsoleChunk(const Snapshot& snapshot, Id after, const Cancelled& cancelled, Visit visit) {
    while (!cancelled) {
        const std::vector<session::ConsoleChunk> chunks = snapshot.session->console(snapshot.run->id, after);
        if (chunks.empty())
            return;
        for (const session::ConsoleChunk& chunk : chunks)
            visit(chunk);
        after = chunks.back().id;
    }
}

/// TensorFlow logs to stderr at every level, and says which at the start of the line.
Colour colourOfErrorLine(const QString& line) {
    static const QRegularExpression info(
        R"(^([\d-]{10} [\d:.]+: I |I\d{4} |INFO:|To enable the following instructions|)"
        R"(WARNING: All log messages before absl::InitializeLog))");
    static const QRegularExpression warning(R"(^([\d-]{10} [\d:.]+: W |W\d{4} |WARNING:))");
    return info.match(line).hasMatch()      ? Colour::Muted
           : warning.match(line).hasMatch() ? Colour::Warning
                                            : Colour::Error;
}

QTextCharFormat formatOfLine(const ConsoleText::Line& line) {
    QTextCharFormat format;
    if (line.stream != ConsoleText::Stream::Out) {
        const bool isNote = line.stream == ConsoleText::Stream::Note;
        format.setForeground(theme::colour(isNote ? Colour::Muted : colourOfErrorLine(QString::fromUtf8(line.bytes))));
        format.setFontItalic(isNote);
    }
    return format;
}

} // namespace

ConsoleView::ConsoleView(Workbench& bench)
    : m_bench(bench), m_output(new QPlainTextEdit), m_state(new EmptyState(m_output, "console")) {
    m_output->setAccessibleName(tr("The script's output"));
    m_output->setReadOnly(true);
    m_output->setTextInteractionFlags(Qt::TextSelectableByMouse | Qt::TextSelectableByKeyboard);
    m_output->setFont(theme::monospace());
    m_output->setWordWrapMode(QTextOption::WrapAtWordBoundaryOrAnywhere);
    m_output->setMaximumBlockCount(ConsoleText::mostLines);
    m_output->document()->setDocumentMargin(8);
    m_output->installEventFilter(this);
    m_output->viewport()->installEventFilter(this);

    auto* bar = new ViewBar;
    m_caption = bar->addCaption();
    auto* save = new QAction(tr("Save All Output…"), this);
    connect(save, &QAction::triggered, this, &ConsoleView::saveOutput);
    bar->add(save);
    m_bar = bar;
    auto* find = new FindBar;
    find->setEditor(m_output);
    onFind(this, [find] { find->open(); });
    connect(&bench, &Workbench::opened, find, &FindBar::forget);
    stacked({bar, find, m_state}, this);

    connect(&bench.document(), &Document::reset, this, [this] {
        m_readJob.cancel();
        display({}, true);
    });
    connect(&bench.document(), &Document::changed, this, &ConsoleView::read);
    connect(&Theme::instance(), &Theme::changed, this, [this] { display(m_text, true); });
    connect(&m_saveJob, &Job::failed, this, [this](const QString& message) {
        m_bench.notify({Notice::Level::Error, message});
    });
    connect(&m_readJob, &Job::failed, this,
            [this](const QString& message) { m_state->showMessage(tr("The output cannot be read"), message); });
    display({}, true);
}

void ConsoleView::read() {
    const Snapshot& snapshot = m_bench.document().snapshot();
    if (!snapshot)
        return;
    m_readJob.refresh(
        [snapshot, text = m_text](const Cancelled& cancelled) mutable {
            forEachConsoleChunk(snapshot, text.lastChunk(), cancelled,
                                [&](const session::ConsoleChunk& chunk) { text.append(chunk); });
            return text;
        },
        [this](ConsoleText text) { display(std::move(text), false); });
}

void ConsoleView::display(ConsoleText text, bool anew) {
    // The last line on show may have grown since, so it is written again.
    const int64_t resumeAt = m_text.dropped() + m_text.lines().size() - 1 - text.dropped();
    anew |= resumeAt < 0 || resumeAt >= text.lines().size();
    const bool changed = anew || text.lastChunk() != m_text.lastChunk();
    m_text = std::move(text);

    if (changed) {
        QScrollBar* scroll = m_output->verticalScrollBar();
        const bool following = anew || scroll->value() >= scroll->maximum() - 1;
        if (anew)
            m_output->clear();
        QTextCursor cursor(m_output->document()->lastBlock());
        cursor.beginEditBlock();
        cursor.movePosition(QTextCursor::End, QTextCursor::KeepAnchor);
        cursor.removeSelectedText();
        const QList<ConsoleText::Line>& lines = m_text.lines();
        for (qsizetype i = anew ? 0 : resumeAt; i < lines.size(); ++i)
            cursor.insertText(QString::fromUtf8(lines[i].bytes) + (i + 1 < lines.size() ? "\n" : ""),
                              formatOfLine(lines[i]));
        cursor.endEditBlock();
        if (following)
            scroll->setValue(scroll->maximum());
    }

    m_bar->setVisible(m_text.dropped() > 0);
    m_caption->setText(tr("Showing the last %1, after %2 more.")
                           .arg(countText(m_text.lines().size(), "line"), countText(m_text.dropped())));
    const Snapshot& snapshot = m_bench.document().snapshot();
    if (m_text.lastChunk() > 0)
        m_state->showContent();
    else if (snapshot && !snapshot.live())
        m_state->showMessage(tr("No output"), tr("The script printed nothing."));
    else
        m_state->showMessage(tr("No output yet"), tr("What the script prints will appear here."));
}

bool ConsoleView::followTraceback(const QString& line) {
    static const QRegularExpression frame(R"re(File "(.+)", line (\d+))re");
    const QRegularExpressionMatch match = frame.match(line);
    if (!m_bench.document().run().source(match.captured(1).toStdString()))
        return false;
    m_bench.selection().selectLine({match.captured(1), match.captured(2).toInt()});
    return true;
}

bool ConsoleView::eventFilter(QObject* watched, QEvent* event) {
    const bool enter = event->type() == QEvent::KeyPress && static_cast<QKeyEvent*>(event)->key() == Qt::Key_Return;
    if (enter || event->type() == QEvent::MouseButtonDblClick)
        return followTraceback(m_output->textCursor().block().text());
    return QWidget::eventFilter(watched, event);
}

void ConsoleView::saveOutput() {
    const QString path = QFileDialog::getSaveFileName(this, tr("Save Output"), "output.txt");
    if (path.isEmpty() || !m_bench.document().snapshot())
        return;
    m_saveJob.refresh(
        [snapshot = m_bench.document().snapshot(), path](const Cancelled&) {
            std::string bytes;
            forEachConsoleChunk(snapshot, 0, Cancelled(false),
                                [&](const session::ConsoleChunk& chunk) { bytes += chunk.bytes; });
            session::writeOutputFile(path.toStdString(), bytes);
            return QString(path);
        },
        [this](const QString& saved) { m_bench.showStatus(tr("Saved %1").arg(saved)); });
}

void installConsole(Workbench& bench) {
    bench.addView({"console", QObject::tr("Console"), new ConsoleView(bench), Area::Page, 400});
}

} // namespace tfscope::views
