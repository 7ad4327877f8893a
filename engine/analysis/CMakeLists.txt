tfscope_library(analysis FOLDERS . findings fixes profile timing PUBLIC tfscope_session PRIVATE tfscope_formats)
