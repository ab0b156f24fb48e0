#include <CLI/CLI.hpp>
#include <iostream>

#include "base/os/files.hpp"
#include "base/os/interrupt.hpp"
#include "base/os/sockets.hpp"
#include "base/os/this_process.hpp"
#include "base/text/shell.hpp"
#include "base/text/text.hpp"
#include "cli/verb.hpp"
#include "compute/kernels/catalog.hpp"
#include "db/runs/policy_store.hpp"
#include "engines/ggml/settings.hpp"
#include "server/http/listener.hpp"
#include "server/http/log.hpp"
#include "workflows/exec/inventory.hpp"

namespace vkvet {
namespace {

// Uploads never wait for the policy files. They are refreshed apart, for at most one part in this many of the time.
constexpr int kRefreshShare = 20;
constexpr std::chrono::seconds kLeastRest{2};

// Returns how long to rest. A failure, such as a full disk, is logged when it begins, and does not stop the server.
std::chrono::seconds refresh_policy_files(Service& service, std::string& last_failure) {
  const auto start = Clock::now();
  try {
    if (const std::unique_lock lock(service.publishing, std::try_to_lock); lock) {
      publish_policy(service.history, service.rules);
    }
    refresh_policy(service.history);
    last_failure.clear();
  } catch (const std::exception& error) {
    if (std::exchange(last_failure, error.what()) != error.what()) {
      log_error("cannot refresh the policy: " + last_failure);
    }
  }
  return std::max(kLeastRest, std::chrono::ceil<std::chrono::seconds>((Clock::now() - start) * kRefreshShare));
}

std::vector<SettingsAdvice> advise_ggml(const Policy& policy) {
  SettingsAdvice advice{.programs = "llama.cpp and other programs on ggml"};
  const EngineEnv env = ggml_env(std::span(&policy, 1));
  for (const auto& [name, setting] : env.settings) {
    const std::string command =
        setting.unset ? "unset " + name : concat("export ", name, "=", shell_quoted(setting.value));
    advice.lines.push_back({command, setting.reasons});
  }
  return advice.lines.empty() ? std::vector<SettingsAdvice>() : std::vector{advice};
}

std::vector<LocalSettings> local_settings(const Device& device) {
  std::vector<LocalSettings> listed;
  for (const SavedSettings& saved : load_settings(data_folder())) {
    if (model_key(saved.device) == model_key(device)) {
      listed.push_back(
          {.id = saved.id,
           .purpose = std::string(to_string(saved.purpose)),
           .programs = is_for_whole_engine(saved) ? concat("all ", saved.engine, " programs") : "one program",
           .settings = describe(saved.settings),
           .state = std::string(describe(validity_on(saved, device))),
           .saved = saved.saved,
           .speedup = saved.speedup});
    }
  }
  return listed;
}

Exit serve(const ListenOptions& options) {
  limit_allocator_caches();
  const StopRequests stop_requests;
  Service service(data_folder());
  service.plan = [](std::string_view id, const Capabilities& capabilities) {
    return planned_results(id, capabilities);
  };
  service.advise = advise_ggml;
  // An allowed host is a proxy's, through which others come.
  if (is_loopback(options.host) && options.allowed_hosts.empty()) {
    service.local_settings = local_settings;
  }
  std::string last_failure;
  {
    const Listener listener(service, options);
    std::cout << listener.url() << std::endl;  // NOLINT(performance-avoid-endl): a script waits for this line.
    log_info("serving " + service.history.folder().string() + " at " + listener.url());
    if (!listener.is_on_loopback() && options.certificate.empty()) {
      log_info("there is no TLS: put a proxy in front, or pass --certificate and --key");
    }
    std::chrono::seconds rest{0};
    while (!stop_requests.wait(rest)) {
      if (!listener.is_accepting()) {
        throw std::runtime_error("the server can no longer accept connections");
      }
      rest = refresh_policy_files(service, last_failure);
    }
    log_info("stopping");
  }
  refresh_policy_files(service, last_failure);
  return Exit::kDone;
}

Action declare(CLI::App& app) {
  auto options = std::make_shared<ListenOptions>();
  app.add_option("--host", options->host, "The address to listen on; 0.0.0.0 for all")->capture_default_str();
  app.add_option("--port", options->port, "The port; 0 takes a free one")->capture_default_str();
  auto* certificate = app.add_option("--certificate", options->certificate, "For TLS: the certificate chain, as PEM");
  app.add_option("--key", options->key, "Its private key, as PEM")->needs(certificate);
  certificate->needs("--key");
  app.add_option("--allow-host", options->allowed_hosts, "A name that clients may use, such as a proxy's");
  app.add_flag_callback(
      "--quiet", [options] { options->log_requests = false; }, "Log only the requests that the server failed");
  return [options] { return serve(*options); };
}

const Verb kServe("serve", "Serve the history: the dashboard, the HTTP API and policy.db",
                  "vkvet serve\n"
                  "vkvet serve --host 0.0.0.0 --port 8443 --certificate chain.pem --key key.pem",
                  declare);

}  // namespace
}  // namespace vkvet
