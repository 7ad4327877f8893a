#include "common/find_bar.h"

#include "common/theme.h"

#include <QAction>
#include <QLabel>
#include <QLineEdit>
#include <QPlainTextEdit>

namespace tfscope::views {

FindBar::FindBar(QWidget* parent) : ViewBar(parent), m_field(addSearch(tr("Find"))), m_count(addCaption()) {
    const auto addButton = [this](const QString& icon, const QString& text, auto slot) {
        auto* action = new QAction(theme::icon(icon), text, this);
        connect(action, &QAction::triggered, this, slot);
        add(action);
    };
    addButton("up", tr("Previous match (Shift+Enter)"), [this] { search(Move::Previous); });
    addButton("down", tr("Next match (Enter)"), [this] { search(Move::Next); });
    addButton("close", tr("Close (Esc)"), [this] { dismiss(); });
    connect(m_field, &QLineEdit::textEdited, this, [this] { search(Move::Stay); });
    hide();
}

void FindBar::setEditor(QPlainTextEdit* editor) {
    if (m_editor && m_editor != editor)
        m_editor->setExtraSelections({});
    m_editor = editor;
}

void FindBar::open() {
    const QString selected = m_editor->textCursor().selectedText();
    if (!selected.isEmpty() && !selected.contains(QChar::ParagraphSeparator))
        m_field->setText(selected);
    show();
    m_field->setFocus();
    m_field->selectAll();
    search(Move::Stay);
}

void FindBar::forget() {
    m_field->clear();
    if (m_editor)
        m_editor->setExtraSelections({});
    hide();
}

void FindBar::dismiss() {
    m_editor->setExtraSelections({});
    m_editor->setFocus();
    hide();
}

void FindBar::keyPressEvent(QKeyEvent* event) {
    if (event->key() == Qt::Key_Escape)
        dismiss();
    else if (event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter)
        search(event->modifiers() & Qt::ShiftModifier ? Move::Previous : Move::Next);
    else
        ViewBar::keyPressEvent(event);
}

void FindBar::search(Move move) {
    constexpr int mostMatches = 5000;
    QTextCharFormat format;
    format.setBackground(theme::tint(Colour::Warning, 0.22));
    QList<QTextEdit::ExtraSelection> matches;
    for (QTextCursor cursor = m_editor->document()->find(m_field->text());
         !cursor.isNull() && matches.size() < mostMatches; cursor = m_editor->document()->find(m_field->text(), cursor))
        matches.append({cursor, format});
    m_editor->setExtraSelections(matches);
    if (matches.isEmpty()) {
        m_count->setText(m_field->text().isEmpty() ? QString() : tr("No match"));
        return;
    }
    const int from = m_editor->textCursor().selectionStart() + (move == Move::Next ? 1 : 0);
    const auto before = std::ranges::count_if(
        matches, [from](const QTextEdit::ExtraSelection& match) { return match.cursor.selectionStart() < from; });
    const qsizetype index = (before + (move == Move::Previous ? matches.size() - 1 : 0)) % matches.size();
    m_editor->setTextCursor(matches[index].cursor);
    m_count->setText(tr("%1 of %2%3").arg(index + 1).arg(matches.size()).arg(matches.size() == mostMatches ? "+" : ""));
}

void onFind(QWidget* view, std::function<void()> find) {
    auto* action = new QAction(view);
    action->setObjectName("findInView");
    QObject::connect(action, &QAction::triggered, view, std::move(find));
}

bool startFind(QWidget* focused) {
    for (QWidget* widget = focused; widget; widget = widget->parentWidget()) {
        if (auto* action = widget->findChild<QAction*>("findInView", Qt::FindDirectChildrenOnly)) {
            action->trigger();
            return true;
        }
    }
    return false;
}

} // namespace tfscope::views
