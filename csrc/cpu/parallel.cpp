#include "cpu/parallel.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <future>
#include <vector>

#ifndef _WIN32
#include <dlfcn.h>
#include <unistd.h>
#endif

namespace briarpatch::cpu {
namespace {

struct Queue {
  const int64_t count;
  const std::function<void(int64_t)>& task;
  std::atomic<int64_t> next{0};
  std::atomic<bool> failed{false};
  std::exception_ptr failure{};
};

void drain(void* shared) {
  Queue& queue = *static_cast<Queue*>(shared);
  try {
    for (int64_t index; (index = queue.next++) < queue.count;) queue.task(index);
  } catch (...) {
    if (!queue.failed.exchange(true)) queue.failure = std::current_exception();
  }
}

// PyTorch's OpenMP threads spin between its operators, so a pool of our own would fight them for
// the cores. We borrow them instead, through the entry point that GNU's, LLVM's and Intel's
// runtimes share. Looking it up, rather than linking it, never brings in a second runtime.
using OpenMpRegion = void (*)(void (*body)(void*), void* shared, unsigned threads, unsigned flags);

#ifdef _WIN32
OpenMpRegion loaded_openmp() { return nullptr; }
#else
const pid_t loading_process = getpid();

OpenMpRegion loaded_openmp() {
  if (getpid() != loading_process) return nullptr;  // OpenMP's threads do not survive a fork
  return reinterpret_cast<OpenMpRegion>(dlsym(RTLD_DEFAULT, "GOMP_parallel"));
}
#endif

}  // namespace

void parallel_for(int64_t count, int threads, const std::function<void(int64_t)>& task) {
  Queue queue{count, task};
  if (count < 2 || threads < 2) {
    drain(&queue);
  } else if (const OpenMpRegion region = loaded_openmp()) {
    region(drain, &queue, unsigned(threads), 0);  // a smaller team would make it drop threads
  } else {
    std::vector<std::future<void>> workers(size_t(std::min<int64_t>(threads, count) - 1));
    for (auto& worker : workers) worker = std::async(std::launch::async, drain, &queue);
    drain(&queue);
    for (auto& worker : workers) worker.wait();
  }
  if (queue.failure) std::rethrow_exception(queue.failure);
}

}  // namespace briarpatch::cpu
