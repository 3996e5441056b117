// Protects raw frames from standard input, and writes them to standard output.
#include <briarpatch_camera.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <vector>

int main(int count, char** words) {
  const std::map<std::string, int> formats{{"nv21", BRIARPATCH_NV21}, {"nv12", BRIARPATCH_NV12},
                                           {"i420", BRIARPATCH_I420}, {"rgba", BRIARPATCH_RGBA},
                                           {"bgra", BRIARPATCH_BGRA}};
  if (count != 6 || !formats.count(words[2]))
    return std::fputs("protect MODEL nv21|nv12|i420|rgba|bgra WIDTH HEIGHT ROTATION\n", stderr), 2;

  briarpatch_frame frame{formats.at(words[2]), std::atoi(words[3]), std::atoi(words[4]), {}, {},
                         std::atoi(words[5]),  BRIARPATCH_BT601};
  std::vector<uint8_t> bytes(briarpatch_pack(&frame, nullptr));
  briarpatch_pack(&frame, bytes.data());

  briarpatch_protector* protector = nullptr;
  bool failed = bytes.empty() || briarpatch_open(words[1], nullptr, &protector);
  while (!failed && std::fread(bytes.data(), bytes.size(), 1, stdin))
    if (!(failed = briarpatch_protect(protector, &frame)))
      std::fwrite(bytes.data(), bytes.size(), 1, stdout);
  briarpatch_close(protector);
  if (failed) std::fprintf(stderr, "%s\n", briarpatch_last_error());
  return failed;
}
