#pragma once

// Gathers replacements in the recorded files, in the names that the code at each place has for TensorFlow.

#include "analysis/fixes/evidence.h"
#include "analysis/fixes/fix.h"

namespace tfscope::analysis {

class Splices {
public:
    explicit Splices(Evidence& evidence) : m_evidence(evidence) {}

    /// Nothing may span or add a line end.
    void replace(const Syntax& near, size_t start, size_t end, std::string text);
    void insertBefore(const Syntax& node, std::string text) { replace(node, node.start, node.start, std::move(text)); }
    void insertAfter(const Syntax& node, std::string text) { replace(node, node.end, node.end, std::move(text)); }

    /// How code at that node says `tf.NAME`. If the file only imports names from TensorFlow, this one is added to them.
    std::string function(const std::string& name, const Syntax& at);
    /// `tf.float32`, or else the string that means it.
    std::string dtype(const std::string& name, const Syntax& at) const;

    /// Only the first reason is kept.
    void refuse(Hazard obstacle);
    const std::optional<Hazard>& obstacle() const { return m_obstacle; }
    std::vector<LineEdit> edits() const;

private:
    Evidence& m_evidence;
    std::map<std::pair<std::string, size_t>, std::pair<size_t, std::string>> m_splices;
    std::optional<Hazard> m_obstacle;
};

/// A line of the recorded source, with nothing changed.
LineEdit recordedLine(Evidence& evidence, const std::string& file, int line);

} // namespace tfscope::analysis
