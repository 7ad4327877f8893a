#pragma once

// Each process numbers its own sites, traces and so on from 1. A run has one numbering for all of them.

#include "session/run.h"

#include <array>
#include <functional>
#include <unordered_map>

namespace tfscope::session {

enum class IdKind { Site, Function, Object, Key, Trace, Track, OpName, Compilation, Layer };

using IdTranslation = std::function<Id(IdKind, Id)>;

/// A fact's data, or a graph's details, with every id in it translated.
std::string translateFact(std::string_view kind, std::string_view data, const IdTranslation& translate);
std::string translateDetails(std::string_view details, const IdTranslation& translate);

/// The first process keeps its numbers. Sites and functions that several processes have become one.
class ProcessIds {
public:
    /// A fork goes on with the numbers of its parent.
    void addProcess(Id forkOf);
    void select(Id process) { m_process = process; }
    /// Whether nothing of the selected process needs translating.
    bool isIdentity() const { return m_process == 1 && m_maps.front()[0].empty() && m_maps.front()[1].empty(); }

    Id operator()(IdKind kind, Id local);
    Id call(Id local) const { return local ? local + ((m_process - 1) << 32) : 0; }
    /// For a row that is being reported for the first time.
    Id define(IdKind kind, Id local);
    /// These translate the row, and return whether the run lacked it.
    bool define(Site& site);
    bool define(Function& function);
    /// A fork's first thread has its parent's number, and needs a track of its own.
    bool isNewTrack(Id local) const;

private:
    using Maps = std::array<std::unordered_map<Id, Id>, static_cast<size_t>(IdKind::Layer) + 1>;

    std::unordered_map<Id, Id>& map(IdKind kind) { return m_maps[m_process - 1][static_cast<size_t>(kind)]; }

    std::vector<Maps> m_maps{1};
    std::vector<Id> m_forkOf{0};
    Id m_process = 1;
    Id m_last = Id{1} << 30;
    /// By content: the id, and the process that reported it.
    std::map<std::tuple<std::string, int, std::string, Id>, std::pair<Id, Id>> m_sites;
    /// Two lambdas can share all of these, so each name has a list, and each process a count of its own.
    std::map<std::string, std::vector<Id>> m_functions;
    std::map<std::pair<Id, std::string>, size_t> m_functionCounts;
};

} // namespace tfscope::session
