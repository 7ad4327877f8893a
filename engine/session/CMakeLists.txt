tfscope_library(session HOT PUBLIC tfscope_protocol tfscope_support PRIVATE SQLite::SQLite3)
