enable_language(C)

foreach(source camera_test.cpp overpaint_test.cpp mmd_test.cpp parallel_test.cpp reader_test.cpp
               paint_test.c)
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE briarpatch::kernel briarpatch_cpu)
  add_test(NAME ${name} COMMAND ${name})
endforeach()
