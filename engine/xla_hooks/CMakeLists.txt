# Loaded by the probe into the user's own Python, so it links neither Python, TensorFlow nor a sanitizer's runtime.
add_library(tfscope_xla_hooks MODULE hooks.cpp linkage_table.cpp)
target_include_directories(tfscope_xla_hooks PRIVATE ..)
target_compile_options(tfscope_xla_hooks PRIVATE ${TFSCOPE_WARNINGS} -O2 -fno-sanitize=all)
target_link_options(tfscope_xla_hooks PRIVATE -fno-sanitize=all)
target_link_libraries(tfscope_xla_hooks PRIVATE ${CMAKE_DL_LIBS})
