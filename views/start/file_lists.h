#pragma once

// The files that the start page offers.

#include <QStringList>

namespace tfscope::views {

struct Sample {
    QString path;
    QString title; ///< The first line of its docstring.
    QString text;  ///< The rest: what to look at.
};

QList<Sample> readSamples(const QString& folder);
/// A copy in the user's data folder, so that it can be edited. One that the user has changed is kept.
QString editableCopyOf(const Sample& sample);

/// Those that still exist, the latest first.
QStringList recentFiles();
void addRecentFile(const QString& path);

} // namespace tfscope::views
