#pragma once

// The panels that go with the Stepping tab. Each follows the stepper by itself.

class QWidget;

namespace tfscope::views {

class Stepper;
class Workbench;

/// The locals at the current step, and the Python side effects up to it.
QWidget* makeLocalsPanel(Workbench& bench, Stepper& stepper);
/// What AutoGraph made of the function that the current step is in.
QWidget* makeGeneratedCodePanel(Stepper& stepper);

} // namespace tfscope::views
