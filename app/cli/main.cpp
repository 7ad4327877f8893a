#include "command.h"
#include "gui_process.h"

#include "recorder/recorder.h"
#include "support/version.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <csignal>
#include <filesystem>
#include <fmt/format.h>
#include <list>

namespace tfscope::cli {
namespace {

CLI::Option* shownAs(CLI::Option* option, const std::string& metavar) {
    return option->get_description().empty() ? option->group("") : option->option_text(metavar);
}

template <class Number>
CLI::Validator atLeast(Number least, const std::string& expected) {
    const auto check = [=](const std::string& text) {
        Number value{};
        const bool valid = CLI::detail::lexical_cast(text, value) && value >= least;
        return valid ? std::string() : fmt::format("expected {}, not '{}'", expected, text);
    };
    return CLI::Validator(check, "");
}

int dispatch(std::vector<std::string> words) {
    const auto dashes = std::ranges::find(words, "--");
    const std::vector<std::string> afterDashes(dashes == words.end() ? dashes : dashes + 1, words.end());
    words.erase(dashes, words.end());

    CLI::App app("Inspects and profiles tf.function: what was traced, why again, and whether the graph is worth it.",
                 "tfscope");
    app.set_version_flag("--version", fmt::format("tfscope {}", support::releaseVersion()));
    app.require_subcommand(0, 1);
    std::string file;
    bool runAtOnce = false;
    app.add_option("FILE", file, "Open the window on a script, notebook, session, profile, GraphDef or SavedModel")
        ->option_text(" ");
    app.add_flag("--run", runAtOnce, "Run FILE as soon as the window is open");

    struct Declared {
        std::unique_ptr<Command> command;
        CLI::App* app;
        Arguments arguments;
    };
    std::list<Declared> declared;
    std::ranges::sort(commands(), {}, &CommandEntry::position);
    for (const CommandEntry& entry : commands()) {
        CLI::App* sub = app.add_subcommand(entry.name, entry.description);
        if (sub->get_description().empty())
            sub->group("");
        declared.push_back({entry.make(), sub, Arguments(*sub, afterDashes)});
        declared.back().command->declare(declared.back().arguments);
    }
    try {
        std::ranges::reverse(words);
        app.parse(words);
    } catch (const CLI::Success& success) {
        return app.exit(success);
    } catch (const CLI::ParseError& error) {
        const auto chosen = app.get_subcommands();
        throw UsageError(fmt::format("{}. See `tfscope {}--help`.", error.what(),
                                     chosen.empty() ? "" : chosen[0]->get_name() + ' '));
    }
    const auto chosen = std::ranges::find_if(declared, [](const Declared& entry) { return entry.app->parsed(); });
    if (!afterDashes.empty() && (chosen == declared.end() || !chosen->arguments.takesDashes()))
        throw UsageError("only a command that runs a script takes arguments after --.");
    if (!file.empty() && (chosen != declared.end() || !std::filesystem::exists(file)))
        throw UsageError(fmt::format("'{}' is neither a command nor a file. See `tfscope --help`.", file));
    if (chosen != declared.end())
        return chosen->command->run();
    openWindow(file, runAtOnce);
}

} // namespace

void Arguments::positional(const std::string& name, std::string& value, const std::string& help, bool required) {
    shownAs(m_app.add_option(name, value, help), " ")->required(required);
}

void Arguments::flag(const std::string& names, bool& value, const std::string& help) {
    shownAs(m_app.add_flag(names, value, help), "");
}

void Arguments::option(const std::string& names, std::string& value, const std::string& metavar,
                       const std::string& help, bool required) {
    shownAs(m_app.add_option(names, value, help), metavar)->required(required);
}

void Arguments::choice(const std::string& names, std::string& value, const std::vector<std::string>& choices,
                       const std::string& help, bool required) {
    const std::string all = fmt::format("{}", fmt::join(choices, "|"));
    const auto check = [=](const std::string& text) {
        return std::ranges::count(choices, text) > 0 ? std::string() : fmt::format("expected {}, not '{}'", all, text);
    };
    shownAs(m_app.add_option(names, value, help), all)->required(required)->check(CLI::Validator(check, ""));
}

void Arguments::count(const std::string& names, int64_t& value, int64_t least, const std::string& help) {
    shownAs(m_app.add_option(names, value, help), "N")
        ->check(atLeast(least, fmt::format("a whole number from {}", least)));
}

void Arguments::seconds(const std::string& names, double& value, const std::string& help) {
    shownAs(m_app.add_option(names, value, help), "SECONDS")->check(atLeast(1e-3, "a positive number of seconds"));
}

void Arguments::bytes(const std::string& names, int64_t& value, const std::string& help) {
    const std::map<std::string, double> units{
        {"b", 1},    {"k", 1e3},   {"kb", 1e3},     {"m", 1e6},      {"mb", 1e6},     {"g", 1e9},     {"gb", 1e9},
        {"t", 1e12}, {"tb", 1e12}, {"kib", 0x1p10}, {"mib", 0x1p20}, {"gib", 0x1p30}, {"tib", 0x1p40}};
    const auto store = [&value](const double& size) { value = static_cast<int64_t>(std::min(size, 1e18)); };
    shownAs(m_app.add_option_function<double>(names, store, help), "SIZE")
        ->transform(CLI::AsNumberWithUnit(units).description(""))
        ->check(atLeast(1.0, "a size such as 800MB or 2GiB"));
}

void Arguments::list(const std::string& names, std::vector<std::string>& values, const std::string& metavar,
                     const std::string& help, char separator) {
    shownAs(m_app.add_option(names, values, help), metavar)
        ->allow_extra_args(!names.starts_with('-'))
        ->delimiter(separator);
}

void Arguments::afterDashes(std::vector<std::string>& values) {
    values = m_afterDashes;
    m_takesDashes = true;
    m_app.footer("The script's own arguments go last, after --.");
}

} // namespace tfscope::cli

int main(int argc, char** argv) {
    // A write past a quota then fails with a message. A handler, unlike ignoring, is not inherited by the script.
    std::signal(SIGXFSZ, [](int) {});
    try {
        return tfscope::cli::dispatch({argv + 1, argv + argc});
    } catch (const std::exception& error) {
        std::fprintf(stderr, "tfscope: %s\n", error.what());
        return dynamic_cast<const tfscope::cli::UsageError*>(&error) ? 2 : tfscope::recorder::exitOurFailure;
    }
}
