tfscope_library(report PUBLIC tfscope_analysis)
