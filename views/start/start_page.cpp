#include "start/start_page.h"

#include "common/cards.h"
#include "common/text.h"
#include "common/theme.h"
#include "common/workbench.h"
#include "start/file_lists.h"

#include <QBoxLayout>
#include <QDir>
#include <QLabel>
#include <QMenu>
#include <QPainter>
#include <QPushButton>

namespace tfscope::views {
namespace {

class Thumbnail : public QWidget {
public:
    explicit Thumbnail(QString name) : m_name(std::move(name)) { setFixedHeight(112); }

protected:
    void paintEvent(QPaintEvent*) override {
        QPainter painter(this);
        painter.setRenderHint(QPainter::Antialiasing);
        painter.setPen(Qt::NoPen);
        painter.setBrush(theme::colour(Colour::Base));
        const QRectF area = QRectF(rect()).adjusted(0, 3, -2, -5);
        painter.drawRoundedRect(area, 5, 5);
        theme::paintThumbnail(painter, m_name, area);
    }

private:
    QString m_name;
};

/// Up to the first full stop that is not inside a name.
QString firstSentenceOf(const QString& text) {
    const qsizetype end = text.indexOf(". ", 20);
    return end < 0 ? text : text.left(end + 1);
}

void addResetCommand(Workbench& bench) {
    auto* reset = new QAction(QObject::tr("Reset Sa&mple"));
    reset->setEnabled(false);
    QObject::connect(&bench, &Workbench::scriptChanged, reset,
                     [&bench, reset] { reset->setEnabled(originalOfCopy(bench.script()).has_value()); });
    QObject::connect(reset, &QAction::triggered, &bench, [&bench] {
        const auto replace = [&bench](const QString& text) {
            bench.editor()->replaceText(text);
            return bench.editor()->save();
        };
        const QString edited = bench.editor()->text();
        if (const std::optional<QString> original = originalOfCopy(bench.script()); original && replace(*original))
            bench.notify({.text = QObject::tr("The sample is as it was installed."),
                          .actionText = QObject::tr("Undo"),
                          .action = [replace, edited] { replace(edited); }});
    });
    QObject::connect(&bench, &Workbench::sourceMenuOpening, reset, [reset](QMenu* menu) {
        if (reset->isEnabled())
            menu->addAction(reset);
    });
    bench.addCommand({reset, Menu::File, 120});
}

} // namespace

StartPage::StartPage(Workbench& bench) : m_bench(bench) {
    setBackgroundRole(QPalette::Base);
    setWidgetResizable(true);
}

void StartPage::build() {
    auto* page = new QWidget;
    page->setProperty("surface", "base");
    auto* columns = new QHBoxLayout(page);
    columns->setContentsMargins(32, 22, 32, 16);
    columns->addWidget(makeSideColumn());
    columns->addSpacing(28);
    columns->addWidget(makeSamples(), 100);
    columns->addStretch(1);
    setWidget(page);
}

QWidget* StartPage::makeSamples() {
    auto* starters = new QHBoxLayout;
    auto* groups = new QHBoxLayout;
    QMap<QString, QVBoxLayout*> columnOf;
    const QList<Sample> samples = readSamples();
    for (const Sample& sample : samples) {
        auto* card = new CardButton(sample.title);
        card->setToolTip("<p>" + codeHtml(sample.text.toStdString()) + "</p>");
        connect(card, &QAbstractButton::clicked, this, [this, sample] { openSample(sample); });
        if (!sample.thumbnail.isEmpty())
            card->add(new Thumbnail(sample.thumbnail));
        card->add(plainLabel(sample.title, TextStyle::Heading));
        card->add(codeLabel(firstSentenceOf(sample.text), TextStyle::Muted));
        if (!sample.thumbnail.isEmpty()) {
            starters->addWidget(card, 1);
            continue;
        }
        if (!columnOf.contains(sample.group)) {
            QLabel* heading = plainLabel(sample.group.toUpper(), TextStyle::Muted);
            heading->setContentsMargins(8, 0, 0, 2);
            columnOf[sample.group] = new QVBoxLayout;
            columnOf[sample.group]->setSpacing(1);
            columnOf[sample.group]->addWidget(heading);
            groups->addLayout(columnOf[sample.group], 1);
        }
        card->setFlat();
        columnOf[sample.group]->addWidget(card);
    }
    for (QVBoxLayout* column : std::as_const(columnOf))
        column->addStretch(1);

    auto* area = new QWidget;
    area->setMaximumWidth(1240);
    auto* layout = new QVBoxLayout(area);
    layout->setContentsMargins({});
    layout->setSpacing(12);
    layout->addWidget(plainLabel(samples.isEmpty() ? tr("The samples are not installed.") : tr("Start with a sample"),
                                 TextStyle::Title));
    layout->addLayout(starters);
    layout->addSpacing(4);
    layout->addLayout(groups, 1);
    return area;
}

void StartPage::openSample(const Sample& sample) {
    const QString copy = editableCopyOf(sample);
    if (!m_bench.open(copy))
        return;
    // What to look at is wanted once there is something to see. A notice about the run itself comes later, and wins.
    disconnect(m_guidance);
    m_guidance = connect(&m_bench.document(), &Document::changed, this, [this, copy, sample] {
        if (m_bench.script() == copy && m_bench.document().snapshot())
            m_bench.notify({.text = QString(sample.text).remove('`'), .fleeting = true});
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
    m_recent = new QVBoxLayout;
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
        auto* card = new CardButton(file.fileName());
        card->setFlat();
        for (const auto& [text, style] : {std::pair{file.fileName(), TextStyle::Normal}, {folder, TextStyle::Muted}}) {
            QLabel* label = elidedLabel(style);
            label->setText(text);
            card->add(label);
        }
        card->setToolTip(plainTooltip(path));
        connect(card, &QAbstractButton::clicked, this, [this, path] { m_bench.open(path); });
        m_recent->addWidget(card);
    }
    if (m_recent->count() == 0)
        m_recent->addWidget(plainLabel(tr("Files that you open will be listed here."), TextStyle::Muted));
}

void StartPage::showEvent(QShowEvent* event) {
    QScrollArea::showEvent(event);
    // A window that starts on a file shows this page only for a moment, and need not wait for it.
    QMetaObject::invokeMethod(
        this,
        [this] {
            if (!isVisible())
                return;
            if (!widget()) {
                build();
                setFocus();
            }
            listRecentFiles();
        },
        Qt::QueuedConnection);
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
    addResetCommand(bench);
}

} // namespace tfscope::views
