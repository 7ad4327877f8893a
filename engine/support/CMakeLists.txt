tfscope_library(support HOT PUBLIC nlohmann_json::nlohmann_json fmt::fmt)
target_include_directories(tfscope_support SYSTEM PRIVATE "${ICU_HEADERS}")
target_compile_definitions(tfscope_support PRIVATE TFSCOPE_VERSION="${PROJECT_VERSION}"
    TFSCOPE_ENGINE_PYTHON="${Python_EXECUTABLE}")
