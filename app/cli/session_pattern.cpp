#include "session_pattern.h"

#include "command.h"

#include "support/json_fields.h"

#include <sys/utsname.h>

namespace tfscope::cli {
namespace {

/// A task's place among all of its cluster's, with the chief first.
std::string rankInCluster(const support::Json& config) {
    const support::Json& task = support::member(config, "task");
    int64_t rank = support::integerMember(task, "index");
    for (const char* type : {"chief", "worker", "ps", "evaluator"}) {
        if (support::textMember(task, "type") == type)
            return std::to_string(rank);
        rank += std::ssize(support::arrayMember(support::member(config, "cluster"), type));
    }
    return {};
}

std::string rankOfThisTask() {
    const char* config = std::getenv("TF_CONFIG");
    if (std::string rank = config ? rankInCluster(support::parseJson(config)) : ""; !rank.empty())
        return rank;
    if (const char* rank = std::getenv("SLURM_PROCID"))
        return rank;
    throw UsageError("-o has {rank}, but neither TF_CONFIG's task nor SLURM_PROCID gives one. Set one of them before "
                     "tfscope starts, or use {host} alone.");
}

std::string nameOfThisHost() {
    utsname system{};
    uname(&system);
    return system.nodename;
}

} // namespace

std::string expandSessionPattern(std::string pattern) {
    for (const auto& [field, value] : {std::pair{"{host}", &nameOfThisHost}, {"{rank}", &rankOfThisTask}}) {
        for (size_t at = 0; (at = pattern.find(field, at)) != std::string::npos; ++at)
            pattern.replace(at, std::string_view(field).size(), value());
    }
    return pattern;
}

} // namespace tfscope::cli
