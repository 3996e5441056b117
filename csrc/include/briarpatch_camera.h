/* Protects camera frames with a model from `briarpatch export --format mobile`.
   Link the CMake target briarpatch::camera. */
#ifndef BRIARPATCH_CAMERA_H
#define BRIARPATCH_CAMERA_H

#include "briarpatch.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The YUV formats are 4:2:0, and need an even width and height. */
typedef enum {
  BRIARPATCH_NV21 = 1, /* a plane of Y, and one of V and U in turn */
  BRIARPATCH_NV12 = 2, /* a plane of Y, and one of U and V in turn */
  BRIARPATCH_I420 = 3, /* planes of Y, U and V */
  BRIARPATCH_RGBA = 4, /* one plane; alpha is neither read nor changed */
  BRIARPATCH_BGRA = 5,
  BRIARPATCH_RGB = 6,
  BRIARPATCH_BGR = 7
} briarpatch_format;

/* What YUV means. Limited range has black at 16, and full range at 0. */
typedef enum {
  BRIARPATCH_BT601 = 0,      /* OpenCV's, and standard-definition video's */
  BRIARPATCH_BT601_FULL = 1, /* JPEG's, and Android's cameras' */
  BRIARPATCH_BT709 = 2,      /* high-definition video's */
  BRIARPATCH_BT709_FULL = 3
} briarpatch_colours;

typedef struct {
  int32_t format;        /* a briarpatch_format */
  int32_t width, height; /* as stored */
  uint8_t* planes[3];
  ptrdiff_t strides[3]; /* bytes from one row of a plane to the next */
  int32_t rotation;     /* the clockwise turn that makes it upright: 0, 90, 180 or 270 */
  int32_t colours;      /* a briarpatch_colours */
} briarpatch_frame;

/* For planes that follow each other with no padding, as OpenCV and FFmpeg store them: sets the
   frame's planes and strides for such a `buffer`, and returns the buffer's size. With NULL it only
   returns the size. That is 0 if the format or the frame's size is wrong. */
size_t briarpatch_pack(briarpatch_frame* frame, uint8_t* buffer);

/* Serves one stream, and one thread at a time. */
typedef struct briarpatch_protector briarpatch_protector;

struct OrtSessionOptions;

/* `path` is UTF-8. `options` are ONNX Runtime's, and choose threads and providers such as Core ML;
   NULL means one thread of the CPU. After an error, `*protector` is NULL. */
briarpatch_status briarpatch_open(const char* path, const struct OrtSessionOptions* options,
                                  briarpatch_protector** protector);

/* The same for a model in memory, which may be freed afterwards. */
briarpatch_status briarpatch_open_bytes(const void* model, size_t size,
                                        const struct OrtSessionOptions* options,
                                        briarpatch_protector** protector);

/* Paints the frame's disc in place, so that it lies right once the frame is turned upright.
   Unless the result is BRIARPATCH_OK, the frame is untouched and should be dropped. */
briarpatch_status briarpatch_protect(briarpatch_protector* protector,
                                     const briarpatch_frame* frame);

/* Draws a new place and new noise. Call it between streams and between still photos, but never
   within a stream, where a vendor could average the noise away. */
briarpatch_status briarpatch_restart(briarpatch_protector* protector);

void briarpatch_close(briarpatch_protector* protector);

/* Why this thread's last failed call to one of the functions above failed. */
const char* briarpatch_last_error(void);

#ifdef __cplusplus
}
#endif

#endif
