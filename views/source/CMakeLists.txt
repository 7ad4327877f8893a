tfscope_library(views_source QT PUBLIC tfscope_views_common)
target_include_directories(tfscope_views_source SYSTEM PRIVATE "${DTL_HEADERS}")
