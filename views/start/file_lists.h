#pragma once

// The files that the start page offers.

#include <QStringList>

#include <optional>

namespace tfscope::views {

struct Sample {
    QString path;
    QString title; ///< The first line of its docstring.
    QString text;  ///< The rest: what to look at, with code between backticks.
    QString group;
    QString thumbnail; ///< Only a starter has one.
};

/// Those that were installed, group by group.
QList<Sample> readSamples();
/// A copy in the user's data folder, so that it can be edited. One that the user has changed is kept.
QString editableCopyOf(const Sample& sample);
/// The text of the sample that a file is the copy of, or nothing if it is none.
std::optional<QString> originalOfCopy(const QString& path);

/// Those that still exist, the latest first.
QStringList recentFiles();
void addRecentFile(const QString& path);

} // namespace tfscope::views
