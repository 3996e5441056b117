cmake_minimum_required(VERSION 3.24)
project(briarpatch LANGUAGES CXX)

option(BRIARPATCH_CAMERA "Build briarpatch::camera, which needs ONNX Runtime" OFF)
option(BRIARPATCH_JAVA "With BRIARPATCH_CAMERA, build the JNI library" OFF)
option(BRIARPATCH_PYTHON "Build the Python extension" OFF)
option(BRIARPATCH_TESTS "Build the C++ tests" OFF)
set(BRIARPATCH_CUDA OFF CACHE STRING "Build the CUDA half: ON, OFF, or AUTO if nvcc works")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

if(MSVC)
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:/utf-8;/wd4068>")
else()
  # These let loops vectorise and keep NaN and infinity intact. -fopenmp-simd links no runtime.
  add_compile_options(
    "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-fno-math-errno;-fno-trapping-math;-fopenmp-simd>")
endif()

# All that needs no other library: painting, and the work on camera frames around the network.
add_library(
  briarpatch_kernel STATIC csrc/cpu/paint.cpp csrc/camera/card.cpp csrc/camera/frame.cpp
                           csrc/camera/painter.cpp csrc/camera/stream.cpp csrc/camera/viewer.cpp)
add_library(briarpatch::kernel ALIAS briarpatch_kernel)
target_include_directories(
  briarpatch_kernel PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/csrc/include> PRIVATE csrc)
set_target_properties(briarpatch_kernel PROPERTIES EXPORT_NAME kernel PUBLIC_HEADER
                                                   csrc/include/briarpatch.h)
install(TARGETS briarpatch_kernel EXPORT briarpatch INCLUDES DESTINATION include)

if(BRIARPATCH_CAMERA)
  include(csrc/cmake/onnxruntime.cmake)
  add_library(briarpatch_camera STATIC csrc/camera/protector.cpp)
  add_library(briarpatch::camera ALIAS briarpatch_camera)
  target_include_directories(briarpatch_camera PRIVATE csrc)
  find_path(ONNXRUNTIME_HEADERS onnxruntime_cxx_api.h REQUIRED
            PATH_SUFFIXES onnxruntime onnxruntime/core/session)
  target_include_directories(briarpatch_camera SYSTEM PRIVATE ${ONNXRUNTIME_HEADERS})
  target_link_libraries(briarpatch_camera PUBLIC briarpatch_kernel briarpatch::onnxruntime)
  set_target_properties(briarpatch_camera PROPERTIES EXPORT_NAME camera PUBLIC_HEADER
                                                     csrc/include/briarpatch_camera.h)
  install(TARGETS briarpatch_camera EXPORT briarpatch)
endif()

if(BRIARPATCH_JAVA)
  find_package(JNI REQUIRED OPTIONAL_COMPONENTS JVM)
  add_library(briarpatch_jni SHARED csrc/java/jni.cpp)
  target_link_libraries(briarpatch_jni PRIVATE briarpatch::camera JNI::JNI)
  set_target_properties(briarpatch_jni PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS briarpatch_jni)
endif()

install(EXPORT briarpatch NAMESPACE briarpatch:: FILE targets.cmake DESTINATION lib/cmake/briarpatch)
install(DIRECTORY csrc/cmake/ DESTINATION lib/cmake/briarpatch)

if(BRIARPATCH_PYTHON OR BRIARPATCH_TESTS)
  find_package(Threads REQUIRED)
  add_library(briarpatch_cpu STATIC csrc/cpu/mmd.cpp csrc/cpu/overpaint.cpp csrc/cpu/parallel.cpp
                                    csrc/reader/linear.cpp csrc/reader/transformer.cpp)
  target_include_directories(briarpatch_cpu PUBLIC csrc)
  target_link_libraries(briarpatch_cpu PUBLIC Threads::Threads ${CMAKE_DL_LIBS})
  set_target_properties(briarpatch_cpu PROPERTIES CXX_VISIBILITY_PRESET hidden)
endif()

if(BRIARPATCH_CUDA)
  include(csrc/cuda/choose.cmake)
endif()
if(BRIARPATCH_CUDA)
  enable_language(CUDA)
  add_library(briarpatch_cuda STATIC csrc/cuda/launch.cu)
  target_include_directories(briarpatch_cuda PUBLIC csrc)
  # The static runtime loads the driver on first use, so the module imports without one.
  set_target_properties(briarpatch_cuda PROPERTIES CUDA_STANDARD 17 CUDA_RUNTIME_LIBRARY Static)
endif()

if(BRIARPATCH_PYTHON)
  find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
  find_package(pybind11 CONFIG REQUIRED)
  pybind11_add_module(_native NO_EXTRAS csrc/bindings.cpp csrc/matrix_bindings.cpp)
  target_link_libraries(_native PRIVATE briarpatch_kernel briarpatch_cpu
                                        $<TARGET_NAME_IF_EXISTS:briarpatch_cuda>)
  target_compile_definitions(_native PRIVATE BRIARPATCH_HAS_CUDA=$<TARGET_EXISTS:briarpatch_cuda>)
  install(TARGETS _native DESTINATION . COMPONENT python)
endif()

if(BRIARPATCH_TESTS)
  enable_testing()
  add_subdirectory(csrc/tests)
endif()
