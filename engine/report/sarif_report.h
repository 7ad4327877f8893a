#pragma once

// What `check` found, in SARIF 2.1.0, which code hosts show on the lines of a pull request.

#include "analysis/diagnosis.h"

namespace tfscope::report {

struct JudgedFinding {
    analysis::Finding finding;
    bool fails = false;
};

/// Files below `root` are named from there. `obstacle` says why the check could not be completed, if so.
std::string sarifReport(const analysis::Diagnosis& diagnosis, const std::vector<JudgedFinding>& findings,
                        const std::string& root, const std::string& obstacle);

} // namespace tfscope::report
