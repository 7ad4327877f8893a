#include "window/banner.h"

#include "common/text.h"
#include "common/theme.h"

#include <QHBoxLayout>
#include <QLabel>
#include <QPainter>
#include <QPushButton>
#include <QToolButton>

namespace tfscope::gui {

Banner::Banner(views::Workbench& bench)
    : m_text(views::plainLabel()), m_place(new QPushButton(tr("Show the line"))), m_action(new QPushButton) {
    setObjectName("banner");
    m_action->setObjectName("bannerAction");
    m_action->setProperty("primary", true);
    m_text->setMinimumWidth(100);
    auto* close = new QToolButton;
    close->setIcon(views::theme::icon("close"));
    close->setAccessibleName(tr("Dismiss"));
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins(38, 5, 6, 6);
    layout->addWidget(m_text, 1);
    layout->addWidget(m_place);
    layout->addWidget(m_action);
    layout->addWidget(close);
    hide();

    connect(close, &QToolButton::clicked, this, &QWidget::hide);
    connect(m_place, &QPushButton::clicked, this, [this, &bench] {
        bench.showView("source");
        bench.selection().selectLine(m_notice.place);
    });
    connect(m_action, &QPushButton::clicked, this, [this] {
        hide();
        std::exchange(m_notice.action, nullptr)();
    });
    connect(&bench, &views::Workbench::noticeRaised, this, &Banner::display);
    connect(&bench, &views::Workbench::opened, this, &QWidget::hide);
    connect(&bench.runner(), &views::Runner::started, this, &QWidget::hide);
}

void Banner::display(const views::Notice& notice) {
    constexpr int mostLines = 4;
    constexpr int longest = 500;
    m_notice = notice;
    const QString shown = notice.text.section('\n', 0, mostLines - 1).left(longest);
    m_text->setText(shown == notice.text ? shown : shown + "…");
    m_text->setToolTip(shown == notice.text ? QString() : views::plainTooltip(notice.text));
    m_place->setVisible(bool(notice.place));
    m_action->setText(views::plainTitle(notice.actionText));
    m_action->setVisible(notice.action != nullptr);
    show();
    update();
}

void Banner::dismissIfFleeting() {
    if (m_notice.fleeting)
        hide();
}

void Banner::paintEvent(QPaintEvent*) {
    using views::Colour;
    constexpr std::pair<const char*, Colour> looks[] = {
        {"info", Colour::Accent}, {"warning", Colour::Warning}, {"error", Colour::Error}};
    const auto [icon, colour] = looks[int(m_notice.level)];
    QPainter painter(this);
    painter.fillRect(rect(), views::theme::tint(colour, 0.12));
    painter.fillRect(0, height() - 1, width(), 1, views::theme::tint(colour, 0.35));
    views::theme::icon(icon, colour).paint(&painter, QRect(13, 0, 16, height()));
}

} // namespace tfscope::gui
