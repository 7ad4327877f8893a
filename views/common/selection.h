#pragma once

#include "session/session.h"

#include <QObject>
#include <QString>

namespace tfscope::views {

class Document;
using session::Id;

struct Place {
    QString file;
    int line = 0;

    explicit operator bool() const { return line > 0; }
    bool operator==(const Place&) const = default;
};

/// The place of a row that has a `file` and a `line`: a site, a function, an error or a finding.
template <class Row>
Place placeOf(const Row& row) {
    return {QString::fromStdString(row.file), row.line};
}

/// What the user has chosen, and all that it implies. Ids belong to the run that the Document shows.
struct Selected {
    enum class Focus { Nothing, Function, Trace, Call, Node, Op, Line, Range, Finding };

    Focus focus = Focus::Nothing; ///< The thing that was chosen last.
    Id function = 0;
    Id trace = 0;
    Id compilation = 0; ///< One of those of `trace`, which then has the focus.
    Id call = 0;
    Id layer = 0; ///< In `trace`. Its line has the focus.
    QString node; ///< A traced node of `trace`: "NAME", or "FUNCTION::NAME" in its library.
    std::optional<session::Op> op;
    Place place;
    std::optional<session::TimeRange> range; ///< Stays until it is cleared, whatever else is chosen.
    int finding = -1;                        ///< An index into the diagnosis's findings.

    bool isAboutNode() const {
        return focus == Focus::Node || focus == Focus::Op || (focus == Focus::Finding && !node.isEmpty());
    }
};

/// The one selection that all views share. It is cleared when the document is reset.
class Selection : public QObject {
    Q_OBJECT

public:
    explicit Selection(Document& document);

    const Selected& current() const { return m_current; }

    void selectFunction(Id function);
    void selectTrace(Id trace);
    void selectCompilation(Id compilation);
    void selectCall(const session::Call& call);
    /// Keeps the call if that ran the same trace.
    void selectNode(Id trace, const QString& node, const Place& place = {});
    void selectOp(const session::Op& op);
    /// Keeps the function, trace and call, so that the graph can show the line's nodes.
    void selectLine(const Place& place);
    void selectFinding(int index);
    void selectLayer(Id trace, Id layer, const Place& place);
    void selectRange(std::optional<session::TimeRange> range);
    void set(const Selected& selected);
    void clear() { set({}); }

signals:
    /// Also reaches the view that made the change.
    void changed(const tfscope::views::Selected& now, const tfscope::views::Selected& before);

private:
    Selected ofTrace(Selected::Focus focus, Id trace) const;

    Document& m_document;
    Selected m_current;
};

} // namespace tfscope::views
