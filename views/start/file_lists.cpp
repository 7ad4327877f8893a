#include "start/file_lists.h"

#include <QDir>
#include <QSettings>
#include <QStandardPaths>

namespace tfscope::views {
namespace {

QByteArray bytesOfFile(const QString& path) {
    QFile file(path);
    return file.open(QIODevice::ReadOnly) ? file.readAll() : QByteArray();
}

} // namespace

QList<Sample> readSamples(const QString& folder) {
    QList<Sample> samples;
    for (const QFileInfo& file : QDir(folder).entryInfoList({"*.py"}, QDir::Files, QDir::Name)) {
        const QString docstring = QString::fromUtf8(bytesOfFile(file.filePath())).section(R"(""")", 1, 1).trimmed();
        const QString title = docstring.section('\n', 0, 0);
        samples.append({file.filePath(), title.isEmpty() ? file.fileName() : title,
                        docstring.section('\n', 1).remove('`').simplified()});
    }
    return samples;
}

QString editableCopyOf(const Sample& sample) {
    const QDir folder(QStandardPaths::writableLocation(QStandardPaths::AppDataLocation) + "/samples");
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
