// Watches TensorFlow's cache of XLA programs, which Python cannot see. docs/xla.md tells why it is done this way.
//
// On every run of a compiled function or cluster, TensorFlow builds a signature: a name, the shapes of the arguments,
// and the values of those that must be constants. On a miss, and on one thread, it spells that signature out, compiles,
// and adds the time to a metric. The hooks stand in for these three steps, and pass every call on. They never enter
// Python: tfscope_worker/probe/xla_hooks.py reads what they keep.

#include "xla_hooks/linkage_table.h"

#include <algorithm>
#include <atomic>
#include <ctime>
#include <deque>
#include <mutex>
#include <string>
#include <sys/syscall.h>
#include <unistd.h>
#include <unordered_map>
#include <utility>
#include <vector>

namespace tfscope::xla_hooks {

/// Never moved or freed. Python declares the same fields.
struct Compilation {
    int64_t startNs = 0;
    int64_t endNs = 0;
    int64_t thread = 0;
    int64_t runs = 0;      ///< Goes on growing.
    uint64_t nameHash = 0; ///< Of the name with its attributes, which set programs apart too.
    const char* name = nullptr;
    const char* arguments = nullptr;
};

} // namespace tfscope::xla_hooks

extern "C" {
/// How many compilations have ended. Python reads it after every call.
[[gnu::visibility("default")]] std::atomic<uint64_t> tfscopeCompilationCount;
}

namespace tfscope::xla_hooks {
namespace {

/// TensorFlow's own text of a constant stops at three values.
constexpr int valuesOfAConstant = 4096;

// How TensorFlow's types begin. Only pointers to them are made here, and only these members are read.
struct Signature {
    std::string name;
};
struct SignatureOrError {
    uintptr_t status; ///< 0 or 1 for success, by the version of Abseil.
    Signature signature;
};

struct Originals {
    SignatureOrError (*build)(const void* function, const void* arguments, size_t count);
    uint64_t (*hash)(const void* hasher, const Signature*);
    std::string (*spell)(const Signature*);
    std::string (*spellTensor)(const void* tensor, int values);
    void (*addCompileTime)(uint64_t microseconds);
} original;

struct Spelled {
    uint64_t hash = 0;
    uint64_t nameHash = 0;
    std::string name;
    std::string arguments;
};

struct CacheEntry {
    int64_t runsBefore = 0; ///< Those that asked for it until it was compiled.
    Compilation* compilation = nullptr;
};

struct Log {
    std::mutex mutex;
    std::unordered_map<uint64_t, CacheEntry> entries; ///< By the hash of the signature.
    std::deque<Compilation> compilations;
    std::deque<Spelled> texts;
};

/// TensorFlow's threads may outlive the static objects.
Log& theLog() {
    static auto* log = new Log;
    return *log;
}

thread_local bool spellingInFull = false;
thread_local Spelled lastSpelled;

uint64_t hashOf(const Signature* signature) {
    const char hasher = 0;
    return original.hash(&hasher, signature);
}

/// Has the original build its result in the caller's own storage, whose true size only the two of them know.
struct CountedSignature {
    CountedSignature(const void* function, const void* arguments, size_t count)
        : built(original.build(function, arguments, count)) {
        if (built.status > 1)
            return;
        const uint64_t hash = hashOf(&built.signature);
        const std::lock_guard lock(theLog().mutex);
        CacheEntry& entry = theLog().entries[hash];
        ++(entry.compilation ? entry.compilation->runs : entry.runsBefore);
    }

    SignatureOrError built;
};

CountedSignature build(const void* function, const void* arguments, size_t count) {
    return {function, arguments, count};
}

std::string spellTensor(const void* tensor, int values) {
    return original.spellTensor(tensor, spellingInFull ? valuesOfAConstant : values);
}

std::string spell(const Signature* signature) {
    spellingInFull = true;
    const std::string text = original.spell(signature);
    spellingInFull = false;
    // The name ends in the function's attributes.
    const std::string& name = signature->name;
    lastSpelled = {hashOf(signature), std::hash<std::string>()(name), name.substr(0, name.find('[')),
                   text.substr(name.size())};
    return original.spell(signature);
}

void addCompileTime(uint64_t microseconds) {
    original.addCompileTime(microseconds);
    timespec now{};
    clock_gettime(CLOCK_MONOTONIC, &now);
    const int64_t endNs = now.tv_sec * int64_t{1'000'000'000} + now.tv_nsec;

    Log& log = theLog();
    const std::lock_guard lock(log.mutex);
    const Spelled& spelled = log.texts.emplace_back(std::exchange(lastSpelled, {}));
    CacheEntry& entry = log.entries[spelled.hash];
    if (entry.compilation) { // Each device has a cache of its own, and this run was not served by the other's.
        --entry.compilation->runs;
        entry.runsBefore = 1;
    }
    entry.compilation = &log.compilations.emplace_back(
        Compilation{endNs - static_cast<int64_t>(microseconds) * 1000, endNs, syscall(SYS_gettid), entry.runsBefore,
                    spelled.nameHash, spelled.name.c_str(), spelled.arguments.c_str()});
    tfscopeCompilationCount = log.compilations.size();
}

template <class Function>
LinkageTable::Entry locate(const LinkageTable& table, std::string_view prefix, Function*& function) {
    const LinkageTable::Entry entry = table.find(prefix);
    function = reinterpret_cast<Function*>(entry.function);
    return entry;
}

/// What `attach` replaced.
std::vector<LinkageTable::Entry> replaced;

bool attach() {
    const LinkageTable table("libtensorflow_cc.so");
    const auto hashing = locate(table, "_ZNK10tensorflow33DeviceCompilationClusterSignature4HashclE", original.hash);
    const std::pair<LinkageTable::Entry, void*> hooks[] = {
        {locate(table, "_ZN10tensorflow33DeviceCompilationClusterSignature5BuildE", original.build),
         reinterpret_cast<void*>(build)},
        {locate(table, "_ZNK10tensorflow6Tensor11DebugStringB5cxx11Ei", original.spellTensor),
         reinterpret_cast<void*>(spellTensor)},
        {locate(table, "_ZNK10tensorflow33DeviceCompilationClusterSignature11HumanStringB5cxx11Ev", original.spell),
         reinterpret_cast<void*>(spell)},
        {locate(table, "_ZN10tensorflow7metrics24UpdateXlaCompilationTimeEm", original.addCompileTime),
         reinterpret_cast<void*>(addCompileTime)},
    };
    return hashing.slot && std::ranges::all_of(hooks, [](const auto& hook) { return hook.first.slot; }) &&
           std::ranges::all_of(
               hooks, [&](const auto& hook) { return table.redirect(replaced.emplace_back(hook.first), hook.second); });
}

} // namespace
} // namespace tfscope::xla_hooks

/// Call it once TensorFlow is loaded. False if that build has no place for one of the hooks.
extern "C" [[gnu::visibility("default")]] bool tfscopeAttach() {
    return !tfscope::xla_hooks::replaced.empty() || tfscope::xla_hooks::attach();
}

extern "C" [[gnu::visibility("default")]] void tfscopeDetach() {
    const tfscope::xla_hooks::LinkageTable table("libtensorflow_cc.so");
    for (const auto& entry : std::exchange(tfscope::xla_hooks::replaced, {}))
        table.redirect(entry, entry.function);
}

/// `index` is below tfscopeCompilationCount.
extern "C" [[gnu::visibility("default")]] const tfscope::xla_hooks::Compilation* tfscopeCompilation(uint64_t index) {
    auto& log = tfscope::xla_hooks::theLog();
    const std::lock_guard lock(log.mutex);
    return &log.compilations[index];
}
