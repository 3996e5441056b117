#include <new>

#include "briarpatch.h"
#include "cpu/sampling.h"

briarpatch_status briarpatch_paint_disc(briarpatch_photo photo, const float* disc, int32_t size,
                                        briarpatch_placement placement) {
  return briarpatch_paint_ellipse(photo, disc, size, placement, 1);
}

briarpatch_status briarpatch_paint_ellipse(briarpatch_photo photo, const float* disc, int32_t size,
                                           briarpatch_placement placement, float stretch) {
  using namespace briarpatch;
  const Placement<float> at{placement.x, placement.y, placement.radius, placement.angle};
  if (!photo.red || lesser(photo.width, photo.height) < 1 ||
      greater(photo.width, photo.height) > kMaxPhotoSide)
    return BRIARPATCH_BAD_PHOTO;
  if (!disc || size < 1 || size > kMaxPatchSide || !cpu::all_finite(disc, 3 * size * size))
    return BRIARPATCH_BAD_DISC;
  if (!at.valid() || !std::isnormal(stretch) || stretch < 0) return BRIARPATCH_BAD_PLACEMENT;

  const Batch<uint8_t> batch{
      photo.red,         1, photo.height, photo.width, 0, photo.channel_stride, photo.row_stride,
      photo.pixel_stride};
  try {
    cpu::vectorised([&] {
      const cpu::Texture<float> texture({disc, size, true}, 0, {{255, 255, 255}, {0, 0, 0}});
      cpu::blend(at, texture, batch, 0, {0, photo.height}, stretch);
    });
  } catch (const std::bad_alloc&) {
    return BRIARPATCH_OUT_OF_MEMORY;
  }
  return BRIARPATCH_OK;
}

const char* briarpatch_status_message(briarpatch_status status) {
  switch (status) {
    case BRIARPATCH_OK:
      return "done";
    case BRIARPATCH_BAD_PHOTO:
      return "the photo must have 1 to 8,388,608 pixels a side";
    case BRIARPATCH_BAD_DISC:
      return "the disc must be finite, with 1 to 16,384 texels a side";
    case BRIARPATCH_BAD_PLACEMENT:
      return "the placement must be finite, with a stretch and a radius above zero";
    case BRIARPATCH_OUT_OF_MEMORY:
      return "out of memory";
    case BRIARPATCH_BAD_MODEL:
      return "the model cannot be opened or run";
    case BRIARPATCH_BAD_ARGUMENT:
      return "an argument is not valid";
  }
  return "unknown status";
}
