#pragma once

// Why XLA compiled each time: how the shapes and constants differed from those of an earlier compilation.

#include "session/spans.h"

namespace tfscope::analysis {

using session::Id;

struct Diagnosis;

enum class CompileCause { FirstCall, NewTrace, Shape, ConstantValue, Unknown };

/// The name in the JSON report: "constant_value".
std::string_view nameOf(CompileCause cause);
/// For people: "new constant".
std::string_view titleOf(CompileCause cause);

struct CompileChange {
    size_t input = 0; ///< Its place among the parameters of the compilation's key.
    std::string argument;
    CompileCause cause = CompileCause::Shape;
    std::string from;
    std::string to;
};

struct CompilationDiagnosis {
    Id id = 0;
    Id function = 0; ///< 0 if no trace is known to hold the program.
    int number = 0;  ///< Counts from 1 within its function.
    CompileCause cause = CompileCause::FirstCall;
    Id nearest = 0;                     ///< The earlier compilation of its program that it is compared with.
    std::vector<CompileChange> changes; ///< The one that best tells the cause comes first.
    Id site = 0;                        ///< The line that calls the compiled function, inside a graph too.
};

/// Fills in the compilations of a diagnosis, and those of its traces and functions, afresh.
void explainCompilations(Diagnosis& diagnosis);

/// A function inside another's graph was called by the line at which it was traced.
Id callingSite(const session::Run& run, const session::Compilation& compilation);
/// The compilation that a phase of the timeline shows, or 0.
Id compilationOf(const session::Run& run, const session::Phase& phase);

/// An input of a compilation: its shape, or its value if it had to be a constant.
std::string describeInput(const session::KeyNode& input);
/// Whether a program that was compiled for the one input would serve the other.
bool isSameInput(const session::KeyNode& one, const session::KeyNode& other);
/// "gradient", "cluster_3", or nothing for a trace's own graph.
std::string partOf(const session::Compilation& compilation);
/// A few words for a tree or a table: "first call", "pulse: (130, 8) → (131, 8)".
std::string headlineOf(const CompilationDiagnosis& compilation);

} // namespace tfscope::analysis
