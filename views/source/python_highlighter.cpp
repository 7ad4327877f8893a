#include "source/python_highlighter.h"

#include "common/theme.h"

#include <QRegularExpression>
#include <QSet>

namespace tfscope::views {
namespace {

enum HighlightState { InCode, InSingleQuoted, InDoubleQuoted };

bool isPythonKeyword(const QString& word) {
    static const QStringList list =
        QString("and as assert async await break class continue def del elif else except finally for from global if "
                "import in is lambda nonlocal not or pass raise return try while with yield")
            .split(' ');
    static const QSet<QString> keywords(list.begin(), list.end());
    return keywords.contains(word);
}

} // namespace

PythonHighlighter::PythonHighlighter(QTextDocument* document) : QSyntaxHighlighter(document) {
    connect(&Theme::instance(), &Theme::changed, this, &QSyntaxHighlighter::rehighlight);
}

int PythonHighlighter::highlightString(const QString& text, int start, int body, const QString& quote) {
    int end = body;
    while (end < text.size() && !QStringView(text).mid(end).startsWith(quote))
        end += text[end] == '\\' ? 2 : 1;
    if (end >= text.size() && quote.size() == 3)
        setCurrentBlockState(quote[0] == '"' ? InDoubleQuoted : InSingleQuoted);
    end = int(std::min(end + quote.size(), text.size()));
    setFormat(start, end - start, theme::colour(Colour::String));
    return end;
}

void PythonHighlighter::highlightBlock(const QString& text) {
    enum Group { Comment = 1, Quote, Decorator, Number, Word };
    static const QRegularExpression token(R"((#.*)|[rRbBuUfF]{0,2}("""|'''|"|')|^\s*(@[\w.]+))"
                                          R"(|(\.?\d(?:[eE][-+]|[\w.])*)|(\w+))",
                                          QRegularExpression::UseUnicodePropertiesOption);
    constexpr int longestColoured = 4000;

    setCurrentBlockState(InCode);
    int position = 0;
    if (previousBlockState() > InCode)
        position = highlightString(text, 0, 0, previousBlockState() == InDoubleQuoted ? R"(""")" : "'''");

    QString previous;
    while (position < longestColoured) {
        const QRegularExpressionMatch match = token.match(text, position);
        if (!match.hasMatch())
            break;
        const int start = int(match.capturedStart());
        position = int(match.capturedEnd());
        const QString word = match.captured(Word);
        const auto paint = [&](Colour role) { setFormat(start, position - start, theme::colour(role)); };
        if (match.hasCaptured(Comment))
            paint(Colour::Comment);
        else if (match.hasCaptured(Quote))
            position = highlightString(text, start, position, match.captured(Quote));
        else if (match.hasCaptured(Decorator) || previous == "def" || previous == "class")
            paint(Colour::Definition);
        else if (match.hasCaptured(Number) || word == "True" || word == "False" || word == "None")
            paint(Colour::Number);
        else if (isPythonKeyword(word))
            paint(Colour::Keyword);
        previous = word;
    }
}

} // namespace tfscope::views
