#pragma once

#include <QStringList>

#include <vector>

namespace tfscope::views {

/// What the editor holds: text with \n line ends, and for a notebook the first line of each code cell.
struct ScriptText {
    QString text;
    std::vector<int> cells;

    bool operator==(const ScriptText&) const = default;
};

/// A script or notebook as it is on disk, and the way back to those bytes after an edit.
class ScriptFile {
public:
    ScriptFile() = default;
    /// Decodes it as Python does. Throws std::runtime_error, with a message for the user, when that fails.
    ScriptFile(QByteArray bytes, bool notebook);

    const QByteArray& bytes() const { return m_bytes; }
    const ScriptText& content() const { return m_content; }
    /// What is unusual about it, such as "ISO-8859-1 · CRLF".
    QString description() const;

    /// Follows the coding line, and keeps the byte order mark, each line's end, and all of a notebook but its code.
    /// Throws std::runtime_error when the encoding lacks a character.
    QByteArray encode(const ScriptText& edited) const;

private:
    QByteArray encodingFor(const QString& start) const;

    QByteArray m_bytes;
    bool m_notebook = false;
    bool m_byteOrderMark = false;
    QByteArray m_encoding = "UTF-8";
    QStringList m_lines; ///< Of the file, which for a notebook are JSON.
    QStringList m_lineEnds;
    QString m_usualLineEnd = "\n";
    ScriptText m_content;
};

} // namespace tfscope::views
