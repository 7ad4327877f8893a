// Opens the files that have to be turned into a session first.

#include "common/workbench.h"
#include "formats/file_kind.h"
#include "formats/profile_files.h"
#include "recorder/profile_session.h"

#include <QFileInfo>

namespace tfscope::views {
namespace {

void addProfileOpener(Workbench& bench) {
    auto* job = new Job(&bench);
    QObject::connect(&bench, &Workbench::opened, job, &Job::cancel);
    QObject::connect(job, &Job::failed, &bench, [&bench](const QString& message) {
        bench.notify({Notice::Level::Error, message});
    });
    const auto open = [&bench, job](const QString& path) {
        const auto import = [path, session = freshSessionPath(path)](const Cancelled&) {
            recorder::importProfile(path.toStdString(), session.toStdString());
            return session;
        };
        job->start(import, [&bench](const QString& session) { bench.document().open(session); });
    };
    bench.addFileOpener({Workbench::tr("TensorBoard's profiles (*.xplane.pb)"),
                         [](const QString& path) { return formats::looksLikeProfile(path.toStdString()); }, open});
}

void addKerasOpener(Workbench& bench) {
    const auto offer = [&bench](const QString& path) {
        bench.notify({.text = Workbench::tr("%1 is a Keras model, which has no graph until it is traced. Loading it "
                                            "runs any code that it holds.")
                                  .arg(QFileInfo(path).fileName()),
                      .actionText = Workbench::tr("Load and Trace"),
                      .action = [&bench, path] {
                          bench.withTensorFlow([&bench, path] { bench.run({.script = path, .view = "graph"}); });
                      }});
    };
    bench.addFileOpener(
        {Workbench::tr("Keras models (*.keras *.h5)"),
         [](const QString& path) { return formats::fileKindOf(path.toStdString()) == &formats::kerasModelKind; },
         offer});
}

} // namespace

void installImports(Workbench& bench) {
    addProfileOpener(bench);
    addKerasOpener(bench);
}

} // namespace tfscope::views
