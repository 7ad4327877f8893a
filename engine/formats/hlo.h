#pragma once

// A program as XLA optimised it: an HloProto, from a profile or from a session. Reading throws FormatError.

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace tfscope::proto {
class GraphDef;
class HloProto;
} // namespace tfscope::proto

namespace tfscope::formats {

struct HloInstruction {
    std::string opcode;
    std::string opType;               ///< Of the TensorFlow op that it came from, if any.
    std::vector<std::string> opNames; ///< The nodes that it came from: many for a fusion.
};

/// What XLA set aside for one run, in bytes.
struct HloMemory {
    int64_t arguments = 0; ///< With the variables, those updated in place too.
    int64_t results = 0;
    int64_t temporary = 0;
    int64_t constants = 0;
};

struct HloBuffer {
    std::string instruction;
    std::string shape;
    int64_t bytes = 0;
    /// From 0 to 1, in the order in which XLA allocates and frees.
    double born = 0;
    double died = 1;
};

class HloProgram {
public:
    explicit HloProgram(std::string_view bytes);

    /// A profile's stats `program_id` and `hlo_module`. The ids grow in the order of compiling.
    int64_t id() const;
    const std::string& name() const;
    HloMemory memory() const;
    std::vector<HloBuffer> temporaries() const;
    /// By name, which is a profile's stat `hlo_op`.
    std::map<std::string, HloInstruction, std::less<>> instructions() const;

    /// The HloProto without the values of big constants, and without source files, which are all TensorFlow's own.
    std::string compactBytes() const;
    /// An instruction is a node and a computation is a function.
    /// Beside their settings, nodes have `hlo_shape`, `buffer_bytes`, `root`, `op_name` and `op_type`.
    std::shared_ptr<const proto::GraphDef> asGraphDef() const;

private:
    std::shared_ptr<const proto::HloProto> m_hlo;
};

/// Whether XLA made the name of this program or computation from that of a TensorFlow function.
bool isNamedAfter(std::string_view hloName, std::string_view function);

/// XLA joins the `op_name`s of instructions that it has merged.
std::vector<std::string_view> splitOpNames(std::string_view joined);

/// A constant and its broadcast are shared, and named after whichever node happened to make them first.
bool isSharedOpcode(std::string_view opcode);

} // namespace tfscope::formats
