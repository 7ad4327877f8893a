#pragma once

// A subcommand is a class in a file of its own, with a `const Registered<Class>` beside it.

#include "support/files.h"

#include <cstdint>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace CLI {
class App;
}

namespace tfscope::cli {

/// Exits with status 2. Any other exception exits with 125. The message is printed after "tfscope: ".
struct UsageError : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// Declares a command's arguments. It keeps CLI11, which is slow to compile, in one file.
/// `names` is as in "-o,--output". An empty `help` hides an option.
class Arguments {
public:
    Arguments(CLI::App& app, const std::vector<std::string>& afterDashes) : m_app(app), m_afterDashes(afterDashes) {}

    void positional(const std::string& name, std::string& value, const std::string& help, bool required = true);
    void flag(const std::string& names, bool& value, const std::string& help);
    void option(const std::string& names, std::string& value, const std::string& metavar, const std::string& help,
                bool required = false);
    void choice(const std::string& names, std::string& value, const std::vector<std::string>& choices,
                const std::string& help, bool required = false);
    void count(const std::string& names, int64_t& value, int64_t least, const std::string& help);
    void seconds(const std::string& names, double& value, const std::string& help);
    /// Takes "800MB", "2G" and "1.5GiB".
    void bytes(const std::string& names, int64_t& value, const std::string& help);
    /// May be repeated. With a `separator`, one value can also hold several.
    void list(const std::string& names, std::vector<std::string>& values, const std::string& metavar,
              const std::string& help, char separator = '\0');
    /// Everything after "--", untouched. Other commands refuse it.
    void afterDashes(std::vector<std::string>& values);

    bool takesDashes() const { return m_takesDashes; }

private:
    CLI::App& m_app;
    const std::vector<std::string>& m_afterDashes;
    bool m_takesDashes = false;
};

class Command {
public:
    virtual ~Command() = default;
    virtual void declare(Arguments& arguments) = 0;
    /// Returns the exit status.
    virtual int run() = 0;
};

struct CommandEntry {
    int position; ///< In the help.
    const char* name;
    const char* description;
    std::function<std::unique_ptr<Command>()> make;
};

std::vector<CommandEntry>& commands();

template <class Class>
struct Registered {
    Registered(int position, const char* name, const char* description) {
        commands().push_back({position, name, description, [] { return std::make_unique<Class>(); }});
    }
};

/// Writes to the file atomically, or to stdout if `path` is empty or "-". Never replaces a session.
void writeOutput(const std::string& path, const std::string& content);
void writeOutput(const std::string& path, const support::Producer& produce);

} // namespace tfscope::cli
