#include "run_summary.h"

#include "analysis/diagnosis.h"
#include "report/terminal_text.h"
#include "report/text_report.h"
#include "session/session.h"

#include <fmt/core.h>

namespace tfscope::cli {

void printSummary(const std::string& path) {
    const analysis::Diagnosis diagnosis = analysis::diagnose(session::Session(path));
    const session::Run& run = *diagnosis.run;
    std::vector<std::string> remarks = run.notices;
    if (!run.complete() || run.status != 0)
        remarks.insert(remarks.begin(), run.outcome());
    if (run.environment.contains("Interpreter"))
        remarks.push_back(fmt::format("It ran in {}.", run.environment.at("Interpreter")));
    std::string text;
    for (const std::string& remark : remarks)
        text += report::wrapped("tfscope: ", remark);
    text += report::textSummary(diagnosis);
    text += fmt::format("tfscope: The session is {0}. Open it with `tfscope`, or read it with `tfscope report`.\n",
                        report::printable(path));
    std::fputs(text.c_str(), stderr);
}

} // namespace tfscope::cli
