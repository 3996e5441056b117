#include "camera/viewer.h"

#include <algorithm>
#include <stdexcept>
#include <string>
#include <utility>

#include "cpu/simd.h"

namespace briarpatch::camera {
namespace {

// Sums are 16 bits wide, which doubles the speed. Each of the two passes halves a level's units.
constexpr int kWholeWeight = 1 << 14, kUnitsBefore = 128, kUnitsAfter = 32;
constexpr int kBand = 16;  // rows that are shrunk across together, one in each lane

// Half of value × weight, in the form that compilers know as one instruction.
BRIARPATCH_INLINE int16_t weighted(int16_t value, int16_t weight) {
  return int16_t((((int32_t(value) * int32_t(weight)) >> 14) + 1) >> 1);
}

int in_whole_bands(int rows) { return (rows + kBand - 1) / kBand * kBand; }

float level(float) { return 1; }

float triangle(float x) { return greater(1 - x, 0.f); }

float cubic(float x) {
  if (x < 1) return (1.5f * x - 2.5f) * x * x + 1;
  return x < 2 ? ((2.5f - 0.5f * x) * x - 4) * x + 2 : 0;
}

float lanczos(float x) {
  const float turn = 3.14159265f * x;
  if (x < 1e-6f) return 1;
  return x < 3 ? 3 * std::sin(turn) * std::sin(turn / 3) / (turn * turn) : 0;
}

// Where a box of the upright frame lies in the stored one.
Box as_stored(Box box, const Frame& frame) {
  int width = frame.width, height = frame.height;
  for (int turn = 0; turn < frame.turns; ++turn) {
    box = {box.y, width - box.x - box.width, box.height, box.width};
    std::swap(width, height);
  }
  return box;
}

// Three planes of `area` sums become planes of red, green and blue levels.
BRIARPATCH_INLINE void convert(int16_t* planes, int area, const ColourMap to_rgb) {
#pragma omp simd
  for (int i = 0; i < area; ++i) {
    const float a = planes[i], b = planes[area + i], c = planes[2 * area + i];
    const auto level_by = [&](const std::array<float, 4>& map) {
      const float sum = map[0] * a + map[1] * b + map[2] * c;
      return int16_t(clamp(int(sum / kUnitsAfter + map[3] + 0.5f), 0, 255));
    };
    planes[i] = level_by(to_rgb[0]);
    planes[area + i] = level_by(to_rgb[1]);
    planes[2 * area + i] = level_by(to_rgb[2]);
  }
}

void interleave(const Batch<const int16_t> levels, uint8_t* view) {
  for (int row = 0; row < levels.height; ++row)
    for (int column = 0; column < levels.width; ++column)
      for (int channel = 0; channel < 3; ++channel)
        *view++ = uint8_t(*levels.at(0, channel, row, column));
}

}  // namespace

Filter Filter::named(std::string_view name) {
  if (name == "nearest") return {level, 0.5, false};
  if (name == "bilinear") return {triangle, 1, true};
  if (name == "bicubic") return {cubic, 2, true};
  if (name == "lanczos") return {lanczos, 3, true};
  throw std::invalid_argument("unknown interpolation " + std::string(name));
}

void Viewer::Taps::fit(double start, double extent, int length, const Filter& filter, int size) {
  const double scale = extent / size, widening = filter.widens ? greater(scale, 1.0) : 1;
  const double reach = filter.support * widening, narrowing = 1 / widening;
  pitch = int(2 * reach) + 4;  // `mix_rows` reads up to two weights past the last
  spans.resize(size);
  weights.assign(size_t(size) * pitch, 0);
  for (int index = 0; index < size; ++index) {
    const double centre = start + (index + 0.5) * scale;
    const int begin = int(clamp<double>(centre - reach + 0.5, 0, length - 1));
    const int end = int(clamp<double>(centre + reach + 0.5, begin + 1, length));
    const auto weight = [&](int i) {
      return filter.weight(float(std::fabs(i + 0.5 - centre) * narrowing));
    };
    float total = 0;
    for (int i = begin; i < end; ++i) total += weight(i);
    // Rounding the running sum keeps the whole exact.
    float sum = 0;
    for (int i = begin, given = 0; i < end; ++i) {
      sum += weight(i);
      const int due = int(sum / total * kWholeWeight + 0.5f);
      weights[size_t(index) * pitch + i - begin] = int16_t(due - std::exchange(given, due));
    }
    spans[index] = {begin, end};
  }
}

// One row of the view's height and the plane's width. Bytes are mixed whatever channel they hold.
BRIARPATCH_INLINE void Viewer::mix_rows(const Plane& plane, int row, Span columns,
                                        int16_t* line) const {
  const int length = (columns.end - columns.begin) * int(plane.bytes.column_stride);
  const Span rows = down_.spans[row];
  const int16_t* weights = down_.weights_of(row);
  // Levels count from grey. If GCC knew that they have no sign, it would multiply in 32 bits.
  constexpr int kGrey = 128;
  std::fill_n(line, length, int16_t(kGrey * kUnitsBefore / 2));
  // Three at once, which saves loading and storing the sums. Past the last, the weights are zero.
  for (int first = rows.begin; first < rows.end; first += 3, weights += 3) {
    const auto source = [&](int i) -> const uint8_t* {
      return plane.bytes.at(0, 0, lesser(first + i, rows.end - 1), columns.begin);
    };
    const auto part = [](uint8_t level, int16_t weight) {
      return weighted(int16_t((level - kGrey) * kUnitsBefore), weight);
    };
    const uint8_t *a = source(0), *b = source(1), *c = source(2);
    const int16_t of_a = weights[0], of_b = weights[1], of_c = weights[2];
#pragma omp simd
    for (int i = 0; i < length; ++i)
      line[i] = int16_t(line[i] + part(a[i], of_a) + part(b[i], of_b) + part(c[i], of_c));
  }
}

BRIARPATCH_INLINE void Viewer::shrink(const Plane& plane, int size) {
  const Span columns{across_.spans.front().begin, across_.spans.back().end};
  const int step = int(plane.bytes.column_stride), length = (columns.end - columns.begin) * step;
  lines_.resize(size_t(kBand) * length);
  band_.resize(lines_.size());
  int16_t *const lines = lines_.data(), *const band = band_.data();
  for (int top = 0; top < size; top += kBand) {
    for (int lane = 0; lane < lesser(kBand, size - top); ++lane)
      mix_rows(plane, top + lane, columns, lines + lane * length);
#pragma omp simd
    for (ptrdiff_t i = 0; i < length; ++i)
      for (ptrdiff_t lane = 0; lane < kBand; ++lane)
        band[i * kBand + lane] = lines[lane * length + i];

    for (int channel = 0; channel < plane.channels; ++channel)
      for (int column = 0; column < size; ++column) {
        const Span span = across_.spans[column];
        const int16_t* from = band + ((span.begin - columns.begin) * step + channel) * kBand;
        const int16_t* weights = across_.weights_of(column);
        int16_t sums[kBand] = {};
        for (int i = 0; i < span.end - span.begin; ++i, from += step * kBand)
#pragma omp simd
          for (int lane = 0; lane < kBand; ++lane)
            sums[lane] = int16_t(sums[lane] + weighted(from[lane], weights[i]));
        const size_t line = size_t(plane.order[channel]) * size + column;
        std::copy_n(sums, kBand, &shrunk_[line * in_whole_bands(size) + top]);
      }
  }
}

void Viewer::look(const Frame& frame, Box region, const Filter& filter, int size, uint8_t* view) {
  const Box box = as_stored(region, frame);
  const int pitch = in_whole_bands(size), area = size * pitch;
  shrunk_.resize(size_t(3) * area);
  for (const Plane& plane : frame) {
    const int scale = plane.subsampling;
    across_.fit(box.x / scale, box.width / scale, plane.bytes.width, filter, size);
    down_.fit(box.y / scale, box.height / scale, plane.bytes.height, filter, size);
    cpu::vectorised([&] { shrink(plane, size); });
  }
  cpu::vectorised([&] { convert(shrunk_.data(), area, frame.to_rgb); });
  const Batch<const int16_t> stored{shrunk_.data(), 1, size, size, 0, area, 1, pitch};
  interleave(turned(stored, frame.turns), view);
}

}  // namespace briarpatch::camera
