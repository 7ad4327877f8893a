#pragma once

#include <QSyntaxHighlighter>

namespace tfscope::views {

class PythonHighlighter : public QSyntaxHighlighter {
public:
    explicit PythonHighlighter(QTextDocument* document);

protected:
    void highlightBlock(const QString& text) override;

private:
    /// Colours from `start` to the closing quote, which is sought from `body`. Returns the position after it.
    int highlightString(const QString& text, int start, int body, const QString& quote);
};

} // namespace tfscope::views
