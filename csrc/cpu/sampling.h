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
  int pitch = 0;
  std::vector<Colour<T>> texels;

  Texture() = default;
  explicit Texture(int size) : pitch(size + 1), texels(size_t(pitch) * pitch) {}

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
};

// The taps of a run of pixels in one row, weighted by coverage. Working these out apart from the
// scattered reads lets the geometry use whole vectors.
template <class T>
struct Run {
  static constexpr int kCapacity = 128;

  int pitch;
  int offset[kCapacity];
  T weight[4][kCapacity];
  T uncovered[kCapacity];

  BRIARPATCH_INLINE Run(const Disc<T> disc, int texture_pitch, int row, Span columns)
      : pitch(texture_pitch) {
    const int padded = (columns.end - columns.begin + 7) / 8 * 8;
    for (int i = 0; i < padded; ++i) {
      const Tap<T> tap = disc.tap(columns.begin + i, row);
      const T lower = tap.coverage * tap.below, upper = tap.coverage - lower;
      offset[i] = tap.row * texture_pitch + tap.column;
      weight[0][i] = upper * (1 - tap.right);
      weight[1][i] = upper * tap.right;
      weight[2][i] = lower * (1 - tap.right);
      weight[3][i] = lower * tap.right;
      uncovered[i] = 1 - tap.coverage;
    }
  }

  BRIARPATCH_INLINE Colour<T> gather(int i, const Colour<T>* texels) const {
    const Colour<T>* corner = texels + offset[i];
    Colour<T> colour{};
    colour.add(corner[0], weight[0][i]);
    colour.add(corner[1], weight[1][i]);
    colour.add(corner[pitch], weight[2][i]);
    colour.add(corner[pitch + 1], weight[3][i]);
    return colour;
  }

  BRIARPATCH_INLINE void scatter(int i, const Colour<T>& colour, Colour<T>* texels) const {
    Colour<T>* corner = texels + offset[i];
    corner[0].add(colour, weight[0][i]);
    corner[1].add(colour, weight[1][i]);
    corner[pitch].add(colour, weight[2][i]);
    corner[pitch + 1].add(colour, weight[3][i]);
  }
};

// Calls visit(run, i, pixel) for each pixel of `row` that the disc can touch.
template <class T, class Pixel, class Visit>
BRIARPATCH_INLINE void walk_chord(const Disc<T>& disc, int pitch, const Batch<Pixel> batch,
                                  int64_t photo, int row, Span chord, Visit visit) {
  for (int begin = chord.begin; begin < chord.end; begin += Run<T>::kCapacity) {
    const int length = lesser(chord.end - begin, Run<T>::kCapacity);
    const Run<T> run(disc, pitch, row, {begin, begin + length});
    Pixel* first = batch.at(photo, 0, row, begin);
    for (int i = 0; i < length; ++i) visit(run, i, first + i * batch.column_stride);
  }
}

// Blends the texture into some rows of one photo, in place.
template <class T, class Pixel>
BRIARPATCH_INLINE void blend(const Placement<T>& placement, const Disc<T>& disc,
                             const Texture<T>& texture, const Batch<Pixel>& batch, int64_t photo,
                             Span rows) {
  const Colour<T>* texels = texture.texels.data();
  const int64_t channel_stride = batch.channel_stride;
  const auto mix = [=](const Run<T>& run, int i, Pixel* pixel) {
    const Colour<T> colour = run.gather(i, texels);
    for (int channel = 0; channel < 3; ++channel) {
      Pixel& value = pixel[channel * channel_stride];
      const T mixed = T(value) * run.uncovered[i] + colour.lanes[channel];
      if constexpr (std::is_same_v<Pixel, uint8_t>)
        value = uint8_t(clamp<T>(mixed + T(0.5), 0, 255));
      else
        value = mixed;
    }
  };
  for (int row = rows.begin; row < rows.end; ++row)
    walk_chord(disc, texture.pitch, batch, photo, row, placement.chord(row, batch.width), mix);
}

}  // namespace briarpatch::cpu
