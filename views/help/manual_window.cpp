#include "help/manual_window.h"

#include "common/text.h"
#include "common/theme.h"
#include "common/widgets.h"
#include "support/files.h"

#include <QDesktopServices>
#include <QDir>
#include <QHBoxLayout>
#include <QListWidget>
#include <QRegularExpression>
#include <QScrollBar>
#include <QTextBlock>
#include <QTextBrowser>
#include <QTextTable>

namespace tfscope::views {
namespace {

constexpr int manualTextWidth = 820;

QString manualText(const QString& path) {
    QFile file(path);
    return file.open(QIODevice::ReadOnly) ? QString::fromUtf8(file.readAll()) : QString();
}

/// What a link calls a heading.
QString slugOf(const QString& heading) {
    static const QRegularExpression punctuation(R"([^\w\- ])");
    return heading.toLower().remove(punctuation).replace(' ', '-');
}

class ManualPage : public QTextBrowser {
public:
    ManualPage() { setOpenLinks(false); }

    void display(const QString& path) {
        m_folder = QFileInfo(path).dir();
        clear();
        setMarkdown(manualText(path));
        document()->setDocumentMargin(24);
        for (QTextBlock block = document()->begin(); block.isValid(); block = block.next())
            restyle(block);
        for (QTextFrame* frame : document()->rootFrame()->childFrames()) {
            if (auto* table = qobject_cast<QTextTable*>(frame)) {
                QTextTableFormat format = table->format();
                format.setBorder(1);
                format.setBorderStyle(QTextFrameFormat::BorderStyle_Solid);
                format.setBorderCollapse(true);
                format.setBottomMargin(8);
                format.setBorderBrush(theme::colour(Colour::Border));
                format.setCellPadding(5);
                table->setFormat(format);
            }
        }
    }

    void scrollToHeading(const QString& slug) {
        for (QTextBlock block = document()->begin(); block.isValid(); block = block.next()) {
            if (block.blockFormat().headingLevel() > 0 && slugOf(block.text()) == slug)
                return verticalScrollBar()->setValue(verticalScrollBar()->value() +
                                                     cursorRect(QTextCursor(block)).top());
        }
    }

    QString pathOf(const QUrl& link) const { return QDir::cleanPath(m_folder.filePath(link.path())); }

protected:
    QVariant loadResource(int, const QUrl& name) override {
        QImage image(pathOf(name));
        if (image.width() > manualTextWidth) {
            image = image.scaledToWidth(qRound(manualTextWidth * devicePixelRatioF()), Qt::SmoothTransformation);
            image.setDevicePixelRatio(devicePixelRatioF());
        }
        return image;
    }

private:
    /// Qt's Markdown sets headings tight against the text above, and code in a font of its own choice.
    static void restyle(const QTextBlock& block) {
        QTextBlockFormat format = block.blockFormat();
        if (format.headingLevel() > 0) {
            format.setTopMargin(format.headingLevel() > 1 ? 20 : 0);
            format.setBottomMargin(6);
        } else if (format.hasProperty(QTextFormat::BlockCodeFence)) {
            format.setBackground(theme::colour(Colour::Raised));
        }
        QTextCursor(block).setBlockFormat(format);
        for (const QTextLayout::FormatRange& range : block.textFormats()) {
            if (!range.format.fontFixedPitch() && !format.hasProperty(QTextFormat::BlockCodeFence))
                continue;
            QTextCursor cursor(block);
            cursor.setPosition(block.position() + range.start);
            cursor.setPosition(cursor.position() + range.length, QTextCursor::KeepAnchor);
            QTextCharFormat code;
            code.setFont(theme::monospace());
            cursor.mergeCharFormat(code);
        }
    }

    QDir m_folder;
};

} // namespace

ManualWindow::ManualWindow(QWidget* parent) : QDialog(parent) {
    constexpr int pathRole = Qt::UserRole;
    setObjectName("manual");
    setWindowTitle(tr("The tfscope Manual"));
    setAttribute(Qt::WA_DeleteOnClose);
    auto* contents = new QListWidget;
    contents->setAccessibleName(tr("Pages of the manual"));
    contents->setFixedWidth(230);
    contents->setSpacing(2);
    contents->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    auto* page = new ManualPage;
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(1);
    layout->addWidget(contents);
    layout->addWidget(page, 1);
    resize(contents->width() + manualTextWidth + 70, 680);

    connect(contents, &QListWidget::currentItemChanged, page,
            [page](const QListWidgetItem* item) { page->display(item->data(pathRole).toString()); });
    const auto turnTo = [contents](const QString& path) {
        const QModelIndexList found =
            contents->model()->match(contents->model()->index(0, 0), pathRole, path, 1, Qt::MatchExactly);
        if (!found.isEmpty())
            contents->setCurrentRow(found.first().row());
        return !found.isEmpty();
    };
    connect(page, &QTextBrowser::anchorClicked, page, [page, turnTo](const QUrl& link) {
        if (link.isRelative() && (link.path().isEmpty() || turnTo(page->pathOf(link))))
            page->scrollToHeading(link.fragment());
        else
            QDesktopServices::openUrl(link.isRelative() ? QUrl::fromLocalFile(page->pathOf(link)) : link);
    });

    const QString folder = QDir::cleanPath(qs(support::installedPath("share/doc/tfscope")));
    for (const QDir part : {folder + "/how-to", folder, folder + "/contributors"}) {
        for (const QString& name : part.entryList({"*.md"}, QDir::Files)) {
            const QString path = part.filePath(name);
            const QString title = manualText(path).section('\n', 0, 0).remove('#').remove('`').trimmed();
            (new QListWidgetItem(title, contents))->setData(pathRole, path);
        }
    }
    if (contents->count() == 0)
        page->setPlainText(tr("The manual is not installed: %1 has no pages.").arg(folder));
    else if (!turnTo(folder + "/tour.md"))
        contents->setCurrentRow(0);
}

} // namespace tfscope::views
