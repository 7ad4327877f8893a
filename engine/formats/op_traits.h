#pragma once

// What is known of an op from its type alone, under TensorFlow's names.

#include <string_view>

namespace tfscope::formats {

/// The part that an op plays in a graph.
enum class OpKind {
    Other,
    Constant,
    Argument,
    Result,
    Identity, ///< Hands its inputs on, or only orders other ops.
    Variable,
    VariableRead,
    Call,
    Loop,
    Branch,
    Routing, ///< What TensorFlow lowers loops and branches to.
    XlaLaunch,
    IteratorRead,
    Random, ///< Keeps a random state of its own, which a graph and eager code seed in different ways.
};

/// The sort of work that an op does, which gives it its colour.
enum class OpFamily { Arithmetic, Linear, Activation, Reduction, Effect, Control, Shaping };

OpKind opKind(std::string_view type);
/// A type that the table lacks goes by the words in it, since new ones are named like their relatives.
OpFamily opFamily(std::string_view type);

/// Whether the op assigns to a variable, or to a part of one.
bool writesVariable(std::string_view type);

/// Whether the op's work is that of the functions in its attributes.
bool runsBodies(OpKind kind);
/// Whether it draws random numbers from a seed or a generator's state that it is given.
bool drawsFromSeed(std::string_view type);
/// Whether the op only feeds, orders or encloses the ops that do the work.
bool isPlumbing(OpKind kind);

} // namespace tfscope::formats
