#include "analysis/observations.h"

#include "session/session.h"
#include "support/json_fields.h"

namespace tfscope::analysis {

std::string Fact::text(const std::string& field) const {
    const auto found = texts.find(field);
    return found == texts.end() ? std::string() : found->second;
}

int64_t Fact::number(const std::string& field) const {
    const auto found = numbers.find(field);
    return found == numbers.end() ? 0 : found->second;
}

std::vector<Fact> factsOf(const session::Session& session, const session::Run& run, std::string_view kind) {
    std::vector<Fact> facts;
    for (const session::Observation& observation : session.observations(run.id, kind)) {
        Fact& fact =
            facts.emplace_back(Fact{observation.trace, observation.call, observation.site, observation.timeNs});
        const support::Json data = support::parseJson(observation.data);
        if (!data.is_object())
            continue;
        for (auto field = data.begin(); field != data.end(); ++field) {
            if (field->is_string())
                fact.texts[field.key()] = field->get<std::string>();
            else if (field->is_boolean())
                fact.numbers[field.key()] = field->get<bool>();
            else if (field->is_number_integer())
                fact.numbers[field.key()] = field->get<int64_t>();
        }
    }
    return facts;
}

} // namespace tfscope::analysis
