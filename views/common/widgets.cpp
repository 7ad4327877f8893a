#include "common/widgets.h"

#include "common/text.h"
#include "common/theme.h"

#include <QAction>
#include <QBoxLayout>
#include <QHeaderView>
#include <QLabel>
#include <QLineEdit>
#include <QPainter>
#include <QPushButton>
#include <QScrollArea>
#include <QToolButton>
#include <QTreeView>

namespace tfscope::views {
namespace {

class EmptyStateIcon : public QWidget {
public:
    explicit EmptyStateIcon(const QString& name) : m_icon(theme::icon(name, Colour::Faint)) { setFixedHeight(30); }

protected:
    void paintEvent(QPaintEvent*) override {
        QPainter painter(this);
        m_icon.paint(&painter, rect());
    }

private:
    QIcon m_icon;
};

/// Takes whatever room it is given. Else every layout above it would wrap its text at many widths to find a size.
class MessagePage : public QWidget {
public:
    MessagePage() { setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored); }
    QSize sizeHint() const override { return {0, 0}; }
    QSize minimumSizeHint() const override { return {0, 0}; }
    bool hasHeightForWidth() const override { return false; }
    int heightForWidth(int) const override { return -1; }
};

} // namespace

EmptyState::EmptyState(QWidget* content, const QString& icon, QWidget* parent)
    : QStackedWidget(parent), m_title(plainLabel({}, TextStyle::Heading)), m_detail(plainLabel({}, TextStyle::Muted)),
      m_button(new QPushButton) {
    auto* page = new MessagePage;
    page->setProperty("surface", "base");
    auto* layout = new QVBoxLayout(page);
    layout->setContentsMargins(20, 8, 20, 8);
    layout->addStretch();
    layout->addWidget(new EmptyStateIcon(icon));
    for (QLabel* label : {m_title, m_detail}) {
        label->setAlignment(Qt::AlignCenter);
        layout->addWidget(label);
    }
    layout->addSpacing(4);
    layout->addWidget(m_button, 0, Qt::AlignHCenter);
    layout->addStretch();
    m_button->hide();
    connect(m_button, &QPushButton::clicked, this, [this] {
        if (const auto onClick = m_onClick)
            onClick();
    });
    addWidget(page);
    addWidget(content);
    setFocusProxy(content);
}

void EmptyState::showMessage(const QString& title, const QString& detail, const QString& button,
                             std::function<void()> onClick) {
    m_title->setText(title);
    m_detail->setText(detail);
    m_button->setText(plainTitle(button));
    m_button->setVisible(!button.isEmpty());
    m_onClick = std::move(onClick);
    setCurrentIndex(0);
}

void EmptyState::showContent() {
    setCurrentIndex(1);
}

QString EmptyState::message() const {
    return currentIndex() == 0 ? m_title->text() : QString();
}

ViewBar::ViewBar(QWidget* parent) : QWidget(parent), m_layout(new QHBoxLayout(this)) {
    setProperty("surface", "bar");
    setAttribute(Qt::WA_StyledBackground);
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    setMinimumHeight(fontMetrics().height() + 16);
    m_layout->setContentsMargins(8, 3, 6, 4);
    m_layout->setSpacing(4);
}

void ViewBar::add(QWidget* widget, int stretch) {
    m_layout->addWidget(widget, stretch);
}

void ViewBar::addStretch() {
    m_layout->addStretch();
}

QToolButton* ViewBar::add(QAction* action) {
    auto* button = new QToolButton;
    button->setDefaultAction(action);
    button->setAutoRaise(true);
    add(button);
    return button;
}

QLineEdit* ViewBar::addSearch(const QString& placeholder) {
    auto* edit = new QLineEdit;
    edit->setPlaceholderText(placeholder);
    edit->setAccessibleName(placeholder);
    edit->setClearButtonEnabled(true);
    edit->addAction(theme::icon("search", Colour::Faint), QLineEdit::LeadingPosition);
    edit->setMaximumWidth(200);
    add(edit, 1);
    return edit;
}

QLabel* ViewBar::addCaption() {
    auto* label = elidedLabel(TextStyle::Muted);
    add(label, 1);
    return label;
}

QWidget* stacked(std::initializer_list<QWidget*> widgets, QWidget* container) {
    if (!container)
        container = new QWidget;
    auto* layout = new QVBoxLayout(container);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->setSpacing(0);
    for (QWidget* widget : widgets)
        layout->addWidget(widget);
    layout->setStretch(layout->count() - 1, 1);
    container->setFocusProxy(*std::rbegin(widgets));
    return container;
}

QLabel* footnoteLabel() {
    QLabel* label = plainLabel({}, TextStyle::Muted);
    label->setProperty("surface", "below");
    label->setContentsMargins(8, 6, 8, 6);
    return label;
}

QScrollArea* scrolled(QWidget* content) {
    auto* area = new QScrollArea;
    area->setWidgetResizable(true);
    area->setFrameShape(QFrame::NoFrame);
    area->setBackgroundRole(QPalette::Base);
    area->setWidget(content);
    return area;
}

void styleAsTable(QTreeView* view) {
    view->setFrameShape(QFrame::NoFrame);
    view->setRootIsDecorated(false);
    view->setUniformRowHeights(true);
    view->setAllColumnsShowFocus(true);
    view->setEditTriggers(QAbstractItemView::NoEditTriggers);
    view->header()->setSectionsMovable(false);
}

} // namespace tfscope::views
