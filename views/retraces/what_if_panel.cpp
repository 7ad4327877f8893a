#include "retraces/what_if_panel.h"

#include "common/text.h"

#include <QGridLayout>
#include <QLabel>
#include <QPushButton>

namespace tfscope::views {

WhatIfPanel::WhatIfPanel() {
    auto* grid = new QGridLayout(this);
    grid->setContentsMargins(8, 6, 8, 6);
    grid->setHorizontalSpacing(10);
    grid->setVerticalSpacing(2);
    grid->setColumnStretch(2, 1);
    const auto addLabel = [&](const QString& text, TextStyle style, int row, int column, int columns = 1) {
        QLabel* label = plainLabel(text, style);
        label->setWordWrap(false);
        grid->addWidget(label, row, column, 1, columns);
        return label;
    };
    addLabel(tr("What if? Predicted from the recorded calls"), TextStyle::Heading, 0, 0, 4)
        ->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    for (const auto remedy :
         {analysis::Remedy::InputSignature, analysis::Remedy::ReduceRetracing, analysis::Remedy::PassAsTensor}) {
        const size_t index = m_rows.size();
        const int row = static_cast<int>(index) + 1;
        addLabel(qs(titleOf(remedy)), TextStyle::Normal, row, 0);
        const Row added{addLabel({}, TextStyle::Normal, row, 1), elidedLabel(TextStyle::Muted),
                        new QPushButton(tr("Try…"))};
        added.traces->setObjectName(qs(nameOf(remedy)));
        grid->addWidget(added.detail, row, 2);
        added.button->setAccessibleName(tr("Try: %1").arg(qs(titleOf(remedy))));
        grid->addWidget(added.button, row, 3);
        connect(added.button, &QPushButton::clicked, this, [this, index] { emit tryRequested(m_rows[index].fix); });
        m_rows.push_back(added);
    }
}

void WhatIfPanel::setPredictions(const analysis::FunctionDiagnosis& function,
                                 const std::vector<analysis::Prediction>& predictions,
                                 const std::vector<analysis::Fix>& fixes) {
    for (const analysis::Prediction& prediction : predictions) {
        Row& row = m_rows.at(static_cast<size_t>(prediction.remedy));
        const auto fix = std::ranges::find_if(fixes, [&](const analysis::Fix& each) {
            return each.function == function.id && each.remedy == nameOf(prediction.remedy);
        });
        const bool helps = prediction.traces && *prediction.traces < std::ssize(function.traces);
        row.fix = fix == fixes.end() ? -1 : static_cast<int>(fix - fixes.begin());
        row.traces->setText(prediction.traces ? qs(prediction.counts()) : "–");
        row.detail->setText(!prediction.traces ? qs(prediction.obstacle).remove('`')
                            : helps            ? qs(prediction.code)
                                               : tr("no gain"));
        row.detail->setToolTip(plainTooltip(row.detail->text()));
        row.button->setVisible(row.fix >= 0);
    }
}

} // namespace tfscope::views
