#pragma once

// Makes the host's loops fast: each is written once, compiled for several instruction sets, and spread over the cores.

#include <cstdint>
#include <functional>
#include <optional>

#include "compute/kernels/common/values.hpp"

namespace vkvet {

// Calls `body` for every index below `count`, starting them in order. Rethrows the first exception, after which no
// further index starts.
void parallel_for(std::size_t count, const std::function<void(std::size_t)>& body);

// How many calls parallel_for makes at once.
std::size_t host_threads();

#ifdef __x86_64__
template <class Body>
[[gnu::target("avx512f,avx512bw,avx512dq,avx512vl"), gnu::flatten]] auto with_avx512(Body body) {
  return body();
}

template <class Body>
[[gnu::target("avx2"), gnu::flatten]] auto with_avx2(Body body) {
  return body();
}
#endif

// Runs `body` with the widest vectors that this processor has. Capture by value, so that stores alias nothing.
template <class Body>
auto vectorised(Body body) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("x86-64-v4")) {
    return with_avx512(body);
  }
  if (__builtin_cpu_supports("avx2")) {
    return with_avx2(body);
  }
#endif
  return body();
}

// Sets elements[i] to value(i), narrowed.
template <class T, class Value>
void fill(std::span<T> elements, Value value) {
  vectorised([=, out = elements.data(), count = static_cast<std::uint32_t>(elements.size())] {
    for (std::uint32_t i = 0; i < count; ++i) {
      out[i] = narrow<T>(value(i));
    }
  });
}

// Fills a run of a tensor of fewer than 2^32 elements with real values.
inline void fill_real(std::string_view type, std::uint32_t key, std::uint64_t first, std::span<std::byte> bytes) {
  with_type(type, [&]<class T>(T) {
    fill(elements_of<T>(bytes),
         [start = key + static_cast<std::uint32_t>(first)](std::uint32_t i) { return real_value<T>(mix(start + i)); });
  });
}

// The first index below `count` that is not right. The common case, none, takes one vectorised pass.
template <class IsRight>
std::optional<std::uint32_t> first_wrong(std::uint32_t count, IsRight is_right) {
  const std::uint32_t wrong = vectorised([=] {
    std::uint32_t found = 0;
    for (std::uint32_t i = 0; i < count; ++i) {
      found += is_right(i) ? 0 : 1;
    }
    return found;
  });
  for (std::uint32_t i = 0; wrong != 0 && i < count; ++i) {
    if (!is_right(i)) {
      return i;
    }
  }
  return std::nullopt;
}

}  // namespace vkvet
