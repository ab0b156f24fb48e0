// Opens the first device under an application's name, and computes nothing. A shell script around it can then play any
// program. With a socket's path, it then listens there until it is ended, as a server would.
//
//   device_opener NAME [SOCKET]

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <string_view>

#include "tests/layer/client.hpp"

int main(int argc, char** argv) {
  const client::Gpu gpu(VK_API_VERSION_1_3, argv[1]);
  VkDevice device = VK_NULL_HANDLE;
  client::check(gpu.create_device(nullptr, {}, device));
  if (argc < 3) {
    return 0;
  }
  sockaddr_un address{.sun_family = AF_UNIX};
  std::string_view(argv[2]).copy(address.sun_path, sizeof address.sun_path - 1);
  unlink(argv[2]);
  const int server = socket(AF_UNIX, SOCK_STREAM, 0);
  if (bind(server, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 || listen(server, 1) != 0) {
    return 1;
  }
  pause();
}
