// Paints a disc on a frame as it is stored: in its own channels, plane by plane.
#pragma once

#include "camera/frame.h"
#include "cpu/sampling.h"

namespace briarpatch::camera {

// It allocates only when the disc's size changes.
class Painter {
 public:
  // `disc` is 3 × size × size, RGB in [0, 1], and `at` is on the upright frame. Throws
  // std::invalid_argument, before anything is written, unless all are finite.
  void paint(const Frame& frame, const float* disc, int size, Placement<float> at, float stretch);

 private:
  void load(const float* disc, const Plane& plane, const ColourMap& from_rgb);

  cpu::Texture<float> texture_;
};

}  // namespace briarpatch::camera
