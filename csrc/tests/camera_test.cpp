// The work around the network, on padded frames of every format and rotation.
#include <map>
#include <stdexcept>

#include "camera/stream.h"
#include "check.h"

namespace {

using namespace briarpatch::camera;

constexpr int kWidth = 96, kHeight = 64, kPadding = 7;
constexpr uint8_t kGrey = 128, kUntouched = 77;

size_t allocations = 0;

Stream make_stream() {
  std::map<std::string, std::string> facts{{"briarpatch.mobile_version", "1"},
                                           {"briarpatch.fed_view", "16 20 crop down bicubic"},
                                           {"briarpatch.owner_view", "32 32 squash between"},
                                           {"briarpatch.least_side", "40"},
                                           {"briarpatch.positions", "0.1 0 0 0.02"}};
  return Stream(Card([&](const char* key) { return facts[key]; }), 5, 8);
}

struct GreyFrame {
  GreyFrame(int format, int rotation)
      : frame{format, kWidth, kHeight, {}, {}, rotation, BRIARPATCH_BT601_FULL} {
    const bool is_yuv = format <= BRIARPATCH_I420, is_planar = format == BRIARPATCH_I420;
    add(0, kHeight, kWidth * (is_yuv ? 1 : format <= BRIARPATCH_BGRA ? 4 : 3));
    if (is_yuv) add(1, kHeight / 2, is_planar ? kWidth / 2 : kWidth);
    if (is_planar) add(2, kHeight / 2, kWidth / 2);
  }

  void add(int plane, int rows, int length) {
    for (int row = 0; row < rows; ++row) {
      bytes[plane].insert(bytes[plane].end(), row ? kPadding : 0, kUntouched);
      bytes[plane].insert(bytes[plane].end(), length, kGrey);
    }
    bytes[plane].shrink_to_fit();  // so that a sanitiser sees any read past the last row
    frame.planes[plane] = bytes[plane].data();
    frame.strides[plane] = length + kPadding;
  }

  int count(uint8_t level) const {
    int found = 0;
    for (const uint8_t each : bytes[0]) found += each == level;
    return found;
  }

  briarpatch_frame frame;
  std::vector<uint8_t> bytes[3];
};

void protects_without_allocating(int format, int rotation) {
  Stream stream = make_stream();
  stream.disc.assign(stream.disc.size(), 1);
  GreyFrame first(format, rotation), second(format, rotation);
  stream.look(Frame(first.frame));
  stream.paint(Frame(first.frame));
  for (const float level : stream.view) CHECK(std::fabs(level - kGrey) <= 1);

  const size_t before = allocations;
  stream.look(Frame(second.frame));
  stream.paint(Frame(second.frame));
  CHECK(allocations == before);
  CHECK(first.bytes[0] == second.bytes[0]);
  CHECK(first.count(kUntouched) == (kHeight - 1) * kPadding);
  const double white = double(first.count(255)) / (format <= BRIARPATCH_I420 ? 1 : 3);
  CHECK(std::fabs(white / (kWidth * kHeight) - 0.09) < 0.015);
}

template <class Spoil>
bool is_refused(Spoil spoil) {
  GreyFrame grey(BRIARPATCH_NV21, 0);
  spoil(grey.frame);
  try {
    make_stream().look(Frame(grey.frame));
  } catch (const std::invalid_argument&) {
    return true;
  }
  return false;
}

}  // namespace

void* operator new(size_t size) {
  ++allocations;
  if (void* memory = malloc(size)) return memory;
  throw std::bad_alloc();
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { free(memory); }
[[gnu::noinline]] void operator delete(void* memory, size_t) noexcept { free(memory); }

int main() {
  for (int format = BRIARPATCH_NV21; format <= BRIARPATCH_BGR; ++format)
    for (const int rotation : {0, 90, 180, 270}) protects_without_allocating(format, rotation);
  CHECK(!is_refused([](auto&) {}));
  CHECK(is_refused([](auto& frame) { frame.format = 0; }));
  CHECK(is_refused([](auto& frame) { frame.rotation = 45; }));
  CHECK(is_refused([](auto& frame) { frame.colours = 9; }));
  CHECK(is_refused([](auto& frame) { frame.width = 95; }));
  CHECK(is_refused([](auto& frame) { frame.height = 38; }));
  CHECK(is_refused([](auto& frame) { frame.planes[1] = nullptr; }));
  CHECK(is_refused([](auto& frame) { frame.strides[0] = 10; }));
}
