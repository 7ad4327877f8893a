if(TFSCOPE_GUI)
    tfscope_tests(tfscope_views_compare tfscope_proto)
endif()
