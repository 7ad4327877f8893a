#include "profile/input_view.h"
#include "profile/layers_view.h"
#include "profile/memory_view.h"
#include "profile/steps_view.h"

namespace tfscope::views {

void installProfile(Workbench& bench) {
    auto* source = new StudySource(bench);
    bench.addView({"steps", QObject::tr("Steps"), new StepsView(bench, *source), Area::Bottom, 22});
    bench.addView({"layers", QObject::tr("Layers"), new LayersView(bench, *source), Area::Bottom, 23});
    bench.addView({"input", QObject::tr("Input"), new InputView(bench, *source), Area::Bottom, 24});
    bench.addView({"memory", QObject::tr("Memory"), new MemoryView(bench, *source), Area::Bottom, 27});
}

} // namespace tfscope::views
