include (cmake/Relies.cmake)
