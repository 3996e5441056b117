# Found by file, because several packagings of it ship no working CMake configuration.
if(NOT TARGET briarpatch::onnxruntime)
  find_library(ONNXRUNTIME onnxruntime REQUIRED)
  add_library(briarpatch::onnxruntime INTERFACE IMPORTED GLOBAL)
  target_link_libraries(briarpatch::onnxruntime INTERFACE ${ONNXRUNTIME})
  # conda-forge's build needs the libstdc++ that lies beside it.
  cmake_path(GET ONNXRUNTIME PARENT_PATH beside_onnxruntime)
  target_link_directories(briarpatch::onnxruntime INTERFACE ${beside_onnxruntime})
endif()
