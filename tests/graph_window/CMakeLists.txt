if(NOT TFSCOPE_GUI)
    return()
endif()

tfscope_tests(tfscope_window tfscope_views_stepping)

# Run by tools/bench/graph.py.
add_executable(graph_bench "${PROJECT_SOURCE_DIR}/tools/bench/graph_bench.cpp")
target_link_libraries(graph_bench PRIVATE tfscope_views_graph)
set_target_properties(graph_bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/test-bin")
