#include "io/generated.h"

#include <algorithm>
#include <cstring>

namespace xlatool {
namespace {

class GeneratedSource final : public Source {
 public:
  using Make = std::function<absl::Status(uint64_t, size_t, char*)>;

  GeneratedSource(std::string name, uint64_t size, size_t unit, Make make)
      : Source(std::move(name), size), unit_(unit), make_(std::move(make)) {}

  absl::Status Read(uint64_t offset, size_t size, char* out) const override {
    for (size_t done; size > 0; offset += done, out += done, size -= done) {
      const size_t skip = offset % unit_;
      if (skip == 0 && size >= unit_) {
        const size_t count = std::max<size_t>(std::min<size_t>(size, 256 * kKiB) / unit_, 1);
        RETURN_IF_ERROR(make_(offset / unit_, count, out));
        done = count * unit_;
      } else {
        std::string one(unit_, '\0');
        RETURN_IF_ERROR(make_(offset / unit_, 1, one.data()));
        done = one.copy(out, size, skip);
      }
    }
    return absl::OkStatus();
  }

 private:
  size_t unit_;
  Make make_;
};

}  // namespace

Bytes Generate(std::string name, uint64_t size, size_t unit,
               std::function<absl::Status(uint64_t, size_t, char*)> make) {
  return Bytes(std::make_shared<GeneratedSource>(std::move(name), size, unit, std::move(make)));
}

Bytes Transform(const Bytes& in, size_t in_unit, size_t out_unit,
                std::function<void(const char*, size_t, char*)> convert) {
  const uint64_t units = (in.size() + in_unit - 1) / in_unit;
  return Generate(in.name(), units * out_unit, out_unit,
                  [=, convert = std::move(convert)](uint64_t first, size_t count, char* out) {
                    std::string input(count * in_unit, '\0');
                    const Bytes part = in.Slice(first * in_unit, input.size());
                    RETURN_IF_ERROR(part.Read(0, part.size(), input.data()));
                    convert(input.data(), count, out);
                    return absl::OkStatus();
                  });
}

}  // namespace xlatool
