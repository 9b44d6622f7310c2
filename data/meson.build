subdir('completion')
