#pragma once

// The pieces from which views are built, so that they all look alike.

#include <QStackedWidget>

#include <functional>

class QHBoxLayout;
class QLabel;
class QLineEdit;
class QPushButton;
class QScrollArea;
class QToolButton;
class QTreeView;

namespace tfscope::views {

/// Shows either a view's content or, centred, why there is none and what to do about it.
class EmptyState : public QStackedWidget {
public:
    /// Starts on the message.
    EmptyState(QWidget* content, const QString& icon, QWidget* parent = nullptr);

    /// Plain text. The button appears if it has a text.
    void showMessage(const QString& title, const QString& detail = {}, const QString& button = {},
                     std::function<void()> onClick = {});
    void showContent();
    /// The title on show, or nothing while the content is.
    QString message() const;

private:
    QLabel* m_title;
    QLabel* m_detail;
    QPushButton* m_button;
    std::function<void()> m_onClick;
};

/// The strip of controls along the top of a view. It never makes the view wider.
class ViewBar : public QWidget {
public:
    explicit ViewBar(QWidget* parent = nullptr);

    void add(QWidget* widget, int stretch = 0);
    void addStretch();
    /// Shows the action's icon, or its text when it has none.
    QToolButton* add(QAction* action);
    QLineEdit* addSearch(const QString& placeholder);
    /// One line of muted plain text that takes the spare room.
    QLabel* addCaption();

private:
    QHBoxLayout* m_layout;
};

/// The widgets one above another, with no margins. The last takes the spare room.
QWidget* stacked(std::initializer_list<QWidget*> widgets, QWidget* container = nullptr);

/// Muted text along the foot of a page, which wraps.
QLabel* footnoteLabel();

/// Scrolls the widget up and down, on the colour of content.
QScrollArea* scrolled(QWidget* content);

/// Makes a tree view a flat table with uniform rows.
void styleAsTable(QTreeView* view);

} // namespace tfscope::views
