#pragma once

#include "common/workbench.h"

#include <QMap>
#include <QScrollArea>

namespace tfscope::gui {

/// The column of page names along the window's left edge.
class PageList : public QScrollArea {
    Q_OBJECT

public:
    explicit PageList(const std::vector<views::View>& views);

    /// An empty name for none.
    void setCurrent(const QString& name);
    void setListed(const QString& name, bool listed);
    void setBadge(const QString& name, const QString& badge);
    /// The listed page that is so many places from this one, going round at the ends.
    QString neighbourOf(const QString& name, int direction) const;

signals:
    void chosen(const QString& name);
    void doubleClicked();

private:
    class Entry;

    QStringList m_order;
    QMap<QString, Entry*> m_entries;
};

} // namespace tfscope::gui
