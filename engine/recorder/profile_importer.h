#pragma once

#include <nlohmann/json_fwd.hpp>

#include <memory>
#include <string_view>

namespace tfscope::formats {
struct Profile;
}

namespace tfscope::session {
class SessionWriter;
}

namespace tfscope::recorder {

/// Turns the `profile` events of one run into ops and phases, tied to their calls and nodes. docs/backends.md has the
/// event's fields. A long call spans several profiles, so give it all of them, in order.
class ProfileImporter {
public:
    explicit ProfileImporter(session::SessionWriter& writer);
    ~ProfileImporter();

    /// A profile that cannot be read is counted as `dropped_profiles`.
    void import(const nlohmann::json& event, std::string_view xspace);
    /// Of one that has been read already. Throws FormatError.
    void import(const nlohmann::json& event, const formats::Profile& profile);
    /// Of a profile that was taken only for the programs that XLA compiled.
    void importPrograms(std::string_view xspace);

private:
    struct Impl;
    std::unique_ptr<Impl> m_impl;
};

} // namespace tfscope::recorder
