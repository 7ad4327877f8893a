tfscope_library(views_ops QT PUBLIC tfscope_views_common)
