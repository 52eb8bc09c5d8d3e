"""Functions that judge values and yield findings. They read no files and run no git: see `registry` to add one."""
