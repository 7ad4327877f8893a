#include "source/script_file.h"

#include "source/line_diff.h"
#include "source/notebook_text.h"

#include <QRegularExpression>
#include <QStringConverter>

#include <optional>
#include <stdexcept>

namespace tfscope::views {
namespace {

constexpr QByteArrayView utf8Mark = "\xef\xbb\xbf";
constexpr auto wholeText = QStringConverter::Flag::Stateless;

/// What Python reads a script as, given how it begins: the encoding of its coding line, else UTF-8.
QByteArray declaredEncoding(const QString& start) {
    static const QRegularExpression codingLine(R"(\A(?:[ \t\f]*(?:#.*)?\R)??[ \t\f]*#.*?coding[:=][ \t]*([-\w.]+))");
    // Python lets a suffix, such as Emacs's "-unix", follow these two. Its cp949 is Microsoft's, and Qt's is IBM's.
    static const std::pair<QRegularExpression, QByteArray> spellings[] = {
        {QRegularExpression("^(utf-8(-.*)?)?$"), "UTF-8"},
        {QRegularExpression("^(latin|iso-8859|iso-latin)-1(-.*)?$"), "ISO-8859-1"},
        {QRegularExpression("^cp949$"), "windows-949"}};
    const QString name = codingLine.match(start).captured(1);
    for (const auto& [spelling, encoding] : spellings) {
        if (spelling.match(name.toLower().replace('_', '-')).hasMatch())
            return encoding;
    }
    if (QByteArray(QStringEncoder(name.toLatin1().constData()).encode(u"#\\")) != "#\\")
        throw std::runtime_error("its coding line names " + name.toStdString() +
                                 ", which is not a known encoding for scripts. Correct it, or use UTF-8");
    return name.toLatin1();
}

std::optional<QString> decodedAs(const QByteArray& encoding, const QByteArray& bytes) {
    QStringDecoder decoder(encoding.constData(), wholeText | QStringConverter::Flag::ConvertInitialBom);
    const QString text = decoder.decode(bytes);
    return decoder.hasError() ? std::nullopt : std::optional(text);
}

/// Only bytes that read back as the same text.
std::optional<QByteArray> encodedAs(const QByteArray& encoding, const QString& text) {
    const QByteArray bytes = QStringEncoder(encoding.constData(), wholeText).encode(text);
    return decodedAs(encoding, bytes) == text ? std::optional(bytes) : std::nullopt;
}

/// Throws unless saving the text would give the same bytes again.
QString textOfScript(const QByteArray& encoding, const QByteArray& bytes) {
    const auto faithfulText = [&](const QByteArray& part) {
        const std::optional<QString> text = decodedAs(encoding, part);
        return text && encodedAs(encoding, *text) == part ? text : std::nullopt;
    };
    if (const std::optional<QString> text = faithfulText(bytes))
        return *text;
    const QByteArrayList lines = bytes.split('\n');
    const auto unfit = std::ranges::find_if(lines, [&](const QByteArray& line) { return !faithfulText(line); });
    throw std::runtime_error("line " + std::to_string(unfit - lines.begin() + 1) + " is not valid " +
                             encoding.toStdString() +
                             ". Convert the file to UTF-8, or name its encoding on its first line, as in "
                             "\"# coding: cp1252\"");
}

} // namespace

QByteArray ScriptFile::encodingFor(const QString& start) const {
    return m_notebook || m_byteOrderMark ? "UTF-8" : declaredEncoding(start);
}

ScriptFile::ScriptFile(QByteArray bytes, bool notebook)
    : m_bytes(std::move(bytes)), m_notebook(notebook), m_byteOrderMark(m_bytes.startsWith(utf8Mark)) {
    // A coding line is ASCII in every encoding that it can name.
    m_encoding = encodingFor(QString::fromLatin1(m_bytes));
    const QString text = textOfScript(m_encoding, m_bytes.mid(m_byteOrderMark ? utf8Mark.size() : 0));

    qsizetype start = 0;
    for (qsizetype i = 0; i < text.size(); ++i) {
        if (text[i] != '\n' && text[i] != '\r')
            continue;
        m_lines << text.mid(start, i - start);
        m_lineEnds << (QStringView(text).mid(i, 2) == u"\r\n" ? text.mid(i++, 2) : text.mid(i, 1));
        start = i + 1;
    }
    m_lines << text.mid(start);
    for (const char* end : {"\r\n", "\r"}) {
        if (m_lineEnds.count(end) > m_lineEnds.count(m_usualLineEnd))
            m_usualLineEnd = end;
    }
    m_content = notebook ? codeOfNotebook(m_lines.join('\n')) : ScriptText{m_lines.join('\n')};
}

QString ScriptFile::description() const {
    QStringList parts;
    if (m_encoding != "UTF-8")
        parts << QString::fromLatin1(m_encoding);
    if (m_byteOrderMark)
        parts << "BOM";
    if (m_usualLineEnd != "\n")
        parts << (m_usualLineEnd == "\r" ? "CR" : "CRLF");
    return parts.join(" · ");
}

QByteArray ScriptFile::encode(const ScriptText& edited) const {
    if (edited == m_content)
        return m_bytes;
    const QStringList lines = (m_notebook ? notebookWithCode(m_lines.join('\n'), edited) : edited.text).split('\n');
    const std::vector<LineHunk> hunks = diffLines(m_lines, lines);
    QString text;
    for (int line = 1; line < lines.size(); ++line)
        text += lines[line - 1] + m_lineEnds.value(lineBefore(hunks, line) - 1, m_usualLineEnd);
    text += lines.last();

    // The edit may have changed the coding line.
    const QByteArray encoding = encodingFor(text);
    const auto bytes = encodedAs(encoding, text);
    if (!bytes) {
        const auto unfit = std::ranges::find_if(lines, [&](const QString& line) { return !encodedAs(encoding, line); });
        throw std::runtime_error("line " + std::to_string(unfit - lines.begin() + 1) +
                                 " has a character that the file's encoding, " + encoding.toStdString() +
                                 ", lacks. Remove it, or write it as an escape");
    }
    return (m_byteOrderMark ? utf8Mark.toByteArray() : QByteArray()) + *bytes;
}

} // namespace tfscope::views
