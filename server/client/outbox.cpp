#include "server/client/outbox.hpp"

#include <nlohmann/json.hpp>
#include <set>

#include "base/os/files.hpp"
#include "base/text/text.hpp"
#include "db/runs/runs.hpp"
#include "quirks/formats/run_json.hpp"

namespace vkvet {
namespace fs = std::filesystem;
namespace {

std::set<fs::path> waiting_files(const fs::path& outbox) {
  std::set<fs::path> files;
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(outbox, absent)) {
    if (entry.path().extension() == ".json") {
      files.insert(entry.path());
    }
  }
  return files;
}

// A file is named ID.HASH.json, so that two runs which claim one id do not replace each other.
std::string id_of(const fs::path& file) { return file.stem().stem(); }

void set_aside(const fs::path& file, std::string_view reason, Delivery& delivery) {
  const fs::path aside = fs::path(file).replace_extension(".refused");
  std::error_code gone;
  fs::rename(file, aside, gone);
  delivery.refused[id_of(file)] = formatted("{} (it is now {})", reason, aside.string());
}

// Throws if the fault is not this run's.
void send_file(Client& client, const fs::path& file, Delivery& delivery) {
  std::string body;
  try {
    body = read_file(file, kMaxBodyBytes);
  } catch (const InputError& error) {
    if (fs::exists(file)) {  // Or another process has just sent it.
      set_aside(file, error.what(), delivery);
    }
    return;
  }
  try {
    const Json reply = client.post("/api/v1/runs", std::move(body));
    // Anything at a wrong address may answer 200.
    if (!reply.is_object() || reply.value("runs", Json()) != Json::array({id_of(file)})) {
      throw std::runtime_error(client.url() + " did not acknowledge the run: is it a vkvet server?");
    }
    (reply.at("stored") == 0 ? delivery.known : delivery.stored).push_back(id_of(file));
    fs::remove(file);
  } catch (const HttpError& error) {
    if (error.status != 400 && error.status != 409 && error.status != 413) {
      throw;
    }
    set_aside(file, error.what(), delivery);
  }
}

}  // namespace

Delivery deliver(Client& client, const fs::path& folder, std::span<const Run> runs) {
  const fs::path outbox = folder / "outbox" / content_hash(client.url());
  std::ranges::for_each(runs, validate_run);
  for (const Run& run : runs) {
    const std::string body = dump_json(runs_document({&run, 1}));
    fs::create_directories(outbox);
    write_file(outbox / concat(run.id, ".", content_hash(body), ".json"), body);
  }
  Delivery delivery;
  try {
    for (const fs::path& file : waiting_files(outbox)) {
      send_file(client, file, delivery);
    }
  } catch (const std::exception& error) {
    delivery.why_kept = error.what();
    delivery.server_away = dynamic_cast<const ServerAway*>(&error) != nullptr;
    std::ranges::transform(waiting_files(outbox), std::back_inserter(delivery.kept), id_of);
  }
  return delivery;
}

std::string describe(const Delivery& delivery) {
  std::string text;
  if (!delivery.stored.empty()) {
    text += formatted("Uploaded: {}\n", join(delivery.stored));
  }
  if (!delivery.known.empty()) {
    text += formatted("Already on the server: {}\n", join(delivery.known));
  }
  for (const auto& [id, reason] : delivery.refused) {
    text += formatted("Refused: {}: {}\n", id, reason);
  }
  if (!delivery.kept.empty()) {
    text += formatted("Kept for the next upload: {}: {}\n", join(delivery.kept), delivery.why_kept);
  }
  return text.empty() ? "Nothing was waiting to be sent.\n" : text;
}

void to_json(Json& json, const Delivery& delivery) {
  json = {{"stored", delivery.stored},
          {"known", delivery.known},
          {"refused", delivery.refused},
          {"kept", delivery.kept},
          {"why_kept", delivery.kept.empty() ? Json() : Json(delivery.why_kept)}};
}

}  // namespace vkvet
