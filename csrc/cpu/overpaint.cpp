#include <cstring>
#include <stdexcept>
#include <string>

#include "cpu/cpu.h"
#include "cpu/parallel.h"
#include "cpu/sampling.h"

namespace briarpatch::cpu {
namespace {

// Rows are copied this many at a time, then painted while they are still in the cache.
constexpr int kRowsPerStrip = 8;
// Photos that share a patch are summed in this many parts, however many threads there are.
constexpr int64_t kPartialSums = 8;
// A disc's rows are too short for the processor to foresee the next one.
constexpr int kPrefetchRows = 4;

template <class T>
void check(const Placement<T>* placements, int64_t count) {
  for (int64_t photo = 0; photo < count; ++photo)
    if (!placements[photo].valid())
      throw std::invalid_argument("placement " + std::to_string(photo) +
                                  " must be finite, with a radius above zero");
}

// Reads and normalises rows of the images into the output.
template <class Stored, class T>
class Copier {
 public:
  explicit Copier(const Overpaint<Stored, T>& job)
      : from_(job.images), to_(job.out), affine_(job.normalise.template reading<Stored>()) {
    for (int i = 0; i < kPeriod; ++i) {
      gains_[i] = affine_.gain[i % 3];
      biases_[i] = affine_.bias[i % 3];
      unchanged_ = unchanged_ && gains_[i] == 1 && biases_[i] == 0;
    }
  }

  BRIARPATCH_INLINE void operator()(int64_t photo, Span rows) const {
    if (unchanged_ && static_cast<const void*>(from_.data) == to_.data) return;
    for (int row = rows.begin; row < rows.end; ++row) {
      if (from_.interleaved() && to_.interleaved()) {
        interleaved(from_.at(photo, 0, row, 0), to_.at(photo, 0, row, 0), 3 * to_.width);
        continue;
      }
      for (int channel = 0; channel < 3; ++channel) {
        const Stored* from = from_.at(photo, channel, row, 0);
        T* to = to_.at(photo, channel, row, 0);
        if (from_.planar() && to_.planar())
          plane(from, 1, to, 1, channel);
        else
          plane(from, from_.column_stride, to, to_.column_stride, channel);
      }
    }
  }

 private:
  static constexpr int kPeriod = 96;  // whole pixels, and whole vectors of bytes

  BRIARPATCH_INLINE void plane(const Stored* from, int64_t from_step, T* to, int64_t to_step,
                               int channel) const {
    const T gain = affine_.gain[channel], bias = affine_.bias[channel];
    for (int i = 0; i < to_.width; ++i) to[i * to_step] = T(from[i * from_step]) * gain + bias;
  }

  BRIARPATCH_INLINE void interleaved(const Stored* from, T* to, int length) const {
    for (; length >= kPeriod; from += kPeriod, to += kPeriod, length -= kPeriod)
      for (int i = 0; i < kPeriod; ++i) to[i] = T(from[i]) * gains_[i] + biases_[i];
    for (int i = 0; i < length; ++i) to[i] = T(from[i]) * gains_[i] + biases_[i];
  }

  Batch<const Stored> from_;
  Batch<T> to_;
  Affine<T> affine_;
  T gains_[kPeriod], biases_[kPeriod];
  bool unchanged_ = std::is_same_v<Stored, T>;
};

template <class T>
BRIARPATCH_INLINE void prefetch_chord(const Batch<const T>& batch, int64_t photo, int row,
                                      Span chord) {
  const int step = batch.planar() ? 16 : 5;  // pixels in a cache line
  for (int channel = 0; channel < (batch.interleaved() ? 1 : 3); ++channel)
    for (int column = chord.begin; column < chord.end + step - 1; column += step)
      prefetch(batch.at(photo, channel, row, lesser(column, batch.width - 1)));
}

template <class T>
BRIARPATCH_INLINE void accumulate(const PatchGradient<T>& job, int64_t photo, Texture<T>& sum) {
  const Batch<const T>& upstream = job.upstream;
  const Placement<T> placement = job.placements[photo];
  const Disc<T> disc(placement, job.out.size);
  const Span rows = placement.rows(upstream.height), columns = placement.columns(upstream.width);
  if (columns.empty()) return;

  Colour<T>* texels = sum.texels.data();
  const int64_t stride = upstream.channel_stride;
  const auto spread = [=](const Run<T>& run, int i, const T* pixel) {
    run.scatter(i, Colour<T>{{pixel[0], pixel[stride], pixel[2 * stride], 0}}, texels);
  };
  for (int row = rows.begin; row < rows.end; ++row) {
    if (const int ahead = row + kPrefetchRows; ahead < rows.end)
      prefetch_chord(upstream, photo, ahead, placement.chord(ahead, upstream.width));
    walk_chord(disc, sum.pitch, upstream, photo, row, placement.chord(row, upstream.width), spread);
  }
}

// Writes the total of `count` textures as the gradient of one patch.
template <class T>
void write_total(const PatchGradient<T>& job, int64_t photo, const Texture<T>* sums,
                 int64_t count) {
  const int size = job.out.size;
  for (int row = 0; row < size; ++row)
    for (int column = 0; column < size; ++column) {
      Colour<T> total{};
      for (int64_t part = 0; part < count; ++part)
        total.add(sums[part].texels[row * sums[part].pitch + column], 1);
      for (int channel = 0; channel < 3; ++channel)
        job.out.plane(photo, channel)[row * size + column] =
            total.lanes[channel] * job.normalise.gain[channel];
    }
}

}  // namespace

template <class Stored, class T>
void overpaint(const Overpaint<Stored, T>& job, int threads) {
  const Batch<T>& out = job.out;
  check(job.placements, out.count);
  if (out.count == 0 || out.height == 0 || out.width == 0) return;

  const Copier<Stored, T> copy(job);
  const Texture<T> shared =
      job.patches.shared ? Texture<T>(job.patches, 0, job.normalise) : Texture<T>();
  // A batch too small to occupy the threads is cut into bands of rows.
  const int64_t bands = clamp<int64_t>(4 * threads / out.count, 1, out.height);

  parallel_for(out.count * bands, threads, [&](int64_t task) {
    const int64_t photo = task / bands, part = task % bands;
    const Span band{int(out.height * part / bands), int(out.height * (part + 1) / bands)};
    const Placement<T> placement = job.placements[photo];
    const Span painted = placement.rows(out.height) & band;
    const bool needs_own = !job.patches.shared && !painted.empty();
    const Texture<T> own = needs_own ? Texture<T>(job.patches, photo, job.normalise) : Texture<T>();

    vectorised([&] {
      const Disc<T> disc(placement, job.patches.size);
      for (int row = band.begin; row < band.end; row += kRowsPerStrip) {
        const Span strip = Span{row, row + kRowsPerStrip} & band;
        copy(photo, strip);
        blend(placement, disc, needs_own ? own : shared, out, photo, strip & painted);
      }
    });
  });
}

template <class T>
void patch_gradient(const PatchGradient<T>& job, int threads) {
  const int64_t count = job.upstream.count;
  check(job.placements, count);

  const int64_t parts = job.out.shared ? lesser(count, kPartialSums) : count;
  std::vector<Texture<T>> sums(job.out.shared ? size_t(parts) : 0);
  parallel_for(parts, threads, [&](int64_t part) {
    Texture<T> sum(job.out.size);
    vectorised([&] {
      for (int64_t photo = part; photo < count; photo += parts) accumulate(job, photo, sum);
    });
    if (job.out.shared)
      sums[size_t(part)] = std::move(sum);
    else
      write_total(job, part, &sum, 1);
  });
  if (job.out.shared) write_total(job, 0, sums.data(), parts);
}

template void overpaint(const Overpaint<uint8_t, float>&, int);
template void overpaint(const Overpaint<float, float>&, int);
template void overpaint(const Overpaint<double, double>&, int);
template void patch_gradient(const PatchGradient<float>&, int);
template void patch_gradient(const PatchGradient<double>&, int);

}  // namespace briarpatch::cpu
