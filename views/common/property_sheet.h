#pragma once

#include <QTextBrowser>

#include <functional>
#include <vector>

namespace tfscope::views {

/// Titles, named values and paragraphs, for the inspector. All of its arguments are plain text, which can be selected
/// and wraps anywhere. It is as tall as its content. Fill it between `begin` and `end`.
class PropertySheet : public QTextBrowser {
public:
    explicit PropertySheet(QWidget* parent = nullptr);

    void begin();
    /// The thing's name, under what kind of thing it is.
    void addTitle(const QString& kind, const QString& name);
    void addHeading(const QString& text);
    /// Left out when the value is empty. With `onClick`, the value is a link.
    void addRow(const QString& name, const QString& value, std::function<void()> onClick = {});
    void addParagraph(const QString& text, std::function<void()> onClick = {});
    void addNote(const QString& text);
    void addCode(const QString& text);
    /// Shows the content, and leaves the widget alone if that has not changed.
    void end();

protected:
    QMimeData* createMimeDataFromSelection() const override;
    void wheelEvent(QWheelEvent* event) override;

private:
    void addBlock(const QString& html);
    QString linked(const QString& text, std::function<void()> onClick);

    QString m_html;
    QString m_shown;
    bool m_inTable = false;
    std::vector<std::function<void()>> m_links;
};

} // namespace tfscope::views
