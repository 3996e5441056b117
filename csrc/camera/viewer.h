// Makes a network's view of a frame, with Pillow's filters. It shrinks each plane as it is stored,
// so only the small result is turned and converted to RGB.
#pragma once

#include <string_view>
#include <vector>

#include "camera/frame.h"

namespace briarpatch::camera {

struct Filter {
  float (*weight)(float distance);
  double support;
  bool widens;  // with the scale, which keeps fine detail from aliasing

  // Throws std::invalid_argument unless it is nearest, bilinear, bicubic or lanczos.
  static Filter named(std::string_view name);
};

// Its buffers grow to the largest frame so far, and are kept.
class Viewer {
 public:
  // Fills `view`, size × size × 3, with `region` of the upright frame.
  void look(const Frame& frame, Box region, const Filter& filter, int size, uint8_t* view);

 private:
  // Along one axis, which pixels each pixel of the view reads, and how much of each.
  struct Taps {
    void fit(double start, double extent, int length, const Filter& filter, int size);
    const int16_t* weights_of(int index) const { return &weights[size_t(index) * pitch]; }

    int pitch = 0;
    std::vector<Span> spans;
    std::vector<int16_t> weights;
  };

  BRIARPATCH_INLINE void shrink(const Plane& plane, int size);
  BRIARPATCH_INLINE void mix_rows(const Plane& plane, int row, Span columns, int16_t* line) const;

  Taps across_, down_;
  std::vector<int16_t> lines_, band_;
  std::vector<int16_t> shrunk_;  // by channel, by column and by row of the stored frame
};

}  // namespace briarpatch::camera
