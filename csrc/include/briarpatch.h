/* Paints a BriarPatch disc on a photo. Link the CMake target briarpatch::kernel. */
#ifndef BRIARPATCH_H
#define BRIARPATCH_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Strides are in bytes and may be negative. Packed RGB has {3 * width, 3, 1}. For BGRA, point
   `red` at the third byte and give {4 * width, 4, -1}. */
typedef struct {
  uint8_t* red; /* of the top left pixel */
  int32_t width, height;
  ptrdiff_t row_stride, pixel_stride, channel_stride;
} briarpatch_photo;

/* In pixels from the photo's top left corner; the angle is in radians, clockwise. */
typedef struct {
  float x, y, radius, angle;
} briarpatch_placement;

typedef enum {
  BRIARPATCH_OK = 0,
  BRIARPATCH_BAD_PHOTO = 1,
  BRIARPATCH_BAD_DISC = 2,
  BRIARPATCH_BAD_PLACEMENT = 3,
  BRIARPATCH_OUT_OF_MEMORY = 4,
  BRIARPATCH_BAD_MODEL = 5,
  BRIARPATCH_BAD_ARGUMENT = 6
} briarpatch_status;

/* Paints `disc` (3 x size x size, planar RGB in [0, 1]) in place, on the calling thread. Calls on
   different photos may run at once. Unless the result is BRIARPATCH_OK, the photo is untouched. */
briarpatch_status briarpatch_paint_disc(briarpatch_photo photo, const float* disc, int32_t size,
                                        briarpatch_placement placement);

/* The same, but the disc is turned and then widened by `stretch`. This is the ellipse that becomes
   the disc when an encoder squashes the photo to a square. */
briarpatch_status briarpatch_paint_ellipse(briarpatch_photo photo, const float* disc, int32_t size,
                                           briarpatch_placement placement, float stretch);

/* The status in words. The string is never freed. */
const char* briarpatch_status_message(briarpatch_status status);

#ifdef __cplusplus
}
#endif

#endif
