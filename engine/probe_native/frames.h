#pragma once

#include "probe_native/python.h"

#include <array>
#include <map>
#include <unordered_map>

namespace tfscope::probe {

/// `Frames(matters, site_of=None)` walks a stack, and calls Python only for code and places that are new to it.
/// `site_of(frame, callers)` gives `callers` for a frame that is at no line of the user's.
class Frames {
public:
    explicit Frames(PyObject* arguments);

    /// A list of the frames whose code matters, from `frame` out to just before `outermost`.
    Ref walk(PyObject* frame, PyObject* outermost);
    /// The first site that is not 0, from `frame` outwards. -1 after an exception.
    int64_t innermost(PyObject* frame);
    /// The frames that `walk` gives, as one site whose further callers are `callers`. -1 after an exception.
    int64_t stack(PyObject* frame, PyObject* outermost, int64_t callers);

private:
    struct Code {
        Ref code; ///< Kept, so that its address is never another's.
        bool matters = false;
        std::map<std::pair<int64_t, int64_t>, int64_t> sites; ///< By instruction and callers.
    };

    /// What was learnt lately of one code, and where it was. Most frames are settled by this alone.
    struct Recent {
        const void* code = nullptr;
        Code* mattering = nullptr;
    };

    /// Null if its code does not matter, and after an exception.
    Code* codeOf(PyObject* frame);
    int64_t siteOf(PyObject* frame, Code& code, int64_t callers);

    Ref m_matters;
    Ref m_siteOf;
    std::unordered_map<PyObject*, Code> m_codes;
    std::array<Recent, 1024> m_recent;
};

} // namespace tfscope::probe
