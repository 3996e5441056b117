// The part of briarpatch._native that takes NumPy matrices: their product, and the transformer.
#pragma once

#include <pybind11/pybind11.h>

namespace briarpatch {

void bind_matrices(pybind11::module_& module);

}  // namespace briarpatch
