#include "retraces/padding_panel.h"

#include "common/text.h"
#include "support/format.h"

#include <QGridLayout>
#include <QLabel>

namespace tfscope::views {

PaddingPanel::PaddingPanel() : m_heading(elidedLabel(TextStyle::Heading)) {
    using analysis::Padding;
    auto* grid = new QGridLayout(this);
    grid->setContentsMargins(8, 6, 8, 6);
    grid->setHorizontalSpacing(10);
    grid->setVerticalSpacing(2);
    grid->setColumnStretch(2, 1);
    grid->addWidget(m_heading, 0, 0, 1, 3);
    for (const Padding padding : {Padding::FixedSize, Padding::Multiple, Padding::PowerOfTwo}) {
        const Row& row = m_rows.emplace_back(Row{plainLabel(), plainLabel(), elidedLabel(TextStyle::Muted)});
        row.compilations->setObjectName(qs(nameOf(padding)));
        int column = 0;
        for (QLabel* label : {row.target, row.compilations, row.waste}) {
            label->setWordWrap(false);
            grid->addWidget(label, static_cast<int>(m_rows.size()), column++);
        }
    }
}

void PaddingPanel::setStudy(const analysis::PaddingStudy& study) {
    setVisible(!study.predictions.empty());
    if (study.predictions.empty())
        return;
    m_heading->setText(
        tr("What if %1 were padded? Predicted from the recorded shapes").arg(qs(study.axes.front().argument)));
    for (const analysis::PaddingPrediction& prediction : study.predictions) {
        const Row& row = m_rows.at(static_cast<size_t>(prediction.padding));
        row.target->setText(tr("To %1").arg(qs(prediction.target())));
        row.compilations->setText(countText(prediction.compilations, "compilation"));
        row.waste->setText(tr("%1 would be padding").arg(qs(support::formatShare(prediction.waste))));
    }
}

} // namespace tfscope::views
