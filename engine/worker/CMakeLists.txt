# This folder is the Python package `tfscope_worker`.
tfscope_python(. lib/tfscope/worker/tfscope_worker)
