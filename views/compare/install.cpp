#include "common/workbench.h"
#include "compare/breakdown_view.h"
#include "compare/compare_launcher.h"
#include "compare/compare_view.h"

namespace tfscope::views {

void installCompare(Workbench& bench) {
    auto* launcher = new CompareLauncher(bench);
    bench.addView({"compare", QObject::tr("Compare"), new CompareView(bench, *launcher), Area::Page, 140});
    bench.addView({"breakdown", QObject::tr("Breakdown"), new BreakdownView(bench), Area::Page, 350});
}

} // namespace tfscope::views
