#include "source/script_file.h"

#include "source/line_diff.h"
#include "source/notebook_text.h"

#include <QRegularExpression>

#include <iconv.h>
#include <optional>
#include <stdexcept>

namespace tfscope::views {
namespace {

constexpr QByteArrayView utf8Mark = "\xef\xbb\xbf";

std::optional<QByteArray> recode(QByteArray input, const QByteArray& from, const QByteArray& to) {
    iconv_t converter = iconv_open(to.constData(), from.constData());
    if (converter == reinterpret_cast<iconv_t>(-1))
        return std::nullopt;
    QByteArray output(4 * input.size() + 16, Qt::Uninitialized);
    char* read = input.data();
    char* write = output.data();
    size_t unread = input.size();
    size_t room = output.size();
    const bool whole =
        iconv(converter, &read, &unread, &write, &room) == 0 && iconv(converter, nullptr, nullptr, &write, &room) == 0;
    iconv_close(converter);
    return whole ? std::optional(output.left(write - output.constData())) : std::nullopt;
}

/// The names that iconv may have for the encoding of a script, the likeliest first.
QList<QByteArray> encodingsToTry(const QByteArray& bytes) {
    static const QRegularExpression codingLine(R"(\A(?:[ \t\f]*(?:#.*)?\R)??[ \t\f]*#.*?coding[:=][ \t]*([-\w.]+))");
    const QByteArray named = codingLine.match(QString::fromLatin1(bytes.left(1000))).captured(1).toLatin1().toUpper();
    QList<QByteArray> names;
    if (!named.isEmpty() && !named.startsWith("UTF"))
        names << QByteArray(named).replace('_', '-') << QByteArray(named).replace("_", "").replace("-", "");
    // Any bytes are Latin-1, so a file that Python will refuse can still be mended here with nothing else changed.
    return names << "UTF-8"
                 << "ISO-8859-1";
}

} // namespace

ScriptFile::ScriptFile(QByteArray bytes, bool notebook)
    : m_bytes(std::move(bytes)), m_notebook(notebook), m_byteOrderMark(m_bytes.startsWith(utf8Mark)) {
    const QByteArray body = m_bytes.mid(m_byteOrderMark ? utf8Mark.size() : 0);
    QString text;
    for (const QByteArray& encoding : encodingsToTry(body)) {
        if (const auto decoded = recode(body, encoding, "UTF-8")) {
            m_encoding = encoding;
            text = QString::fromUtf8(*decoded);
            break;
        }
    }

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

    const auto bytes = recode(text.toUtf8(), "UTF-8", m_encoding);
    if (!bytes) {
        const auto unfit = std::ranges::find_if(
            lines, [this](const QString& line) { return !recode(line.toUtf8(), "UTF-8", m_encoding); });
        throw std::runtime_error("line " + std::to_string(unfit - lines.begin() + 1) +
                                 " has a character that the file's encoding, " + m_encoding.toStdString() +
                                 ", lacks. Remove it, or write it as an escape");
    }
    return (m_byteOrderMark ? utf8Mark.toByteArray() : QByteArray()) + *bytes;
}

} // namespace tfscope::views
