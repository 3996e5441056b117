cmake_minimum_required(VERSION 3.24)
project(briarpatch_example LANGUAGES CXX)

find_package(briarpatch REQUIRED)
add_executable(protect protect.cpp)
target_link_libraries(protect PRIVATE briarpatch::camera)
