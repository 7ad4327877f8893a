#pragma once

#include "probe_native/python.h"

#include <map>
#include <unordered_map>

namespace tfscope::probe {

/// `Frames(matters, site_of=None)` walks a stack, and calls Python only for code and places that are new to it.
class Frames {
public:
    explicit Frames(PyObject* arguments);

    /// A list of the frames whose code matters, from `frame` out to just before `outermost`.
    Ref walk(PyObject* frame, PyObject* outermost);
    /// The first site that is not 0, from `frame` outwards. -1 after an exception.
    int64_t innermost(PyObject* frame);

private:
    struct Code {
        Ref code; ///< Kept, so that its address is never another's.
        bool matters = false;
        std::map<int64_t, int64_t> sites; ///< By instruction.
    };

    /// Null after an exception.
    Code* codeOf(PyObject* frame);

    Ref m_matters;
    Ref m_siteOf;
    std::unordered_map<PyObject*, Code> m_codes;
};

} // namespace tfscope::probe
