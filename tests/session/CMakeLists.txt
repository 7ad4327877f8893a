tfscope_tests(tfscope_analysis SQLite::SQLite3)
