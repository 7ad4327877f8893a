#pragma once

#include "common/document.h"
#include "common/runner.h"
#include "common/selection.h"

class QAction;
class QMenu;
class QObjectCleanupHandler;
class QWidget;

namespace tfscope::views {

class SourceMarks;

/// One page at a time has the room. The source is beside it, over the tabs of details.
enum class Area { Start, Page, Source, Details };

struct View {
    QString name; ///< For --view and `showView`.
    QString title;
    QWidget* widget = nullptr;
    Area area = Area::Page;
    int order = 0;               ///< Within its area. The list of pages has a gap between hundreds.
    bool hidden = false;         ///< Until `showView` names it.
    QWidget* controls = nullptr; ///< Optional, outside the pages: shown beside its tab.
};

/// Keys that work only while a view has the focus, for the list of keys.
struct ViewKeys {
    QString view;
    std::vector<std::pair<QString, QString>> keys; ///< Each with what it does.
};

enum class Menu { File, Export, Edit, View, Run, Step, Help };

struct Command {
    QAction* action = nullptr;
    Menu menu = Menu::Run;
    int order = 0;        ///< Within its menu, and on the toolbar. A separator comes between hundreds.
    bool toolbar = false; ///< Run is 100, and Stop 190. It shows `iconText`, or for the View menu an icon.
};

/// A section of the inspector. All that have something to say about the selection are stacked, in order.
struct InspectorPage {
    QWidget* widget = nullptr;
    int order = 0;                             ///< The facts of a function, trace, call, op or range are at 50.
    std::function<bool(const Selected&)> fill; ///< Called on each new selection and snapshot; false hides the page.
};

/// Opens files that are not scripts or sessions.
struct FileOpener {
    QString filter; ///< For the file dialog: "Graphs (*.pb *.pbtxt)".
    std::function<bool(const QString& path)> accepts;
    std::function<void(const QString& path)> open; ///< Called once the script and session have been closed.
};

/// Drawing that `tfscope` has no Qt for: `tfscope-gui --task NAME ARGUMENTS...` does it with no window.
struct Task {
    QString name;
    std::function<void(const QStringList& arguments)> run; ///< What it throws is printed, and gives status 125.
};

struct Notice {
    enum class Level { Info, Warning, Error };

    Level level = Level::Info;
    QString text; ///< Plain text.
    Place place;  ///< Optional: offered as a link.
    QString actionText;
    std::function<void()> action;
    bool fleeting = false; ///< It goes when the user turns to another page.
};

/// The text of the open script, which the source view provides.
class ScriptEditor {
public:
    virtual ~ScriptEditor() = default;
    /// With unsaved edits.
    virtual QString text() const = 0;
    /// As one edit that can be undone. It is not saved.
    virtual void replaceText(const QString& text) = 0;
    virtual bool modified() const = 0;
    /// Raises a notice when it fails.
    virtual bool save() = 0;
    /// Asks what to do with unsaved edits. False if the user wants to stay.
    virtual bool confirmClose() = 0;
};

/// What views share, and where they plug in: views/NAME defines `void installName(Workbench&)`, which makes its
/// widgets and adds them here. The main window arranges what was added; a test can use a view with no window.
class Workbench : public QObject {
    Q_OBJECT

public:
    Workbench();
    ~Workbench() override;

    Document& document() { return m_document; }
    Selection& selection() { return m_selection; }
    SourceMarks& marks() { return *m_marks; }
    Runner& runner() { return m_runner; }
    RunSettings& runSettings() { return m_runSettings; }

    // The workbench owns the widgets and actions that it is given.
    void addView(const View& view);
    void addCommand(const Command& command);
    void addInspectorPage(const InspectorPage& page);
    void addFileOpener(const FileOpener& opener);
    void addKeys(const ViewKeys& keys) { m_keys.push_back(keys); }
    void addTask(const Task& task) { m_tasks.push_back(task); }
    void setEditor(ScriptEditor* editor) { m_editor = editor; }

    const std::vector<View>& views() const { return m_views; }
    const std::vector<Command>& commands() const { return m_commands; }
    const std::vector<InspectorPage>& inspectorPages() const { return m_inspectorPages; }
    const std::vector<FileOpener>& fileOpeners() const { return m_fileOpeners; }
    const std::vector<ViewKeys>& keys() const { return m_keys; }
    const std::vector<Task>& tasks() const { return m_tasks; }
    /// Null when there is none.
    QWidget* view(const QString& name) const;
    ScriptEditor* editor() const { return m_editor; }

    /// Opens a script, notebook, session or whatever a FileOpener accepts, and never runs it. Raises a notice and
    /// returns false when it cannot.
    bool open(const QString& path);
    /// Back to the start page. False if the user keeps unsaved edits open.
    bool close();
    /// The file that was opened.
    const QString& path() const { return m_path; }
    /// What Run would run: the open script, or that of the open session if it is on this machine. Else empty.
    const QString& script() const { return m_script; }

    /// Saves the script, runs it with `runSettings`, and shows its session as it grows. False if it did not start.
    bool run(RunRequest request = {});
    /// Whether any run of the session is still being recorded, or is to come. The one on show may have ended.
    bool recording() const;
    /// Sets the run settings to an environment with TensorFlow, asking if it must, and goes on unless that is declined.
    void withTensorFlow(const std::function<void()>& then) { emit tensorFlowWanted(then); }

    void showView(const QString& name) { emit viewRequested(name, true); }
    void hideView(const QString& name) { emit viewRequested(name, false); }
    /// A count or the like after the view's title; empty for none.
    void setBadge(const QString& name, const QString& badge) { emit badgeChanged(name, badge); }
    /// Shows a banner, until the next one or the next run.
    void notify(const Notice& notice) { emit noticeRaised(notice); }
    /// A few seconds in the status bar.
    void showStatus(const QString& text) { emit statusRaised(text); }

signals:
    /// `path` has changed, or was opened again.
    void opened();
    void scriptChanged();
    /// Whoever changes `runSettings` emits this, so that the pickers follow.
    void runSettingsChanged();
    /// The script has unsaved edits, or no longer has.
    void modifiedChanged(bool modified);
    void openDialogRequested();
    void tensorFlowWanted(const std::function<void()>& then);
    /// A run ended before it recorded anything.
    void runRefused(const QString& why);
    void viewRequested(const QString& name, bool visible);
    void badgeChanged(const QString& name, const QString& badge);
    void noticeRaised(const tfscope::views::Notice& notice);
    void statusRaised(const QString& text);
    /// The editor's context menu is about to open on a line: add actions to it.
    void sourceMenuOpening(QMenu* menu, const tfscope::views::Place& place);

private:
    bool switchTo(const QString& path, const QString& script);
    void setScript(const QString& script);
    void adoptSessionScript();
    void finishRun(const QString& errors);

    Document m_document;
    Selection m_selection;
    std::unique_ptr<SourceMarks> m_marks;
    Runner m_runner;
    RunSettings m_runSettings;
    QString m_path;
    QString m_script;
    ScriptEditor* m_editor = nullptr;
    std::unique_ptr<QObjectCleanupHandler> m_owned; ///< Guards the widgets, which the window may delete first.
    std::vector<View> m_views;
    std::vector<Command> m_commands;
    std::vector<InspectorPage> m_inspectorPages;
    std::vector<FileOpener> m_fileOpeners;
    std::vector<ViewKeys> m_keys;
    std::vector<Task> m_tasks;
};

} // namespace tfscope::views
