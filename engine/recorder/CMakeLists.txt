tfscope_library(recorder HOT PUBLIC tfscope_session PRIVATE tfscope_formats)
