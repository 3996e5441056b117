// The CUDA back end. Every pointer is to device memory. Calls only enqueue work: they neither
// allocate nor wait, so an invalid placement or a negative group shows as NaN in the result.
#pragma once

#include "mmd.h"
#include "overpaint.h"

namespace briarpatch::cuda {

struct Stream {
  int device;
  void* handle;  // a cudaStream_t
};

template <class Stored, class T>
void overpaint(const Overpaint<Stored, T>& job, Stream stream);

// `workspace` holds at least patch_gradient_workspace(...) bytes.
template <class T>
void patch_gradient(const PatchGradient<T>& job, void* workspace, Stream stream);

// `workspace` holds at least mmd_workspace(...) bytes.
template <class T>
void mmd_loss(const Mmd<T>& job, void* workspace, Stream stream);

// Photos that share a patch are summed in at most this many parts.
constexpr int64_t kPartialSums = 32;

inline int64_t patch_gradient_workspace(int64_t count, int size, bool shared, int itemsize) {
  return shared ? lesser(count, kPartialSums) * 3 * size * size * itemsize : 0;
}

inline int64_t mmd_workspace(int64_t rows, int itemsize) {
  return (4 * rows + 1) * 8 + 2 * rows * rows * itemsize;
}

}  // namespace briarpatch::cuda
