tfscope_library(recorder HOT PUBLIC tfscope_session PRIVATE tfscope_formats)
target_compile_definitions(tfscope_recorder PRIVATE TFSCOPE_ENGINE_PYTHON="${Python_EXECUTABLE}")
