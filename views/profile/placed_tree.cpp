#include "profile/placed_tree.h"

#include "common/text.h"
#include "common/widgets.h"

#include <QHeaderView>
#include <QPainter>
#include <QStyledItemDelegate>

namespace tfscope::views {
namespace {

/// The style sheet takes too long over a screenful of cells, so it draws only the chosen row.
class PlainCells : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
        if (option.state & (QStyle::State_Selected | QStyle::State_HasFocus) || index.data(Qt::FontRole).isValid())
            return QStyledItemDelegate::paint(painter, option, index);
        constexpr int margin = 3;
        const QRect box = option.rect.adjusted(margin, 0, -margin, 0);
        painter->setFont(option.font);
        painter->setPen(option.palette.color(QPalette::Text));
        painter->drawText(box, index.data(Qt::TextAlignmentRole).toInt() | Qt::TextSingleLine,
                          option.fontMetrics.elidedText(index.data().toString(), option.textElideMode, box.width()));
    }
};

} // namespace

PlacedTree::PlacedTree(Selection& selection, const QString& accessibleName)
    : m_choose([&selection](int, const Place& place) {
          if (place)
              selection.selectLine(place);
      }) {
    styleAsTable(this);
    setItemDelegate(new PlainCells(this));
    setAccessibleName(accessibleName);
    setRootIsDecorated(true);
    setIndentation(14);
    header()->setResizeContentsPrecision(200);
    connect(this, &QTreeWidget::currentItemChanged, this, [this](QTreeWidgetItem* item) {
        const auto row = std::ranges::find(m_rows, item, &decltype(m_rows)::value_type::first);
        if (row != m_rows.end())
            m_choose(int(row - m_rows.begin()), row->second);
    });
}

void PlacedTree::setTable(const report::PlacedTable& table) {
    constexpr int widestColumn = 320;
    const auto fill = [&](QTreeWidgetItem* item, const std::vector<std::string>& cells) {
        for (int column = 0; column < std::ssize(cells); ++column) {
            const bool followsFigures = column > 0 && table.alignment.substr(column - 1, 2) == "rl";
            item->setText(column, (followsFigures ? "    " : "") + qs(cells[column]));
            item->setTextAlignment(column, Qt::AlignVCenter |
                                               (table.alignment[column] == 'r' ? Qt::AlignRight : Qt::AlignLeft));
        }
    };
    m_rows.clear();
    clear();
    setColumnCount(int(table.titles.size()));
    fill(headerItem(), table.titles);
    std::vector<QTreeWidgetItem*> parents{invisibleRootItem()};
    for (const report::PlacedTable::Row& row : table.rows) {
        parents.resize(row.depth + 1);
        QTreeWidgetItem* item = parents.emplace_back(new QTreeWidgetItem(parents.back()));
        fill(item, row.cells);
        item->setToolTip(0, plainTooltip(item->text(0)));
        QFont itsFont = font();
        itsFont.setBold(row.marked);
        for (int column = 0; row.marked && column < columnCount(); ++column)
            item->setFont(column, itsFont);
        m_rows.emplace_back(item, placeOf(row));
    }
    expandAll();
    header()->setStretchLastSection(table.alignment.ends_with('l'));
    for (int column = 0; column < columnCount(); ++column) {
        resizeColumnToContents(column);
        setColumnWidth(column, std::min(columnWidth(column) + 6, widestColumn));
    }
}

void PlacedTree::chooseRow(int row) {
    if (row >= 0 && row < std::ssize(m_rows)) {
        setCurrentItem(m_rows[row].first);
        scrollToItem(currentItem());
    }
}

} // namespace tfscope::views
