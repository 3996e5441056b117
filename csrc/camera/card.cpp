#include "camera/card.h"

#include <locale>
#include <sstream>
#include <stdexcept>

namespace briarpatch::camera {
namespace {

constexpr double kPi = 3.141592653589793;
constexpr int kMaxResize = 4096;

std::istream& operator>>(std::istream& words, Loader& loader) {
  std::string scaling, margin;
  words >> loader.size >> loader.resize >> scaling >> margin;
  loader.squash = scaling == "squash";
  loader.margin = margin == "even"   ? Loader::Margin::kToEven
                  : margin == "down" ? Loader::Margin::kDown
                                     : Loader::Margin::kBetweenLoaders;
  if (!words || loader.size < 1 || loader.size > loader.resize || loader.resize > kMaxResize)
    words.setstate(std::ios::failbit);
  return words;
}

}  // namespace

Box Loader::region(int width, int height) const {
  const auto span = [&](int side) -> std::pair<double, double> {
    const int shorter = squash ? side : lesser(width, height);
    const int scaled = resize * side / shorter, rest = resize * side % shorter;
    if (margin == Margin::kBetweenLoaders) {
      const double extent = double(size) * side / (scaled + (2 * rest >= shorter) / 2.0);
      return {(side - extent) / 2, extent};
    }
    const double half_spare = (scaled - size) / 2.0;
    const double skipped = margin == Margin::kDown ? std::floor(half_spare) : std::rint(half_spare);
    return {skipped * side / scaled, double(size) * side / scaled};
  };
  const auto [x, across] = span(width);
  const auto [y, down] = span(height);
  return {x, y, across, down};
}

Card::Card(const std::function<std::string(const char*)>& metadata) {
  const auto read = [&](const char* key, auto&... values) {
    std::istringstream words(metadata(key));
    words.imbue(std::locale::classic());
    if (!(words >> ... >> values))
      throw std::invalid_argument(std::string("its metadata has no valid ") + key);
  };
  const std::string version = metadata("briarpatch.mobile_version");
  if (version.empty())
    throw std::invalid_argument("it was not written by `briarpatch export --format mobile`");
  if (version != "1")
    throw std::invalid_argument("it has mobile format " + version +
                                ", and this library reads format 1");
  std::string interpolation;
  read("briarpatch.fed_view", fed, interpolation);
  filter = Filter::named(interpolation);
  read("briarpatch.owner_view", owner);
  read("briarpatch.least_side", least_side);
  read("briarpatch.positions", area, reach, turn, inset);
}

Placement<float> Card::place(const Draw& draw, Box region) const {
  const double radius = std::sqrt(area / kPi), nearest = inset + radius;
  const auto in_view = [&](double drawn) {
    const double travelled = 2 * reach * drawn + (drawn >= 0.5) * (1 - 2 * reach);
    return nearest + travelled * (1 - 2 * nearest);
  };
  return {float(region.x + in_view(draw[0]) * region.width),
          float(region.y + in_view(draw[1]) * region.height), float(radius * region.height),
          float((2 * draw[2] - 1) * turn)};
}

}  // namespace briarpatch::camera
