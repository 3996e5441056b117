# Defines briarpatch::kernel and, if it was built, briarpatch::camera.
enable_language(CXX) # a C program needs the C++ linker for them
include(${CMAKE_CURRENT_LIST_DIR}/targets.cmake)
if(TARGET briarpatch::camera)
  include(${CMAKE_CURRENT_LIST_DIR}/onnxruntime.cmake)
endif()
