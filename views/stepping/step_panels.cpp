#include "stepping/step_panels.h"

#include "common/property_sheet.h"
#include "common/text.h"
#include "common/theme.h"
#include "common/widgets.h"
#include "stepping/stepper.h"

#include <QPlainTextEdit>
#include <QScrollArea>
#include <QTextBlock>
#include <QVBoxLayout>

namespace tfscope::views {
namespace {

void addLocals(PropertySheet& sheet, const Step& line) {
    const std::pair<const char*, QString> groups[] = {
        {"symbolic", Stepper::tr("Symbolic tensors: no values yet")},
        {"variable", Stepper::tr("Variables: read when the graph runs")},
        {"eager", Stepper::tr("Eager tensors: captured as they are")},
        {"python", Stepper::tr("Python values: baked into the graph")},
    };
    for (const auto& [kind, heading] : groups) {
        if (std::ranges::count(line.locals, kind, &Local::kind) > 0)
            sheet.addHeading(heading);
        for (const Local& local : line.locals)
            if (local.kind == kind)
                sheet.addRow(qs(local.name),
                             qs(local.text) + (local.node.empty() ? "" : Stepper::tr(", node %1").arg(qs(local.node))));
    }
}

void addEffects(PropertySheet& sheet, Stepper& stepper, const session::Run& run) {
    constexpr size_t most = 30;
    const auto& steps = stepper.log().steps;
    std::vector<int> effects;
    for (int index = stepper.position();
         index >= 0 && steps[index].root == stepper.current()->root && effects.size() < most; --index)
        if (steps[index].kind == Step::Kind::Effect)
            effects.push_back(index);
    if (!effects.empty())
        sheet.addHeading(Stepper::tr("Side effects: at tracing only"));
    for (auto index = effects.rbegin(); index != effects.rend(); ++index) {
        const Step& effect = steps[*index];
        sheet.addRow(Stepper::tr("line %1").arg(run.site(effect.site).line),
                     (effect.name == "printed" ? Stepper::tr("printed “%1”").arg(qs(effect.text)) : qs(effect.text)),
                     [&stepper, position = *index] { stepper.goTo(position); });
    }
}

} // namespace

QWidget* makeLocalsPanel(Workbench& bench, Stepper& stepper) {
    auto* sheet = new PropertySheet;
    auto* page = new QWidget;
    auto* column = new QVBoxLayout(page);
    column->addWidget(sheet);
    column->addStretch();
    auto* area = new QScrollArea;
    area->setFrameShape(QFrame::NoFrame);
    area->setWidgetResizable(true);
    area->setWidget(page);
    page->setBackgroundRole(QPalette::Base);
    auto* state = new EmptyState(area, "step");

    const auto fill = [&bench, &stepper, sheet, state] {
        const Step* step = stepper.current();
        if (!step)
            return state->showMessage(Stepper::tr("No locals"),
                                      Stepper::tr("They appear while you step through a trace."));
        const session::Run& run = bench.document().run();
        const Step* line = stepper.currentLine();
        const session::Site& site = run.site((line ? line : step)->site);
        sheet->begin();
        sheet->addTitle(line ? Stepper::tr("Before %1").arg(qs(run.place(site.file, site.line)))
                             : Stepper::tr("Tracing"),
                        qs(line ? site.function : run.functionOf(run.trace(step->trace)).name));
        if (!stepper.log().lastObservation)
            sheet->addNote(Stepper::tr("This replay is worked out from the graph. Locals and side effects are recorded "
                                       "only when the script itself is stepped."));
        if (line)
            addLocals(*sheet, *line);
        addEffects(*sheet, stepper, run);
        sheet->end();
        state->showContent();
    };
    QObject::connect(&stepper, &Stepper::moved, state, fill);
    fill();
    return state;
}

QWidget* makeGeneratedCodePanel(Stepper& stepper) {
    auto* text = new QPlainTextEdit;
    text->setReadOnly(true);
    text->setFrameShape(QFrame::NoFrame);
    text->setFont(theme::monospace());
    text->setLineWrapMode(QPlainTextEdit::NoWrap);
    text->setAccessibleName(Stepper::tr("AutoGraph's code"));
    auto* state = new EmptyState(text, "function");

    const auto fill = [&stepper, text, state] {
        const Step* line = stepper.currentLine();
        const auto code = stepper.log().codes.find(line ? line->code : 0);
        if (code == stepper.log().codes.end())
            return state->showMessage(
                Stepper::tr("No generated code here"),
                Stepper::tr("It shows while you step through a function that AutoGraph converted."));
        if (const QString wanted = qs(code->second.text); wanted != text->toPlainText())
            text->setPlainText(wanted);
        state->showContent();
        QList<QTextEdit::ExtraSelection> marks;
        if (const QTextBlock block = text->document()->findBlockByNumber(line->codeLine - 1); block.isValid()) {
            marks.append({QTextCursor(block), {}});
            marks[0].format.setBackground(theme::tint(Colour::Tracing, 0.22));
            marks[0].format.setProperty(QTextFormat::FullWidthSelection, true);
            text->setTextCursor(marks[0].cursor);
            text->centerCursor();
        }
        text->setExtraSelections(marks);
    };
    QObject::connect(&stepper, &Stepper::moved, state, fill);
    QObject::connect(&Theme::instance(), &Theme::changed, state, fill);
    fill();
    return state;
}

} // namespace tfscope::views
