tfscope_library(analysis FOLDERS . findings fixes profile timing xla PUBLIC tfscope_session PRIVATE tfscope_formats)
