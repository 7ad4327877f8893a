#include "recorder/interpreters.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>

namespace tfscope::recorder {
namespace {

using EnvironmentPath = std::filesystem::path;

/// A folder of data may hold millions of entries.
constexpr size_t maxFolderEntries = 5000;

std::string variable(const char* name) {
    const char* value = std::getenv(name);
    return value ? value : "";
}

std::vector<EnvironmentPath> entriesOf(const EnvironmentPath& folder) {
    std::vector<EnvironmentPath> entries;
    std::error_code error;
    for (std::filesystem::directory_iterator entry(folder, error), end;
         !error && entry != end && entries.size() < maxFolderEntries; entry.increment(error))
        entries.push_back(entry->path());
    std::ranges::sort(entries);
    return entries;
}

bool isThere(const EnvironmentPath& path) {
    return access(path.c_str(), F_OK) == 0;
}

std::string tensorflowIn(const EnvironmentPath& library) {
    for (const char* name : {"site-packages", "dist-packages"}) {
        if (!isThere(library / name / "tensorflow/__init__.py"))
            continue;
        for (const EnvironmentPath& entry : entriesOf(library / name)) {
            const std::string stem = entry.stem();
            const size_t dash = stem.find('-');
            for (const char* package : {"tensorflow", "tensorflow_cpu", "tensorflow_gpu", "tensorflow_rocm",
                                        "tensorflow_cpu_aws", "tf_nightly", "tf_nightly_cpu"}) {
                if (entry.extension() == ".dist-info" && dash != std::string::npos && stem.substr(0, dash) == package)
                    return stem.substr(dash + 1);
            }
        }
        return "unknown";
    }
    return {};
}

class InterpreterSearch {
public:
    std::vector<Interpreter> found;

    /// With no `otherKind`, only a virtualenv or conda environment counts.
    void consider(const EnvironmentPath& root, const std::string& otherKind = {}) {
        if (root.empty())
            return;
        const std::string kind = isThere(root / "pyvenv.cfg")   ? "virtualenv"
                                 : isThere(root / "conda-meta") ? "conda"
                                                                : otherKind;
        const EnvironmentPath python = root / (isThere(root / "bin/python3") ? "bin/python3" : "bin/python");
        std::error_code error;
        // The folder, since the interpreters of all virtualenvs are links to the same few files.
        if (kind.empty() || access(python.c_str(), X_OK) != 0 ||
            !m_seen.insert(std::filesystem::canonical(root / "bin", error)).second)
            return;
        Interpreter& added =
            found.emplace_back(Interpreter{python, kind == "system" ? root : root.filename(), kind, ""});
        for (const EnvironmentPath& prefix : {root / "lib", root / "local/lib"}) {
            for (const EnvironmentPath& library : entriesOf(prefix)) {
                if (added.tensorflow.empty() && library.filename().string().starts_with("python3"))
                    added.tensorflow = tensorflowIn(library);
            }
        }
    }

    void considerAllIn(const EnvironmentPath& folder, const std::string& otherKind = {}) {
        for (const EnvironmentPath& entry : entriesOf(folder))
            consider(entry, otherKind);
    }

    void considerConda(const EnvironmentPath& root) {
        consider(root);
        if (!root.empty())
            considerAllIn(root / "envs");
    }

private:
    std::set<EnvironmentPath> m_seen;
};

} // namespace

std::vector<Interpreter> findInterpreters(const std::string& folder) {
    InterpreterSearch search;
    search.consider(variable("VIRTUAL_ENV"));
    search.consider(variable("CONDA_PREFIX"));

    std::error_code error;
    EnvironmentPath place = std::filesystem::weakly_canonical(folder.empty() ? "." : folder, error);
    search.considerAllIn(place);
    for (; place.has_relative_path(); place = place.parent_path()) {
        for (const char* name : {".venv", "venv", "env", ".conda", ".pixi/envs/default"})
            search.consider(place / name);
    }

    const EnvironmentPath home = variable("HOME");
    search.considerAllIn(variable("WORKON_HOME"));
    for (const char* store :
         {".virtualenvs", ".venvs", "venvs", ".local/share/virtualenvs", ".cache/pypoetry/virtualenvs", ".conda/envs"})
        search.considerAllIn(home / store);
    std::ifstream registry(home / ".conda/environments.txt");
    for (std::string line; std::getline(registry, line);)
        search.consider(line);
    search.considerConda(variable("MAMBA_ROOT_PREFIX"));
    for (const char* root : {"miniconda3", "anaconda3", "miniforge3", "mambaforge", "micromamba", "/opt/conda"})
        search.considerConda(home / root);
    const EnvironmentPath pyenv = variable("PYENV_ROOT");
    search.considerAllIn((pyenv.empty() ? home / ".pyenv" : pyenv) / "versions", "pyenv");

    std::istringstream path(variable("PATH"));
    for (std::string entry; std::getline(path, entry, ':');) {
        if (const EnvironmentPath bin = entry; bin.filename() == "bin" && bin.is_absolute())
            search.consider(bin.parent_path(), "system");
    }
    return std::move(search.found);
}

} // namespace tfscope::recorder
