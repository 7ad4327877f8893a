#include "window/page_list.h"

#include "common/theme.h"

#include <QAbstractButton>
#include <QKeyEvent>
#include <QPainter>
#include <QVBoxLayout>

namespace tfscope::gui {

using views::Colour;

class PageList::Entry : public QAbstractButton {
public:
    Entry(PageList& list, const QString& title) : m_list(list) {
        setText(title);
        setCheckable(true);
        setAttribute(Qt::WA_Hover);
        setFocusPolicy(Qt::TabFocus);
        setFixedHeight(fontMetrics().height() + 11);
    }

    void setBadge(const QString& badge) {
        m_badge = badge;
        setAccessibleDescription(badge);
        update();
    }

protected:
    void nextCheckState() override {}
    void mouseDoubleClickEvent(QMouseEvent*) override { emit m_list.doubleClicked(); }

    void keyPressEvent(QKeyEvent* event) override {
        if (event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter)
            click();
        else
            QAbstractButton::keyPressEvent(event);
    }

    void paintEvent(QPaintEvent*) override {
        QPainter painter(this);
        painter.setRenderHint(QPainter::Antialiasing);
        painter.setPen(hasFocus() ? QPen(views::theme::colour(Colour::Accent)) : QPen(Qt::NoPen));
        if (isChecked() || underMouse())
            painter.setBrush(views::theme::colour(isChecked() ? Colour::Selection : Colour::Border));
        painter.drawRoundedRect(QRectF(rect()).adjusted(0.5, 0.5, -0.5, -0.5), 5, 5);
        const QRect room = rect().adjusted(7, 0, -4, 0);
        painter.setPen(views::theme::colour(isChecked() ? Colour::Text : Colour::Muted));
        painter.drawText(room, Qt::AlignVCenter, text());
        QFont bold = font();
        bold.setBold(true);
        painter.setFont(bold);
        painter.setPen(views::theme::colour(Colour::Accent));
        painter.drawText(room, Qt::AlignVCenter | Qt::AlignRight, m_badge.size() > 2 ? "•" : m_badge);
    }

private:
    PageList& m_list;
    QString m_badge;
};

PageList::PageList(const std::vector<views::View>& views) {
    auto* column = new QWidget;
    auto* layout = new QVBoxLayout(column);
    layout->setContentsMargins(4, 6, 4, 6);
    layout->setSpacing(1);
    int group = 0;
    int widest = 0;
    for (const views::View& view : views) {
        if (view.area != views::Area::Page)
            continue;
        if (std::exchange(group, view.order / 100) != view.order / 100)
            layout->addSpacing(12);
        auto* entry = new Entry(*this, view.title);
        layout->addWidget(entry);
        entry->setHidden(view.hidden);
        connect(entry, &QAbstractButton::clicked, this, [this, name = view.name] { emit chosen(name); });
        m_order << view.name;
        m_entries[view.name] = entry;
        widest = std::max(widest, fontMetrics().horizontalAdvance(view.title));
    }
    layout->addStretch();
    setObjectName("pageList");
    setAccessibleName(tr("Pages"));
    setFocusPolicy(Qt::NoFocus);
    setWidget(column);
    setWidgetResizable(true);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setFixedWidth(widest + 24);
}

void PageList::setCurrent(const QString& name) {
    for (auto entry = m_entries.cbegin(); entry != m_entries.cend(); ++entry)
        entry.value()->setChecked(entry.key() == name);
}

void PageList::setListed(const QString& name, bool listed) {
    m_entries.value(name)->setVisible(listed);
}

void PageList::setBadge(const QString& name, const QString& badge) {
    if (Entry* entry = m_entries.value(name))
        entry->setBadge(badge);
}

QString PageList::neighbourOf(const QString& name, int direction) const {
    QStringList listed = m_order;
    listed.removeIf([&](const QString& page) { return page != name && m_entries.value(page)->isHidden(); });
    return listed.at((listed.indexOf(name) + direction + listed.size()) % listed.size());
}

} // namespace tfscope::gui
