#pragma once

// Text for widgets. Qt guesses whether a label or tooltip is HTML, so whatever comes from a script goes through these.

#include <QString>

#include <string_view>

class QLabel;
class QWidget;

namespace tfscope::views {

inline QString qs(std::string_view text) {
    return QString::fromUtf8(text.data(), qsizetype(text.size()));
}

QString durationText(double nanoseconds);
QString bytesText(int64_t bytes);
QString countText(int64_t count);
/// "1 trace", "2,400 traces".
QString countText(int64_t count, std::string_view noun);
/// "71%", "4.2%", "<0.1%".
QString percentText(double share);

/// A tooltip that shows the text as it is, wrapped, and cut when it is very long.
QString plainTooltip(const QString& text);
/// For menus, tabs and buttons, which take '&' for a shortcut.
QString plainTitle(QString text);

/// A message of the analysis as rich text: escaped, with what is between backticks set as code.
QString codeHtml(std::string_view message);
/// One of tfscope's own messages, with the window's controls in place of the command line's flags.
QString inWindowTerms(QString message);

enum class TextStyle { Normal, Muted, Heading, Title, Code };
/// A label that never reads its text as HTML. It wraps, and its text can be selected.
QLabel* plainLabel(const QString& text = {}, TextStyle style = TextStyle::Normal, QWidget* parent = nullptr);
/// A label that wraps, with what is between backticks set as code.
QLabel* codeLabel(const QString& message, TextStyle style = TextStyle::Normal);
/// A label of one line that takes the room it is given, and ends in "…" if its text needs more.
QLabel* elidedLabel(TextStyle style = TextStyle::Normal);

} // namespace tfscope::views
