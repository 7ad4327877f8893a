#include "command.h"
#include "run_summary.h"

#include "formats/profile_files.h"
#include "recorder/profile_session.h"
#include "support/files.h"

namespace tfscope::cli {
namespace {

class ImportCommand : public Command {
public:
    void declare(Arguments& arguments) override {
        arguments.positional("PROFILE", m_profile, "An .xplane.pb file, or a TensorBoard log folder");
        arguments.option("-o,--output", m_output, "SESSION", "Where to write it (default: NAME.tfscope)");
        arguments.flag("-q,--quiet", m_quiet, "Print no summary");
    }

    int run() override {
        if (m_output.empty())
            m_output = formats::hostOfProfile(support::resolvedPath(m_profile)) + ".tfscope";
        recorder::importProfile(m_profile, m_output);
        if (!m_quiet)
            printSummary(m_output);
        return 0;
    }

private:
    std::string m_profile;
    std::string m_output;
    bool m_quiet = false;
};

const Registered<ImportCommand> importCommand(75, "import", "Turn a profile from TensorBoard into a session");

} // namespace
} // namespace tfscope::cli
