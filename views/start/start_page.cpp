#include "start/start_page.h"

#include "common/text.h"
#include "common/theme.h"
#include "common/workbench.h"
#include "start/file_lists.h"
#include "support/files.h"

#include <QDir>
#include <QGridLayout>
#include <QKeyEvent>
#include <QLabel>
#include <QMenu>
#include <QPainter>
#include <QPushButton>

namespace tfscope::views {
namespace {

/// A button with a title over a muted text. A sample's is framed and wraps; a recent file's is flat.
class StartCard : public QAbstractButton {
public:
    StartCard(const QString& title, const QString& detail, const QString& icon = {})
        : m_title(title), m_detail(detail), m_icon(icon) {
        setAccessibleName(title);
        setAccessibleDescription(detail);
        setCursor(Qt::PointingHandCursor);
        setAttribute(Qt::WA_Hover);
        QSizePolicy policy(QSizePolicy::Ignored, QSizePolicy::Preferred);
        policy.setHeightForWidth(true);
        setSizePolicy(policy);
    }

    int heightForWidth(int width) const override {
        const QRect room(0, 0, width - 2 * padding(), 1000);
        const int detail = framed() ? fontMetrics().boundingRect(room, Qt::TextWordWrap, m_detail).height() + 5
                                    : fontMetrics().height();
        return 2 * padding() + fontMetrics().height() + detail;
    }

protected:
    void paintEvent(QPaintEvent*) override {
        QPainter painter(this);
        painter.setRenderHint(QPainter::Antialiasing);
        const QColor edge = framed() ? theme::colour(Colour::Border) : QColor(Qt::transparent);
        const QColor fill = framed() ? theme::colour(Colour::Raised) : QColor(Qt::transparent);
        painter.setPen(hasFocus() || (framed() && underMouse()) ? theme::colour(Colour::Accent) : edge);
        painter.setBrush(underMouse() ? theme::tint(Colour::Accent, 0.08) : fill);
        painter.drawRoundedRect(QRectF(rect()).adjusted(0.5, 0.5, -0.5, -0.5), 8, 8);

        QRect room = rect().adjusted(padding(), padding(), -padding(), -padding());
        if (!framed()) {
            theme::icon(m_icon, Colour::Muted).paint(&painter, QRect(room.topLeft(), QSize(16, room.height())));
            room.setLeft(room.left() + 24);
        }
        QFont titleFont = font();
        titleFont.setBold(framed());
        painter.setFont(titleFont);
        painter.setPen(theme::colour(Colour::Text));
        painter.drawText(room, 0, painter.fontMetrics().elidedText(m_title, Qt::ElideRight, room.width()));
        room.setTop(room.top() + fontMetrics().height() + (framed() ? 5 : 0));
        painter.setFont(font());
        painter.setPen(theme::colour(Colour::Muted));
        painter.drawText(room, Qt::TextWordWrap,
                         framed() ? m_detail : fontMetrics().elidedText(m_detail, Qt::ElideLeft, room.width()));
    }

    void keyPressEvent(QKeyEvent* event) override {
        if (event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter)
            click();
        else
            QAbstractButton::keyPressEvent(event);
    }

private:
    bool framed() const { return m_icon.isEmpty(); }
    int padding() const { return framed() ? 13 : 6; }

    QString m_title;
    QString m_detail;
    QString m_icon;
};

} // namespace

StartPage::StartPage(Workbench& bench) : m_bench(bench), m_recent(new QVBoxLayout), m_grid(new QGridLayout) {
    for (const Sample& sample : readSamples(qs(support::installedPath("share/tfscope/samples")))) {
        auto* card = new StartCard(sample.title, sample.text);
        connect(card, &QAbstractButton::clicked, this, [this, sample] { openSample(sample); });
        m_cards.push_back(card);
    }
    m_grid->setSpacing(12);
    auto* samples = new QVBoxLayout;
    samples->addWidget(plainLabel(tr("Samples"), TextStyle::Title));
    samples->addWidget(plainLabel(m_cards.empty() ? tr("The samples are not installed.")
                                                  : tr("Each teaches one thing. Open one, then press Run."),
                                  TextStyle::Muted));
    samples->addSpacing(8);
    samples->addLayout(m_grid);
    samples->addStretch();

    auto* page = new QWidget;
    page->setProperty("surface", "base");
    auto* columns = new QHBoxLayout(page);
    columns->setContentsMargins(36, 28, 36, 24);
    columns->addWidget(makeSideColumn());
    columns->addSpacing(32);
    columns->addLayout(samples, 1);
    setWidget(page);
    setWidgetResizable(true);
}

void StartPage::openSample(const Sample& sample) {
    const QString copy = editableCopyOf(sample);
    if (!m_bench.open(copy))
        return;
    // What to look at is wanted once there is something to see. A notice about the run itself comes later, and wins.
    disconnect(m_guidance);
    m_guidance = connect(&m_bench.document(), &Document::changed, this, [this, copy, sample] {
        if (m_bench.script() == copy && m_bench.document().snapshot())
            m_bench.notify({Notice::Level::Info, sample.text});
        if (m_bench.script() != copy || m_bench.document().snapshot())
            disconnect(m_guidance);
    });
}

QWidget* StartPage::makeSideColumn() {
    auto* logo = new QLabel;
    logo->setPixmap(theme::icon("tfscope").pixmap(QSize(44, 44), devicePixelRatioF()));
    QLabel* name = plainLabel("tfscope", TextStyle::Heading);
    QFont large = name->font();
    large.setPointSizeF(large.pointSizeF() * 2.1);
    name->setFont(large);
    auto* heading = new QHBoxLayout;
    heading->setSpacing(12);
    heading->addWidget(logo);
    heading->addWidget(name, 1);

    auto* open = new QPushButton(theme::icon("open", Colour::OnAccent), tr(" Open a file…"));
    open->setProperty("primary", true);
    open->setMinimumHeight(32);
    open->setAutoDefault(true);
    connect(open, &QPushButton::clicked, &m_bench, &Workbench::openDialogRequested);
    setFocusProxy(open);

    auto* column = new QWidget;
    column->setFixedWidth(fontMetrics().height() * 18);
    auto* layout = new QVBoxLayout(column);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->setSpacing(8);
    layout->addLayout(heading);
    layout->addSpacing(4);
    layout->addWidget(
        plainLabel(tr("See what tf.function traced, why it traced again, and whether the graph is worth it.")));
    layout->addSpacing(10);
    layout->addWidget(open);
    layout->addWidget(plainLabel(
        tr("A script, notebook, session, GraphDef or SavedModel. Opening a file never runs it."), TextStyle::Muted));
    layout->addSpacing(18);
    layout->addWidget(plainLabel(tr("Recent"), TextStyle::Heading));
    m_recent->setSpacing(0);
    layout->addLayout(m_recent);
    layout->addStretch();
    return column;
}

void StartPage::listRecentFiles() {
    while (const std::unique_ptr<QLayoutItem> item{m_recent->takeAt(0)}) {
        item->widget()->hide();
        item->widget()->deleteLater();
    }
    for (const QString& path : recentFiles()) {
        const QFileInfo file(path);
        const QString folder =
            file.path().startsWith(QDir::homePath()) ? "~" + file.path().mid(QDir::homePath().size()) : file.path();
        auto* card = new StartCard(file.fileName(), folder, file.suffix() == "tfscope" ? "session" : "file");
        card->setToolTip(plainTooltip(path));
        connect(card, &QAbstractButton::clicked, this, [this, path] { m_bench.open(path); });
        m_recent->addWidget(card);
    }
    if (m_recent->count() == 0)
        m_recent->addWidget(plainLabel(tr("Files that you open will be listed here."), TextStyle::Muted));
}

void StartPage::showEvent(QShowEvent* event) {
    listRecentFiles();
    QScrollArea::showEvent(event);
}

void StartPage::resizeEvent(QResizeEvent* event) {
    const int columns = std::clamp(width() / (fontMetrics().height() * 21) - 1, 1, 4);
    if (std::exchange(m_columns, columns) != columns) {
        for (int column = 0; column < 4; ++column)
            m_grid->setColumnStretch(column, column < columns ? 1 : 0);
        for (int i = 0; i < int(m_cards.size()); ++i) {
            m_grid->removeWidget(m_cards[i]);
            m_grid->addWidget(m_cards[i], i / columns, i % columns);
        }
    }
    QScrollArea::resizeEvent(event);
}

void installStart(Workbench& bench) {
    auto* page = new StartPage(bench);
    bench.addView({"start", QObject::tr("Start"), page, Area::Start});

    auto* recent = new QMenu(QObject::tr("Open &Recent"), page);
    QObject::connect(recent, &QMenu::aboutToShow, page, [&bench, recent] {
        recent->clear();
        for (const QString& path : recentFiles())
            recent->addAction(plainTitle(path), recent, [&bench, path] { bench.open(path); });
        if (recent->isEmpty())
            recent->addAction(QObject::tr("None yet"))->setEnabled(false);
    });
    bench.addCommand({recent->menuAction(), Menu::File, 20});
}

} // namespace tfscope::views
