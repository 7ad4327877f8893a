// Which line of the user's code is running. Python is asked once about each code object and each instruction.

#include "recording.h"

#include <frameobject.h>

#include <unordered_map>

namespace tfscope::python {

namespace {

constexpr size_t kMaxUserFrames = 64;

struct CodePlace {
    PyCodeObject* code;
    int instruction;
    uint32_t caller;
    bool operator==(const CodePlace&) const = default;
};

struct CodePlaceHash {
    size_t operator()(const CodePlace& place) const {
        return (reinterpret_cast<size_t>(place.code) >> 4) + size_t{7919} * place.instruction +
               size_t{1000003} * place.caller;
    }
};

struct LineTables {
    /// Holds a reference to each code object, so that its address is never reused.
    std::unordered_map<PyCodeObject*, bool> isUserCode;
    std::unordered_map<CodePlace, uint32_t, CodePlaceHash> sites;
    std::unordered_map<CodePlace, UserLine*, CodePlaceHash> linesByPlace;
    std::unordered_map<uint32_t, UserLine> linesBySite;
    std::vector<UserLine*> lines;
};
LineTables& lineTables = *new LineTables;

/// The frames stay alive, because they are running.
PyFrameObject* callerFrameOf(PyFrameObject* frame) {
    PyFrameObject* caller = PyFrame_GetBack(frame);
    Py_XDECREF(caller);
    return caller;
}

CodePlace placeOfFrame(PyFrameObject* frame, uint32_t caller = 0) {
    PyCodeObject* code = PyFrame_GetCode(frame);
    Py_DECREF(code);
#if PY_VERSION_HEX >= 0x030B0000
    return {code, PyFrame_GetLasti(frame), caller};
#else
    return {code, frame->f_lasti, caller};
#endif
}

bool isUserCode(PyCodeObject* code) {
    if (const auto known = lineTables.isUserCode.find(code); known != lineTables.isUserCode.end())
        return known->second;
    const bool isUser = isTrue(callBridge("is_user_code", "O", code).get());
    Py_INCREF(code);
    return lineTables.isUserCode[code] = isUser;
}

PyFrameObject* userFrameFrom(PyFrameObject* frame) {
    while (frame && !isUserCode(placeOfFrame(frame).code))
        frame = callerFrameOf(frame);
    return frame;
}

uint32_t siteOfFrame(PyFrameObject* frame, uint32_t caller) {
    const CodePlace place = placeOfFrame(frame, caller);
    if (const auto known = lineTables.sites.find(place); known != lineTables.sites.end())
        return known->second;
    const auto site = static_cast<uint32_t>(toInteger(callBridge("site_of", "OI", frame, caller).get()));
    return lineTables.sites[place] = site;
}

UserLine& userLineOfSite(uint32_t site) {
    const auto [line, isNew] = lineTables.linesBySite.try_emplace(site, UserLine{.site = site});
    if (isNew)
        lineTables.lines.push_back(&line->second);
    return line->second;
}

} // namespace

UserLine& currentUserLine() {
    PyFrameObject* frame = userFrameFrom(PyEval_GetFrame());
    if (!frame)
        return userLineOfSite(0);
    const CodePlace place = placeOfFrame(frame);
    if (const auto known = lineTables.linesByPlace.find(place); known != lineTables.linesByPlace.end())
        return *known->second;
    UserLine& line = userLineOfSite(siteOfFrame(frame, 0));
    lineTables.linesByPlace[place] = &line;
    return line;
}

const std::vector<UserLine*>& allUserLines() {
    return lineTables.lines;
}

unsigned currentUserStack() {
    runtime::SmallVector<PyFrameObject*, 16> frames;
    for (PyFrameObject* frame = userFrameFrom(PyEval_GetFrame()); frame && frames.size() < kMaxUserFrames;
         frame = userFrameFrom(callerFrameOf(frame)))
        frames.push_back(frame);
    uint32_t site = 0;
    for (size_t i = frames.size(); i-- > 0;)
        site = siteOfFrame(frames[i], site);
    return site;
}

} // namespace tfscope::python
