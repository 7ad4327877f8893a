#include "fixes/diff_html.h"

#include "common/text.h"
#include "common/theme.h"

#include <QFont>
#include <QStringList>

namespace tfscope::views {

QString diffHtml(std::string_view diff) {
    QString html;
    for (const QString& line : qs(diff).split('\n', Qt::SkipEmptyParts)) {
        QString style =
            QString("margin: 0; white-space: pre-wrap; font-family: \"%1\";").arg(theme::monospace().family());
        if (line.startsWith("+++ "))
            continue;
        if (line.startsWith("--- ") || line.startsWith("@@"))
            style += "color: " + theme::colour(Colour::Muted).name();
        else if (!line.startsWith(' '))
            style +=
                "background-color: " + theme::tint(line.startsWith('+') ? Colour::Success : Colour::Error, 0.2).name();
        html += "<p style='" + style + "'>" + line.toHtmlEscaped() + "</p>";
    }
    return html;
}

} // namespace tfscope::views
