#include "window/environment_dialog.h"

#include "common/text.h"
#include "common/widgets.h"

#include <QDialogButtonBox>
#include <QFileDialog>
#include <QHeaderView>
#include <QLabel>
#include <QPushButton>
#include <QTreeWidget>
#include <QVBoxLayout>

namespace tfscope::gui {

QString tensorFlowOf(const recorder::Interpreter& interpreter) {
    return interpreter.tensorflow.empty() ? QDialog::tr("no TensorFlow")
                                          : QDialog::tr("TensorFlow %1").arg(views::qs(interpreter.tensorflow));
}

QString browseForPython(QWidget* parent) {
    // A virtualenv's python is a link, and the file that it leads to knows nothing of the environment.
    return QFileDialog::getOpenFileName(parent, QDialog::tr("Choose a Python Interpreter"), QDir::homePath(),
                                        QDialog::tr("Python (python*)"), nullptr, QFileDialog::DontResolveSymlinks);
}

QString askForEnvironment(QWidget* parent, const std::vector<recorder::Interpreter>& found) {
    constexpr int pathColumn = 2;
    QDialog dialog(parent);
    dialog.setWindowTitle(QDialog::tr("Choose an Environment"));
    auto* list = new QTreeWidget;
    views::styleAsTable(list);
    list->setAccessibleName(QDialog::tr("Environments"));
    list->setHeaderLabels({QDialog::tr("Environment"), QDialog::tr("Has"), QDialog::tr("Python")});
    list->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
    for (const recorder::Interpreter& one : found) {
        auto* row = new QTreeWidgetItem(list, {views::qs(one.name), tensorFlowOf(one), views::qs(one.python)});
        if (!one.tensorflow.empty() && !list->currentItem())
            list->setCurrentItem(row);
    }
    const QString advice =
        list->currentItem()
            ? QDialog::tr("The script runs in the environment that you choose.")
            : QDialog::tr("None of the environments that were found has TensorFlow. Browse to the `bin/python` of one "
                          "that has it, or install it in one of these with `pip install tensorflow`.");

    QString chosen;
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
    QPushButton* run = buttons->button(QDialogButtonBox::Ok);
    run->setText(QDialog::tr("Run"));
    run->setEnabled(list->currentItem() != nullptr);
    QObject::connect(list, &QTreeWidget::itemSelectionChanged, run, [run] { run->setEnabled(true); });
    QObject::connect(list, &QTreeWidget::itemDoubleClicked, run, &QPushButton::click);
    QObject::connect(buttons, &QDialogButtonBox::rejected, &dialog, &QDialog::reject);
    QObject::connect(buttons, &QDialogButtonBox::accepted, &dialog, [&] {
        chosen = list->currentItem()->text(pathColumn);
        dialog.accept();
    });
    QPushButton* browse = buttons->addButton(QDialog::tr("&Browse…"), QDialogButtonBox::ActionRole);
    QObject::connect(browse, &QPushButton::clicked, &dialog, [&] {
        if (chosen = browseForPython(&dialog); !chosen.isEmpty())
            dialog.accept();
    });

    auto* layout = new QVBoxLayout(&dialog);
    layout->setContentsMargins(16, 16, 16, 12);
    layout->setSpacing(10);
    layout->addWidget(views::codeLabel(advice));
    layout->addWidget(list);
    layout->addWidget(buttons);
    browse->setFocus();
    dialog.resize(640, 320);
    dialog.exec();
    return chosen;
}

} // namespace tfscope::gui
