tfscope_library(session HOT PUBLIC tfscope_protocol nlohmann_json::nlohmann_json fmt::fmt PRIVATE SQLite::SQLite3)
target_compile_definitions(tfscope_session PRIVATE TFSCOPE_VERSION="${PROJECT_VERSION}")
