#include "camera/painter.h"

#include <stdexcept>

namespace briarpatch::camera {

void Painter::paint(const Frame& frame, const float* disc, int size, Placement<float> at,
                    float stretch) {
  if (size < 1 || size > kMaxPatchSide || !cpu::all_finite(disc, 3 * size * size))
    throw std::invalid_argument(briarpatch_status_message(BRIARPATCH_BAD_DISC));
  if (!at.valid() || !std::isnormal(stretch) || stretch < 0)
    throw std::invalid_argument(briarpatch_status_message(BRIARPATCH_BAD_PLACEMENT));
  if (texture_.size != size) texture_ = cpu::Texture<float>(size);

  for (const Plane& plane : frame) {
    load(disc, plane, frame.from_rgb);
    const float scale = float(plane.subsampling);
    const Placement<float> there{at.x / scale, at.y / scale, at.radius / scale, at.angle};
    const Batch<uint8_t> upright = turned(plane.bytes, frame.turns);
    const Span rows{0, upright.height};
    cpu::vectorised([&] {
      if (plane.channels == 1) cpu::blend<1>(there, texture_, upright, 0, rows, stretch);
      if (plane.channels == 2) cpu::blend<2>(there, texture_, upright, 0, rows, stretch);
      if (plane.channels == 3) cpu::blend<3>(there, texture_, upright, 0, rows, stretch);
    });
  }
}

// The texture takes the plane's channels, in the plane's order.
void Painter::load(const float* disc, const Plane& plane, const ColourMap& from_rgb) {
  const int size = texture_.size, area = size * size;
  for (int lane = 0; lane < plane.channels; ++lane) {
    const auto [red, green, blue, offset] = from_rgb[plane.order[lane]];
    for (int row = 0; row < size; ++row)
      for (int column = 0; column < size; ++column) {
        const float* texel = disc + row * size + column;
        texture_.texels[row * texture_.pitch + column].lanes[lane] =
            255 * (red * texel[0] + green * texel[area] + blue * texel[2 * area]) + offset;
      }
  }
}

}  // namespace briarpatch::camera
