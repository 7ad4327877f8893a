#include "window/run_options_dialog.h"

#include "common/text.h"

#include <QCheckBox>
#include <QComboBox>
#include <QDialog>
#include <QDialogButtonBox>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QSpinBox>

namespace tfscope::gui {
namespace {

QSpinBox* callCountBox(const QString& name, int value, const QString& zero) {
    auto* box = new QSpinBox;
    box->setObjectName(name);
    box->setRange(0, std::numeric_limits<int>::max());
    box->setSpecialValueText(zero);
    box->setSuffix(QDialog::tr(" calls"));
    box->setValue(value);
    return box;
}

} // namespace

QStringList splitArguments(const QString& line) {
    QStringList words;
    QChar quote;
    bool inWord = false;
    for (qsizetype i = 0; i < line.size(); ++i) {
        const QChar c = line[i];
        if (quote.isNull() && c.isSpace()) {
            inWord = false;
            continue;
        }
        if (!std::exchange(inWord, true))
            words << QString("");
        const bool escapes = c == '\\' && i + 1 < line.size() &&
                             (quote.isNull() || (quote == '"' && QStringView(u"\"\\$`").contains(line[i + 1])));
        if (escapes)
            words.last() += line[++i];
        else if (c == quote)
            quote = QChar();
        else if (quote.isNull() && (c == '"' || c == '\''))
            quote = c;
        else
            words.last() += c;
    }
    return words;
}

QString joinArguments(const QStringList& arguments) {
    QStringList words;
    for (QString word : arguments)
        words << (splitArguments(word) == QStringList{word} && !word.endsWith('\\')
                      ? word
                      : '\'' + word.replace("'", R"('\'')") + '\'');
    return words.join(' ');
}

bool editRunOptions(QWidget* parent, views::RunSettings& settings) {
    QDialog dialog(parent);
    dialog.setWindowTitle(QDialog::tr("Run Options"));
    auto* arguments = new QLineEdit(joinArguments(settings.scriptArguments));
    arguments->setPlaceholderText("--epochs 2 'a b'");
    arguments->setMinimumWidth(300);
    auto* timing = new QComboBox;
    timing->addItem(QDialog::tr("A sample of the calls"), "sampled");
    timing->addItem(QDialog::tr("Every call (slower)"), "all");
    timing->addItem(QDialog::tr("Off"), "off");
    timing->setCurrentIndex(timing->findData(settings.opTiming));
    QSpinBox* skip = callCountBox("skipCalls", settings.skipCalls, QDialog::tr("None"));
    QSpinBox* most = callCountBox("maxCalls", settings.maxCalls, QDialog::tr("All the rest"));
    auto* keepRunning = new QCheckBox(QDialog::tr("Then &keep running, unrecorded"));
    keepRunning->setChecked(settings.keepRunning);
    keepRunning->setEnabled(settings.maxCalls > 0);
    QObject::connect(most, &QSpinBox::valueChanged, keepRunning,
                     [keepRunning](int calls) { keepRunning->setEnabled(calls > 0); });
    auto* includes = new QLineEdit(settings.includes.join(' '));
    includes->setObjectName("includes");
    includes->setPlaceholderText(QDialog::tr("Installed packages to treat as your code"));
    auto* watch = new QCheckBox(QDialog::tr("&Watch reads and side effects while tracing"));
    watch->setObjectName("watch");
    watch->setChecked(settings.watch);
    auto* children = new QCheckBox(QDialog::tr("Record &child processes"));
    children->setObjectName("children");
    children->setChecked(settings.children);
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
    QObject::connect(buttons, &QDialogButtonBox::accepted, &dialog, &QDialog::accept);
    QObject::connect(buttons, &QDialogButtonBox::rejected, &dialog, &QDialog::reject);

    auto* form = new QFormLayout(&dialog);
    form->setContentsMargins(16, 16, 16, 12);
    form->setSpacing(8);
    form->setSizeConstraint(QLayout::SetFixedSize);
    form->addRow(QDialog::tr("Script &arguments"), arguments);
    form->addRow(QDialog::tr("Your own &packages"), includes);
    form->addRow(QDialog::tr("Op &timing"), timing);
    form->addRow(QString(), watch);
    form->addRow(QString(), children);
    form->addRow(
        views::plainLabel(QDialog::tr("For a long job, time a window of calls. The script is stopped after it."),
                          views::TextStyle::Muted));
    form->addRow(QDialog::tr("&Skip"), skip);
    form->addRow(QDialog::tr("Then ti&me"), most);
    form->addRow(QString(), keepRunning);
    form->addRow(buttons);
    if (dialog.exec() != QDialog::Accepted)
        return false;
    settings.scriptArguments = splitArguments(arguments->text());
    settings.opTiming = timing->currentData().toString();
    settings.skipCalls = skip->value();
    settings.maxCalls = most->value();
    settings.keepRunning = keepRunning->isChecked();
    settings.watch = watch->isChecked();
    settings.children = children->isChecked();
    settings.includes = includes->text().replace(',', ' ').split(' ', Qt::SkipEmptyParts);
    return true;
}

} // namespace tfscope::gui
