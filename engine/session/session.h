#pragma once

#include "session/run.h"
#include "session/session_error.h"
#include "session/spans.h"

#include <functional>
#include <limits>
#include <string_view>

namespace tfscope::session {

/// A graph as compiled is a Program, and has no GraphDef.
enum class GraphVariant { Traced = 0, AsRun = 1, Compiled = 2 };

/// What one compilation by XLA made.
struct Program {
    Id id = 0;
    int64_t xlaId = 0; ///< Grows in the order of compiling, within a process.
    std::string name;
    bool stored = true; ///< False if the session had no room for its HLO.
    Id process = 1;
};

struct Capture {
    std::string node;
    std::string kind;
    std::string name;
    int64_t bytes = 0; ///< With `shape`: known of a variable.
    std::string shape;
};

struct LargeConstant {
    std::string node;
    int64_t bytes = 0;
    Id site = 0;
};

/// A node's part in a step, by the letter that a graph's details have for it.
enum class StepPart : char { Forward = 'f', Backward = 'b', Optimizer = 'o', Loss = 'l', Metrics = 'm', Other = '-' };

struct NodeTag {
    Id layer = 0; ///< That made it, that it differentiates, or whose variable it updates.
    StepPart part = StepPart::Other;
};

/// What the worker knows of a graph beyond its GraphDef.
struct GraphDetails {
    std::map<std::string, std::vector<Id>> sites; ///< By library function ("" for the main graph), in node order.
    std::vector<Capture> captures;
    std::vector<LargeConstant> constants;
    std::map<std::string, std::vector<std::string>> origins;
    std::map<std::string, std::vector<NodeTag>> tags; ///< Like `sites`. Empty for a graph with no layer.
};

/// A fact as it is stored. session/facts.h gives it its type.
struct Observation {
    Id id = 0; ///< Grows in the order of arrival.
    std::string kind;
    Id trace = 0;
    Id call = 0;
    Id site = 0;
    int64_t timeNs = 0;
    std::string data; ///< A JSON object.
    Id process = 1;
};

struct ConsoleChunk {
    enum class Stream { Out = 1, Error = 2, Note = 3 }; ///< A note is ours, and marks output that was left out.
    Id id = 0;
    int64_t timeNs = 0;
    Stream stream = Stream::Out;
    std::string bytes; ///< Not always valid UTF-8, and a chunk can end inside a character.
};

struct TimeRange {
    int64_t startNs = std::numeric_limits<int64_t>::min();
    int64_t endNs = std::numeric_limits<int64_t>::max();

    bool overlaps(int64_t start, int64_t end) const { return start <= endNs && end >= startNs; }
};

struct BlobFilters;

/// A session file opened for reading, which may still be growing. Thread-safe; every method can throw SessionError.
class Session {
public:
    explicit Session(const std::string& path);
    ~Session();

    const std::string& path() const;
    /// Differs from the last value whenever the content has changed, or its recorder has gone.
    int64_t revision() const;
    /// Writes a self-contained copy. An existing session there is replaced atomically; any other file is refused.
    void saveCopy(const std::string& path) const;
    /// Likewise, with only what session/redaction.h allows.
    void saveRedacted(const std::string& path, const BlobFilters& filters) const;

    /// At least one. `tfscope compare` records one for each mode.
    std::vector<RunInfo> runs() const;
    std::shared_ptr<const Run> run(Id run = 1) const;

    /// Empty when there is none.
    std::string graphDef(Id run, Id trace, GraphVariant variant = GraphVariant::Traced) const;
    GraphDetails graphDetails(Id run, Id trace, GraphVariant variant = GraphVariant::Traced) const;

    /// In the order of compiling.
    std::vector<Program> programs(Id run) const;
    /// Its HloProto. Empty when the session had no room for it.
    std::string programHlo(Id run, Id program) const;

    /// Of one kind, in order. Read them through `factsOf`.
    std::vector<Observation> observations(Id run, std::string_view kind, Id after = 0) const;
    /// The chunks after `after`, up to about `maxBytes`.
    std::vector<ConsoleChunk> console(Id run, Id after = 0, size_t maxBytes = size_t{1} << 20) const;

    std::vector<SpanBlock> blocks(Id run) const;
    std::vector<Call> calls(const SpanBlock& block) const;
    std::vector<Op> ops(const SpanBlock& block) const;
    std::vector<Phase> phases(const SpanBlock& block) const;

    /// Visit, block by block, the spans that overlap the range, until the visitor returns false. Not sorted by time.
    void forEachCall(Id run, const std::function<bool(const Call&)>& visit, TimeRange range = {}) const;
    void forEachOp(Id run, const std::function<bool(const Op&)>& visit, TimeRange range = {}) const;
    void forEachPhase(Id run, const std::function<bool(const Phase&)>& visit, TimeRange range = {}) const;

    std::optional<Call> call(Id run, Id call) const;
    /// Sorted by start.
    std::vector<Op> opsOfCall(Id run, Id call) const;

private:
    std::vector<SpanBlock> blocksNaming(Id run, SpanKind kind, Id call) const;

    struct Impl;
    std::unique_ptr<Impl> m_impl;
};

/// Whether the file is a tfscope session, of any format version.
bool isSessionFile(const std::string& path);

} // namespace tfscope::session
