#include "common/trace_picker.h"

#include "analysis/diagnosis.h"
#include "common/text.h"
#include "common/workbench.h"

#include <QAbstractItemView>
#include <QComboBox>
#include <QHBoxLayout>

namespace tfscope::views {
namespace {

using PickerItems = QList<std::pair<QString, qlonglong>>;

/// A list that is open stays so while a run goes on, unless it has changed.
void offerItems(QComboBox* box, const PickerItems& items, Id current) {
    PickerItems offered;
    for (int index = 0; index < box->count(); ++index)
        offered.append({box->itemText(index), box->itemData(index).toLongLong()});
    if (offered != items) {
        box->clear();
        for (const auto& [text, id] : items)
            box->addItem(text, id);
        box->view()->setMinimumWidth(std::min(520, box->view()->sizeHintForColumn(0) + 24));
    }
    box->setCurrentIndex(box->findData(qlonglong{current}));
}

} // namespace

TracePicker::TracePicker(Workbench& bench, Depth depth)
    : m_bench(bench), m_depth(depth), m_functions(new QComboBox), m_traces(new QComboBox) {
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins(0, 0, 4, 0);
    layout->setSpacing(4);
    for (const auto& [box, name, widest] :
         {std::tuple{m_functions, tr("Function"), 230}, {m_traces, tr("Trace"), 150}}) {
        box->setAccessibleName(name);
        box->setObjectName("pick" + name);
        box->setSizeAdjustPolicy(QComboBox::AdjustToContents);
        box->setMaximumWidth(widest);
        box->setMaxVisibleItems(20);
        layout->addWidget(box);
    }
    connect(m_functions, &QComboBox::activated, this,
            [this] { m_bench.selection().selectFunction(m_functions->currentData().toLongLong()); });
    connect(m_traces, &QComboBox::activated, this,
            [this] { m_bench.selection().selectTrace(m_traces->currentData().toLongLong()); });
    hide();
}

void TracePicker::display(Id function, Id trace) {
    constexpr int nearby = 100;
    const Snapshot& snapshot = m_bench.document().snapshot();
    setVisible(snapshot && function);
    if (!snapshot || !function)
        return;
    const analysis::Diagnosis& diagnosis = *snapshot.diagnosis;
    PickerItems functions;
    for (const analysis::FunctionDiagnosis& listed : diagnosis.functions) {
        if (!listed.traces.empty() || listed.id == function)
            functions.append({qs(snapshot.run->function(listed.id).title()), listed.id});
    }
    // TensorFlow's own are many, and are chosen on the Functions page.
    if (!std::ranges::count(diagnosis.functions, function, &analysis::FunctionDiagnosis::id))
        functions.append({qs(snapshot.run->function(function).title()), function});
    offerItems(m_functions, functions, function);

    PickerItems traces;
    const analysis::FunctionDiagnosis* owner = m_depth == Depth::Trace ? diagnosis.functionOfTrace(trace) : nullptr;
    const int shown = diagnosis.trace(trace).number;
    for (size_t index = 0; owner && index < owner->traces.size(); ++index) {
        const int number = int(index) + 1;
        if (number == 1 || index + 1 == owner->traces.size() || std::abs(number - shown) <= nearby)
            traces.append({QString("#%1  ").arg(diagnosis.trace(owner->traces[index]).number) +
                               qs(diagnosis.headline(owner->traces[index])),
                           owner->traces[index]});
    }
    offerItems(m_traces, traces, trace);
    m_traces->setVisible(traces.size() > 1);
}

} // namespace tfscope::views
