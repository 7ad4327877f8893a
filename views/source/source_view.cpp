#include "source/source_view.h"

#include "common/find_bar.h"
#include "common/text.h"
#include "source/edit_switch.h"
#include "source/marked_editor.h"
#include "source/run_marks.h"
#include "source/script_buffer.h"

#include <QApplication>
#include <QComboBox>
#include <QFileInfo>
#include <QLabel>
#include <QMenu>
#include <QToolButton>

namespace tfscope::views {

SourceView::SourceView(Workbench& bench)
    : m_bench(bench), m_script(new MarkedEditor), m_recorded(new MarkedEditor),
      m_buffer(new ScriptBuffer(bench, m_script)), m_editors(new QStackedWidget),
      m_state(new EmptyState(m_editors, "file")), m_files(new QComboBox), m_find(new FindBar),
      m_switch(new EditSwitch(bench, *m_buffer, *m_script)) {
    m_script->setAccessibleName(tr("Script"));
    m_recorded->setAccessibleName(tr("Recorded source"));
    for (MarkedEditor* editor : {m_script, m_recorded})
        connectEditor(editor);

    auto* bar = new ViewBar;
    m_files->setAccessibleName(tr("File"));
    m_files->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    bar->add(m_files);
    m_caption = bar->addCaption();
    m_bar = bar;
    stacked({bar, m_switch->unsavedStrip(), m_find, m_state}, this);
    onFind(this, [this] { m_find->open(); });
    addCommands();
    bench.setEditor(m_buffer);

    m_editTimer.setSingleShot(true);
    connect(&m_editTimer, &QTimer::timeout, this, &SourceView::followEdits);
    connect(m_script, &QPlainTextEdit::textChanged, this,
            [this] { m_editTimer.start(m_script->blockCount() > 2000 ? 300 : 0); });
    connect(editAction(), &QAction::toggled, this, [this](bool editing) {
        if (editing)
            beginEditing();
    });
    connect(m_files, &QComboBox::activated, this, &SourceView::showChosenFile);
    connect(m_buffer, &ScriptBuffer::reloaded, this, &SourceView::listFiles);
    connect(&bench, &Workbench::scriptChanged, this, [this] {
        m_lastLines.clear();
        m_find->forget();
        m_files->clear();
        m_preferRecorded = m_bench.script() != m_bench.path();
        m_buffer->load(m_bench.script());
    });
    connect(&bench.runner(), &Runner::started, this, [this] { m_preferRecorded = false; });
    connect(&bench.document(), &Document::changed, this, [this] {
        listFiles();
        m_bench.marks().setMarks("run", marksOfRun(m_bench.document().snapshot(), m_bench.selection()));
    });
    connect(&bench.selection(), &Selection::changed, this, [this](const Selected& now, const Selected& before) {
        if (now.focus != Selected::Focus::Range || now.place != before.place)
            reveal(now.place);
        decorate();
    });
    connect(&bench.marks(), &SourceMarks::marksChanged, this, &SourceView::decorate);
    connect(&bench.marks(), &SourceMarks::breakpointsChanged, this, &SourceView::decorate);
    connect(&bench.marks(), &SourceMarks::executionPointChanged, this, [this] {
        reveal(m_bench.marks().executionPoint());
        decorate();
    });
    listFiles();
}

QAction* SourceView::editAction() const {
    return m_switch->action();
}

void SourceView::beginEditing() {
    m_files->setCurrentIndex(m_files->findData(QString()));
    showChosenFile();
    m_bench.showView("source");
    m_script->setFocus();
}

void SourceView::connectEditor(MarkedEditor* editor) {
    m_editors->addWidget(editor);
    editor->setContextMenuPolicy(Qt::CustomContextMenu);
    connect(editor, &QWidget::customContextMenuRequested, this, &SourceView::openMenu);
    connect(editor, &MarkedEditor::breakpointClicked, this, &SourceView::toggleBreakpoint);
    connect(editor, &CodeEditor::lineChosen, this, [this](int line) {
        if (m_bench.document().snapshot())
            m_bench.selection().selectLine(placeOfLine(line));
    });
}

void SourceView::addCommands() {
    const auto add = [this](const QString& text, const QKeySequence& keys, Menu menu, int order, auto slot) {
        auto* action = new QAction(text, this);
        action->setShortcut(keys);
        connect(action, &QAction::triggered, this, slot);
        m_bench.addCommand({action, menu, order});
        return action;
    };
    add(tr("&Find"), QKeySequence::Find, Menu::Edit, 100, [this] {
        if (!startFind(QApplication::focusWidget()) && m_state->message().isEmpty()) {
            m_bench.showView("source");
            m_find->open();
        }
    });
    add(tr("&Wrap Long Lines"), tr("Alt+Z"), Menu::Edit, 200, [this](bool wrap) {
        for (MarkedEditor* editor : {m_script, m_recorded})
            editor->setLineWrapMode(wrap ? QPlainTextEdit::WidgetWidth : QPlainTextEdit::NoWrap);
    })->setCheckable(true);
    add(tr("Toggle &Breakpoint"), Qt::Key_F9, Menu::Step, 900, [this] { toggleBreakpoint(editor()->cursorLine()); });
}

void SourceView::openMenu(const QPoint& point) {
    const int line = editor()->cursorForPosition(point).blockNumber() + 1;
    QMenu* menu = editor()->createStandardContextMenu();
    menu->setAttribute(Qt::WA_DeleteOnClose);
    menu->addSeparator();
    menu->addAction(editAction());
    menu->addAction(tr("Toggle Breakpoint"), this, [this, line] { toggleBreakpoint(line); });
    emit m_bench.sourceMenuOpening(menu, {shownFile(), line});
    menu->popup(editor()->viewport()->mapToGlobal(point));
}

MarkedEditor* SourceView::editor() const {
    return showsScript() ? m_script : m_recorded;
}

bool SourceView::showsScript() const {
    return m_files->currentData().toString().isEmpty();
}

const session::Source* SourceView::recordedScript() const {
    const std::vector<session::Source>& sources = m_bench.document().run().sources;
    const auto found = std::ranges::find(sources, true, &session::Source::main);
    return found == sources.end() ? nullptr : &*found;
}

QString SourceView::shownFile() const {
    if (!showsScript())
        return m_files->currentData().toString();
    return recordedScript() ? qs(recordedScript()->file) : m_buffer->path();
}

Place SourceView::placeOfLine(int line) const {
    return {shownFile(), showsScript() ? lineBefore(m_editsSinceRun, line) : line};
}

int SourceView::lineOfPlace(const Place& place) const {
    if (place.file != shownFile())
        return 0;
    return showsScript() ? lineAfter(m_editsSinceRun, place.line) : place.line;
}

void SourceView::listFiles() {
    const session::Run& run = m_bench.document().run();
    const bool hasScript = !m_buffer->path().isEmpty() && m_buffer->failure().isEmpty();
    QStringList titles;
    QStringList files; // An empty one stands for the script in the editor.
    if (hasScript) {
        titles << QFileInfo(m_buffer->path()).fileName();
        files << QString();
    }
    for (const session::Source& source : run.sources) {
        if (source.main && hasScript && (!m_preferRecorded || qs(source.text) == m_buffer->file().content().text))
            continue;
        const qsizetype at = source.main ? 0 : files.size();
        titles.insert(at, qs(run.shortPath(source.file)) + (source.main ? tr(" (as recorded)") : QString()));
        files.insert(at, qs(source.file));
    }

    QStringList listed;
    for (int i = 0; i < m_files->count(); ++i)
        listed << m_files->itemData(i).toString();
    if (files != listed) {
        const QString chosen = m_files->currentData().toString();
        m_files->clear();
        for (qsizetype i = 0; i < files.size(); ++i)
            m_files->addItem(titles[i], files[i]);
        m_files->setCurrentIndex(chosen.isEmpty() ? 0 : int(std::max<qsizetype>(0, files.indexOf(chosen))));
    }
    showChosenFile();
}

void SourceView::showChosenFile() {
    if (const session::Source* source = m_bench.document().run().source(shownFile().toStdString());
        source && !showsScript()) {
        if (const ScriptText content{qs(source->text), source->cells}; content != m_recorded->content())
            m_recorded->load(content);
    }
    m_editors->setCurrentWidget(editor());
    m_editors->setFocusProxy(editor());
    m_find->setEditor(editor());
    m_caption->setText(!showsScript()          ? tr("Read-only")
                       : !m_buffer->editable() ? tr("It cannot be edited here")
                                               : m_buffer->file().description());
    m_bar->setVisible(m_files->count() > 1 || (m_files->count() == 1 && !m_caption->text().isEmpty()));
    if (m_files->count() > 0)
        m_state->showContent();
    else if (!m_buffer->failure().isEmpty())
        m_state->showMessage(tr("The file cannot be read"), m_buffer->failure());
    else
        m_state->showMessage(tr("No source"), tr("This file came with no script."));
    followEdits();
}

void SourceView::followEdits() {
    m_editTimer.stop();
    const QStringList lines = m_buffer->text().split('\n');
    const session::Source* recorded = recordedScript();
    m_editsSinceRun = recorded ? diffLines(qs(recorded->text).split('\n'), lines) : std::vector<LineHunk>();

    // Breakpoints are for the next run, so they name lines as they are now.
    const std::vector<LineHunk> edit = diffLines(std::exchange(m_lastLines, lines), lines);
    std::vector<Place> breakpoints = m_bench.marks().breakpoints();
    for (Place& place : breakpoints) {
        if (place.file == m_buffer->path())
            place.line = lineAfter(edit, place.line);
    }
    std::erase_if(breakpoints, [](const Place& place) { return !place; });
    m_bench.marks().setBreakpoints(std::move(breakpoints));
    decorate();
}

void SourceView::toggleBreakpoint(int line) {
    if (m_files->count() > 0)
        m_bench.marks().toggleBreakpoint({showsScript() ? m_buffer->path() : shownFile(), line});
}

void SourceView::decorate() {
    const SourceMarks& marks = m_bench.marks();
    std::map<int, LineDecoration> lines;
    for (const std::vector<LineMark>& layer : marks.layers()) {
        for (const LineMark& mark : layer)
            lines[lineOfPlace(mark.place)].marks.push_back(mark);
    }
    for (const LineHeat& heat : marks.heat())
        lines[lineOfPlace(heat.place)].heat = heat;
    for (const Place& place : marks.breakpoints()) {
        if (place.file == (showsScript() ? m_buffer->path() : shownFile()))
            lines[place.line].breakpoint = true;
    }
    lines[lineOfPlace(marks.executionPoint())].executing = true;
    lines[lineOfPlace(m_bench.selection().current().place)].selected = true;
    lines.erase(0);
    for (auto& [line, decoration] : lines)
        std::ranges::stable_sort(decoration.marks, std::greater(), &LineMark::priority);
    editor()->setDecorations(std::move(lines));
}

void SourceView::reveal(const Place& place) {
    if (!place)
        return;
    if (place.file != shownFile()) {
        int index = m_files->findData(place.file);
        if (index < 0 && recordedScript() && qs(recordedScript()->file) == place.file)
            index = m_files->findData(QString());
        if (index < 0)
            return;
        m_files->setCurrentIndex(index);
        showChosenFile();
    }
    // What a run selects by itself must not move the cursor of somebody who is typing.
    if (!(editor()->hasFocus() && m_bench.runner().running() && m_buffer->modified()))
        editor()->goToLine(lineOfPlace(place));
}

void installSource(Workbench& bench) {
    auto* view = new SourceView(bench);
    auto* edit = new QToolButton;
    edit->setDefaultAction(view->editAction());
    edit->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    edit->setFocusPolicy(Qt::TabFocus);
    bench.addView(
        {.name = "source", .title = QObject::tr("Source"), .widget = view, .area = Area::Source, .controls = edit});
}

} // namespace tfscope::views
