if(TFSCOPE_GUI)
    tfscope_tests(tfscope_views_compare tfscope_views_export tfscope_proto)
endif()
