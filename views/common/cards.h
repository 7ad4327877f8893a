#pragma once

// Framed pieces of a page.

#include "common/theme.h"

#include <QAbstractButton>

class QBoxLayout;

namespace tfscope::views {

/// A button that holds labels, one under another.
class CardButton : public QAbstractButton {
public:
    explicit CardButton(const QString& accessibleName);

    /// The card takes the widget's clicks.
    void add(QWidget* widget);
    /// With no frame until it is pointed at, for a row of a list.
    void setFlat();

protected:
    void paintEvent(QPaintEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    QBoxLayout* m_layout;
    bool m_flat = false;
};

/// Widgets side by side on a tinted ground, with a bar of its colour. The first takes the spare room.
class Callout : public QWidget {
public:
    Callout(Colour ink, std::initializer_list<QWidget*> widgets);

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    Colour m_ink;
};

} // namespace tfscope::views
