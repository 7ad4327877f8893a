tfscope_tests(tfscope_session SQLite::SQLite3)
