// A camera frame in any format, as planes of bytes that hold three channels between them.
#pragma once

#include <array>

#include "briarpatch_camera.h"
#include "overpaint.h"

namespace briarpatch::camera {

constexpr int kMaxFrameSide = 1 << 14;

struct Box {
  double x, y, width, height;
};

struct Plane {
  Batch<uint8_t> bytes;      // as stored
  int subsampling;           // how many of the frame's pixels one of its own is across
  int channels;              // at the start of each pixel
  std::array<int, 3> order;  // which of R, G and B, or of Y, U and V, those are
};

// Each row gives one channel: three factors and an offset.
using ColourMap = std::array<std::array<float, 4>, 3>;

class Frame {
 public:
  // Throws std::invalid_argument, with the cause.
  explicit Frame(const briarpatch_frame& given);

  const Plane* begin() const { return planes_.data(); }
  const Plane* end() const { return begin() + count_; }

  int width, height;  // upright
  int turns;          // clockwise quarter turns that make it upright
  ColourMap from_rgb, to_rgb;

 private:
  std::array<Plane, 3> planes_;
  int count_ = 0;
};

// The same memory, seen after clockwise quarter turns.
template <class T>
Batch<T> turned(Batch<T> from, int turns) {
  for (; turns > 0; --turns)
    from = {from.at(0, 0, from.height - 1, 0),
            1,
            from.width,
            from.height,
            0,
            from.channel_stride,
            from.column_stride,
            -from.row_stride};
  return from;
}

}  // namespace briarpatch::camera
