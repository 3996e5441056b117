// Bilinear sampling of a patch along the rows of a disc, and its transpose.
#pragma once

#include <vector>

#include "cpu/simd.h"
#include "overpaint.h"

namespace briarpatch::cpu {

// A patch with its channels side by side, so that a texel is one load. The spare row and column
// only ever get a weight of zero; they save a test at the border.
template <class T>
struct Texture {
  int size = 0, pitch = 0;
  std::vector<Colour<T>> texels;

  Texture() = default;
  explicit Texture(int side) : size(side), pitch(side + 1), texels(size_t(pitch) * pitch) {}

  Texture(const Patches<const T>& patches, int64_t photo, const Affine<T>& affine)
      : Texture(patches.size) {
    for (int row = 0; row < patches.size; ++row) {
      const T* red = patches.plane(photo, 0) + row * patches.size;
      for (int column = 0; column < patches.size; ++column) {
        const auto value = [&](int channel) {
          return red[channel * patches.area() + column] * affine.gain[channel] +
                 affine.bias[channel];
        };
        texels[row * pitch + column] = Colour<T>{{value(0), value(1), value(2), 0}};
      }
    }
  }

  BRIARPATCH_INLINE void add(const Texture& other) {
    for (size_t i = 0; i < texels.size(); ++i) texels[i].add(other.texels[i], 1);
  }

  // The way back: texel × gain, into one patch's three planes.
  BRIARPATCH_INLINE void write(const Patches<T> patches, int64_t photo, const T (&gain)[3]) const {
    const T factors[3] = {gain[0], gain[1], gain[2]};
    for (int row = 0; row < patches.size; ++row) {
      const T* lanes = reinterpret_cast<const T*>(texels.data() + row * pitch);
      T* red = patches.plane(photo, 0) + row * patches.size;
#pragma omp simd
      for (int column = 0; column < patches.size; ++column)
        for (int channel = 0; channel < 3; ++channel)
          red[channel * patches.area() + column] = lanes[4 * column + channel] * factors[channel];
    }
  }
};

// Neighbouring pixels of one row. Geometry, texel access and blending are separate loops, so that
// the first and the last can use whole vectors.
template <class T>
class Run {
 public:
  static constexpr int kCapacity = 128;

  BRIARPATCH_INLINE Run(const Disc<T> disc, int pitch, int row, Span columns)
      : pitch_(pitch), length_(lesser(columns.end - columns.begin, kCapacity)) {
    const int padded = (length_ + 7) / 8 * 8;
    for (int i = 0; i < padded; ++i) {
      const Tap<T> tap = disc.tap(columns.begin + i, row);
      const T lower = tap.coverage * tap.below, upper = tap.coverage - lower;
      offset_[i] = unsigned(tap.row * pitch + tap.column);
      weight_[0][i] = upper - upper * tap.right;
      weight_[1][i] = upper * tap.right;
      weight_[2][i] = lower - lower * tap.right;
      weight_[3][i] = lower * tap.right;
      coverage_[i] = tap.coverage;
    }
  }

  // Paints the pixels that start at `first`.
  template <int kChannels, class Pixel>
  BRIARPATCH_INLINE void blend(const Colour<T>* texels, Pixel* first, int64_t channel_stride,
                               int64_t column_stride) const {
    Colour<T> colours[kCapacity];
    for (int i = 0; i < length_; ++i) {
      const Colour<T>* corner = texels + offset_[i];
      Colour<T> colour = corner[0].times(weight_[0][i]);
      colour.add(corner[1], weight_[1][i]);
      colour.add(corner[pitch_], weight_[2][i]);
      colour.add(corner[pitch_ + 1], weight_[3][i]);
      colours[i] = colour;
    }
    // Constant strides let the loop vectorise.
    if (column_stride == 1)
      mix<kChannels>(colours, first, channel_stride, 1);
    else if (column_stride == kChannels && channel_stride == 1)
      mix<kChannels>(colours, first, 1, kChannels);
    else
      mix<kChannels>(colours, first, channel_stride, column_stride);
  }

  // The transpose of `blend`: adds the pixels that start at `first` to the texels they read.
  BRIARPATCH_INLINE void spread(Colour<T>* texels, const T* first, int64_t channel_stride,
                                int64_t column_stride) const {
    const int pitch = pitch_, length = length_;
    const auto add = [&](int i) {
      const T* pixel = first + i * column_stride;
      const Colour<T> colour{{pixel[0], pixel[channel_stride], pixel[2 * channel_stride], 0}};
      Colour<T>* corner = texels + offset_[i];
      corner[0].add(colour, weight_[0][i]);
      corner[1].add(colour, weight_[1][i]);
      corner[pitch].add(colour, weight_[2][i]);
      corner[pitch + 1].add(colour, weight_[3][i]);
    };
    // Neighbours share texels and would each wait for the last one's store, so take distant turns.
    const int quarter = length / 4;
    for (int i = 0; i < quarter; ++i)
      for (int turn = 0; turn < 4; ++turn) add(i + turn * quarter);
    for (int i = 4 * quarter; i < length; ++i) add(i);
  }

 private:
  template <int kChannels, class Pixel>
  BRIARPATCH_INLINE void mix(const Colour<T>* colours, Pixel* first, int64_t channel_stride,
                             int64_t column_stride) const {
    const T* lanes = reinterpret_cast<const T*>(colours);
    const int length = length_;
#pragma omp simd
    for (int i = 0; i < length; ++i)
      for (int channel = 0; channel < kChannels; ++channel) {
        Pixel& value = first[i * column_stride + channel * channel_stride];
        const T mixed = T(value) * (1 - coverage_[i]) + lanes[4 * i + channel];
        if constexpr (std::is_same_v<Pixel, uint8_t>)
          value = uint8_t(clamp<T>(mixed + T(0.5), 0, 255));
        else
          value = mixed;
      }
  }

  int pitch_, length_;
  alignas(32) unsigned offset_[kCapacity];
  T weight_[4][kCapacity];  // of the four texels, coverage included
  T coverage_[kCapacity];
};

// A disc's rows are too short for the processor to foresee the next one.
template <class Pixel>
BRIARPATCH_INLINE void prefetch_row(const Batch<Pixel>& batch, int64_t photo, int row,
                                    Span columns) {
  constexpr int kCacheLine = 64 / sizeof(Pixel), kEnough = 128;
  if (columns.empty() || !(batch.planar() || batch.interleaved())) return;
  const int last = lesser(columns.end - columns.begin, kEnough) * int(batch.column_stride) - 1;
  for (int plane = 0; plane < (batch.planar() ? 3 : 1); ++plane) {
    const Pixel* first = batch.at(photo, plane, row, columns.begin);
    for (int i = 0; i < last; i += kCacheLine) prefetch(first + i);
    prefetch(first + last);
  }
}

// Calls visit(run, its first pixel) for the part of the disc that lies in `rows` of one photo.
template <class T, class Pixel, class Visit>
BRIARPATCH_INLINE void for_each_run(const Disc<T> disc, int pitch, const Batch<Pixel> batch,
                                    int64_t photo, Span rows, const Visit& visit) {
  constexpr int kRowsAhead = 4;
  rows = rows & disc.rows(batch.height);
  // Fetching the whole square costs less than the branches that chords of every length mispredict.
  const Span columns = disc.columns(batch.width);
  for (int row = rows.begin, ahead = rows.begin; row < rows.end; ++row) {
    for (; ahead < lesser(row + kRowsAhead, rows.end); ++ahead)
      prefetch_row(batch, photo, ahead, columns);
    for (Span rest = disc.chord(row, batch.width); !rest.empty(); rest.begin += Run<T>::kCapacity)
      visit(Run<T>(disc, pitch, row, rest), batch.at(photo, 0, row, rest.begin));
  }
}

// Blends the texture into some rows of one photo, in place.
template <int kChannels = 3, class T, class Pixel>
BRIARPATCH_INLINE void blend(const Placement<T>& placement, const Texture<T>& texture,
                             const Batch<Pixel>& batch, int64_t photo, Span rows, T stretch = 1) {
  const Disc<T> disc(placement, texture.size, stretch);
  for_each_run(disc, texture.pitch, batch, photo, rows, [&](const Run<T>& run, Pixel* first) {
    run.template blend<kChannels>(texture.texels.data(), first, batch.channel_stride,
                                  batch.column_stride);
  });
}

// The transpose of `blend`: adds what lies under the disc to the texture.
template <class T>
BRIARPATCH_INLINE void spread(const Placement<T>& placement, Texture<T>& texture,
                              const Batch<const T>& batch, int64_t photo) {
  for_each_run(Disc<T>(placement, texture.size), texture.pitch, batch, photo, {0, batch.height},
               [&](const Run<T>& run, const T* first) {
                 run.spread(texture.texels.data(), first, batch.channel_stride,
                            batch.column_stride);
               });
}

}  // namespace briarpatch::cpu
