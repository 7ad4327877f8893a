#include "stepping/install.h"

#include "common/text.h"
#include "common/theme.h"
#include "graph/graph_view.h"
#include "stepping/step_panels.h"
#include "stepping/stepper.h"
#include "stepping/stepping_view.h"
#include "stepping/values_view.h"

#include <QAction>
#include <QMenu>

namespace tfscope::views {
namespace {

class StepCommands : public QObject {
public:
    StepCommands(Workbench& bench, Stepper& stepper, ValuesView& values)
        : QObject(&stepper), m_bench(bench), m_stepper(stepper), m_values(values) {
        addMoves();
        addBreaks();
        addInspection();
        connect(&stepper, &Stepper::moved, this, &StepCommands::update);
        connect(&bench, &Workbench::scriptChanged, this, &StepCommands::update);
        connect(&bench.document(), &Document::changed, this, &StepCommands::update);
        connect(&bench.selection(), &Selection::changed, this, &StepCommands::update);
        connect(&bench.runner(), &Runner::started, this, &StepCommands::update);
        connect(&bench.runner(), &Runner::finished, this, &StepCommands::update);
        if (auto* graph = qobject_cast<GraphView*>(bench.view("graph")))
            connect(graph, &GraphView::nodeMenuOpening, this, [this](QMenu* menu) {
                menu->addActions({m_watch, m_findNan});
            });
        update();
    }

    QList<QAction*> barActions() const { return m_backward + m_forward + QList{m_generated, m_leave}; }

private:
    QAction* add(int order, const QString& text, const QString& icon, const QKeySequence& key,
                 const std::function<void()>& act) {
        auto* action = new QAction(icon.isEmpty() ? QIcon() : theme::icon(icon), text);
        action->setShortcut(key);
        if (!key.isEmpty())
            action->setToolTip(QString("%1 (%2)").arg(action->iconText(), key.toString(QKeySequence::NativeText)));
        connect(action, &QAction::triggered, this, act);
        constexpr int onToolbar = 110;
        m_bench.addCommand({action, Menu::Step, order, order == onToolbar});
        return action;
    }

    void addMoves() {
        using Move = Stepper::Move;
        const auto addMove = [this](int order, const QString& text, const QString& icon, const QKeySequence& key,
                                    Move move) {
            return add(order, text, icon, key, [this, move] { m_stepper.move(move); });
        };
        m_forward = {
            addMove(110, Stepper::tr("Step by &Op"), "step", Qt::Key_F8, Move::Op),
            addMove(111, Stepper::tr("Step O&ver"), "step-over", Qt::Key_F10, Move::Over),
            addMove(112, Stepper::tr("Step &Into"), "step-into", Qt::Key_F11, Move::Into),
            addMove(113, Stepper::tr("Step O&ut"), "step-out", Qt::SHIFT | Qt::Key_F11, Move::Out),
            addMove(114, Stepper::tr("To the Next &Trace"), "trace", Qt::SHIFT | Qt::Key_F8, Move::NextTrace),
            addMove(115, Stepper::tr("&Continue"), "continue", Qt::Key_F5, Move::Continue),
        };
        m_backward = {
            addMove(201, Stepper::tr("Back a &Line"), "up", Qt::SHIFT | Qt::Key_F7, Move::BackLine),
            addMove(200, Stepper::tr("&Back an Op"), "step-back", Qt::Key_F7, Move::BackOp),
        };
        m_replay = add(202, Stepper::tr("&Replay the Selected Trace"), "", Qt::CTRL | Qt::Key_F8,
                       [this] { m_stepper.replay(m_bench.selection().current().trace); });
        m_leave = add(203, Stepper::tr("&Stop Stepping"), "close", {}, [this] { m_stepper.leave(); });
        m_generated = add(500, Stepper::tr("Show &AutoGraph's Code"), "function", {},
                          [this] { emit m_bench.viewRequested("generated", m_generated->isChecked()); });
        m_generated->setCheckable(true);
        const QStringList labels{Stepper::tr("Back a Line"), Stepper::tr("Back"),     Stepper::tr("Step"),
                                 Stepper::tr("Over"),        Stepper::tr("Into"),     Stepper::tr("Out"),
                                 Stepper::tr("Next Trace"),  Stepper::tr("Continue"), Stepper::tr("AutoGraph"),
                                 Stepper::tr("Leave")};
        for (qsizetype index = 0; index < labels.size(); ++index)
            barActions().at(index)->setIconText(labels[index]);
    }

    std::string selectedFunction() const {
        return m_bench.document().run().function(m_bench.selection().current().function).name;
    }

    void addBreaks() {
        QAction* any = add(300, Stepper::tr("Break on An&y Retrace"), "", {},
                           [this] { m_stepper.setBreakOnRetrace("*", !m_stepper.breaksOnRetrace("*")); });
        any->setCheckable(true);
        m_oneFunction = add(301, {}, "", {},
                            [this] { m_stepper.setBreakOnRetrace(selectedFunction(), m_oneFunction->isChecked()); });
        m_oneFunction->setObjectName("breakOnFunction");
        m_oneFunction->setCheckable(true);
    }

    void addInspection() {
        m_watch = add(400, {}, "eye", {}, [this] {
            const Selected selected = m_bench.selection().current();
            m_values.watch(selected.trace, selected.node, selected.call);
        });
        m_watch->setObjectName("watchNode");
        m_findNan = add(401, Stepper::tr("Run Again to Find the First &NaN or Infinity"), "", {},
                        [this] { m_values.findFirstNan(); });
        m_findNan->setObjectName("findNan");
    }

    void update() {
        const Selected& selected = m_bench.selection().current();
        const bool stepping = m_stepper.mode() != Stepper::Mode::Off;
        const bool idle = !m_bench.runner().running();
        const bool canRun = idle && !m_bench.script().isEmpty();
        const bool canReplay = idle && !m_bench.document().run().traces.empty();
        for (QAction* action : m_forward)
            action->setEnabled(stepping || canRun || canReplay);
        for (QAction* action : m_backward)
            action->setEnabled(m_stepper.position() > 0 && !m_stepper.running());
        m_replay->setEnabled(canReplay);
        m_leave->setEnabled(stepping);
        m_findNan->setEnabled(canRun);
        m_watch->setEnabled(canRun && selected.trace && !selected.node.isEmpty());
        m_watch->setText(selected.call ? Stepper::tr("Run Again to &Watch This Node on Call %1").arg(selected.call)
                                       : Stepper::tr("Run Again to &Watch This Node"));
        const std::string function = selectedFunction();
        m_oneFunction->setEnabled(!function.empty());
        m_oneFunction->setChecked(m_stepper.breaksOnRetrace(function));
        m_oneFunction->setText(
            Stepper::tr("Break on a Retrace of %1")
                .arg(function.empty() ? Stepper::tr("the Selected Function") : plainTitle(qs(function))));
    }

    Workbench& m_bench;
    Stepper& m_stepper;
    ValuesView& m_values;
    QList<QAction*> m_forward;
    QList<QAction*> m_backward;
    QAction* m_replay = nullptr;
    QAction* m_leave = nullptr;
    QAction* m_generated = nullptr;
    QAction* m_oneFunction = nullptr;
    QAction* m_watch = nullptr;
    QAction* m_findNan = nullptr;
};

} // namespace

void installStepping(Workbench& bench) {
    auto* stepper = new Stepper(bench);
    auto* values = new ValuesView(bench);
    auto* commands = new StepCommands(bench, *stepper, *values);
    auto* view = new SteppingView(*stepper, commands->barActions());
    stepper->setParent(view);
    bench.addView({"stepping", Stepper::tr("Stepping"), view, Area::Page, 110, true});
    bench.addView({"locals", Stepper::tr("Locals"), makeLocalsPanel(bench, *stepper), Area::Details, 20, true});
    bench.addView({"generated", Stepper::tr("AutoGraph"), makeGeneratedCodePanel(*stepper), Area::Details, 30, true});
    bench.addView({"values", Stepper::tr("Values"), values, Area::Page, 120, true});
    QObject::connect(stepper, &Stepper::modeChanged, view, [&bench, stepper, view] {
        const bool on = stepper->mode() != Stepper::Mode::Off;
        if (!on && view->isVisible())
            bench.showView("graph");
        for (const char* name : {"locals", "stepping"})
            emit bench.viewRequested(name, on);
    });
}

} // namespace tfscope::views
