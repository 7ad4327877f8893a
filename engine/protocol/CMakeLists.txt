tfscope_library(protocol HOT)
