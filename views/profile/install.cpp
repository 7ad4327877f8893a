#include "profile/input_view.h"
#include "profile/layer_page.h"
#include "profile/layers_view.h"
#include "profile/memory_view.h"
#include "profile/steps_view.h"

namespace tfscope::views {

void installProfile(Workbench& bench) {
    StudySource& source = StudySource::of(bench);
    addLayerPage(bench, source);
    bench.addView({"steps", QObject::tr("Steps"), new StepsView(bench, source), Area::Page, 300});
    bench.addView({"layers", QObject::tr("Layers"), new LayersView(bench, source), Area::Page, 310});
    bench.addView({"input", QObject::tr("Input"), new InputView(bench, source), Area::Page, 320});
    bench.addView({"memory", QObject::tr("Memory"), new MemoryView(bench, source), Area::Page, 330});
}

} // namespace tfscope::views
