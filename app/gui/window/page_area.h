#pragma once

#include "common/workbench.h"

#include <QWidget>

#include <array>

class QSettings;
class QSplitter;
class QStackedWidget;

namespace tfscope::gui {

class PageList;
class SidePane;

/// The list of pages, one page, and beside it the source over the details.
class PageArea : public QWidget {
    Q_OBJECT

public:
    enum Pane { Page, Source, Details };

    PageArea(views::Workbench& bench, QWidget* parent);

    /// Shows a view, and gives it the keyboard.
    void goTo(const QString& name);
    void turnPage(int direction);
    const QString& page() const { return m_page; }

    bool shows(Pane pane) const;
    void setShown(Pane pane, bool shown);
    /// Hides the source and the details, or brings them back.
    void toggleSide();
    std::optional<Pane> filling() const { return m_filling; }
    void fill(std::optional<Pane> pane);
    void toggleFill(Pane pane) { fill(m_filling == pane ? std::nullopt : std::optional(pane)); }
    Pane focusedPane() const;
    /// Moves the keyboard focus to the next or previous pane in sight.
    void cycleFocus(int direction);

    void resetLayout();
    /// Puts away the views that came up for the last file. A graph with no script or session has only two views.
    void beginFile(bool graphOnly);
    void save(QSettings& settings) const;
    void restore(const QSettings& settings);

signals:
    /// Panes were shown or hidden.
    void arranged();
    void pageTurned();

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    void showView(const QString& name, bool visible);
    void connectPane(Pane pane);
    QWidget* widgetOf(Pane pane) const;
    void focus(Pane pane);
    int defaultSideWidth() const;
    void arrange();

    views::Workbench& m_bench;
    PageList* m_list;
    QStackedWidget* m_pages;
    SidePane* m_source;
    SidePane* m_details;
    QSplitter* m_side;
    QSplitter* m_columns;
    QString m_page;
    std::array<bool, 3> m_collapsed{};
    std::optional<Pane> m_filling;
    int m_sideWidth = 0; ///< 0 until the user has dragged it.
    double m_sourceShare = 0;
    bool m_graphOnly = false;
};

} // namespace tfscope::gui
