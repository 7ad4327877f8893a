#include "recorder/program_store.h"

#include "session/writer.h"

namespace tfscope::recorder {

void ProgramStore::learn(const formats::Profile& profile) {
    for (const auto& [key, bytes] : profile.programs)
        if (m_seen.insert(key).second)
            add(formats::HloProgram(bytes));
}

void ProgramStore::add(const formats::HloProgram& program) {
    const session::Id id = m_writer.freshId();
    m_programs[program.id()] = {id, program.instructions()};
    const bool first = m_latestByName.insert_or_assign(program.name(), program.id()).second;
    m_writer.addProgram({id, program.id(), program.name()}, program.compactBytes(), first);
}

ProgramStore::Found ProgramStore::find(const formats::ProfileEvent& event) const {
    std::optional<int64_t> id = event.number("program_id");
    if (const auto named = m_latestByName.find(event.text("hlo_module")); !id && named != m_latestByName.end())
        id = named->second;
    const auto program = id ? m_programs.find(*id) : m_programs.end();
    if (program == m_programs.end())
        return {};
    const auto instruction = program->second.instructions.find(event.text("hlo_op"));
    return {program->second.id, instruction == program->second.instructions.end() ? nullptr : &instruction->second};
}

} // namespace tfscope::recorder
