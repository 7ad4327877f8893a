#pragma once

#include "recorder/descriptor.h"

namespace tfscope::recorder {

/// Tells a signal to the whole job from one to the recorder alone, which the signal itself does not. It is an idle
/// process in the same group, so it gets exactly those that the script gets too.
class SignalWitness {
public:
    /// Forks, so make it before any session is opened.
    SignalWitness();
    ~SignalWitness();
    SignalWitness(const SignalWitness&) = delete;
    SignalWitness& operator=(const SignalWitness&) = delete;

    /// Ask once for each signal that arrives. A no takes a tenth of a second, as a scheduler signals one by one.
    bool alsoGot(int number);

private:
    Descriptor m_socket;
    pid_t m_child = -1;
};

} // namespace tfscope::recorder
