add_subdirectory(application)
add_subdirectory(ops)
