// briarpatch._native. It takes addresses rather than tensors, so one build serves every version of
// PyTorch; its callers check shapes, types and devices first.
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <array>
#include <optional>
#include <stdexcept>
#include <tuple>

#include "briarpatch.h"
#include "camera/painter.h"
#include "camera/viewer.h"
#include "cpu/cpu.h"
#include "cuda/cuda.h"
#include "matrix_bindings.h"

namespace py = pybind11;

namespace briarpatch {
namespace {

constexpr bool kHasCuda = BRIARPATCH_HAS_CUDA;

using Address = uintptr_t;
using Four = std::array<int64_t, 4>;
using Channels = std::array<double, 3>;
using View = std::tuple<Address, Four, Four>;        // address, shape, strides
using PatchView = std::tuple<Address, int, bool>;    // address, size, shared by the batch
using Gpu = std::optional<std::pair<int, Address>>;  // device and stream; none for the CPU

template <class T>
T* pointer(Address address) {
  return reinterpret_cast<T*>(address);
}

template <class T>
Batch<T> batch(const View& view) {
  const auto& [address, shape, strides] = view;
  return {pointer<T>(address), shape[0],   int(shape[2]), int(shape[3]),
          strides[0],          strides[1], strides[2],    strides[3]};
}

template <class T>
Patches<T> patches(const PatchView& view) {
  const auto& [address, size, shared] = view;
  return {pointer<T>(address), size, shared};
}

cuda::Stream stream(const Gpu& gpu) { return {gpu->first, pointer<void>(gpu->second)}; }

template <class Stored, class T>
void overpaint(const View& images, const PatchView& patch, Address placements, const Channels& mean,
               const Channels& deviation, const View& out, int threads, const Gpu& gpu) {
  const Overpaint<Stored, T> job{batch<const Stored>(images), patches<const T>(patch),
                                 pointer<Placement<T>>(placements),
                                 Affine<T>::normalising(mean, deviation), batch<T>(out)};
  if (!gpu)
    cpu::overpaint(job, threads);
  else if constexpr (kHasCuda)
    cuda::overpaint(job, stream(gpu));
}

template <class T>
void patch_gradient(const View& upstream, Address placements, const Channels& deviation,
                    const PatchView& out, Address workspace, int threads, const Gpu& gpu) {
  const PatchGradient<T> job{batch<const T>(upstream), pointer<Placement<T>>(placements),
                             Affine<T>::normalising(Channels{}, deviation), patches<T>(out)};
  if (!gpu)
    cpu::patch_gradient(job, threads);
  else if constexpr (kHasCuda)
    cuda::patch_gradient(job, pointer<void>(workspace), stream(gpu));
}

template <class T>
void mmd_loss(Address scores, Address groups, Address clean, int64_t rows, int64_t columns,
              double lam, bool rbf, double bandwidth, bool unbiased, Address loss, Address gap,
              Address gradient, Address workspace, int threads, const Gpu& gpu) {
  const Mmd<T> job{pointer<T>(scores),
                   pointer<int64_t>(groups),
                   pointer<T>(clean),
                   rows,
                   columns,
                   {lam, rbf, bandwidth, unbiased},
                   pointer<T>(loss),
                   pointer<T>(gap),
                   pointer<T>(gradient)};
  if (!gpu)
    cpu::mmd_loss(job, threads);
  else if constexpr (kHasCuda)
    cuda::mmd_loss(job, pointer<void>(workspace), stream(gpu));
}

void paint_disc(py::array_t<uint8_t, 0> pixels,
                const py::array_t<float, py::array::c_style | py::array::forcecast>& disc,
                const std::array<float, 5>& at) {
  const auto side = [](py::ssize_t length) {
    return int32_t(lesser<py::ssize_t>(length, INT32_MAX));
  };
  const briarpatch_photo photo{pixels.mutable_data(), side(pixels.shape(1)), side(pixels.shape(0)),
                               pixels.strides(0),     pixels.strides(1),     pixels.strides(2)};
  const float* texels = disc.data();
  const int32_t size = side(disc.shape(1));
  const py::gil_scoped_release released;
  const auto [x, y, radius, angle, stretch] = at;
  if (auto status = briarpatch_paint_ellipse(photo, texels, size, {x, y, radius, angle}, stretch))
    throw std::invalid_argument(briarpatch_status_message(status));
}

// Format, width, height, each plane's address and stride, rotation and colours.
using FrameView = std::tuple<int, int, int, std::vector<std::pair<Address, ptrdiff_t>>, int, int>;

camera::Frame frame(const FrameView& view) {
  const auto& [format, width, height, planes, rotation, colours] = view;
  briarpatch_frame given{format, width, height, {}, {}, rotation, colours};
  for (size_t i = 0; i < lesser<size_t>(planes.size(), 3); ++i) {
    given.planes[i] = pointer<uint8_t>(planes[i].first);
    given.strides[i] = planes[i].second;
  }
  return camera::Frame(given);
}

void look(camera::Viewer& viewer, const FrameView& view, const std::array<double, 4>& region,
          const std::string& interpolation, int size, Address out) {
  const auto [x, y, width, height] = region;
  viewer.look(frame(view), {x, y, width, height}, camera::Filter::named(interpolation), size,
              pointer<uint8_t>(out));
}

py::array_t<uint8_t> view_of_photo(const py::array_t<uint8_t, py::array::c_style>& pixels,
                                   const std::array<double, 4>& region,
                                   const std::string& interpolation, int size) {
  const auto address = [](const auto& array) { return reinterpret_cast<Address>(array.data()); };
  const int height = int(pixels.shape(0)), width = int(pixels.shape(1));
  const FrameView photo{
      BRIARPATCH_RGB, width, height, {{address(pixels), 3 * width}}, 0, BRIARPATCH_BT601};
  const py::array_t<uint8_t> view({size, size, 3});
  const Address out = address(view);
  {
    const py::gil_scoped_release released;
    camera::Viewer viewer;
    look(viewer, photo, region, interpolation, size, out);
  }
  return view;
}

void paint_frame(camera::Painter& painter, const FrameView& view, Address disc, int size,
                 const std::array<float, 5>& at) {
  const auto [x, y, radius, angle, stretch] = at;
  painter.paint(frame(view), pointer<float>(disc), size, {x, y, radius, angle}, stretch);
}

}  // namespace
}  // namespace briarpatch

PYBIND11_MODULE(_native, module) {
  using namespace briarpatch;
  const py::call_guard<py::gil_scoped_release> without_gil;
  module.attr("HAS_CUDA") = kHasCuda;
  module.attr("MAX_PHOTO_SIDE") = kMaxPhotoSide;
  module.attr("MAX_FRAME_SIDE") = camera::kMaxFrameSide;
  module.attr("MAX_PATCH_SIDE") = kMaxPatchSide;
  module.def("paint_disc", &paint_disc, py::arg("pixels").noconvert(), py::arg("disc"),
             py::arg("placement"));
  module.def("view_of_photo", &view_of_photo);
  module.def("check_frame", [](const FrameView& view) { frame(view); });
  py::class_<camera::Viewer>(module, "Viewer").def(py::init()).def("look", &look, without_gil);
  py::class_<camera::Painter>(module, "Painter")
      .def(py::init())
      .def("paint", &paint_frame, without_gil);
  module.def("overpaint_uint8", &overpaint<uint8_t, float>, without_gil);
  module.def("overpaint_float32", &overpaint<float, float>, without_gil);
  module.def("overpaint_float64", &overpaint<double, double>, without_gil);
  module.def("patch_gradient_float32", &patch_gradient<float>, without_gil);
  module.def("patch_gradient_float64", &patch_gradient<double>, without_gil);
  module.def("mmd_loss_float32", &mmd_loss<float>, without_gil);
  module.def("mmd_loss_float64", &mmd_loss<double>, without_gil);
  module.def("patch_gradient_workspace", &cuda::patch_gradient_workspace);
  module.def("mmd_workspace", &cuda::mmd_workspace);
  bind_matrices(module);
}
