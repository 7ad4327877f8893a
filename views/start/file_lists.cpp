#include "start/file_lists.h"

#include "support/files.h"

#include <QDir>
#include <QSettings>
#include <QStandardPaths>

namespace tfscope::views {
namespace {

QByteArray bytesOfFile(const QString& path) {
    QFile file(path);
    return file.open(QIODevice::ReadOnly) ? file.readAll() : QByteArray();
}

QDir installedSamples() {
    return {QString::fromStdString(support::installedPath("share/tfscope/samples"))};
}

QDir copiedSamples() {
    return {QStandardPaths::writableLocation(QStandardPaths::AppDataLocation) + "/samples"};
}

} // namespace

QList<Sample> readSamples() {
    const QMap<int, QString> starters{{1, "graph"}, {3, "retraces"}, {6, "compare"}};
    // By the number that starts a sample's name. The last takes all that no other names.
    const std::pair<QString, QList<int>> groups[] = {
        {QObject::tr("Tracing"), {2, 9, 12, 13, 15}},
        {QObject::tr("Retracing and recompiling"), {4, 5, 7, 8, 16}},
        {QObject::tr("Models, time and memory"), {}},
    };
    QList<Sample> samples;
    for (const auto& [group, numbers] : groups) {
        for (const QFileInfo& file : installedSamples().entryInfoList({"*.py"}, QDir::Files, QDir::Name)) {
            const int number = file.fileName().section('_', 0, 0).toInt();
            if (!(numbers.isEmpty() || numbers.contains(number)) ||
                std::ranges::count(samples, file.filePath(), &Sample::path))
                continue;
            const QString docstring = QString::fromUtf8(bytesOfFile(file.filePath())).section(R"(""")", 1, 1).trimmed();
            const QString title = docstring.section('\n', 0, 0);
            samples.append({file.filePath(), title.isEmpty() ? file.fileName() : title,
                            docstring.section('\n', 1).simplified(), group, starters.value(number)});
        }
    }
    return samples;
}

std::optional<QString> originalOfCopy(const QString& path) {
    const QFileInfo copy(path);
    if (copy.absolutePath() != copiedSamples().absolutePath() || !installedSamples().exists(copy.fileName()))
        return std::nullopt;
    return QString::fromUtf8(bytesOfFile(installedSamples().filePath(copy.fileName())));
}

QString editableCopyOf(const Sample& sample) {
    const QDir folder = copiedSamples();
    const QString name = QFileInfo(sample.path).fileName();
    const QString copy = folder.filePath(name);
    const QString pristine = folder.filePath(".original/" + name);
    folder.mkpath(".original");
    if (!QFileInfo::exists(copy) || bytesOfFile(copy) == bytesOfFile(pristine)) {
        for (const QString& path : {copy, pristine}) {
            if (QFile file(path); file.open(QIODevice::WriteOnly))
                file.write(bytesOfFile(sample.path));
        }
    }
    return QFileInfo::exists(copy) ? copy : sample.path;
}

QStringList recentFiles() {
    QStringList files = QSettings().value("recentFiles").toStringList();
    files.removeIf([](const QString& path) { return !QFileInfo::exists(path); });
    return files;
}

void addRecentFile(const QString& path) {
    constexpr int kept = 8;
    if (path.isEmpty())
        return;
    QStringList files = recentFiles();
    files.removeAll(path);
    files.prepend(path);
    QSettings().setValue("recentFiles", files.mid(0, kept));
}

} // namespace tfscope::views
