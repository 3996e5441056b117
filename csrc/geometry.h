// Where a disc lies on a photo and which texels each pixel reads, for host and device alike.
#pragma once

#include <cmath>

#if defined(__CUDACC__)
#define BRIARPATCH_INLINE __host__ __device__ __forceinline__
#elif defined(_MSC_VER)
#define BRIARPATCH_INLINE __forceinline
#else
#define BRIARPATCH_INLINE inline __attribute__((always_inline))
#endif

namespace briarpatch {

// Within these, a float holds every pixel centre and an int every texel's offset.
constexpr int kMaxPhotoSide = 1 << 23;
constexpr int kMaxPatchSide = 1 << 14;

template <class T>
BRIARPATCH_INLINE T lesser(T a, T b) {
  return a < b ? a : b;
}

template <class T>
BRIARPATCH_INLINE T greater(T a, T b) {
  return a > b ? a : b;
}

// NaN gives `low`, so an index made from the result is always in range.
template <class T>
BRIARPATCH_INLINE T clamp(T value, T low, T high) {
  return lesser(greater(value, low), high);
}

// The pixels [begin, end) along one axis.
struct Span {
  int begin, end;

  BRIARPATCH_INLINE bool empty() const { return begin >= end; }
  BRIARPATCH_INLINE bool holds(int index) const { return begin <= index && index < end; }
  BRIARPATCH_INLINE Span operator&(Span other) const {
    return {greater(begin, other.begin), lesser(end, other.end)};
  }
};

// Holds every pixel whose centre is within `reach` of `centre`, with half a pixel for rounding.
template <class T>
BRIARPATCH_INLINE Span span_around(T centre, T reach, int length) {
  return {int(clamp<T>(centre - reach, 0, T(length))),
          int(clamp<T>(centre + reach + 1, 0, T(length)))};
}

// x runs right and y down, pixel centres lie at +0.5, and a positive angle turns clockwise.
template <class T>
struct Placement {
  T x, y, radius, angle;

  BRIARPATCH_INLINE bool valid() const {
    return std::isfinite(x) && std::isfinite(y) && std::isfinite(radius) && std::isfinite(angle) &&
           radius > 0;
  }
  BRIARPATCH_INLINE T reach() const { return radius + T(0.5); }
  BRIARPATCH_INLINE Span rows(int height) const { return span_around(y, reach(), height); }
  BRIARPATCH_INLINE Span columns(int width) const { return span_around(x, reach(), width); }
};

// A pixel reads texel (column, row) and its neighbours to the right and below.
template <class T>
struct Tap {
  int column, row;
  T right, below;  // the neighbours' shares; zero where they would lie outside the patch
  T coverage;
};

// A patch of size × size texels, laid over the square centre ± radius, turned, and then widened by
// `stretch`. The soft edge widens with it, so that squashing the photo gives back the very disc.
template <class T>
class Disc {
 public:
  BRIARPATCH_INLINE Disc(const Placement<T>& placement, int size, T stretch = 1)
      : at_(placement),
        stretch_(stretch),
        squash_(1 / stretch),
        cos_(std::cos(placement.angle)),
        sin_(std::sin(placement.angle)),
        texels_per_pixel_(T(size) / 2 / placement.radius),
        last_(T(size - 1)),
        zero_(T(size < 0)),
        one_(T(size > 0)) {}

  BRIARPATCH_INLINE Span rows(int height) const { return at_.rows(height); }
  BRIARPATCH_INLINE Span columns(int width) const {
    return span_around(at_.x, at_.reach() * stretch_, width);
  }

  // The columns of one row that the disc can touch.
  BRIARPATCH_INLINE Span chord(int row, int width) const {
    const T down = T(row) + T(0.5) - at_.y, reach = at_.reach();
    const T half = std::sqrt(greater<T>((reach - down) * (reach + down), 0));
    return span_around(at_.x, half * stretch_, width);
  }

  BRIARPATCH_INLINE Tap<T> tap(int column, int row) const {
    const T across = (T(column) + T(0.5) - at_.x) * squash_, down = T(row) + T(0.5) - at_.y;
    const T u =
        clamp<T>((across * cos_ + down * sin_) * texels_per_pixel_ + last_ / 2, zero_, last_);
    const T v =
        clamp<T>((down * cos_ - across * sin_) * texels_per_pixel_ + last_ / 2, zero_, last_);
    const T distance = std::sqrt(across * across + down * down);
    const int left = int(u), top = int(v);
    return {left, top, u - T(left), v - T(top), clamp<T>(at_.reach() - distance, zero_, one_)};
  }

  struct Footprint {
    Span columns, rows;
  };

  // The inverse of `tap`: holds every covered pixel that reads the given texel.
  BRIARPATCH_INLINE Footprint footprint(int column, int row, int width, int height) const {
    const T texel = 1 / texels_per_pixel_;
    const T u = (T(column) - last_ / 2) * texel, v = (T(row) - last_ / 2) * texel;
    // A border texel also serves the soft edge, which reaches half a pixel past the patch.
    const T reach = greater(texel, (texel + 1) / 2) * (std::fabs(cos_) + std::fabs(sin_));
    return {span_around(at_.x + (u * cos_ - v * sin_) * stretch_, reach * stretch_, width),
            span_around(at_.y + u * sin_ + v * cos_, reach, height)};
  }

 private:
  Placement<T> at_;
  T stretch_, squash_, cos_, sin_, texels_per_pixel_, last_;
  T zero_, one_;  // given constants, GCC clamps with several blends in place of min and max
};

}  // namespace briarpatch
