#include "camera/frame.h"

#include <stdexcept>
#include <string>

namespace briarpatch::camera {
namespace {

using std::to_string;

struct PlaneLayout {
  int pixel_bytes, subsampling, channels;
  std::array<int, 3> order;
};

struct Layout {
  int count;
  PlaneLayout planes[3];

  bool yuv() const { return count > 1; }
};

Layout layout_of(int32_t format) {
  constexpr PlaneLayout kLuma{1, 1, 1, {0}};
  switch (format) {
    case BRIARPATCH_NV21:
      return {2, {kLuma, {2, 2, 2, {2, 1}}}};
    case BRIARPATCH_NV12:
      return {2, {kLuma, {2, 2, 2, {1, 2}}}};
    case BRIARPATCH_I420:
      return {3, {kLuma, {1, 2, 1, {1}}, {1, 2, 1, {2}}}};
    case BRIARPATCH_RGBA:
      return {1, {{4, 1, 3, {0, 1, 2}}}};
    case BRIARPATCH_BGRA:
      return {1, {{4, 1, 3, {2, 1, 0}}}};
    case BRIARPATCH_RGB:
      return {1, {{3, 1, 3, {0, 1, 2}}}};
    case BRIARPATCH_BGR:
      return {1, {{3, 1, 3, {2, 1, 0}}}};
  }
  throw std::invalid_argument("the format must be a briarpatch_format, not " + to_string(format));
}

constexpr ColourMap kUnchanged{{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}};

// Y mixes red, green and blue. U and V are what blue and red have beyond it.
struct Yuv {
  explicit Yuv(int32_t colours) {
    if (colours < BRIARPATCH_BT601 || colours > BRIARPATCH_BT709_FULL)
      throw std::invalid_argument("the colours must be a briarpatch_colours, not " +
                                  to_string(colours));
    const bool hd = colours == BRIARPATCH_BT709 || colours == BRIARPATCH_BT709_FULL;
    const bool full = colours == BRIARPATCH_BT601_FULL || colours == BRIARPATCH_BT709_FULL;
    red = hd ? 0.2126f : 0.299f;
    blue = hd ? 0.0722f : 0.114f;
    green = 1 - red - blue;
    black = full ? 0 : 16;
    y = full ? 1 : 219 / 255.f;
    const float half_range = full ? 0.5f : 112 / 255.f;
    u = half_range / (1 - blue);
    v = half_range / (1 - red);
  }

  ColourMap from_rgb() const {
    return {{{y * red, y * green, y * blue, black},
             {-u * red, -u * green, u * (1 - blue), kGrey},
             {v * (1 - red), -v * green, -v * blue, kGrey}}};
  }

  ColourMap to_rgb() const {
    ColourMap map{
        {{1 / y, 0, 1 / v}, {1 / y, -blue / green / u, -red / green / v}, {1 / y, 1 / u, 0}}};
    for (auto& row : map) row[3] = -row[0] * black - (row[1] + row[2]) * kGrey;
    return map;
  }

  static constexpr float kGrey = 128;
  float red, green, blue;  // shares of Y
  float black;
  float y, u, v;  // scales
};

void check_shape(const briarpatch_frame& frame, bool yuv) {
  const auto size = [&] { return to_string(frame.width) + "x" + to_string(frame.height); };
  if (lesser(frame.width, frame.height) < 1 || greater(frame.width, frame.height) > kMaxFrameSide)
    throw std::invalid_argument("it must have 1 to " + to_string(kMaxFrameSide) +
                                " pixels a side, not " + size());
  if (yuv && (frame.width % 2 || frame.height % 2))
    throw std::invalid_argument("YUV needs an even width and height, not " + size());
  if (frame.rotation < 0 || frame.rotation > 270 || frame.rotation % 90)
    throw std::invalid_argument("the rotation must be 0, 90, 180 or 270, not " +
                                to_string(frame.rotation));
}

Plane checked_plane(const briarpatch_frame& frame, int index, const PlaneLayout& layout) {
  const int width = frame.width / layout.subsampling, height = frame.height / layout.subsampling;
  const ptrdiff_t stride = frame.strides[index];
  if (!frame.planes[index]) throw std::invalid_argument("plane " + to_string(index) + " is null");
  if (const int row_bytes = width * layout.pixel_bytes; stride < row_bytes && stride > -row_bytes)
    throw std::invalid_argument("plane " + to_string(index) + " has rows of " +
                                to_string(row_bytes) + " bytes, but a stride of " +
                                to_string(stride));
  return {{frame.planes[index], 1, height, width, 0, 1, stride, layout.pixel_bytes},
          layout.subsampling,
          layout.channels,
          layout.order};
}

}  // namespace

Frame::Frame(const briarpatch_frame& given) {
  const Layout layout = layout_of(given.format);
  check_shape(given, layout.yuv());
  for (; count_ < layout.count; ++count_)
    planes_[count_] = checked_plane(given, count_, layout.planes[count_]);
  turns = given.rotation / 90;
  width = turns % 2 ? given.height : given.width;
  height = turns % 2 ? given.width : given.height;
  from_rgb = layout.yuv() ? Yuv(given.colours).from_rgb() : kUnchanged;
  to_rgb = layout.yuv() ? Yuv(given.colours).to_rgb() : kUnchanged;
}

}  // namespace briarpatch::camera
