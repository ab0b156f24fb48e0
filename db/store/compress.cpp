#include "db/store/compress.hpp"

#include <zstd.h>

#include <memory>
#include <stdexcept>

namespace vkvet {
namespace {

constexpr std::size_t kMostBytes = std::size_t{1} << 30;

std::size_t checked(std::size_t result) {
  if (ZSTD_isError(result)) {
    throw std::runtime_error(std::string("a stored record is damaged: ") + ZSTD_getErrorName(result));
  }
  return result;
}

}  // namespace

std::string compress(std::string_view bytes) {
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  checked(ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, 1));
  checked(ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1));
  std::string frame(ZSTD_compressBound(bytes.size()), '\0');
  frame.resize(checked(ZSTD_compress2(context.get(), frame.data(), frame.size(), bytes.data(), bytes.size())));
  return frame;
}

std::string decompress(std::string_view frame) {
  const std::size_t size = ZSTD_getFrameContentSize(frame.data(), frame.size());
  if (size > kMostBytes) {
    throw std::runtime_error("a stored record is damaged: it has no valid size");
  }
  std::string bytes(size, '\0');
  bytes.resize(checked(ZSTD_decompress(bytes.data(), bytes.size(), frame.data(), frame.size())));
  return bytes;
}

}  // namespace vkvet
