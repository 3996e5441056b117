// The only code that needs a GPU to run: it gives each index of a kernel to one thread.
#include <cuda_runtime.h>

#include <stdexcept>
#include <string>

#include "cuda/mmd_kernels.h"
#include "cuda/overpaint_kernels.h"

namespace briarpatch::cuda {
namespace {

constexpr int kBlock = 256;

template <class Kernel>
__global__ void __launch_bounds__(kBlock) run(int64_t threads, const Kernel kernel) {
  const int64_t thread = int64_t(blockIdx.x) * kBlock + threadIdx.x;
  if (thread < threads) kernel(thread);
}

void check(cudaError_t status) {
  if (status != cudaSuccess)
    throw std::runtime_error(std::string("CUDA: ") + cudaGetErrorString(status));
}

class Launch {
 public:
  explicit Launch(Stream stream) : stream_(static_cast<cudaStream_t>(stream.handle)) {
    check(cudaSetDevice(stream.device));
  }

  template <class Kernel>
  void operator()(int64_t threads, const Kernel& kernel) const {
    if (threads == 0) return;
    run<<<unsigned((threads + kBlock - 1) / kBlock), kBlock, 0, stream_>>>(threads, kernel);
    check(cudaGetLastError());
  }

 private:
  cudaStream_t stream_;
};

}  // namespace

template <class Stored, class T>
void overpaint(const Overpaint<Stored, T>& job, Stream stream) {
  launch_overpaint(job, Launch(stream));
}

template <class T>
void patch_gradient(const PatchGradient<T>& job, void* workspace, Stream stream) {
  launch_patch_gradient(job, workspace, Launch(stream));
}

template <class T>
void mmd_loss(const Mmd<T>& job, void* workspace, Stream stream) {
  launch_mmd_loss(job, workspace, Launch(stream));
}

template void overpaint(const Overpaint<uint8_t, float>&, Stream);
template void overpaint(const Overpaint<float, float>&, Stream);
template void overpaint(const Overpaint<double, double>&, Stream);
template void patch_gradient(const PatchGradient<float>&, void*, Stream);
template void patch_gradient(const PatchGradient<double>&, void*, Stream);
template void mmd_loss(const Mmd<float>&, void*, Stream);
template void mmd_loss(const Mmd<double>&, void*, Stream);

}  // namespace briarpatch::cuda
