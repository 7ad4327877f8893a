tfscope_library(report PUBLIC tfscope_analysis tfscope_layout)
tfscope_data(../../resources/report share/tfscope/report)
