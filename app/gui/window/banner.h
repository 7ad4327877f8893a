#pragma once

#include "common/workbench.h"

#include <QWidget>

class QLabel;
class QPushButton;

namespace tfscope::gui {

/// The strip under the toolbar that shows a notice.
class Banner : public QWidget {
public:
    explicit Banner(views::Workbench& bench);

    void display(const views::Notice& notice);
    void dismissIfFleeting();
    /// Empty while it is hidden.
    QString text() const { return isHidden() ? QString() : m_notice.text; }

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    views::Notice m_notice;
    QLabel* m_text;
    QPushButton* m_place;
    QPushButton* m_action;
};

} // namespace tfscope::gui
