#include "common/cards.h"

#include <QBoxLayout>
#include <QKeyEvent>
#include <QLabel>
#include <QPainter>

namespace tfscope::views {

CardButton::CardButton(const QString& accessibleName) : m_layout(new QVBoxLayout(this)) {
    setAccessibleName(accessibleName);
    setCursor(Qt::PointingHandCursor);
    setAttribute(Qt::WA_Hover);
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    m_layout->setContentsMargins(12, 9, 10, 9);
    m_layout->setSpacing(3);
    m_layout->addStretch();
}

void CardButton::add(QWidget* widget) {
    widget->setAttribute(Qt::WA_TransparentForMouseEvents);
    // Text that can be selected takes many times as long to lay out.
    if (auto* label = qobject_cast<QLabel*>(widget))
        label->setTextInteractionFlags(Qt::NoTextInteraction);
    m_layout->insertWidget(m_layout->count() - 1, widget);
}

void CardButton::setFlat() {
    m_flat = true;
    m_layout->setContentsMargins(8, 5, 8, 5);
    m_layout->setSpacing(1);
}

void CardButton::paintEvent(QPaintEvent*) {
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    const QColor edge = m_flat ? QColor(Qt::transparent) : theme::colour(Colour::Border);
    const QColor fill = m_flat ? QColor(Qt::transparent) : theme::colour(Colour::Raised);
    painter.setPen(hasFocus() || (!m_flat && underMouse()) ? theme::colour(Colour::Accent) : edge);
    painter.setBrush(underMouse() ? theme::tint(Colour::Accent, 0.08) : fill);
    painter.drawRoundedRect(QRectF(rect()).adjusted(0.5, 0.5, -0.5, -0.5), 8, 8);
}

void CardButton::keyPressEvent(QKeyEvent* event) {
    if (event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter)
        click();
    else
        QAbstractButton::keyPressEvent(event);
}

Callout::Callout(Colour ink, std::initializer_list<QWidget*> widgets) : m_ink(ink) {
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins(15, 8, 10, 8);
    layout->setSpacing(12);
    for (QWidget* widget : widgets)
        layout->addWidget(widget, layout->count() == 0 ? 1 : 0);
}

void Callout::paintEvent(QPaintEvent*) {
    QPainter painter(this);
    const QColor colour = theme::colour(m_ink);
    painter.fillRect(rect(), theme::tint(colour, 0.11));
    painter.fillRect(0, 0, 4, height(), colour);
}

} // namespace tfscope::views
