#include "matrix_bindings.h"

#include <pybind11/numpy.h>

#include <algorithm>

#include "cpu/simd.h"
#include "reader/transformer.h"

namespace py = pybind11;

namespace briarpatch {
namespace {

using cpu::Matrix, reader::Linear, reader::Transformer;
using Floats = py::array_t<float, py::array::c_style | py::array::forcecast>;

Matrix matrix(const Floats& array) {
  const auto rows = array.unchecked<2>();
  Matrix copy(int(rows.shape(0)), int(rows.shape(1)));
  for (int row = 0; row < copy.rows; ++row) std::copy_n(rows.data(row, 0), copy.columns, copy[row]);
  return copy;
}

template <class Work>
py::array without_gil(const Work& work) {
  const Matrix result = [&] {
    const py::gil_scoped_release released;
    return work();
  }();
  constexpr py::ssize_t kFloat = sizeof(float);
  return py::array_t<float>({result.rows, result.columns}, {result.pitch * kFloat, kFloat},
                            result[0]);
}

py::array product(const Floats& first, const Floats& second) {
  const Matrix left = matrix(first), right = matrix(second);
  if (left.columns != right.rows || !right.rows)
    throw std::invalid_argument("the matrices cannot be multiplied");
  return without_gil([&] {
    Matrix out(left.rows, right.columns);
    cpu::vectorised(
        [&] { multiply(left.from(0), right.from(0), right.rows, out, 0, out.columns); });
    return out;
  });
}

Linear linear(py::handle layer) {
  const Floats weight(layer.attr("weight")), bias(layer.attr("bias"));
  if (weight.ndim() != 2 || bias.size() != weight.shape(0))
    throw std::invalid_argument("a layer's bias does not fit its weight");
  return {weight.data(), bias.data(), int(weight.shape(0)), int(weight.shape(1))};
}

Transformer transformer(const Floats& embedding, const Floats& positions,
                        const py::iterable& layers_by_block, int heads, float epsilon) {
  std::vector<reader::Block> blocks;
  for (const py::handle block : layers_by_block) {
    const auto layers = block.cast<py::tuple>();
    blocks.push_back({linear(layers[0]), linear(layers[1]), linear(layers[2]), linear(layers[3])});
  }
  return {matrix(embedding), matrix(positions), std::move(blocks), heads, epsilon};
}

py::array run(const Transformer& transformer, const Floats& patches) {
  const Matrix in = matrix(patches);
  return without_gil([&] { return transformer(in); });
}

}  // namespace

void bind_matrices(py::module_& module) {
  module.attr("TRANSFORMER_BEATS_LIBRARIES") = reader::beats_libraries();
  module.def("product", &product);
  py::class_<Transformer>(module, "Transformer").def(py::init(&transformer)).def("__call__", &run);
}

}  // namespace briarpatch
