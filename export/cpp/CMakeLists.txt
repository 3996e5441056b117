cmake_minimum_required(VERSION 3.24)
project(briarpatch_example LANGUAGES CXX)

add_subdirectory(../.. briarpatch EXCLUDE_FROM_ALL)

# Found by file, because several packagings of these two ship no working CMake configuration.
find_path(ONNXRUNTIME_HEADERS onnxruntime_cxx_api.h REQUIRED
          PATH_SUFFIXES onnxruntime onnxruntime/core/session)
find_library(ONNXRUNTIME onnxruntime REQUIRED)
find_path(OPENCV_HEADERS opencv2/imgcodecs.hpp REQUIRED PATH_SUFFIXES opencv4 opencv5)

add_executable(protect protect.cpp)
target_compile_features(protect PRIVATE cxx_std_17)
target_include_directories(protect SYSTEM PRIVATE ${ONNXRUNTIME_HEADERS} ${OPENCV_HEADERS})
target_link_libraries(protect PRIVATE briarpatch::kernel ${ONNXRUNTIME})
foreach(module imgcodecs imgproc core)
  find_library(OPENCV_${module} opencv_${module} REQUIRED)
  target_link_libraries(protect PRIVATE ${OPENCV_${module}})
endforeach()

# conda-forge's ONNX Runtime needs the libstdc++ that lies beside it.
cmake_path(GET ONNXRUNTIME PARENT_PATH beside_onnxruntime)
target_link_directories(protect PRIVATE ${beside_onnxruntime})
