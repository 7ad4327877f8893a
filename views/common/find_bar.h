#pragma once

#include "common/widgets.h"

class QPlainTextEdit;

namespace tfscope::views {

/// Finds text in an editor. It is hidden until `open`; Enter and Shift+Enter walk the matches, and Esc closes it.
class FindBar : public ViewBar {
public:
    explicit FindBar(QWidget* parent = nullptr);

    void setEditor(QPlainTextEdit* editor);
    void open();
    /// Closes it and drops its text, for another file.
    void forget();

protected:
    void keyPressEvent(QKeyEvent* event) override;

private:
    enum class Move { Stay, Next, Previous };

    void search(Move move);
    void dismiss();

    QPlainTextEdit* m_editor = nullptr;
    QLineEdit* m_field;
    QLabel* m_count;
};

/// Says what Find does while the focus is within the view.
void onFind(QWidget* view, std::function<void()> find);
/// Runs the Find of the view that holds the widget. False if that has none.
bool startFind(QWidget* focused);

} // namespace tfscope::views
